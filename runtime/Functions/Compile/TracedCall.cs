using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>One call of a step under a trace.</summary>
    internal sealed class TracedCall
    {
        readonly (Tensor Tensor, int Value)[] _inputs;
        readonly int[] _values;

        /// <param name="step">The step.</param>
        /// <param name="arguments">As they were given.</param>
        /// <param name="state">What it captures, or null if it has a key.</param>
        /// <param name="budget">For the state of its branches.</param>
        public TracedCall(Func<Tensor[], Tensor[]> step, Tensor[] arguments, CapturedState state, long budget)
        {
            var given = Attached.Flatten(arguments, out var attached);
            var plain = Array.ConvertAll(given, each => SharedArrays.Unshared(LazyTensor.Computed(each)));
            using var trace = Trace = new Trace { Budget = state is null ? null : budget, MayWriteArrays = state?.WritesArrays == true };
            if (Array.Exists(plain, each => each?.dtype == TF_DataType.TF_RESOURCE))
                trace.Abandon("takes the handle of a variable as an argument. Let it capture the variable");
            var standIns = Array.ConvertAll(plain, each => each is null ? null : trace.Argument(each, Shapes.ActualDims(each)));
            for (var i = 0; i < standIns.Length; i++)
                if (standIns[i] is not null)
                {
                    // To a tape in the step, a tensor that is passed twice, or is captured too, must still be one tensor.
                    NonPublic.TensorId.SetValue(standIns[i], TensorIds.Of(given[i]));
                    tf.Runner.RecordGradient("Identity", new[] { given[i] }, new object[0], new Tensor[] { standIns[i] });
                }
            var passed = Attached.Restore(standIns.ToArray<Tensor>(), attached);
            Results = step(passed) is { } returned ? Array.ConvertAll(returned, LazyTensor.Computed) : null;
            for (var i = 0; i < passed.Length; i++)
                if (!ReferenceEquals(passed[i], standIns[i]))
                    Replaced.Add((i, passed[i]));
            if (Replaced.Count > 0)
                trace.Abandon("writes to the array of its arguments. Use a local variable");
            var results = Attached.Flatten(Results, out _)?.Where(each => each is not null).ToArray() ?? new Tensor[0];
            if (results.Any(each => each.op is not null))
                trace.Abandon("returns a tensor of a graph");
            _values = trace.Problem is null ? Array.ConvertAll(results, trace.ValueOf) : null;
            _inputs = standIns.Where(each => each is not null).Select(each => ((Tensor)each, each.Number)).Concat(trace.Captures).ToArray();
        }

        public Trace Trace { get; }
        public Tensor[] Results { get; }

        /// <summary>What the step put into the array of its arguments.</summary>
        public List<(int Place, Tensor Value)> Replaced { get; } = new();

        /// <summary>For a trace without a problem.</summary>
        public FunctionDef Export() => Trace.Graph.Export(
            "step", Array.ConvertAll(_inputs, each => each.Value), Array.ConvertAll(_inputs, each => Shapes.ActualDims(each.Tensor)), _values);
    }
}
