using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using GradGap;
using Tensorflow;
using static Tensorflow.Binding;

/// <summary>A part of the forward pass runs on another thread.</summary>
static class Elsewhere
{
    /// <summary>A thread that is older than any tape.</summary>
    sealed class Pool : IDisposable
    {
        readonly BlockingCollection<Action> _jobs = new();

        public Pool() => new Thread(() =>
        {
            foreach (var job in _jobs.GetConsumingEnumerable())
                job();
        }).Start();

        public Tensor Run(Func<Tensor> work)
        {
            var task = new TaskCompletionSource<Tensor>();
            _jobs.Add(() => task.SetResult(work()));
            return task.Task.Result;
        }

        public void Dispose() => _jobs.CompleteAdding();
    }

    static Tensor OnAThread(Func<Tensor> work) => Task.Factory.StartNew(work, TaskCreationOptions.LongRunning).Result;

    static Tensor Run(string how, Pool pool, Func<Tensor> work)
    {
        var parts = new Tensor[8];
        async Task<Tensor> Later()
        {
            await Task.Delay(1);
            return work();
        }
        switch (how)
        {
            case "Task.Run":
                return Task.Run(work).Result;
            case "await":
                return Later().Result;
            case "Parallel.For":
                Parallel.For(0, parts.Length, i => parts[i] = work() / 8f);
                return tf.add_n(parts);
            case "Thread":
                var thread = new Thread(() => parts[0] = work());
                thread.Start();
                thread.Join();
                return parts[0];
            default:
                return pool.Run(work);
        }
    }

    /// <summary>The derivative of 2w + 2.5w², at 1, 2 and 3.</summary>
    public static object Gradient(string how, string source, bool isOurs, bool compiles)
    {
        using var pool = new Pool();
        var w = tf.Variable(1f, trainable: source == "variable");
        return Ways.Thrice(() =>
        {
            using var tape = new EitherTape(isOurs);
            if (source == "variable")
                return tape.Gradient(w * 2f + Run(how, pool, () => w * w) * 2.5f, w.Handle);
            var x = tape.Watch(w.AsTensor() * 1f);
            var h = source == "watched" ? x : x * 1f;
            return tape.Gradient(x * 2f + Run(how, pool, () => h * h) * 2.5f, x);
        }, compiles, () => w.assign_add(1f));
    }

    public static object Value(string how)
    {
        using var pool = new Pool();
        var w = tf.Variable(1f);
        return Ways.Thrice(() => w * 2f + Run(how, pool, () => w * 5f), compiles: true, () => w.assign_add(1f));
    }

    public static object Returned()
    {
        using var pool = new Pool();
        var w = tf.Variable(1f);
        Gradients.Repair();
        var step = GradGap.Functions.compile(() => pool.Run(() => w * 5f), key: () => 0);
        return Ways.Thrice(step, compiles: false, () => w.assign_add(1f));
    }

    public static object OpenedBeforeAnAwait(bool isOurs)
    {
        Gradients.Repair();
        var w = tf.Variable(3f);
        async Task<Tensor> Step()
        {
            using var tape = new EitherTape(isOurs);
            var first = w * 2f;
            await Task.Delay(1);
            var second = w * 5f;
            await Task.Delay(1);
            return tape.Gradient(first + second, w.Handle);
        }
        return Step().Result;
    }

    /// <summary>What an unrelated thread computes while a tape records, and what the target makes of it.</summary>
    public static object Beside(string use)
    {
        using var pool = new Pool();
        var (w, other) = (tf.Variable(3f), tf.Variable(4f));
        Gradients.Repair();
        var (before, times5) = (pool.Run(() => w * 5f), GradGap.Functions.compile((Tensor x) => w * x));
        if (use == "compiled there")
            pool.Run(() => times5(tf.constant(5f)));
        using var tape = new GradientTape();
        var there = pool.Run(() => w * 5f);
        Tensor Paused(Func<Tensor> work)
        {
            using (tape.stop_recording())
                return work();
        }
        return tape.gradient(w * 2f + use switch
        {
            "unused" => tf.constant(0f),
            "made before" => before,
            "stopped" => tf.stop_gradient(there),
            "as numbers" => there.numpy(),
            "discrete" => tf.cast(there > 0f, tf.float32),
            "another variable" => pool.Run(() => other * 5f),
            "started in a pause" => Paused(() => OnAThread(() => w * 5f)),
            "ran in a pause" => Paused(() => pool.Run(() => w * 5f)),
            "compiled there" => pool.Run(() => times5(tf.constant(5f))),
            "compiled here" => GradGap.Functions.compile((Tensor x) => x * x)(there),
            "rows" => tf.reduce_sum(pool.Run(() => tf.gather(tf.stack(new[] { w.AsTensor() }), tf.constant(new[] { 0 })))),
            _ => pool.Run(() =>
            {
                using var inner = new GradientTape();
                return inner.gradient(w * w, w);
            }),
        }, w);
    }

    /// <summary>Two threads train, one predicts, and all share a variable. The last sums their gradients under no tape.</summary>
    public static object SharedVariable(bool underAnOuterTape)
    {
        var w = tf.Variable(3f);
        Gradients.Repair();
        using var outer = underAnOuterTape ? new GradientTape() : null;
        using var ready = new Barrier(3);
        Tensor Train(float scale) => tf.add_n(Enumerable.Range(0, 200).Select(_ =>
        {
            using var tape = scale > 0 ? new GradientTape() : null;
            ready.SignalAndWait();
            var y = w * w * scale;
            return tape?.gradient(y, w) ?? y;
        }).ToArray());
        var sums = new[] { 1f, 2f, 0f }.Select(scale => Task.Factory.StartNew(() => Train(scale), TaskCreationOptions.LongRunning))
            .ToArray().Select(task => task.Result).ToArray();
        return (sums, outer?.gradient(sums, w));
    }

    /// <summary>The gradients that came out, when two threads are the first to use a tape and do so at the same moment.</summary>
    public static object FirstUsedByTwoThreads(bool isOurs)
    {
        Gradients.Repair();
        var weights = Enumerable.Range(0, 2).Select(_ => tf.Variable(1f)).ToArray();
        using var ready = new Barrier(2);
        return Enumerable.Range(0, 1500).Select(round =>
        {
            using var tape = new EitherTape(isOurs);
            var parts = weights.Select(w => Task.Run(() =>
            {
                ready.SignalAndWait();
                return w * 2f;
            })).ToArray();
            return (float)tape.Gradient(parts[0].Result + parts[1].Result + weights[round % 2] * 5f, weights[round % 2].Handle);
        }).Distinct().ToArray();
    }

    public static object InsideAFunction(string kind)
    {
        var (w, x) = (tf.Variable(3f), tf.constant(2f));
        using var tape = new GradientTape();
        tape.watch(x);
        return tape.gradient(kind switch
        {
            "recomputed" => Autodiff.recompute_grad((Tensor h) => OnAThread(() => h * h))(x),
            "recomputed draw" => Autodiff.recompute_grad((Tensor h) => h * OnAThread(() => tf.random.uniform(Shape.Scalar)))(x),
            "custom" => Autodiff.custom_gradient((Tensor h) => (OnAThread(() => h * h), dy => dy * 7f))(x),
            _ => Autodiff.custom_gradient((Tensor h) => (OnAThread(() => w * h), dy => dy * 7f))(x),
        }, x);
    }
}
