using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>Says from a tape's ops why a gradient is null.</summary>
    internal static class NullReason
    {
        const string NoPath = "There is no path from {0} to the target on this tape";
        const string HowPathsBreak = "The value may have left as a float or an array and come back, "
            + "or an op may have run before watch(), outside the tape or under stop_recording().";

        /// <summary>Null when there is a gradient.</summary>
        public static string Find(Recording recording, Tensor target, Source source)
        {
            var (from, to) = (TensorIds.Of(source.Tensor), TensorIds.Of(target));
            var name = source.Variable is null ? "the source" : $"the variable {source.Variable.Name}";
            if (from == to)
                return null;
            if ((!recording.Tracks(from) && !recording.IsCutOff(from)) || source.IsExcludedFrom(recording))
                return $"T{name.Substring(1)} is not watched: {WhyUnwatched(recording, source)}.";
            if (!PlainTensors.IsTrainable(source.Tensor.DType()))
                return $"The dtype of {name} is {source.Tensor.DType()}, which is discrete: only floating-point and complex values have gradients.";
            if (recording.IsCutOff(from) && !recording.Tracks(from))
                return $"T{name.Substring(1)} is not watched: it was computed only from discrete values or after stop_gradient, "
                    + "so pass it to watch() before you use it.";
            // Some gradients give an input null only when they run.
            if (!recording.IsSpent)
                using (Recorder.Current.Observe(new List<Step>(), hide: true))
                    if (recording.Gradients(new[] { target }, null, new[] { source.Tensor }, keep: true)[0] is not null)
                        return null;

            var stops = Stops(recording, from, to);
            if (stops is null)
                return null;
            var named = stops.Where(stop => !ReadsShape(stop.Op)).Select(stop => $"{stop.Op}, {stop.Reason}").Distinct().Take(3).ToArray();
            return named.Length > 0
                ? $"The gradient for {name} is stopped at {string.Join(", and at ", named)}."
                : $"{string.Format(NoPath, name)}{(stops.Count > 0 ? $", except through {stops[0].Op}, which reads only a shape" : "")}. {HowPathsBreak}";
        }

        static bool ReadsShape(string op) => op is "Shape" or "ShapeN" or "Size" or "Rank" or "ZerosLike" or "OnesLike";

        static string WhyUnwatched(Recording recording, Source source)
            => source.Variable is null ? "a tensor that is not a variable must be passed to watch() before it is used"
                : !source.Variable.IsTrainable() ? "it is not trainable, so it must be passed to watch()"
                : !recording.WatchesVariables ? "watch_accessed_variables is false, so it must be passed to watch()"
                : "it was not read while the tape recorded, so run the forward pass, and each read of it, inside the tape";

        /// <summary>The ops at which the paths from source to target end, first to last; null when one gets through.</summary>
        static List<(string Op, string Reason)> Stops(Recording recording, long source, long target)
        {
            var links = recording.Links;
            var leadsToTarget = new HashSet<long> { target };
            for (var i = links.Count - 1; i >= 0; i--)
                if (links[i].Outputs.Any(leadsToTarget.Contains))
                    leadsToTarget.UnionWith(links[i].Inputs);

            // A custom gradient is recorded last for its outputs, and replaces the ops that made them.
            var producers = new Dictionary<long, Link>();
            foreach (var link in links)
                foreach (var output in link.Outputs)
                    producers[output] = link;

            var (carriesGradient, stops) = (new HashSet<long> { source }, new List<(string, string)>());
            foreach (var link in links)
            {
                var inputs = Enumerable.Range(0, link.Inputs.Length).Where(i => carriesGradient.Contains(link.Inputs[i])).ToArray();
                var outputs = Enumerable.Range(0, link.Outputs.Length)
                    .Where(i => leadsToTarget.Contains(link.Outputs[i]) && producers[link.Outputs[i]] == link).ToArray();
                if (inputs.Length == 0 || outputs.Length == 0)
                    continue;
                // A discrete target still gets an incoming gradient, and some ops, such as top_k, then give zeros.
                if (link.Outputs.Contains(target) && link.HasRun && recording.HasRecorded(link)
                    && inputs.Any(i => link.GaveNull?[i] != true))
                    return null;
                if (outputs.All(i => link.IsDiscrete[i]))
                    stops.Add((link.Op, "whose result is discrete"));
                else if (link.Op == "StopGradient" || (ops.gradientFunctions.TryGetValue(link.Op, out var gradient) && gradient is null))
                    stops.Add((link.Op, "which is not differentiable"));
                else if (link.GaveNull is { } gaveNull && inputs.All(i => gaveNull[i]))
                    stops.Add((link.Op, link.Inputs.Length == 1
                        ? "which is not differentiable"
                        : $"which is not differentiable in its input {inputs[0]}"));
                else if (recording.HasRecorded(link))
                    carriesGradient.UnionWith(outputs.Where(i => !link.IsDiscrete[i]).Select(i => link.Outputs[i]));
            }
            return carriesGradient.Contains(target) ? null : stops;
        }
    }
}
