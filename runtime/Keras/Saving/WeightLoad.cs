using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using Tensorflow;
using Tensorflow.Keras;
using static GradGap.Keras.Op;
using static Tensorflow.Binding;

namespace GradGap.Keras
{
    /// <summary>A layer to which the binding gave a bias whatever use_bias said, and trained it.</summary>
    internal interface IOnceBiased
    {
        bool HasBias { get; }

        IVariableV1 AddBias();
    }

    /// <summary>A weight that is to be loaded. Its layer is null where that is not known.</summary>
    internal sealed class Slot
    {
        public Slot(string name, Tensor handle, TF_DataType dtype, ILayer layer)
            => (Name, Handle, DType, Layer, Dims) = (name, handle, dtype.as_base_dtype(), layer,
                With("VariableShape", new[] { handle }, "out_type", tf.int64).ToArray<long>());

        public string Name { get; }
        public Tensor Handle { get; }
        public TF_DataType DType { get; }
        public ILayer Layer { get; }
        public long[] Dims { get; }

        public static Slot Of(IVariableV1 weight, ILayer layer) => new(weight.Name, weight.Handle, weight.dtype, layer);
    }

    /// <summary>Pairs a file's weights with a model's by their order, and changes nothing until all of them fit.</summary>
    internal sealed class WeightLoad
    {
        // These can have one shape, and freezing a part of an inner model changes their order.
        static readonly string[] Roles = { "kernel", "recurrent_kernel", "bias", "gamma", "beta", "moving_mean", "moving_variance" };

        readonly H5File _file;
        readonly List<Action> _changes = new();

        public WeightLoad(H5File file) => _file = file;

        /// <summary>A layer's name without the number that sets it apart from others of its kind.</summary>
        public static string Stem(string name) => Regex.Replace(name, @"_\d+$", "");

        public static InvalidDataException Misfit(H5File file, string why) => new($"{file.Path} does not fit the model: {why}. Nothing was changed.");

        public static InvalidDataException Unbuilt(H5File file, ILayer layer)
            => Misfit(file, $"{layer.Name} has no weights yet. Call the model once, or begin it with an input");

        /// <exception cref="InvalidDataException">They do not fit, and none of them was taken.</exception>
        public WeightLoad Match(SavedLayer[] layers, Slot[] slots)
        {
            var saved = layers.SelectMany((layer, place) => layer.Weights.Select(weight => (Place: place, weight.Name, weight.Value))).ToArray();
            var (changes, next) = (new List<Action>(), 0);
            bool IsBiasNext() => next > 0 && next < saved.Length && saved[next].Place == saved[next - 1].Place && Role(saved[next].Name) == "bias";
            bool WasLeftOut(ILayer layer) => layer is Bidirectional or RNN { Cell: StackedRNNCells } && layers
                .Take(next < saved.Length ? saved[next].Place : layers.Length).Skip(next > 0 ? saved[next - 1].Place + 1 : 0)
                .Any(each => Stem(each.Name) == Stem(layer.Name));

            for (var i = 0; i < slots.Length; i++)
            {
                var (slot, layer) = (slots[i], slots[i].Layer);
                if (_file.IsBindings && (i == 0 || slots[i - 1].Layer != layer) && WasLeftOut(layer))
                {
                    i += slots.Skip(i + 1).TakeWhile(each => each.Layer == layer).Count();
                    changes.Add(() => Warn(layer, $"has no weights for {layer.Name}, as the binding neither trained nor saved them. It keeps those it has: train it again."));
                }
                // One overload of keras.layers.Conv2D used to leave the bias out, which is to have zeros.
                else if (_file.IsBindings && layer is Conv2D && Role(slot.Name) == "bias" && !IsBiasNext())
                    changes.Add(Assignment(slot, tf.zeros(new Shape(slot.Dims), slot.DType)));
                else if (next == saved.Length)
                    throw Misfit(_file, $"it has {saved.Length} weights for the model's {slots.Length}, and none for {slot.Name}");
                else
                {
                    changes.Add(Assignment(slot, Fitted(saved[next].Name, saved[next++].Value, slot)));
                    if (_file.IsBindings && layer is IOnceBiased { HasBias: false } biased && IsBiasNext()
                        && saved[next].Value is var bias && bias.shape.dims.SequenceEqual(new[] { slot.Dims[^1] }))
                    {
                        next++;
                        changes.Add(() => Assignment(Slot.Of(biased.AddBias(), layer), bias)());
                        changes.Add(() => Warn(layer,
                            $"has a bias for {layer.Name}, as the binding made one despite use_bias: false. So that nothing is lost, the layer now has it."));
                    }
                }
            }
            if (next < saved.Length)
                throw Misfit(_file, $"it has {saved.Length} weights for the model's {slots.Length}, and {saved[next].Name} is left over");
            _changes.AddRange(changes);
            return this;
        }

        public void Commit() => _changes.ForEach(change => change());

        static string Role(string name) => name.Split('/')[^1].Split(':')[0];

        static Action Assignment(Slot slot, Tensor value)
        {
            var cast = Cast(value, slot.DType);
            return () => gen_resource_variable_ops.assign_variable_op(slot.Handle, cast);
        }

        Tensor Fitted(string name, Tensor value, Slot slot)
        {
            if (Role(name) != Role(slot.Name) && Roles.Contains(Role(name)) && Roles.Contains(Role(slot.Name)))
                throw Misfit(_file, $"it has {name} where the model has {slot.Name}");
            // The binding saves a scalar as a vector of one.
            return value.shape.dims.SequenceEqual(slot.Dims) ? value
                : slot.Dims.Length == 0 && value.shape.size == 1 ? Sum(value)
                : throw Misfit(_file, $"the weight {slot.Name} has the shape ({string.Join(", ", slot.Dims)}), "
                    + $"and {name} was saved with ({string.Join(", ", value.shape.dims)})");
        }

        void Warn(ILayer layer, string message) => Notices.Once(layer, _file.Path, () => $"{_file.Path} {message}");
    }
}
