using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.Gradients;
using static Tensorflow.Binding;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>
    /// One backward pass over a tape. The binding counts each tensor's uses, miscounts when an op gets no
    /// gradient, and ends in "Invalid tape state.". Going through the ops in reverse needs no count.
    /// </summary>
    internal sealed class Backprop
    {
        static readonly TF_DataType[] Numeric =
        {
            TF_FLOAT, TF_DOUBLE, TF_HALF, TF_BFLOAT16, TF_COMPLEX64, TF_COMPLEX128,
            TF_INT32, TF_INT64, TF_INT16, TF_INT8, TF_UINT8, TF_BOOL,
        };

        readonly TapeRepair _access;
        readonly ITape _tape;
        readonly Dictionary<long, List<Tensor>> _pending = new();
        readonly Dictionary<long, Tensor> _results = new();

        public Backprop(TapeRepair access, ITape tape) => (_access, _tape) = (access, tape);

        public Tensor[] Run(Tensor[] targets, Tensor[] sources, List<Tensor> incoming, string unconnected)
        {
            if (unconnected is not (null or "none" or "zero"))
                throw new ValueError($"unconnected_gradients must be \"none\" or \"zero\", not \"{unconnected}\".");
            if (!_access.IsPersistent(_tape) && tf.GetTapeSet().Contains(_tape))
                throw new RuntimeError("A tape that is not persistent cannot be differentiated while it records.");
            var watched = _access.Watched(_tape);
            foreach (var source in sources)
                _results[source.Id] = null;
            for (var i = 0; i < targets.Length; i++)
                if (watched.ContainsKey(targets[i].Id) || _results.ContainsKey(targets[i].Id))
                    Add(targets[i].Id, (incoming is { Count: > 0 } ? incoming[i] : null) ?? Filled(targets[i], 1));

            foreach (var entry in _access.TakeEntries(_tape))
                Step(entry, watched);

            var gradients = new Tensor[sources.Length];
            for (var i = 0; i < sources.Length; i++)
                gradients[i] = Take(sources[i].Id) ?? _results[sources[i].Id] ?? (unconnected == "zero" ? ZerosFor(sources[i]) : null);
            return gradients;
        }

        void Step(TapeRepair.Entry entry, Dictionary<long, long> watched)
        {
            Tensor[] grads = null;
            for (var i = 0; i < entry.Outputs.Length; i++)
                if (Take(entry.Outputs[i].GetID()) is { } grad)
                    (grads ??= new Tensor[entry.Outputs.Length])[i] = grad;
            if (grads is null)
                return;
            for (var i = 0; i < grads.Length; i++)
                if (grads[i] is null && !AcceptsNull(entry.Op, i))
                    grads[i] = ZerosFor(entry.Outputs[i]);

            var unneeded = new List<long>();
            for (var i = 0; i < entry.Inputs.Length; i++)
                if (!watched.ContainsKey(entry.Inputs[i]) && !_results.ContainsKey(entry.Inputs[i]))
                    unneeded.Add(i);
            var results = entry.Backward(grads, unneeded.ToArray());
            for (var i = 0; i < results.Length && i < entry.Inputs.Length; i++)
                if (results[i] is not null && !unneeded.Contains(i))
                    Add(entry.Inputs[i], results[i]);
        }

        // As on the binding's own tape: these gradients are written for a null there.
        static bool AcceptsNull(string op, int output)
            => output > 0 && op is "SoftmaxCrossEntropyWithLogits" or "SparseSoftmaxCrossEntropyWithLogits" or "FusedBatchNorm";

        void Add(long id, Tensor grad)
        {
            if (!_pending.TryGetValue(id, out var grads))
                _pending[id] = grads = new List<Tensor>(1);
            grads.Add(grad);
        }

        /// <summary>The sum of what has reached a tensor, or null.</summary>
        Tensor Take(long id)
        {
            if (!_pending.TryGetValue(id, out var grads))
                return null;
            _pending.Remove(id);
            var total = grads.Count == 1 ? grads[0] : Seam.Run("AddN", new object[] { grads.ToArray() })[0];
            if (_results.ContainsKey(id))
                _results[id] = total;
            return total;
        }

        static Tensor Filled(Tensor like, long value) => Filled(Seam.Run("Shape", new object[] { like })[0], value, like.DType());

        static Tensor Filled(Tensor shape, long value, TF_DataType dtype)
            => Seam.Run("Fill", new object[] { shape, Seam.Constant(value, dtype) })[0];

        Tensor ZerosFor(TapeTensor output)
        {
            var (dtype, shape) = _access.Describe(output);
            if (dtype != TF_VARIANT && !Numeric.Contains(dtype))
                return null;
            return shape is Tensor tensor ? Seam.ZerosLike(tensor) : Filled(Seam.Constant(((Shape)shape).dims, TF_INT64), 0, dtype);
        }

        static Tensor ZerosFor(Tensor source)
        {
            if (source.dtype != TF_RESOURCE)
                return Seam.ZerosLike(source);
            // A handle does not say what it holds, but reading it as anything else fails.
            foreach (var dtype in Numeric)
            {
                try
                {
                    return Filled(Seam.Run("ReadVariableOp", new object[] { source }, "dtype", dtype)[0], 0);
                }
                catch (InvalidArgumentError) when (dtype != Numeric.Last())
                {
                }
            }
            return null;
        }
    }
}
