using System;
using System.Runtime.CompilerServices;
using System.Threading;

namespace GradGap
{
    /// <summary>All that the library keeps for one thread. Each layer keeps its share as a part, so this knows none of them.</summary>
    internal sealed class ThreadContext
    {
        [ThreadStatic] static ThreadContext _current;
        static int _kinds;

        object[] _parts = new object[32];

        public static ThreadContext Current => _current ??= new ThreadContext();

        /// <summary>This thread's one object of a class, made on first use.</summary>
        // Inlined, its place is a constant. Each op asks for a dozen parts.
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public T Part<T>() where T : class, new() => Kind<T>.Place < _parts.Length && _parts[Kind<T>.Place] is T known ? known : Make<T>();

        T Make<T>() where T : class, new()
        {
            var place = Kind<T>.Place;
            if (place >= _parts.Length)
                Array.Resize(ref _parts, 2 * place);
            // Its constructor may ask for other parts, and so replace the array.
            var made = new T();
            _parts[place] = made;
            return made;
        }

        static class Kind<T>
        {
            public static readonly int Place = Interlocked.Increment(ref _kinds) - 1;
        }
    }
}
