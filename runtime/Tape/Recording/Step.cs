using System;
using Tensorflow;
using Tensorflow.Eager;

namespace GradGap
{
    /// <summary>One op that ran, with all that its gradient needs. Every tape that records it shares it.</summary>
    internal sealed class Step : IBackwardOp
    {
        readonly BackwardFunction _backward;
        readonly Func<int, Tensor> _zeros;

        // What the registry's gradient reads.
        (Tensor[] Inputs, Tensor[] Outputs) _kept;

        public Step(string op, Tensor[] inputs, Tensor[] outputs, BackwardFunction backward, Func<int, Tensor> zeros = null)
        {
            // The arrays are the caller's, and may be handed on to code that changes them.
            (InputTensors, OutputTensors, _backward, _zeros) = (Copy(inputs), Copy(outputs), backward, zeros);
            var isDiscrete = Array.ConvertAll(outputs, output => !PlainTensors.IsTrainable(output.DType()));
            Link = new Link(op, TensorIds.Of(inputs), TensorIds.Of(outputs), isDiscrete);
        }

        /// <summary>An op whose gradient is the registry's.</summary>
        public Step(string op, Tensor[] inputs, Tensor[] outputs, Func<object[]> attrs)
            : this(op, inputs, outputs, backward: null)
            => (_backward, _kept) = ((grads, unneeded) => Registered(attrs(), grads, unneeded), (InputTensors, OutputTensors));

        /// <summary>An op that the binding's own tape recorded, which keeps no tensors.</summary>
        public Step(Link link, BackwardFunction backward, Func<int, Tensor> zeros) => (Link, _backward, _zeros) = (link, backward, zeros);

        public Link Link { get; }
        public Tensor[] InputTensors { get; }
        public Tensor[] OutputTensors { get; }
        public string Name => Link.Op;
        public long[] Inputs => Link.Inputs;
        public long[] Outputs => Link.Outputs;

        /// <summary>A tape has recorded it, so it must outlast any write to an NDArray.</summary>
        public void Keep()
        {
            if (_kept.Inputs is not null)
                _kept = (SharedArrays.Kept(_kept.Inputs), SharedArrays.Kept(_kept.Outputs));
        }

        public Tensor ZerosFor(int output) => _zeros is null ? PlainTensors.Zeros(OutputTensors[output]) : _zeros(output);

        public Tensor[] Backward(Tensor[] grads, long[] unneededInputs)
        {
            var results = _backward(grads, unneededInputs);
            Link.HasRun = true;
            for (var i = 0; i < Inputs.Length; i++)
                if ((i >= results.Length || results[i] is null) && Array.IndexOf(unneededInputs, (long)i) < 0)
                    (Link.GaveNull ??= new bool[Inputs.Length])[i] = true;
            return results;
        }

        static Tensor[] Copy(Tensor[] tensors) => Array.ConvertAll(tensors, tensor => tensor);

        Tensor[] Registered(object[] attrs, Tensor[] grads, long[] unneeded)
        {
            if (!ops.gradientFunctions.TryGetValue(Name, out var gradient))
                throw new LookupError($"No gradient defined for operation '{Name}' (op type: {Name})") { Data = { [typeof(Step)] = Name } };
            // The binding's own gradient of Cast lets an integer target's incoming gradient through.
            if (gradient is null || (Name == "Cast" && Link.IsDiscrete[0]))
                return new Tensor[Inputs.Length];
            var op = new EagerOperation
            {
                Name = Name,
                NumInputs = Inputs.Length,
                Inputs = _kept.Inputs,
                NumOutputs = Outputs.Length,
                Outputs = _kept.Outputs,
                SkipInputIndices = unneeded,
                Attrs = attrs,
            };
            if (SparseGradient.IsGather(Name) && Temporaries.Wraps(gradient) && SparseGradient.Of(op, Name, grads[0]) is { } sparse)
                return new[] { sparse, null, null };
            return SumGradients.InPlaceOf(Name, gradient)(op, grads);
        }

        /// <summary>The op that the error found no gradient for, or null for any other error.</summary>
        public static string OpWithoutGradient(Exception error) => error.Data[typeof(Step)] as string;
    }
}
