using System;
using System.Collections.Generic;
using System.Linq;
using GradGap;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.Keras.Engine;
using Tensorflow.NumPy;
using static Kit;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;
using F = GradGap.Functions;
using Step = System.Func<Tensorflow.Tensor[], Tensorflow.Tensor[]>;

/// <summary>Steps as users write them. Each is made twice, and one of the two is compiled.</summary>
static class Twins
{
    public const int Calls = 20;

    /// <summary>The results of each call, eagerly and compiled; how often the compiled one's C# ran; its warnings.</summary>
    public static object Run(string name, bool jit)
    {
        Training.Repair();
        Step Make() => (Step)typeof(Twins).GetMethod(name).Invoke(null, null);
        var (eager, inner) = (Make(), Make());
        var compiled = F.compile(xs => { Runs.Mark(); return inner(xs); }, jit);
        var expected = All(eager);
        object actual = null;
        var (runs, warnings) = Runs.Of(() => actual = All(compiled));
        return (expected, actual, runs, warnings);
    }

    static object All(Step step) => Enumerable.Range(0, Calls).Select(i => Scenarios.Outcome(() => step(Batch(i)))).ToArray();

    static Tensor[] Batch(int i) => new Tensor[]
    {
        tf.constant(Noise(3 * i, (4, 3))), Noise(i + 50, (4, 2)), tf.constant(new[] { i % 5, 1, 1, (2 * i) % 5 }),
    };

    static ResourceVariable Weight(int seed, Shape shape) => tf.Variable(Noise(seed, shape, 0.5f));

    static Tensor[] Descend(Func<Tensor> loss, params ResourceVariable[] weights)
    {
        using var tape = new GradientTape();
        var value = loss();
        foreach (var (weight, gradient) in weights.Zip(tape.gradient(value, weights, unconnected_gradients: "zero")))
            weight.assign_sub(0.1f * gradient);
        return weights.Select(each => each.AsTensor()).Prepend(value).ToArray();
    }

    static Step Fit(IModel model, IOptimizer optimizer, Func<Tensor[], Tensor> input) => xs =>
    {
        using var tape = tf.GradientTape();
        var loss = keras.losses.MeanSquaredError().Call(xs[1], model.Apply(input(xs), training: true));
        optimizer.apply_gradients(tape.gradient(loss, model.TrainableVariables).Zip(model.TrainableVariables));
        return model.Weights.Select(each => each.AsTensor()).Prepend(loss).ToArray();
    };

    public static Step Perceptron()
    {
        var (w, b, v) = (Weight(1, (3, 5)), Weight(2, 5), Weight(3, (5, 2)));
        return xs => Descend(() => tf.reduce_mean(tf.square(tf.matmul(tf.nn.relu(tf.matmul(xs[0], w) + b), v) - xs[1])), w, b, v);
    }

    public static Step KerasWithAdam() => Fit(
        Seeded(Chain(3, keras.layers.Dense(6, "tanh"), keras.layers.BatchNormalization(), keras.layers.Dense(2))),
            keras.optimizers.Adam(0.01f), xs => xs[0]);

    public static Step KerasConvolution() => Fit(
        Seeded(Chain((3, 1, 1), keras.layers.Conv2D(3, (2, 1), padding: "same", activation: "relu"), keras.layers.MaxPooling2D((2, 1)),
            keras.layers.Flatten(), keras.layers.Dense(2))), keras.optimizers.RMSprop(0.01f), xs => tf.reshape(xs[0], (-1, 3, 1, 1)));

    public static Step KerasText() => Fit(
        Seeded(Chain(3, keras.layers.Embedding(6, 3, mask_zero: true), keras.layers.Bidirectional(keras.layers.LSTM(2)),
            keras.layers.LayerNormalization(-1), keras.layers.Dense(2))),
        GradGap.Keras.Optimizers.SGD(0.1f, momentum: 0.9f, clipnorm: 0.1f), xs => tf.cast(tf.abs(xs[0]) * 5f, tf.int32));

