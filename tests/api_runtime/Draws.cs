using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using Tensorflow;
using tf = GradGap.TF;

static class Draws
{
    const int Count = 400;

    static Tensor Uniform() => tf.random.uniform(new[] { Count });

    // Of the same bits, these would all be correlated.
    static Tensor[] Several() => new[]
    {
        Uniform(), Uniform(), tf.random.uniform(new[] { Count }, dtype: tf.float64), tf.random.uniform(new[] { Count }, 0, 1 << 23, tf.int32),
        tf.abs(tf.random.normal(new[] { Count })),
    };

    static Tensor[] OnAThread()
    {
        Tensor[] drawn = null;
        var thread = new Thread(() => drawn = Several());
        thread.Start();
        thread.Join();
        return drawn;
    }

    static Func<Tensor[]> Way(string way) => way switch
    {
        "eager" => Several,
        "threads" => () => Several().Concat(OnAThread()).ToArray(),
        "clear_session" => () =>
        {
            KerasApi.keras.backend.clear_session();
            return Several();
        },
        "compiled" => tf.function(() =>
        {
            Runs.Mark();
            return Several();
        }),
        "branch" => tf.function(() =>
        {
            Runs.Mark();
            return tf.cond(tf.random.uniform(new int[0]) < 2f, Several, Several);
        }),
        "keras" => () => new Tensor[]
        {
            Binding.tf.random.uniform(Count), Binding.tf.glorot_uniform_initializer.Apply(new InitializerArgs(Count, tf.float32)),
            tf.keras.layers.Dropout(0.5f).Apply(tf.constant(1.0, shape: Count), training: true),
        },
        _ => throw new ArgumentException(way),
    };

    /// <summary>For each seed, the numbers of several calls of one function; then how often a compiled step's C# ran, and the warnings.</summary>
    public static object Run(string way, long?[] seeds, int calls)
    {
        var (draw, all) = (way == "graph" ? null : Way(way), new List<Tensor[]>());
        var runs = Runs.Of(() => all.AddRange(seeds.Select(seed => draw is null ? InAGraph(seed, calls) : Seeded(seed, draw, calls))));
        tf.random.set_seed(null);
        return (all, runs);
    }

    static Tensor[] Seeded(long? seed, Func<Tensor[]> draw, int calls)
    {
        tf.random.set_seed(seed);
        return Enumerable.Range(0, calls).SelectMany(_ => draw()).ToArray();
    }

    static Tensor[] InAGraph(long? seed, int calls) => Flows.InAGraph(session =>
    {
        tf.random.set_seed(seed);
        var nodes = Several();
        return Enumerable.Range(0, calls).SelectMany(_ => session.run(nodes)).ToArray<Tensor>();
    });

    public static object WithItsOwnSeed(long? global, long own)
    {
        tf.random.set_seed(global);
        return new[] { tf.random.uniform(new[] { 3 }, seed: own), tf.random.uniform(new[] { 3 }, seed: own), tf.random.normal(new[] { 3 }, seed: own) };
    }

    /// <summary>The bytes that each call leaves behind, with the seed that we give it and with a new one each time.</summary>
    public static object Leaks(int calls)
    {
        long Growth(Func<int, long?> seed)
        {
            long Held(int from)
            {
                for (var i = from; i < from + calls; i++)
                    tf.random.uniform(new[] { 1 }, seed: seed(i)).Dispose();
                GC.Collect();
                GC.WaitForPendingFinalizers();
                return NativeBytes();
            }
            var before = Held(0);
            return (Held(calls) - before) / calls;
        }
        tf.random.set_seed(1);
        var growths = (Growth(_ => null), Growth(i => i));
        tf.random.set_seed(null);
        return growths;
    }

    static long NativeBytes() => mallinfo2().InUse;

    [DllImport("libc")]
    static extern Heap mallinfo2();

    [StructLayout(LayoutKind.Explicit, Size = 80)]
    struct Heap
    {
        [FieldOffset(56)] public long InUse;
    }

    public static object SetInAStep()
    {
        var step = tf.function(() =>
        {
            tf.random.set_seed(1);
            return Uniform();
        });
        var drawn = new List<Tensor>();
        var runs = Runs.Of(() => drawn.AddRange(new[] { step(), step(), step() }));
        tf.random.set_seed(null);
        return (drawn.Skip(1), runs.Warnings);
    }
}
