using System;
using System.Threading;

namespace GradGap
{
    /// <summary>All that the library keeps for one thread. Each layer keeps its share as a part, so this knows none of them.</summary>
    internal sealed class ThreadContext
    {
        [ThreadStatic] static ThreadContext _current;
        static int _kinds;

        object[] _parts = new object[16];

        public static ThreadContext Current => _current ??= new ThreadContext();

        /// <summary>This thread's one object of a class, made on first use.</summary>
        public T Part<T>() where T : class, new()
        {
            var place = Kind<T>.Place;
            if (place >= _parts.Length)
                Array.Resize(ref _parts, 2 * place);
            if (_parts[place] is T known)
                return known;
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
