using System;
using System.Linq;
using Tensorflow;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Engine;
using static GradGap.Keras.Op;
using static Tensorflow.Binding;
using Stock = Tensorflow.Keras.Layers;

namespace GradGap.Keras
{
    // A step of the result is masked where it is in any input.

    internal sealed class Add : Stock.Add
    {
        public Add() : base(new AddArgs()) { }

        protected override Tensors _merge_function(Tensors inputs) => Merged(this, inputs, base._merge_function);

        /// <summary>As in Python, an input of lower rank gets its new axes after the batch.</summary>
        public static Tensor Merged(Layer layer, Tensors inputs, Func<Tensors, Tensors> merge)
        {
            var rank = inputs.Max(x => x.rank);
            Tensor Raised(Tensor x) => x.rank < rank ? Raised(Expand(x, 1)) : x;
            return Masks.Set(merge(Alike(layer, inputs).Select(Raised).ToArray()), Masks.All(inputs.Select(Masks.Of).ToArray()));
        }
    }

    internal sealed class Subtract : Stock.Subtract
    {
        public Subtract() : base(new SubtractArgs()) { }

        protected override Tensors _merge_function(Tensors inputs) => Add.Merged(this, inputs, base._merge_function);
    }

    internal sealed class Concatenate : Stock.Concatenate
    {
        readonly int _axis;

        public Concatenate(MergeArgs args) : base(args) => _axis = args.Axis;

        protected override Tensors _merge_function(Tensors inputs)
        {
            var (joined, masks) = (Concat(_axis, Alike(this, inputs)), inputs.Select(Masks.Of).ToArray());
            if (masks.All(mask => mask is null))
                return joined;
            Tensor Full(Tensor x, Tensor mask)
                => Run("BroadcastTo", mask is null ? tf.constant(true) : mask.rank < x.rank ? Expand(mask, -1) : mask, ShapeOf(x));
            return Masks.Set(joined, Reduce("All", Concat(_axis, inputs.Zip(masks, Full).ToArray()), new[] { -1 }));
        }
    }
}
