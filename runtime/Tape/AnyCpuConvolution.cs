using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>
    /// A CPU runs a dilated 3-D or depthwise convolution only with oneDNN, and a grouped 3-D one never. Python's Keras builds
    /// them from plain ones, and so does this: the filter gets zeros for its gaps, and each group runs alone.
    /// </summary>
    internal static class AnyCpuConvolution
    {
        public static bool Takes(string op) => op is "Conv3D" or "DepthwiseConv2dNative";

        /// <summary>Runs and records the parts. Null when there is nothing to take apart, or the op itself is to report a bad input.</summary>
        public static Tensor[] TryRun(OpCall call)
        {
            var (input, filter, attrs) = (call.Inputs[0], call.Inputs[1], call.AllAttrs());
            var rank = call.Signature.Name == "Conv3D" ? 5 : 4;
            if (Shapes.KnownDims(filter) is not { } sizes || sizes.Length != rank || sizes.Any(size => size <= 0))
                return null;
            var channels = attrs.TryGetValue("data_format", out var format) && ((string)format).StartsWith("NC") ? 1 : rank - 1;
            var rates = attrs.TryGetValue("dilations", out var given) ? (long[])given : Values.ForEach(rank, _ => 1L);
            if (rates.Length != rank || rates[0] != 1 || rates[channels] != 1 || rates.Any(rate => rate < 1))
                return null;
            var depth = rank == 5 && input.rank == rank ? Shapes.KnownSize(input, channels) : -1;
            var groups = depth > 0 && depth % sizes[3] == 0 ? depth / sizes[3] : 1;
            if (groups == 1 && rates.All(rate => rate == 1))
                return null;

            // In eager mode the constants would not be in the inputs' graph.
            var isInGraph = input.op is not null || filter.op is not null;
            if (isInGraph)
                (input.graph ?? filter.graph).as_default();
            using var restore = isInGraph ? new Scope(ops.get_default_graph().Exit) : null;
            var spatial = rates.Where((_, axis) => axis != 0 && axis != channels).ToArray();
            for (var axis = 0; axis < spatial.Length; axis++)
                filter = spatial[axis] == 1 ? filter : Spread(filter, axis, spatial[axis]);
            var plain = attrs.Where(pair => pair.Key is not ("dilations" or "T")).SelectMany(pair => new[] { pair.Key, pair.Value })
                .ToArray();
            var parts = Split(input, channels, groups)
                .Zip(Split(filter, rank - 1, groups), (x, w) => OpRunner.Run(call.Signature.Name, new object[] { x, w }, plain)[0])
                .ToArray();
            return groups == 1 ? parts : OpRunner.Run("ConcatV2", new object[] { parts, ConstantTensors.Constant(channels) });
        }

        static Tensor[] Split(Tensor tensor, int axis, long count)
            => count == 1
                ? new[] { tensor }
                : OpRunner.Run("Split", new object[] { ConstantTensors.Constant(axis), tensor }, "num_split", count);

        static Tensor Spread(Tensor filter, int axis, long rate)
        {
            var dims = Shapes.StaticShape(filter);
            var rows = PlainTensors.Reshaped(filter, Values.Product(dims.Between(0, axis + 1)), 1, -1);
            var gaps = ConstantTensors.Constant(new[] { 0, 0, 0, rate - 1, 0, 0 }, TF_DataType.TF_INT32, new long[] { 3, 2 });
            var padded = PlainTensors.Reshaped(
                OpRunner.Run("Pad", new object[] { rows, gaps })[0], dims.Select((size, i) => i == axis ? size * rate : size).ToArray());
            dims[axis] = (dims[axis] - 1) * rate + 1;
            return OpRunner.Run(
                "Slice", new object[] { padded, ConstantTensors.Vector(new long[dims.Length]), ConstantTensors.Vector(dims) })[0];
        }
    }
}
