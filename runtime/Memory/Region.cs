using System;
using System.Threading;
using Tensorflow;

namespace GradGap
{
    /// <summary>An op ran on another thread. It is spawned if that work was started inside the region, as by Task.Run or await.</summary>
    internal delegate void OpElsewhere(string op, Tensor[] inputs, Tensor[] outputs, bool isSpawned);

    /// <summary>A block that is open on one thread, such as a tape or a trace, and hears what the other threads run meanwhile.</summary>
    internal sealed class Region : IDisposable
    {
        static readonly object Changing = new();
        static readonly AsyncLocal<Region[]> Inherited = new();

        // Weak, so that a block that is never closed ends with its thread.
        static volatile (ThreadContext Owner, WeakReference<Region> Region)[] _open = { };
        static volatile ThreadContext _onlyOwner;

        readonly ThreadContext _owner = ThreadContext.Current;
        volatile OpElsewhere _hear;
        volatile object _subject;

        /// <param name="hear">Is called on the thread of the op.</param>
        /// <param name="subject">What spawned work finds through <see cref="Spawning{T}"/>.</param>
        public Region(OpElsewhere hear, object subject = null)
        {
            (_hear, _subject) = (hear, subject);
            Inherited.Value = Appended(Array.FindAll(Inherited.Value ?? Array.Empty<Region>(), each => each._hear is not null), this);
            lock (Changing)
                Exchange(Appended(_open, (_owner, new WeakReference<Region>(this))));
        }

        public static bool IsAnyElsewhere => _open.Length > 0 && _onlyOwner != ThreadContext.Current;

        /// <summary>The subjects of the regions on other threads that started this thread's work.</summary>
        public static T[] Spawning<T>()
        {
            var found = Array.Empty<T>();
            if (Inherited.Value is { } regions)
                foreach (var region in regions)
                    if (region._owner != ThreadContext.Current && region._subject is T subject)
                        found = Appended(found, subject);
            return found;
        }

        /// <summary>Tells the regions of the other threads about an op of this one.</summary>
        public static Tensor[] Tell(string op, Tensor[] inputs, Tensor[] outputs)
        {
            if (!IsAnyElsewhere)
                return outputs;
            foreach (var (owner, weak) in _open)
                if (owner != ThreadContext.Current && weak.TryGetTarget(out var region))
                    region._hear?.Invoke(op, inputs, outputs, Inherited.Value is { } inherited && Array.IndexOf(inherited, region) >= 0);
            return outputs;
        }

        /// <summary>Any thread may close it.</summary>
        public void Dispose()
        {
            (_hear, _subject) = (null, null);
            lock (Changing)
                Exchange(Array.FindAll(_open, each => each.Region.TryGetTarget(out var region) && region != this));
        }

        static void Exchange((ThreadContext Owner, WeakReference<Region> Region)[] open)
            => (_onlyOwner, _open) = (open.Length > 0 && Array.TrueForAll(open, each => each.Owner == open[0].Owner) ? open[0].Owner : null, open);

        static T[] Appended<T>(T[] items, T last)
        {
            Array.Resize(ref items, items.Length + 1);
            items[items.Length - 1] = last;
            return items;
        }
    }
}