    public static Step LayerThatBuildsItself()
    {
        var (layer, optimizer) = (keras.layers.Dense(2, kernel_initializer: tf.ones_initializer), keras.optimizers.AdamW(0.01f));
        return xs =>
        {
            using var tape = new GradientTape();
            var loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(tf.nn.softmax(xs[1]), layer.Apply(xs[0])));
            optimizer.apply_gradients(tape.gradient(loss, layer.TrainableVariables).Zip(layer.TrainableVariables));
            return new[] { loss };
        };
    }

    public static Step Metric()
    {
        var metric = keras.metrics.CategoricalAccuracy();
        return xs =>
        {
            metric.update_state(xs[1], xs[0][":", ":2"]);
            return new[] { metric.result() };
        };
    }

    public static Step ReadsBetweenWrites()
    {
        var (a, b) = (Weight(1, (4, 3)), Weight(2, (4, 3)));
        return xs =>
        {
            var first = a.AsTensor();
            a.assign(b.AsTensor() + xs[0]);
            b.assign(first);
            var second = a.AsTensor();
            a.assign_add(tf.ones((4, 3)), read_value: false);
            a.assign_sub(b.AsTensor() * 0.5f, read_value: false);
            return new[] { first, second, a.AsTensor(), b.AsTensor() };
        };
    }

    public static Step ArgumentsConstantsAndNulls() => xs => new[] { xs[0], null, xs[0], tf.constant(2f), tf.shape(xs[1]), tf.ones((40, 40)) };

    public static Step ConstantsFromNumpy() => xs => new[] { tf.matmul(xs[0] * Noise(1, (4, 3)), np.eye(3).astype(tf.float32)) };

    public static Step Embedding()
    {
        var (table, tied) = (Weight(1, (5, 2)), Weight(2, (5, 2)));
        return xs => Descend(() => tf.reduce_sum(tf.square(tf.gather(table, xs[2]) + tf.gather(tied.AsTensor(), xs[2]) * xs[1]))
            + tf.reduce_sum(tf.nn.embedding_lookup((IVariableV1)table, xs[2])) + tf.reduce_mean(tf.square(tied)), table, tied);
    }

    public static Step GradientPenalty()
    {
        var w = Weight(1, (3, 2));
        return xs => Descend(() =>
        {
            using var inner = new GradientTape();
            inner.watch(xs[0]);
            return tf.reduce_sum(tf.square(inner.gradient(tf.tanh(tf.matmul(xs[0], w)), xs[0])));
        }, w);
    }

    public static Step CustomAndRecomputed()
    {
        var w = Weight(1, (3, 3));
        var reversed = Autodiff.custom_gradient((Tensor x) => (x * 1f, (Func<Tensor, Tensor>)(grad => -2f * grad)));
        var block = Autodiff.recompute_grad((Tensor x) => tf.tanh(tf.matmul(x, w)));
        return xs => Descend(() => tf.reduce_sum(reversed(block(block(xs[0])))), w);
    }

    public static Step MaskedMean()
    {
        var w = Weight(1, (3, 1));
        return xs => Descend(() =>
        {
            var y = tf.reshape(tf.matmul(xs[0], w), -1);
            return tf.reduce_mean(tf.square(tf.gather(y, tf.reshape(array_ops.where(tf.greater(xs[2], 0)), -1))));
        }, w);
    }

    public static Step MaskedSum()
    {
        var w = Weight(1, 12);
        return xs => Descend(() => tf.reduce_sum(tf.boolean_mask(tf.reshape(xs[0], -1) * w.AsTensor(), tf.reshape(xs[0], -1) > 0f)), w);
    }

    // The binding's l2_normalize makes a variable for its epsilon.
    public static Step Normalised() => xs => new[] { nn_impl.l2_normalize(xs[0], 1) };

    public static Step Branch()
    {
        var (w, taken) = (Weight(1, (3, 2)), tf.Variable(0f, trainable: false));
        return xs => Descend(() => F.cond(tf.greater(xs[2][0], 1), () =>
        {
            taken.assign_add(1f);
            return tf.reduce_sum(tf.tanh(tf.matmul(xs[0], w)));
        }, () => tf.reduce_sum(tf.square(w)) + taken), w);
    }

    public static Step BranchThatGuardsAnIndex()
        => xs => new[] { F.cond(tf.greater(xs[2][0], 0), () => tf.gather(xs[0], xs[2][0] - 1), () => tf.zeros(3)) };

    public static Step Accumulation()
    {
        var (w, sum, count) = (Weight(1, (3, 2)), tf.Variable(tf.zeros((3, 2)), trainable: false), tf.Variable(0, trainable: false));
        var optimizer = keras.optimizers.Adam(0.1f);
        return xs =>
        {
            using var tape = new GradientTape();
            sum.assign_add(tape.gradient(tf.square(tf.matmul(xs[0], w) - xs[1]), w));
            F.cond(tf.equal(count.assign_add(1) % tf.constant(3), tf.constant(0)), () =>
            {
                optimizer.apply_gradients((sum.AsTensor(), w));
                sum.assign(tf.zeros((3, 2)));
            });
            return new[] { w.AsTensor(), sum.AsTensor() };
        };
    }

    public static Step Loop()
    {
        var w = Weight(1, (3, 3));
        return xs => Descend(() => tf.reduce_sum(F.while_loop(
            s => tf.less(s[0], xs[2][0]), s
                => new[] { s[0] + 1, tf.tanh(tf.matmul(s[1], w) + xs[0]) }, new[] { tf.constant(0), xs[0] })[1]), w);
    }

    public static Step LoopThatGrowsAndBranches()
    {
        var odd = tf.Variable(0, trainable: false);
        return xs => F.while_loop(s => tf.less(s[0], xs[2][3]), s =>
        {
            F.cond(tf.equal(s[0] % tf.constant(2), tf.constant(1)), () => { odd.assign_add(1); });
            return new[] { s[0] + 1, tf.concat(new[] { s[1], xs[0] }, 0) };
        }, new[] { tf.constant(0), xs[0] }, maximum_iterations: 3).Append(odd.AsTensor()).ToArray();
    }

    public static Step LoopOnAVariable()
    {
        var level = tf.Variable(0f, trainable: false);
        return xs =>
        {
            var goal = level.AsTensor() + tf.cast(xs[2][0], tf.float32);
            var rounds = F.while_loop(_ => tf.less(level.AsTensor(), goal), s => { level.assign_add(1f); return new[] { s[0] + 1 }; },
                new[] { tf.constant(0) });
            return new[] { rounds[0], level.AsTensor() };
        };
    }

    public static Step CallsACompiledOne()
    {
        var w = Weight(1, (3, 3));
        var layer = F.compile((Tensor x) => tf.tanh(tf.matmul(x, w)));
        layer(tf.ones((4, 3)));
        return xs => Descend(() => tf.reduce_sum(layer(layer(xs[0]))), w);
    }

    public static Step Iterator()
    {
        var batches = new OwnedIterator(tf.data.Dataset.from_tensor_slices(Noise(1, (8 * Calls, 3))).batch(4));
        return xs => new[] { batches.next()[0] + xs[0], batches.next()[0] };
    }

    // The rest cannot be compiled.

    public static Step BranchesInCSharp()
    {
        var count = tf.Variable(0f);
        return xs => new[] { count.assign_add(1f), (int)xs[2][0] > 1 ? xs[0] * count.assign_add(1f) : -xs[0] };
    }

    public static Step ReadsThroughNumpy() => xs => new[] { tf.constant((xs[0] * 2f).numpy().ToArray<float>()) };

    public static Step ReadsAVariable()
    {
        var count = tf.Variable(1f);
        return xs => new[] { count.assign_add(1f), xs[0] * (float)count.numpy() };
    }

    public static Step ReadsInABranch()
    {
        var count = tf.Variable(0f);
        return xs => new[] { F.cond(tf.greater(xs[2][0], 1), () => count.assign_add(1f) * (float)xs[0][0, 0], () => count.assign_add(10f)) };
    }

    public static Step UsesTheBindingsCond() => xs => new[] { tf.cond(tf.greater(xs[2][0], 1), () => xs[0], () => -xs[0]) };

    public static Step ReadsAShapeThatVaries()
    {
        var count = tf.Variable(0f);
        return xs => new[] { count.assign_add(1f), xs[0] * (float)array_ops.where(tf.greater(xs[2], 0)).shape[0] };
    }

    public static Step UsesAShapeThatVaries()
    {
        var w = Weight(1, 12);
        return xs => Descend(() =>
        {
            var kept = tf.boolean_mask(tf.reshape(xs[0], -1) * w.AsTensor(), tf.reshape(xs[0], -1) > 0f);
            return tf.reduce_sum(kept) / (float)kept.shape[0];
        }, w);
    }

    public static Step CarriesATensor()
    {
        var state = tf.zeros((4, 3));
        return xs => new[] { state = state * 0.5f + xs[0] };
    }

    public static Step CountsItsSteps()
    {
        var count = 0;
        return xs =>
        {
            count++;
            return new[] { xs[0] / (float)count };
        };
    }

    public static Step CountsInAnExpression()
    {
        var count = 1;
        return xs => new[] { xs[0] / (float)count++ };
    }

    public static Step TakesFromAnEnumerator()
    {
        IEnumerator<float> rates = Enumerable.Range(1, Calls).Select(i => 1f / i).GetEnumerator();
        return xs => new[] { xs[0] * (rates.MoveNext() ? rates.Current : 0) };
    }

    public static Step DrawsFromTheSharedGenerator() => xs => new[] { xs[0] * (float)Random.Shared.Next(1, 2) };

    public static Step DrawsInCSharp()
    {
        var random = new Random(1);
        return xs => new[] { xs[0] * (float)random.NextDouble() };
    }

    public static Step MakesAVariableEachTime() => xs => new[] { tf.Variable(xs[0]).AsTensor() + xs[0] };

    public static Step RunsOnAnotherThread() => xs =>
    {
        Tensor result = null;
        var thread = new System.Threading.Thread(() => result = tf.square(xs[0]));
        thread.Start();
        thread.Join();
        return new[] { result + 1f };
    };

    public static Step StatefulLayer()
    {
        var layer = keras.layers.GRU(2, stateful: true, kernel_initializer: "ones", recurrent_initializer: "ones");
        return xs => new Tensor[] { layer.Apply(tf.reshape(xs[0] * 0.1f, (4, 3, 1))) };
    }
}
