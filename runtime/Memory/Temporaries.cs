using System;
using System.Collections.Generic;
using Tensorflow;

namespace GradGap
{
    /// <summary>The garbage collector cannot see native memory, so a gradient frees what it no longer needs.</summary>
    internal sealed class Temporaries
    {
        List<Tensor> _made;

        static Temporaries Current => ThreadContext.Current.Part<Temporaries>();

        public static void Add(Tensor[] tensors) => Current._made?.AddRange(tensors);

        /// <summary>A tape recorded one of them, so the running gradient frees none.</summary>
        public static void KeepAll() => Current._made = null;

        /// <summary>Whether a registered gradient is a generated one.</summary>
        public static bool Wraps(Delegate gradient) => gradient.Method.DeclaringType?.DeclaringType == typeof(Temporaries);

        /// <summary>Wraps a gradient so that its intermediate tensors are freed when it returns.</summary>
        public static Func<Operation, Tensor[], Tensor[]> FreedAfter(Func<Operation, Tensor[], Tensor[]> gradient)
            => (op, grads) =>
            {
                var mine = Current;
                var outer = mine._made;
                // A trace may keep a tensor for its function.
                mine._made = Tracing.Current is null ? new List<Tensor>() : null;
                try
                {
                    var results = gradient(op, grads);
                    if (mine._made != null)
                        foreach (var tensor in mine._made)
                            if (tensor.EagerTensorHandle is not null && Array.IndexOf<object>(results, tensor) < 0)
                                NativeMemory.Free(tensor);
                    return results;
                }
                finally
                {
                    mine._made = outer;
                }
            };
    }
}
