using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.Keras.Engine;
using static Tensorflow.Binding;

namespace GradGap.Keras
{
    /// <summary>The ops that layers and losses are written in. Many of the binding's own wrappers drop an argument or an error.</summary>
    internal static class Op
    {
        public static Tensor Run(string op, params Tensor[] inputs) => With(op, inputs);

        public static Tensor With(string op, Tensor[] inputs, params object[] attrs) => Hooks.Run(op, inputs.ToArray<object>(), attrs)[0];

        public static Tensor Ints(params long[] values) => tf.constant(Array.ConvertAll(values, each => (int)each));

        public static Tensor Like(double value, Tensor like) => Cast(like.dtype == tf.float32 ? tf.constant((float)value) : tf.constant(value), like.dtype);

        public static Tensor Cast(Tensor x, TF_DataType dtype) => x.dtype == dtype ? x : With("Cast", new[] { x }, "DstT", dtype);

        public static Tensor ShapeOf(Tensor x) => Run("Shape", x);

        public static Tensor Expand(Tensor x, int axis) => Run("ExpandDims", x, tf.constant(axis));

        public static Tensor Squeezed(Tensor x) => With("Squeeze", new[] { x }, "squeeze_dims", new[] { -1L });

        public static Tensor Reshaped(Tensor x, params long[] dims) => Run("Reshape", x, Ints(dims));

        public static Tensor Transpose(Tensor x, IEnumerable<int> order) => Run("Transpose", x, tf.constant(order.ToArray()));

        public static Tensor MatMul(Tensor a, Tensor b) => Run("MatMul", a, b);

        public static Tensor Einsum(string equation, Tensor a, Tensor b) => Hooks.Run("Einsum", new object[] { new[] { a, b } }, "equation", equation)[0];

        public static Tensor Concat(int axis, params Tensor[] parts)
            => parts.Length == 1 ? parts[0] : Hooks.Run("ConcatV2", new object[] { parts, tf.constant(axis) })[0];

        public static Tensor[] Split(Tensor x, int count, int axis = -1)
            => count == 1 ? new[] { x } : Hooks.Run("Split", new object[] { tf.constant(axis), x }, "num_split", (long)count);

        public static Tensor Sum(Tensor x, int[] axes, bool keep = false) => Reduce("Sum", x, axes, keep);

        public static Tensor Mean(Tensor x, int[] axes, bool keep = false) => Reduce("Mean", x, axes, keep);

        public static Tensor Sum(Tensor x) => Sum(x, Enumerable.Range(0, x.rank).ToArray());

        public static Tensor Reduce(string op, Tensor x, int[] axes, bool keep = false)
            => axes.Length == 0 ? x : With(op, new[] { x, tf.constant(axes) }, "keep_dims", keep);

        public static Tensor Where(Tensor condition, Tensor a, Tensor b) => Run("SelectV2", condition, a, b);

        /// <summary>The binding's own read goes through its stack of tapes, and throws if another thread opens one just then.</summary>
        public static Tensor Read(IVariableV1 variable)
        {
            if (variable is not ResourceVariable { Trainable: true, Handle: Tensorflow.Eager.EagerTensor } || !tf.Context.executing_eagerly()
                || ops.get_default_graph() is Tensorflow.Graphs.FuncGraph)
                return variable?.AsTensor();
            Recorder.Current.Announce(variable);
            return With("ReadVariableOp", new[] { variable.Handle }, "dtype", variable.dtype);
        }

        /// <summary>One number for each of <paramref name="count"/> axes, from one or from all.</summary>
        public static long[] Dims(Shape given, int count, string option)
            => given.dims.All(each => each > 0) && (given.ndim == 1 || given.ndim == count)
                ? given.ndim == count ? given.dims : Enumerable.Repeat(given.dims[0], count).ToArray()
                : throw new ValueError($"{option} must be one or {count} positive numbers, not {given}.");

        /// <summary>Runs <paramref name="f"/> with the channels last, which is all that most CPU kernels take.</summary>
        public static Tensor ChannelsLast(Tensor x, string format, Func<Tensor, Tensor> f)
        {
            if (format != "channels_first")
                return f(x);
            var y = f(Transpose(x, Enumerable.Range(2, x.rank - 2).Prepend(0).Append(1)));
            return Transpose(y, Enumerable.Range(1, y.rank - 2).Prepend(y.rank - 1).Prepend(0));
        }

        /// <summary>Zeros, and ones that are scaled up to keep the mean.</summary>
        public static Tensor DropMask(Tensor shape, Tensor like, float rate, int? seed = null)
        {
            var seeds = Seeds.Of(seed);
            var noise = UserOps.Run("RandomUniform", new object[] { shape }, "dtype", like.dtype, "seed", seeds[0], "seed2", seeds[1])[0];
            return Cast(Run("GreaterEqual", noise, Like(rate, like)), like.dtype) * Like(1 / (1.0 - rate), like);
        }

        public static Tensor Dropped(Tensor x, float rate) => rate > 0 ? x * DropMask(ShapeOf(x), x, rate) : x;

        /// <summary>Tells a graph the sizes that it cannot work out. An eager tensor has them.</summary>
        public static Tensor Known(Tensor x, IEnumerable<long> dims)
        {
            if (x.op is not null)
                x.shape = new Shape(dims.ToArray());
            return x;
        }

        /// <summary>A layer's inputs, with the floating-point ones in its dtype if theirs differ, as when some are float64 data.</summary>
        public static Tensor[] Alike(Layer layer, IEnumerable<Tensor> inputs)
        {
            var all = inputs.ToArray();
            return all.Where(x => x.dtype.is_floating()).Select(x => x.dtype).Distinct().Count() < 2 ? all
                : Array.ConvertAll(all, x => x.dtype.is_floating() ? Cast(x, layer.DType) : x);
        }

        public static void RequireRank(Layer layer, int rank, Shape shape)
        {
            if (shape.ndim != rank)
                throw new ValueError($"The layer {layer.Name} needs an input of rank {rank}, and got the shape {shape}.");
        }
    }
}
