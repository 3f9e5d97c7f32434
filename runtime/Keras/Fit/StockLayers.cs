using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Engine;
using static Tensorflow.KerasApi;
using Stock = Tensorflow.Keras.Layers;

namespace GradGap.Keras
{
    /// <summary>
    /// Gives effect to the regularizers of a Dense or a convolution that was made with `new`, which for a Dense is the only
    /// way to have any. Such a layer is found from the model's input, and calls us as its activation.
    /// </summary>
    internal static class StockLayers
    {
        static readonly ConditionalWeakTable<ILayer, object> Adopted = new();

        public static void AdoptAllAfter(ILayer input)
        {
            foreach (var node in NodesAfter(input))
                if (node.Layer.GetType().Assembly != typeof(StockLayers).Assembly && Adopted.TryAdd(node.Layer, null))
                    Adopt(node.Layer, node);
        }

        /// <summary>One for each layer that depends on this one.</summary>
        public static IEnumerable<INode> NodesAfter(ILayer first)
        {
            var (seen, waiting) = (new HashSet<ILayer> { first }, new Queue<ILayer>(new[] { first }));
            while (waiting.TryDequeue(out var layer))
                foreach (var node in layer.OutboundNodes.Where(node => seen.Add(node.Layer)))
                {
                    waiting.Enqueue(node.Layer);
                    yield return node;
                }
        }

        static void Adopt(ILayer layer, INode node)
        {
            if (layer is Stock.Dropout or Stock.BatchNormalization or Stock.LayerNormalization or Stock.Merge
                    or Stock.TensorFlowOpLayer or Layer { SupportsMasking: true }
                && node.KerasInputs.Any(input => Masks.Of(input) is not null) && Masks.Of(node.Outputs.First()) is null)
                Notices.Once(layer, "mask", () => $"The layer {layer.Name} is not from keras.layers, so it drops the mask of its input.");
            if (layer.GetType().Assembly != typeof(Layer).Assembly)
                return;
            if (layer is Stock.TensorFlowOpLayer)
                OpLayers.Adopt(layer, node);
            if (Ignored(layer is Stock.StackedRNNCells or Model ? null : layer.get_config(), node) is { } option)
                Notices.Once(layer, "ignored", () => $"The layer {layer.Name} was made with `new`, so it ignores {option}. Use keras.layers.");
            if (layer is Stock.Dense && layer.get_config() is DenseArgs dense)
            {
                (dense.KernelRegularizer, dense.BiasRegularizer) = (Penalty.Of(dense.KernelRegularizer), Penalty.Of(dense.BiasRegularizer));
                dense.Activation = Penalising(layer, dense.Activation, dense.KernelRegularizer, dense.BiasRegularizer, dense.ActivityRegularizer);
            }
            if (layer is Stock.Convolutional && layer.get_config() is ConvolutionalArgs conv)
            {
                (conv.KernelRegularizer, conv.BiasRegularizer) = (Penalty.Of(conv.KernelRegularizer), Penalty.Of(conv.BiasRegularizer));
                conv.Activation = Penalising(layer, conv.Activation, conv.KernelRegularizer, conv.BiasRegularizer, conv.ActivityRegularizer);
            }
        }

        static string Ignored(object args, INode node) => args switch
        {
            BatchNormalizationArgs when node.KerasInputs[0].rank != 4 => "the updates of its moving statistics",
            BatchNormalizationArgs each when (each.GammaRegularizer ?? each.BetaRegularizer) is not null => "its regularizers",
            LayerNormalizationArgs each when (each.GammaRegularizer ?? each.BetaRegularizer) is not null => "its regularizers",
            Conv2DTransposeArgs { UseBias: true } => "its bias",
            ConvolutionalArgs { Padding: "causal" } => "the causal padding",
            UpSampling2DArgs { Interpolation: not "nearest" } => "its interpolation",
            _ => null,
        };

        static Activation Penalising(ILayer layer, Activation activation, IRegularizer kernel, IRegularizer bias, IRegularizer output)
            => (kernel ?? bias ?? output) is null ? activation : new Activation
            {
                Name = activation?.Name ?? "linear",
                ActivationFunction = (x, name) => Penalise(layer, activation?.Apply(x, name) ?? x, kernel, bias, output),
            };

        /// <summary>For any layer whose weights are a kernel and perhaps a bias.</summary>
        public static Tensor Penalise(ILayer layer, Tensor result, IRegularizer kernel, IRegularizer bias, IRegularizer output)
        {
            Slips.NoteUse(layer);
            if ((kernel ?? bias) is not null)
                foreach (var (weight, regularizer) in UnlistedLayers.Peek(() => layer.Weights).Zip(new[] { kernel, bias }))
                    FitStep.PenaliseWeight(weight, regularizer);
            return FitStep.PenaliseOutput(result, output);
        }
    }

    /// <summary>A model asks its input for its nodes when it is put together, and that is when its other layers are known.</summary>
    internal sealed class InputLayer : Stock.InputLayer, ILayer
    {
        public InputLayer(ILayer stock) : base((InputLayerArgs)stock.get_config())
        {
        }

        List<INode> ILayer.InboundNodes
        {
            get
            {
                StockLayers.AdoptAllAfter(this);
                return InboundNodes;
            }
        }
    }
}
