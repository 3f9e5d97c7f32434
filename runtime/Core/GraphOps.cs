using System;
using System.Collections.Generic;
using System.Linq;
using Google.Protobuf;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>A part of a graph that tensors from outside must be brought into.</summary>
    internal interface IGraphScope
    {
        Tensor Enter(Tensor tensor);

        void Add(Tensor[] made);
    }

    /// <summary>Adds ops to a graph.</summary>
    internal static class GraphOps
    {
        static Building Mine => ThreadContext.Current.Part<Building>();

        public static IGraphScope Scope { get => Mine.Scope; set => Mine.Scope = value; }

        /// <summary>The name for a node of this op. Constants that are added on the way keep their own.</summary>
        public static (string Op, string Name) Named { get => Mine.Named; set => Mine.Named = value; }

        public static Tensor[] Add(OpCall call)
        {
            var wasEager = tf.Context.executing_eagerly();
            var graph = wasEager ? null : ops.get_default_graph();
            // Only a function's graph can take in tensors from another.
            if (graph is null || !graph.building_function)
            {
                var graphs = call.Inputs.Where(input => input.op is not null).Select(input => input.graph).Distinct().ToArray();
                if (graphs.Length > 1)
                    throw new InvalidOperationException(
                        $"The inputs of {call.Signature.Name} are in different graphs. Make the graph that you differentiate the default one.");
                graph = graphs.FirstOrDefault() ?? graph;
            }

            var attrs = call.AllAttrs().ToDictionary(pair => pair.Key, pair => AttrValues.ToProto(pair.Value));
            foreach (var name in attrs.Keys)
                call.Signature.AttrType(name);
            if (wasEager)
                tf.Context.graph_mode();
            try
            {
                var inputs = call.Inputs
                    .Select(input => input.op is not null || graph.building_function
                        ? input
                        : Constant(graph, ConstantTensors.BytesOf(input), input.shape.dims, input.DType()))
                    .Select(input => Scope is null || input.op?.type == "Const" ? input : Scope.Enter(input))
                    .ToArray();
                var node = Named.Op == call.Signature.Name ? Named.Name : null;
                var outputs = graph.create_op(call.Signature.Name, inputs, null, name: node, attrs: attrs, op_def: call.Signature.Definition).outputs;
                Scope?.Add(outputs);
                return outputs;
            }
            finally
            {
                if (wasEager)
                    tf.Context.restore_mode();
            }
        }

        public static Tensor Constant(Graph graph, byte[] bytes, long[] dims, TF_DataType dtype)
            => Constant(graph, new TensorProto
            {
                Dtype = (DataType)dtype,
                TensorShape = Values.ShapeOf(dims),
                TensorContent = ByteString.CopyFrom(bytes),
            });

        public static Tensor Constant(Graph graph, TensorProto value)
        {
            var attrs = new Dictionary<string, AttrValue>
            {
                ["dtype"] = new AttrValue { Type = value.Dtype },
                ["value"] = AttrValues.ToProto(value),
            };
            return graph.create_op("Const", new Tensor[0], null, attrs: attrs).outputs[0];
        }

        sealed class Building
        {
            public IGraphScope Scope { get; set; }
            public (string, string) Named { get; set; }
        }
    }
}
