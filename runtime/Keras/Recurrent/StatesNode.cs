using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Engine;

namespace GradGap.Keras
{
    /// <summary>
    /// A call of a layer with several outputs, of which a model may use only some. A functional model counts the uses of each
    /// tensor, and throws on an output that has none. So this node counts as a use of its own outputs.
    /// </summary>
    internal sealed class StatesNode : Node, INode
    {
        int _readsToCount;

        StatesNode(INode node) : base(new NodeArgs { InputTensors = node.input_tensors, Outputs = node.Outputs })
        {
        }

        // Only a model that is being put together asks for these, once.
        INode[] INode.ParentNodes
        {
            get
            {
                _readsToCount = 2;
                return ParentNodes;
            }
        }

        // It then reads this twice: to see that the inputs are there, and to count them.
        List<Tensor> INode.KerasInputs
        {
            get => _readsToCount > 0 && --_readsToCount == 0 ? KerasInputs.Concat(Outputs).ToList() : KerasInputs;
            set => KerasInputs = value;
        }

        /// <summary>Takes the place of the layer's latest node.</summary>
        public static void Replace(Layer layer)
        {
            var old = layer.InboundNodes[^1];
            layer.InboundNodes.Remove(old);
            foreach (var source in old.InboundLayers)
                source.OutboundNodes.Remove(old);
            new StatesNode(old).Connect(layer);
        }
    }
}
