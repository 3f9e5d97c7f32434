using System;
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

        public TracedCall(Func<Tensor[], Tensor[]> step, Tensor[] arguments, long? budget)
        {
            var given = Attached.Flatten(arguments, out var attached);
            var plain = Array.ConvertAll(given, LazyTensor.Computed);
            using var trace = Trace = new Trace { Budget = budget };
            if (Array.Exists(plain, each => each?.dtype == TF_DataType.TF_RESOURCE))
                trace.Abandon("takes the handle of a variable as an argument. Let it capture the variable");
            var standIns = Array.ConvertAll(plain, each => each is null ? null : trace.Argument(each, Shapes.ActualDims(each)));
            for (var i = 0; i < standIns.Length; i++)
                if (standIns[i] is not null)
                    tf.Runner.RecordGradient("Identity", new[] { given[i] }, new object[0], new Tensor[] { standIns[i] });
            Results = step(Attached.Restore(standIns.ToArray<Tensor>(), attached)) is { } returned ? Array.ConvertAll(returned, LazyTensor.Computed) : null;
            var results = Attached.Flatten(Results, out _)?.Where(each => each is not null).ToArray() ?? new Tensor[0];
            if (results.Any(each => each.op is not null))
                trace.Abandon("returns a tensor of a graph");
            _values = trace.Problem is null ? Array.ConvertAll(results, trace.ValueOf) : null;
            _inputs = standIns.Where(each => each is not null).Select(each => ((Tensor)each, each.Number)).Concat(trace.Captures).ToArray();
        }

        public Trace Trace { get; }
        public Tensor[] Results { get; }

        /// <summary>For a trace without a problem.</summary>
        public FunctionDef Export() => Trace.Graph.Export(
            "step", Array.ConvertAll(_inputs, each => each.Value), Array.ConvertAll(_inputs, each => Shapes.ActualDims(each.Tensor)), _values);
    }
}
