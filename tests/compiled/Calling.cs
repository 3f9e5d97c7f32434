using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using GradGap;
using Tensorflow;
using Tensorflow.NumPy;
using static Kit;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;
using F = GradGap.Functions;

/// <summary>What callers do with a compiled function.</summary>
static class Calling
{
    static float _scale;

    public static object Retraces(int[] sizes, bool doubles)
    {
        var total = F.compile(xs => { Runs.Mark(); return new[] { tf.reduce_sum(xs[0]) * (float)xs[0].shape[0] }; });
        var results = new List<Tensor>();
        var (runs, warnings) = Runs.Of(() => results.AddRange(
            sizes.Select((size, i) => total(new[] { tf.ones(size, doubles && i % 2 == 1 ? tf.float64 : tf.float32) })[0])));
        return (results, runs, warnings);
    }

    public static object OneTensorTwice()
    {
        var difference = F.compile((x, y) => x - 2f * y);
        var one = tf.constant(1f);
        return new[] { difference(one, one), difference(tf.constant(5f), one), F.compile(xs => xs)(new[] { one })[0] };
    }

    sealed class Settings
    {
        public float Shift { get; set; }
    }

    /// <summary>Each thing that the step captures changes once.</summary>
    public static object Captures()
    {
        var (rate, offset, settings, numbers, floats, axis) =
            (1f, tf.constant(0f), new Settings(), new[] { 0f }, np.array(new[] { 0f }), np.array(new[] { 0 }));
        var (parts, unrelated) = (new List<Tensor> { tf.constant(0f) }, 0);
        _scale = 1;
        var f = F.compile((Tensor x) =>
        {
            Runs.Mark();
            return (x * rate + offset + settings.Shift + tf.constant(numbers) + floats + tf.cast(axis, tf.float32) + parts[0]) * _scale;
        });
        var changes = new Action[]
        {
            () => { }, () => unrelated++, () => rate = 2, () => offset = tf.constant(1f), () => settings.Shift = 1, () => numbers[0] = 1,
            () => floats[0] = 1f, () => axis[0] = 1, () => parts[0] = tf.constant(1f), () => _scale = 2,
        };
        return changes.Select(change =>
        {
            change();
            var values = new float[2];
            var (runs, _) = Runs.Of(() => values = Array.ConvertAll(values, _ => (float)f(tf.constant(1f))[0]));
            return (values[0], values[1], runs);
        }).ToArray();
    }

    public static object LearningRate()
    {
        Training.Repair();
        var (w, optimizer) = (tf.Variable(0f), (Tensorflow.Keras.Optimizers.OptimizerV2)keras.optimizers.SGD(1f));
        var step = F.compile(() => { optimizer.apply_gradients((tf.constant(1f), w)); return w.AsTensor(); });
        var before = new[] { step(), step(), step() };
        optimizer.lr.assign(10f);
        return before.Append(step());
    }

    static Tensor[] Draws(int? seed, int? ownSeed, bool jit)
    {
        tf.Context.set_global_seed(seed);
        var draw = F.compile(() =>
        {
            var first = tf.random.uniform(2, seed: ownSeed);
            return tf.stack(new[] { first, tf.random.normal(2), F.cond(first[0] >= 0f, () => tf.random.normal(2), () => first) });
        }, jit);
        var drawn = Enumerable.Range(0, 4).Select(_ => draw()).ToList();
        using (new GradientTape())
            drawn.Add(draw());
        drawn.Add(OnThreads(1, () => draw())[0]);
        tf.Context.set_global_seed(null);
        return drawn.ToArray();
    }

    public static object Random(int? seed, int? ownSeed, bool jit) => (Draws(seed, ownSeed, jit), Draws(seed, ownSeed, jit));

    public static object Dropout()
    {
        Training.Repair();
        var layer = keras.layers.Dropout(0.5f);
        var step = F.compile(xs =>
        {
            using var tape = new GradientTape();
            tape.watch(xs[0]);
            Tensor y = layer.Apply(xs[0], training: true);
            return new[] { y, tape.gradient(y, xs[0]) };
        });
        return Enumerable.Range(0, 4).Select(_ => step(new[] { tf.ones(64) })).ToArray();
    }

