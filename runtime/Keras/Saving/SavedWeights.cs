using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap.Keras
{
    /// <summary>The checked weights of a SavedModel, by their nodes.</summary>
    internal sealed class SavedWeights : IDisposable
    {
        const string GraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";

        readonly string _prefix;
        readonly Dictionary<string, Tensor> _tensors;
        readonly TrackableObjectGraph _keys;

        public SavedWeights(string folder)
        {
            _tensors = Bundle.Read(_prefix = SavedFiles.CheckpointIn(folder));
            var graph = Named(GraphKey);
            // Python saves this as a string, and the binding as bytes.
            _keys = TrackableObjectGraph.Parser.ParseFrom(graph.dtype == tf.@string ? graph.StringBytes()[0] : graph.ToArray<byte>());
        }

        public void Restore(IVariableV1 weight, int node)
        {
            var saved = Named(_keys.Nodes.ElementAtOrDefault(node)?.Attributes.FirstOrDefault()?.CheckpointKey ?? weight.Name);
            // The binding's layers had a vector of one for a scalar.
            weight.assign(saved.shape.dims.SequenceEqual(weight.shape.dims) ? saved
                : saved.shape.size == 1 && weight.shape.ndim == 0 ? Op.Sum(saved)
                : throw new InvalidDataException($"The weight {weight.Name} has the shape {weight.shape}, and {_prefix} has {saved.shape}."),
                read_value: false);
        }

        public void Dispose()
        {
            foreach (var tensor in _tensors.Values)
                tensor.Dispose();
        }

        Tensor Named(string key)
            => _tensors.TryGetValue(key, out var tensor) ? tensor : throw new InvalidDataException($"{_prefix} is another model's: it has no {key}.");
    }
}
