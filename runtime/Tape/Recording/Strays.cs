using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Tensorflow;

namespace GradGap
{
    /// <summary>
    /// The tensors that depend on what a tape watches through ops that it did not hear, as they ran on an unrelated thread.
    /// Such ops are usual, and do harm only if a target comes to depend on them.
    /// </summary>
    internal sealed class Strays
    {
        // For each, the ids of the watched tensors and the variables at which those ops began, in order.
        readonly ConditionalWeakTable<Tensor, long[]> _origins = new();

        /// <summary>Passes the origins of an op's inputs on to its outputs, along with each input that is one itself.</summary>
        public void Follow(string op, Tensor[] inputs, Tensor[] outputs, Func<Tensor, bool> isOrigin = null)
        {
            if (outputs.Length == 0)
                return;
            long[] origins = null;
            foreach (var input in inputs)
            {
                if (_origins.TryGetValue(input, out var more))
                    origins = Union(origins, more);
                if (isOrigin?.Invoke(input) == true)
                    origins = Union(origins, new[] { input.Id });
            }
            if (origins is null || op == "StopGradient" || (ops.gradientFunctions.TryGetValue(op, out var gradient) && gradient is null))
                return;
            foreach (var output in outputs)
                if (PlainTensors.IsTrainable(output.DType()))
                    _origins.GetValue(output, _ => origins);
        }

        /// <summary>Throws where the gradient of a source would lack a part.</summary>
        public void RequireNone(Tensor[] targets, long[] sources, IReadOnlyList<Link> links)
        {
            var behind = new HashSet<long>(targets.SelectMany(target => _origins.TryGetValue(target, out var origins) ? origins : new long[0]));
            if (behind.Count == 0)
                return;
            for (var i = links.Count - 1; i >= 0; i--)
                if (links[i].Op != "StopGradient" && links[i].Outputs.Where((_, at) => !links[i].IsDiscrete[at]).Any(behind.Contains))
                    behind.UnionWith(links[i].Inputs);
            if (sources.Any(behind.Contains))
                throw new InvalidOperationException(
                    "The target depends on a source through ops that ran on another thread, which this tape did not record. It records "
                    + "its own thread, and work that is started while it records, as by Task.Run, await or Parallel.For. Run those ops "
                    + "there, or pass their result through tf.stop_gradient if it is meant to be a constant.");
        }

        static long[] Union(long[] first, long[] second)
        {
            if (first is null || first == second)
                return second;
            var (all, count) = (new long[first.Length + second.Length], 0);
            for (int i = 0, j = 0; i < first.Length || j < second.Length;)
            {
                var least = all[count++] = Math.Min(i < first.Length ? first[i] : long.MaxValue, j < second.Length ? second[j] : long.MaxValue);
                i += i < first.Length && first[i] == least ? 1 : 0;
                j += j < second.Length && second[j] == least ? 1 : 0;
            }
            Array.Resize(ref all, count);
            return all;
        }
    }
}
