using System;
using System.Collections.Concurrent;
using Tensorflow;

namespace GradGap
{
    /// <summary>The variables that have been seen, by their handles. A handle does not lead back to its variable.</summary>
    internal static class KnownVariables
    {
        static readonly ConcurrentDictionary<long, WeakReference<IVariableV1>> ByHandle = new();
        static readonly Func<IVariableV1, bool> Trainable
            = (Func<IVariableV1, bool>)typeof(IVariableV1).GetProperty("Trainable")?.GetMethod.CreateDelegate(typeof(Func<IVariableV1, bool>));
        static int _sweepAt = 1024;

        // By name, so that this compiles against releases that lack it.
        public static bool IsTrainable(this IVariableV1 variable) => variable is not null && Trainable(variable);

        public static IVariableV1 Find(long handle)
            => ByHandle.TryGetValue(handle, out var weak) && weak.TryGetTarget(out var variable) ? variable : null;

        public static bool IsFrozen(long handle) => Find(handle) is { } variable && !variable.IsTrainable();

        public static void Add(IVariableV1 variable)
        {
            if (Find(variable.Handle.Id) is not null)
                return;
            ByHandle[variable.Handle.Id] = new WeakReference<IVariableV1>(variable);
            if (ByHandle.Count < _sweepAt)
                return;
            foreach (var handle in ByHandle.Keys)
                if (Find(handle) is null)
                    ByHandle.TryRemove(handle, out _);
            _sweepAt = Math.Max(1024, 2 * ByHandle.Count);
        }
    }
}
