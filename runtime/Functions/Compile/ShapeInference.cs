using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Tensorflow;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>Tells the sizes that an op gives in every call from those that it happened to give in this one.</summary>
    internal sealed class ShapeInference
    {
        // Ops whose sizes were seen not to depend on the values of those inputs that vary.
        static readonly ConcurrentDictionary<string, bool> FollowsFromShapes = new();

        readonly Dictionary<string, Tensor> _placeholders = new();
        // For an export: short vectors of integers as the graph computes them, which tells it the fixed sizes of a Reshape.
        readonly ConditionalWeakTable<Tensor, Tensor> _sizes = new();
        (NodeDef Node, Tensor[] Outputs) _asked;
        ScratchGraph _graph;

        public static bool IsFull(long[] dims) => dims is not null && Array.IndexOf(dims, -1L) < 0;

        public static long[] FixedDims(Tensor tensor)
            => tensor is TracedTensor { Trace: not null } traced ? traced.FixedDims : Shapes.ActualDims(tensor);

        /// <summary>What two tensors have in common.</summary>
        public static long[] Common(long[] first, long[] second) => first is null || second?.Length != first.Length
            ? null
            : first.Zip(second, (a, b) => a == b ? a : -1).ToArray();

        /// <summary>For each output: with -1 for a size that may vary, or null.</summary>
        /// <param name="node">The op, with its attributes.</param>
        /// <param name="inputs">Its inputs.</param>
        /// <param name="outputs">What it gave, or null if it has not run.</param>
        public long[][] Of(NodeDef node, Tensor[] inputs, Tensor[] outputs)
        {
            // A backward function's results get the shapes of what they are the gradients of.
            if (FunctionalOp.Is(node.Op) && Inlining.CalleeOf(node)?.Title.EndsWith("_backward", StringComparison.Ordinal) != false)
                return new long[Ports.Outputs(node).Count()][];
            var actual = outputs is null ? null : Array.ConvertAll(outputs, Shapes.ActualDims);
            var areShapesFixed = Array.TrueForAll(inputs, input => IsFull(FixedDims(input)));
            // As in Python, a variable keeps its shape.
            if (actual is not null && (actual.Length == 0 || node.Op == "ReadVariableOp" || (areShapesFixed && node.Op == "ResourceGather")))
                return actual;
            if (actual is not null && node.Op == "ResourceGather" && node.Attr.All(pair => pair.Key != "batch_dims" || pair.Value.I == 0))
                return new[] { FixedDims(inputs[1]) is { } taken ? Values.Join(taken, actual[0].Between(taken.Length, null)) : null };

            var varying = Array.FindAll(inputs, Varies);
            var key = actual is not null && areShapesFixed && !FunctionalOp.Is(node.Op)
                && varying.All(input => PlainTensors.IsInexact(input.dtype))
                ? node.Op + new string(Array.ConvertAll(inputs, input => Varies(input) ? 'v' : 'c'))
                : null;
            if (key is not null && (varying.Length == 0 && !OpSignature.Of(node.Op).Definition.IsStateful
                || FollowsFromShapes.ContainsKey(key)))
                return actual;
            var inferred = Ask(node, inputs);
            // An empty or scalar input can settle a size that others leave open.
            if (key is not null && inferred.All(IsFull) && varying.All(input => Values.Product(FixedDims(input)) > 1))
                FollowsFromShapes[key] = true;
            return actual is null
                ? inferred
                : inferred.Select((dims, i) => dims is null || Shapes.Fits(outputs[i], Values.ShapeOf(dims)) ? dims : null).ToArray();
        }

        /// <summary>Remembers how the node that was last asked about computes a size.</summary>
        public void Follow(NodeDef node, Tensor[] outputs)
        {
            if (ReferenceEquals(_asked.Node, node) && outputs.Length == 1 && outputs[0].dtype is TF_INT32 or TF_INT64 && _asked.Outputs[0].rank is 0 or 1)
                _sizes.Add(outputs[0], _asked.Outputs[0]);
        }

        static bool Varies(Tensor input) => !Trace.HasFixedValue(input);

        long[][] Ask(NodeDef node, Tensor[] inputs)
        {
            var known = Array.ConvertAll(inputs, input => !Varies(input) && TraceGraph.FitsInNode(input) && input.dtype is TF_INT32 or TF_INT64
                ? ConstantTensors.BytesOf(input)
                : null);
            using var _ = (_graph ??= new ScratchGraph()).AsDefault();
            try
            {
                var standIns = inputs.Select((input, i) => known[i] is null && input is TracedTensor traced && _sizes.TryGetValue(traced, out var sizes)
                    ? sizes
                    : StandIn(input.dtype, FixedDims(input), known[i])).ToArray();
                var outputs = Inlining.CalleeOf(node) is { } callee
                    ? Inlining.Walk(callee, standIns, AddInner)
                    : _graph.Add(node, standIns).outputs;
                _asked = (node, outputs);
                return Array.ConvertAll(outputs, Shapes.KnownDims);
            }
            catch (Exception error) when (error is not OutOfMemoryException)
            {
                // TensorFlow's inference refuses some inputs that its kernels take.
                return new long[Ports.Outputs(node).Count()][];
            }
        }

        /// <summary>A loaded function also says what Python knew of each shape.</summary>
        Tensor[] AddInner(NodeDef node, Tensor[] inputs)
        {
            var outputs = _graph.Add(node, inputs).outputs;
            return node.Attr.TryGetValue("_output_shapes", out var known) && known.List?.Shape.Count == outputs.Length
                ? outputs.Select((output, i) => output.dtype == TF_RESOURCE ? output : ScratchGraph.Shaped(output, known.List.Shape[i]))
                    .ToArray()
                : outputs;
        }

        Tensor StandIn(TF_DataType dtype, long[] dims, byte[] value)
        {
            var key = $"{dtype} {Values.Show(dims)} {(value is null ? "?" : Convert.ToBase64String(value))}";
            if (!_placeholders.TryGetValue(key, out var tensor))
                _placeholders[key] = tensor = value is null
                    ? _graph.Argument(dtype, dims is null ? Values.UnknownShape : Values.ShapeOf(dims))
                    : ConstantTensors.FromBytes(value, dims, dtype);
            return tensor;
        }
    }
}
