using System;
using System.Linq;
using Tensorflow;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>
    /// A signature's trace. Nothing says what the binding does with a shape that it reads, so the function is traced
    /// at two sets of sizes and values, and both must give the same graph.
    /// </summary>
    internal sealed class ExportedFunction
    {
        // For a free first axis and for the other free ones. Later rows are for functions that fail on the earlier.
        static readonly (long First, long Other)[][] Sizes =
        {
            new[] { (2L, 4L), (3L, 7L) }, new[] { (4L, 4L), (6L, 6L) }, new[] { (2L, 32L), (3L, 64L) }, new[] { (1L, 256L), (2L, 384L) },
        };

        readonly ShapeReads _reads = new();

        ExportedFunction(SavedModel.Signature signature, (long First, long Other) sizes, long seed)
        {
            (Name, Inputs) = (signature.name, signature.Inputs);
            var samples = Array.ConvertAll(Inputs, input => Sample(input, sizes, seed));
            using var undo = Resources = new Resources();
            using (Trace = new Trace { Export = new Watch(this) })
            {
                var arguments = samples.Select((each, i) => Trace.Argument(each, Inputs[i].Dims).Fetched()).ToArray();
                var results = signature.Function(arguments.ToArray<Tensor>());
                if (results is not { Length: > 0 } || results.Any(each => each is null))
                    throw Refusal("returns no tensor, or a null");
                results = Array.ConvertAll(results, LazyTensor.Computed);
                if (results.Any(each => each.op is not null || each.dtype is TF_RESOURCE or TF_VARIANT))
                    throw Refusal("returns a handle, or a tensor of a graph");
                var names = signature.output_names ?? Values.ForEach(results.Length, i => $"output_{i}");
                if (names.Length != results.Length)
                    throw Refusal($"returns {results.Length} tensors, and has {names.Length} output_names");
                // The file cannot hold a gradient that is C#, and that of the ops would be another.
                if (Trace.HasOwnGradient)
                    results = Array.ConvertAll(results, each => !PlainTensors.IsInexact(each.dtype) ? each : OpRunner.Run(
                        "PreventGradient", new object[] { each }, "message", "The function had a custom gradient in C#, which is not in the file.")[0]);
                Outputs = results.Select((each, i) => new Port(names[i], each.dtype, ShapeInference.FixedDims(each))).ToArray();
                var values = Array.ConvertAll(results, Trace.ValueOf);
                Captures = Trace.Captures.Select(each => each.Tensor).ToArray();
                if (Trace.Problem is null)
                    Definition = Trace.Graph.Export(
                        Name, arguments.Select(each => each.Number).Concat(Trace.Captures.Select(each => each.Value)).ToArray(),
                        Inputs.Select(each => each.Dims).Concat(Captures.Select(Shapes.ActualDims)).ToArray(), values);
            }
        }

        public string Name { get; }
        public Port[] Inputs { get; }
        public Port[] Outputs { get; }

        /// <summary>The function takes these after its inputs.</summary>
        public Tensor[] Captures { get; }

        public FunctionDef Definition { get; }
        public Resources Resources { get; }

        /// <summary>It holds the functions that the definition names.</summary>
        public Trace Trace { get; }

        public static ExportedFunction Of(SavedModel.Signature signature)
        {
            var isFree = signature.Inputs.Any(input => input.Dims.Contains(-1));
            if (isFree && ShapeReads.Unbuilt(signature.Function) is { } layer)
                throw new NotSupportedException(
                    $"{signature.name} cannot be exported, because it would build the layer {layer.Title()} for a made-up size. Call that layer once first.");
            Exception failure = null;
            foreach (var sizes in Sizes.Take(isFree ? Sizes.Length : 1))
                foreach (var seed in new[] { 1, 0 })
                    try
                    {
                        var first = Settled(signature, sizes[0], 0);
                        return first.SameAs(Settled(signature, sizes[1], seed));
                    }
                    catch (Exception error) when (error is not (Refused or OutOfMemoryException))
                    {
                        failure ??= error;
                    }
                    catch (Refused refused)
                    {
                        throw new NotSupportedException(refused.Message);
                    }
            throw new NotSupportedException(
                $"{signature.name} cannot be exported, because it throws{new CallStack.Site(failure)} on made-up inputs"
                + $"{(isFree ? " of every size that was tried for -1" : "")}: {failure.Message}", failure);
        }

        /// <summary>A call that builds a layer or an optimizer's state is not like the later ones.</summary>
        static ExportedFunction Settled(SavedModel.Signature signature, (long, long) sizes, long seed)
        {
            for (var attempt = 0; ; attempt++)
            {
                var traced = new ExportedFunction(signature, sizes, seed);
                if ((traced.Trace.Unusual ?? traced.Trace.Problem) is not { } problem)
                    return traced._reads.Refusal(signature.Function) is { } read ? throw traced.Refusal(read) : traced;
                if (attempt == 2 || (traced.Trace.Unusual is null && traced.Trace.ResourcesMade == 0))
                    throw traced.Refusal(problem);
            }
        }

        static Tensor Sample(Port input, (long First, long Other) sizes, long seed)
        {
            var dims = input.Dims.Select((size, axis) => size >= 0 ? size : axis == 0 ? sizes.First : sizes.Other).ToArray();
            if (input.DType == TF_STRING)
                return PlainTensors.Execute("Fill", ConstantTensors.Vector(dims), Binding.tf.constant(seed == 0 ? "1" : "0"));
            // A whole number may be an index, so it stays small. The second trace's other numbers have both signs, to change what a mask keeps.
            var random = new Random((int)seed);
            var numbers = Values.ForEach(Values.Product(dims), _ => !PlainTensors.IsInexact(input.DType) ? seed
                : seed == 0 ? 0.01 + 0.98 * random.NextDouble() : 20 * random.NextDouble() - 10);
            return Resources.Run("Cast", new object[] { ConstantTensors.Constant(numbers, TF_DOUBLE, dims) }, "DstT", input.DType)[0];
        }

        static NodeDef Unseeded(NodeDef node)
        {
            var copy = node.Clone();
            copy.Attr.Remove("seed2");
            // A function's name has a hash of its seeds.
            foreach (var callee in Ports.Functions(copy))
                if (NativeFunction.Find(callee.Name) is { Effects: Effects.DrawsOrWrites } function)
                    callee.Name = string.Join(" ", function.Definition.NodeDef.Select(each => Unseeded(each).ToString()));
            return copy;
        }

        ExportedFunction SameAs(ExportedFunction other)
        {
            var (these, those) = (Definition.NodeDef, other.Definition.NodeDef);
            var differing = these.Where((node, i) => i >= those.Count || !Unseeded(node).Equals(Unseeded(those[i]))).ToArray();
            if (differing.Length == 0 && these.Count == those.Count && Captures.Length == other.Captures.Length
                && Captures.Zip(other.Captures, (a, b) => ReferenceEquals(a.EagerTensorHandle, b.EagerTensorHandle)
                    || (a.dtype == TF_RESOURCE ? Trace.ResourcesMade > 0 : Resources.Serialized(a).Equals(Resources.Serialized(b)))).All(same => same))
                return this;
            throw Refusal(_reads.Before(differing) is { } place
                ? $"depends on a free size that is read{place}. {ShapeReads.Remedy}"
                : "runs other ops, or on other values, each time that it is called. Keep what changes in a tf.Variable, or make it an input");
        }

        Refused Refusal(string reason) => new($"{Name} cannot be exported, because it {reason}.");

        sealed class Refused : Exception
        {
            public Refused(string message) : base(message)
            {
            }
        }

        sealed class Watch : ExportWatch
        {
            readonly ExportedFunction _function;

            public Watch(ExportedFunction function) => _function = function;

            public override void NoteShapeRead(TracedTensor tensor) => _function._reads.Note(tensor.FixedDims, _function.Trace.Graph.NodeCount);

            public override void NoteOp(NodeDef node, Tensor[] inputs) => _function.Resources.Note(node, inputs);
        }
    }
}
