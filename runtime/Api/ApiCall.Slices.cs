using System;
using System.Collections.Generic;
using Tensorflow;

namespace GradGap
{
    // Python's clipping takes the slices of a sparse gradient as they are, also where two are of one row, and keeps it sparse.
    internal sealed partial class ApiCall
    {
        // Each works on its first argument, and all but the norm give a result for each tensor in that.
        const string Norm = "tf.linalg.global_norm";
        static readonly HashSet<string> OnSlices = new() { "tf.clip_by_value", "tf.clip_by_norm", "tf.clip_by_global_norm", Norm };

        Tensor[] _sliced;

        static bool IsWatched(Tensor tensor) => Array.Exists(Recorder.Current.Listeners, tape => tape.Tracks(tensor.Id));

        Argument Sliced(Argument argument)
        {
            if (_arguments.Count > 0 || !argument.Holds(static each => each is SparseGradient) || !OnSlices.Contains(_function))
                return argument;
            var isList = _function is Norm or "tf.clip_by_global_norm";
            var tensors = isList ? argument.AsOwnTensors() : new[] { argument.AsTensor() };
            // A tape knows the whole tensor, and nothing of its slices.
            _sliced = Array.ConvertAll(tensors, each => each is SparseGradient && !IsWatched(each) ? each : null);
            var slices = Values.ForEach(tensors.Length, i => (_sliced[i] as SparseGradient)?.Slices ?? tensors[i]);
            return new Argument(argument.Name, isList ? slices : slices[0]);
        }

        Tensor[] Unsliced(Tensor[] results)
        {
            for (var i = 0; _function != Norm && i < _sliced.Length; i++)
                if (_sliced[i] is SparseGradient sparse)
                    results[i] = IsWatched(results[i])
                        ? Flow.Run("UnsortedSegmentSum", results[i], sparse.Rows, ApiOps.Constant(sparse.Dims[0]))
                        : sparse.With(results[i]);
            return results;
        }
    }
}
