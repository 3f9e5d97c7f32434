using System;
using System.Collections.Generic;
using Tensorflow;

namespace GradGap
{
    /// <summary>An op that ran, with its tensors known by number.</summary>
    internal interface IBackwardOp
    {
        string Name { get; }
        long[] Inputs { get; }
        long[] Outputs { get; }

        Tensor ZerosFor(int output);

        /// <summary>The gradients of the inputs, from those of the outputs.</summary>
        Tensor[] Backward(Tensor[] grads, long[] unneededInputs);
    }

    /// <summary>The backward pass. It goes through the ops in reverse, and so needs no count of each tensor's uses.</summary>
    internal sealed class Backprop
    {
        readonly Func<long, bool> _isNeeded;
        readonly Dictionary<long, List<Tensor>> _pending = new();
        readonly Dictionary<long, Tensor> _results = new();

        /// <param name="isNeeded">Whether a tensor gets a gradient at all.</param>
        public Backprop(Func<long, bool> isNeeded) => _isNeeded = isNeeded;

        /// <summary>Adds to the gradient that has reached a tensor.</summary>
        public void Add(long tensor, Tensor grad)
        {
            if (!_pending.TryGetValue(tensor, out var grads))
                _pending[tensor] = grads = new List<Tensor>(1);
            grads.Add(grad);
        }

        /// <summary>The gradient of each source, or null where none arrived.</summary>
        public Tensor[] Run(IEnumerable<IBackwardOp> lastFirst, long[] sources)
        {
            foreach (var source in sources)
                _results[source] = null;
            foreach (var op in lastFirst)
                Step(op);
            return Array.ConvertAll(sources, source => Take(source) ?? _results[source]);
        }

        void Step(IBackwardOp op)
        {
            Tensor[] grads = null;
            for (var i = 0; i < op.Outputs.Length; i++)
                if (Take(op.Outputs[i]) is { } grad)
                    (grads ??= new Tensor[op.Outputs.Length])[i] = grad;
            if (grads is null)
                return;
            for (var i = 0; i < grads.Length; i++)
                if (grads[i] is null && !AcceptsNull(op.Name, i))
                    grads[i] = op.ZerosFor(i);

            List<long> unneeded = null;
            for (var i = 0; i < op.Inputs.Length; i++)
                if (!_isNeeded(op.Inputs[i]))
                    (unneeded ??= new()).Add(i);
            var results = op.Backward(grads, unneeded?.ToArray() ?? Array.Empty<long>());
            for (var i = 0; i < results.Length && i < op.Inputs.Length; i++)
                if (results[i] is not null && _isNeeded(op.Inputs[i]))
                {
                    if (NumericsCheck.IsOn)
                        results[i] = NumericsCheck.Checked(results[i], $"The gradient of {op.Name} for its input {i}");
                    Add(op.Inputs[i], results[i]);
                }
        }

        // As on Python's tape: these gradients are written for a null there.
        static bool AcceptsNull(string op, int output)
            => output > 0 && op is "SoftmaxCrossEntropyWithLogits" or "SparseSoftmaxCrossEntropyWithLogits" or "FusedBatchNorm";

        /// <summary>The sum of what has reached a tensor, or null.</summary>
        Tensor Take(long tensor)
        {
            if (!_pending.TryGetValue(tensor, out var grads))
                return null;
            _pending.Remove(tensor);
            var total = grads.Count == 1 ? grads[0] : OpRunner.Run("AddN", new object[] { grads.ToArray() })[0];
            if (grads.Count > 1 && NumericsCheck.IsOn)
                total = NumericsCheck.Checked(total, $"The sum of {grads.Count} finite gradients");
            if (_results.ContainsKey(tensor))
                _results[tensor] = total;
            return total;
        }
    }
}
