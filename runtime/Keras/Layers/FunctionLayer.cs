using System;
using System.Linq;
using Tensorflow;
using Tensorflow.Common.Types;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Engine;

namespace GradGap.Keras
{
    /// <summary>A call of one of GradGap.TF's functions between the layers of a functional model.</summary>
    internal sealed class FunctionLayer : Layer
    {
        readonly Func<Tensor[], Tensor[]> _function;

        FunctionLayer(Func<Tensor[], Tensor[]> function) : base(new LayerArgs()) => _function = function;

        // GradGap.TF finds these two by reflection.
        public static bool IsOfModels(Graph graph) => ReferenceEquals(graph, KerasApi.keras.backend.get_graph());

        public static Tensor[] Connect(Tensor[] inputs, Func<Tensor[], Tensor[]> function)
        {
            var outputs = new FunctionLayer(function).Apply(inputs).ToArray();
            // The binding's models fail on a layer's result that nothing uses, so each that is used takes them all.
            return outputs.Length == 1 ? outputs : outputs.Select((_, i) => new FunctionLayer(all => new[] { all[i] }).Apply(outputs).First()).ToArray();
        }

        // In a model's graph, each result must be a tensor of its own.
        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Array.ConvertAll(_function(inputs.ToArray()), each => Binding.tf.executing_eagerly() ? each : UserOps.Run("Identity", new object[] { each })[0]);
    }
}
