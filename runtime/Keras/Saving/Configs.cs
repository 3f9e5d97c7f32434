using System;
using System.Linq;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.ArgsDefinition.Reshaping;
using Tensorflow.Keras.Engine;
using Tensorflow.NumPy;
using static Tensorflow.Binding;

namespace GradGap.Keras
{
    // The binding saves a layer's arguments, but leaves out those below. They have Python's names.

    internal sealed class Conv1DConfig : Conv1DArgs
    {
        [JsonProperty("activity_regularizer")] public override IRegularizer ActivityRegularizer { get; set; }
    }

    internal sealed class Conv2DConfig : Conv2DArgs
    {
        [JsonProperty("activity_regularizer")] public override IRegularizer ActivityRegularizer { get; set; }
    }

    internal sealed class DenseConfig : DenseArgs
    {
        [JsonProperty("activity_regularizer")] public override IRegularizer ActivityRegularizer { get; set; }
    }

    internal sealed class AttentionConfig : AttentionArgs
    {
        [JsonProperty("causal")] bool Causal { get => causal; set => causal = value; }
    }

    internal sealed class NormalizationConfig : NormalizationArgs
    {
        [JsonProperty("invert")] bool Inverts { get => Invert; set => Invert = value; }
    }

    internal sealed class ResizingConfig : ResizingArgs
    {
        [JsonProperty("height")] int Rows { get => Height; set => Height = value; }
        [JsonProperty("width")] int Columns { get => Width; set => Width = value; }
        [JsonProperty("interpolation")] string Method { get => Interpolation; set => Interpolation = value; }
    }

    internal sealed class ZeroPaddingConfig : ZeroPadding2DArgs
    {
        [JsonProperty("padding")] JToken Amounts { get => Configs.Pairs(Padding, 2); set => Padding = Configs.Pairs(value, 2); }
    }

    internal sealed class Cropping1DConfig : Cropping1DArgs
    {
        [JsonProperty("cropping")] int[] Amounts { get => cropping.ToArray<int>(); set => cropping = np.array(value); }
    }

    internal sealed class Cropping2DConfig : Cropping2DArgs
    {
        [JsonProperty("cropping")] JToken Amounts { get => Configs.Pairs(cropping, 2); set => cropping = Configs.Pairs(value, 2); }
        [JsonProperty("data_format")] string Format { get => data_format.ToString(); set => data_format = (DataFormat)Enum.Parse(typeof(DataFormat), value); }
    }

    internal sealed class Cropping3DConfig : Cropping3DArgs
    {
        [JsonProperty("cropping")] JToken Amounts { get => Configs.Pairs(cropping, 3); set => cropping = Configs.Pairs(value, 3); }
        [JsonProperty("data_format")] string Format { get => data_format.ToString(); set => data_format = (DataFormat)Enum.Parse(typeof(DataFormat), value); }
    }

    internal sealed class GruConfig : RNNArgs
    {
        [JsonProperty("reset_after")] public bool ResetAfter { get; set; } = true;
    }

    internal sealed class RnnConfig : RNNArgs
    {
        [JsonProperty("cell")] public JObject Cell { get; set; }
    }

    internal sealed class StackConfig : LayerArgs
    {
        [JsonProperty("cells")] public JArray Cells { get; set; }
    }

    internal sealed class BidirectionalConfig : AutoSerializeLayerArgs
    {
        [JsonProperty("layer")] public JObject Layer { get; set; }
        [JsonProperty("backward_layer")] public JObject BackwardLayer { get; set; }
        [JsonProperty("merge_mode")] public string MergeMode { get; set; }
    }

    internal static class Configs
    {
        /// <summary>A layer inside another, as Python saves it.</summary>
        public static JObject Of(ILayer layer)
        {
            var args = layer.get_config();
            var saved = new JObject { ["class_name"] = layer.GetType().Name, ["config"] = JToken.FromObject(args) };
            // For from_config, which needs the initializers too.
            saved.AddAnnotation(args);
            return saved;
        }

        public static T Copy<T>(RNNArgs args, string name, bool backwards) where T : RNNArgs
        {
            var copy = (T)args.Clone();
            (copy.Name, copy.GoBackwards) = (name, backwards);
            return copy;
        }

        /// <summary>A user's arguments, in a form that can be saved.</summary>
        public static T As<T>(LayerArgs args) where T : LayerArgs, new()
        {
            var copy = new T();
            foreach (var property in args.GetType().GetProperties().Where(each => each.CanWrite && each.DeclaringType.IsAssignableFrom(typeof(T))))
                property.SetValue(copy, property.GetValue(args) switch
                {
                    IRegularizer regularizer => Penalty.Of(regularizer),
                    _ when property.PropertyType == typeof(IInitializer) => Initializers.For(property.Name, args),
                    null when property.PropertyType == typeof(Activation) => Activations.Named("linear"),
                    var other => other,
                });
            return copy;
        }

        /// <summary>The arguments of a recurrent layer that its cell has too.</summary>
        public static T ForCell<T>(RNNArgs args) where T : LayerArgs, new()
        {
            var cell = new T { DType = args.DType };
            foreach (var property in typeof(T).GetProperties().Where(each => each.DeclaringType == typeof(T)))
                if (args.GetType().GetProperty(property.Name)?.GetValue(args) is { } value)
                    property.SetValue(cell, value is IInitializer initializer ? Initializers.Savable(initializer) : value);
            return cell;
        }

        /// <summary>A pair for each axis, from one number, one for each axis, or the pairs themselves.</summary>
        public static NDArray Paired(NDArray given, int axes, string option)
        {
            var numbers = given.astype(tf.int32).ToArray<int>();
            return (numbers.Length == 1 || numbers.Length == axes || numbers.Length == 2 * axes) && numbers.All(number => number >= 0)
                ? np.array(Enumerable.Range(0, 2 * axes).Select(i => numbers[i * numbers.Length / (2 * axes)]).ToArray()).reshape((axes, 2))
                : throw new ValueError($"{option} must be 1, {axes} or {2 * axes} numbers that are not negative.");
        }

        public static JToken Pairs(NDArray pairs, int axes) => JToken.FromObject(Paired(pairs, axes, "A layer's amounts").ToArray<int>().Chunk(2));

        public static NDArray Pairs(JToken pairs, int axes) => np.array(pairs.SelectMany(pair => pair.Values<int>()).ToArray()).reshape((axes, 2));
    }
}
