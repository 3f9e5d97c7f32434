using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using Tensorflow;
using Tensorflow.Contexts;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>
    /// Python's one seed for a process, where the binding has one for each thread; and the second seed of an op that has none of its own.
    /// </summary>
    internal sealed class GlobalSeed
    {
        /// <summary>As an op's seed2, asks for numbers that no other op draws. No seed of a program is as large.</summary>
        public const long OwnStream = 1L << 40;

        static readonly ConditionalWeakTable<Graph, StrongBox<long>> SeededGraphs = new();
        static volatile Setting _latest;

        Setting _followed;
        object _generator;
        Graph _graph;
        long _salt;

        /// <summary>Another object each time that the seed is set.</summary>
        public static object Latest => _latest;

        static GlobalSeed Mine => ThreadContext.Current.Part<GlobalSeed>();

        /// <summary>For the next op of this thread. Null when none was set.</summary>
        public static int? Current
        {
            get
            {
                var graph = tf.Context.executing_eagerly() ? null : ops.get_default_graph();
                // The binding's graphs have 0 for none.
                if (graph is not null && (graph.seed != 0 || SeededGraphs.TryGetValue(graph, out _)))
                    return graph.seed;
                Follow(tf.Context);
                return graph is null || graph.building_function ? tf.Context.global_seed() : null;
            }
        }

        public static void Set(int? seed)
        {
            if (tf.Context.executing_eagerly())
            {
                Tracing.Current?.Abandon("sets the seed. Do that outside the step");
                Mine._followed = _latest = new Setting { Seed = seed };
                tf.Context.set_global_seed(seed);
                return;
            }
            var graph = ops.get_default_graph();
            graph.seed = seed ?? 0;
            if (seed is null)
                SeededGraphs.Remove(graph);
            else
                SeededGraphs.GetOrCreateValue(graph);
        }

        /// <summary>Brings this thread's context up to a seed that another has set. With the very same, it would draw the same numbers.</summary>
        public static void Follow(Context context)
        {
            if (_latest is not { } latest || Mine._followed == latest)
                return;
            Mine._followed = latest;
            context.set_global_seed(latest.Seed is int seed ? (int)(Mixed(seed, $"thread {Interlocked.Increment(ref latest.Threads)}") >> 33) : null);
        }

        /// <summary>The call, with a seed in place of <see cref="OwnStream"/>.</summary>
        public static OpCall Resolved(OpCall call)
        {
            var at = Array.IndexOf(call.GivenAttrs, "seed2") + 1;
            if (at == 0 || call.GivenAttrs[at] is not OwnStream)
                return call;
            var attrs = (object[])call.GivenAttrs.Clone();
            var isNode = Tracing.Current is not null || !tf.Context.executing_eagerly() || call.Inputs.Any(input => input.op is not null);
            attrs[at] = OwnStream + 1 + (isNode ? OfNode() : Mine.OfKernel(call));
            return new OpCall(call.Signature, call.Arguments, attrs);
        }

        static long OfNode() => !tf.Context.executing_eagerly() && ops.get_default_graph() is var graph
            && (graph.seed != 0 || SeededGraphs.TryGetValue(graph, out _))
                ? SeededGraphs.GetOrCreateValue(graph).Value++
                : OwnStream + tf.Context.internal_operation_seed().GetValueOrDefault();

        // FNV-1a. A string's own hash differs from one process to the next.
        static ulong Mixed(long start, string text)
            => text.Aggregate(unchecked((14695981039346656037 ^ (ulong)start) * 1099511628211), (hash, each) => unchecked((hash ^ each) * 1099511628211));

        /// <summary>
        /// TensorFlow keeps a kernel for each op, device and set of attributes, and never frees it. So each kernel has one seed,
        /// and its later calls draw on from where it was.
        /// </summary>
        long OfKernel(OpCall call)
        {
            // The kernels start over when the seed is set, which makes a new generator, and in clear_session, which makes a new graph.
            var (generator, graph) = (NonPublic.SeedGenerator?.GetValue(tf.Context), ops.get_default_graph());
            if (generator != _generator || !ReferenceEquals(graph, _graph))
                (_generator, _graph, _salt) = (generator, graph, tf.Context.internal_operation_seed().GetValueOrDefault());
            var attrs = call.AllAttrs().Select(pair => $"{pair.Key}={Values.Show(pair.Value)}");
            return (long)(Mixed(_salt, $"{call.Signature.Name} {tf.Context.DeviceName} {string.Join(" ", attrs)}") >> 2);
        }

        sealed class Setting
        {
            public int? Seed;
            public int Threads;
        }
    }
}
