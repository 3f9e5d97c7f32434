using System.Collections.Concurrent;
using System.Runtime.CompilerServices;

namespace GradGap
{
    /// <summary>What was built for a call, a branch or a loop. It is kept until any one of that op's functions is dropped.</summary>
    internal sealed class OpCache<T>
    {
        readonly Level _top = new();

        /// <summary>
        /// For all ops on these functions. A value may hold the first function, as a loop's derivative calls its condition.
        /// One that held another would keep it for as long as the first lives.
        /// </summary>
        public ConcurrentDictionary<string, T> Of(FunctionalOp op)
        {
            var level = _top;
            for (var i = op.Functions.Length - 1; i >= 0; i--)
                level = level.Below.GetValue(op.Functions[i], _ => new Level());
            return level.Values;
        }

        sealed class Level
        {
            public ConditionalWeakTable<NativeFunction, Level> Below { get; } = new();
            public ConcurrentDictionary<string, T> Values { get; } = new();
        }
    }
}