    /// <summary>For each call, the first and second derivatives of x^3 * w * c; and how often the C# has run.</summary>
    public static object Derivatives(bool bindingsTape)
    {
        var (w, c) = (tf.Variable(2f), tf.constant(3f));
        var f = F.compile((Tensor x) => { Runs.Mark(); return x * x * x * w.AsTensor() * (c + 0f) + tf.stop_gradient(x); });
        Tensor[] At(float value)
        {
            var x = tf.constant(value);
            if (bindingsTape)
            {
                using var stock = tf.GradientTape(persistent: true);
                stock.watch(x);
                stock.watch(c);
                var result = f(x);
                return new[] { stock.gradient(result, x), stock.gradient(result, w), stock.gradient(result, c) };
            }
            using var outer = new GradientTape();
            outer.watch(x);
            using var tape = new GradientTape(persistent: true);
            tape.watch(new[] { x, c });
            var y = f(x);
            var slope = tape.gradient(y, x);
            return new[] { slope, tape.gradient(y, w), tape.gradient(y, c), outer.gradient(slope, x) };
        }
        var results = new List<Tensor[]>();
        return (results, Runs.Of(() => results.AddRange(new[] { 1f, 2f, 3f }.Select(At))).Count);
    }

    public static object CustomGradientFromOutside()
    {
        var f = F.compile(Autodiff.custom_gradient((Tensor x) => (x * 1f, (Func<Tensor, Tensor>)(grad => -5f * grad))));
        return Enumerable.Range(0, 3).Select(_ =>
        {
            var x = tf.constant(1f);
            f(x);
            using var tape = new GradientTape();
            tape.watch(x);
            return tape.gradient(f(x), x);
        }).ToArray();
    }

    static T[] OnThreads<T>(int count, Func<T> work)
        => Enumerable.Range(0, count).Select(_ => Task.Factory.StartNew(work, TaskCreationOptions.LongRunning)).ToArray()
            .Select(task => task.Result).ToArray();

    public static object Threads()
    {
        var (count, w, made) = (tf.Variable(0, trainable: false), tf.Variable(3f), (ResourceVariable)null);
        var f = F.compile((Tensor x) =>
        {
            count.assign_add(tf.constant(1));
            (made ??= tf.Variable(0, trainable: false)).assign_add(tf.constant(1));
            return x * x * w.AsTensor();
        });
        var wrong = OnThreads(4, () => Enumerable.Range(0, 50).Count(i =>
        {
            var x = tf.ones(1 + i % 2) * (float)i;
            if (i % 5 > 0)
                return (float)f(x)[0] != 3 * i * i;
            using var tape = new GradientTape();
            tape.watch(x);
            return (float)tape.gradient(f(x), x)[0] != 6 * i;
        }));
        return (wrong.Sum(), count.AsTensor(), made.AsTensor());
    }

    public static object FailsOnce()
    {
        var f = F.compile((Tensor i) => Ops.gather_v2(tf.constant(new[] { 1f, 2f }), i, tf.constant(0)));
        return new[] { 5, 0, 7, 1 }.Select(i => Scenarios.Outcome(() => f(tf.constant(i)))).ToArray();
    }

    public static object Mistake(string kind)
    {
        Func<Tensor, Tensor> step = kind switch
        {
            "dtypes" => x => F.cond(tf.greater(x, 0f), () => x, () => tf.constant(1)),
            "pred" => x => F.cond(x, () => x, () => x),
            "count" => x => F.while_loop(s => tf.less(s[0], 3f), s => new[] { s[0], s[0] }, new[] { x })[0],
            _ => null,
        };
        return F.compile(step)(tf.constant(1f));
    }

    public static object FineTune(string folder, bool jit)
    {
        Training.Repair();
        var (model, optimizer) = (TrainableModel.load(folder), keras.optimizers.Adam(0.01f));
        Func<Tensor, Tensor, Tensor> step = (x, y) =>
        {
            Runs.Mark();
            using var tape = new GradientTape();
            var loss = keras.losses.MeanSquaredError().Call(y, model.call(x, training: true)[0]);
            optimizer.apply_gradients(tape.gradient(loss, model.trainable_variables).Zip(model.trainable_variables));
            return loss;
        };
        step = F.compile(step, jit);
        var losses = new List<Tensor>();
        var (runs, warnings) = Runs.Of(() => losses.AddRange(Enumerable.Range(0, 20).Select(i => step(Noise(i, (4, 5, 3)), Noise(i + 50, (4, 2))))));
        return (losses, runs, warnings);
    }

    /// <summary>Long enough for fit to compile the layers' loops. The last batch of each epoch is smaller.</summary>
    public static object LongFit()
    {
        Training.Repair();
        var model = Seeded(Chain(
            3, keras.layers.Embedding(6, 3, mask_zero: true), keras.layers.GRU(2, return_sequences: true), keras.layers.LSTM(2)));
        model.compile(keras.optimizers.Adam(0.01f), keras.losses.MeanSquaredError(), new string[0]);
        var tokens = tf.floor(tf.abs(Noise(0, (26, 3))) * 5f).numpy();
        return model.fit(tokens, Noise(1, (26, 2)), batch_size: 4, epochs: 4, verbose: 0, shuffle: false).history["loss"];
    }
}
