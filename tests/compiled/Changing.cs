using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using GradGap;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Engine;
using Tensorflow.NumPy;
using static Kit;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;
using Compile = System.Func<System.Func<Tensorflow.Tensor, Tensorflow.Tensor>, System.Func<Tensorflow.Tensor, Tensorflow.Tensor>>;
using F = GradGap.Functions;
using Round = System.Func<int, object>;

/// <summary>Programs around a compiled function. Each is given the way to compile, and gives what it does in one round of its loop.</summary>
static partial class Changing
{
    public const int Rounds = 24;

    /// <summary>Each round's results, without compiling and with it; how often the compiled C# ran; the warnings.</summary>
    public static object Run(string name)
    {
        Training.Repair();
        object All(Compile compile)
        {
            var round = (Round)typeof(Changing).GetMethod(name).Invoke(null, new object[] { compile });
            return Enumerable.Range(0, Rounds).Select(i => Scenarios.Outcome(() => round(i))).ToArray();
        }
        object expected = null, actual = null;
        Warnings(() => expected = All(step => step));
        var (runs, warnings) = Runs.Of(() => actual = All(step => F.compile((Tensor x) => { Runs.Mark(); return step(x); })));
        return (expected, actual, runs, warnings);
    }

    static Tensor Batch(int seed, int size = 4) => tf.constant(Noise(seed, (size, 3)).ToArray<float>(), shape: (size, 3));

    static ILayer Dense(int units, string activation = null) => keras.layers.Dense(
        units, keras.activations.GetActivationFromName(activation ?? "linear"), kernel_initializer: tf.constant_initializer(0.3f));

    static Func<Tensor, Tensor> Train(IModel model, Func<IOptimizer> optimizer) => x =>
    {
        using var tape = new GradientTape();
        var loss = tf.reduce_mean(tf.square(model.Apply(x, training: true)));
        optimizer().apply_gradients(tape.gradient(loss, model.TrainableVariables).Zip(model.TrainableVariables));
        return loss;
    };

    static object Failing(Func<Tensor> call)
    {
        try
        {
            return call();
        }
        catch (InvalidArgumentError)
        {
            return -1;
        }
    }

    // The library's objects change.

    public static Round FrozenLayer(Compile compile)
    {
        var (first, optimizer) = (Dense(4, "tanh"), keras.optimizers.SGD(0.1f));
        var model = Seeded(Chain(3, first, keras.layers.BatchNormalization(), Dense(2)));
        var step = compile(Train(model, () => optimizer));
        return i =>
        {
            ((LayerArgs)first.get_config()).Trainable = i is < 6 or >= 12;
            return (step(Batch(i)), model.Weights.OrderBy(each => each.Handle.Id).Select(each => each.AsTensor()).ToArray());
        };
    }

    public static Round LayerAdded(Compile compile)
    {
        var model = keras.Sequential(new List<ILayer> { keras.layers.InputLayer(3), Dense(3) });
        var step = compile(x => model.Apply(x));
        return i =>
        {
            if (i == 12)
                model.add(Dense(3, "tanh"));
            return step(Batch(i));
        };
    }

    public static Round SecondAdapt(Compile compile)
    {
        var layer = keras.layers.Normalization();
        layer.adapt(Batch(1));
        var step = compile(x => layer.Apply(x));
        return i =>
        {
            if (i == 12)
                layer.adapt(Batch(2) * 5f);
            return step(Batch(i));
        };
    }

    public static Round SecondVocabulary(Compile compile)
    {
        var layer = keras.layers.preprocessing.TextVectorization(output_sequence_length: 3);
        layer.adapt(tf.constant(new[] { "a a b" }));
        var step = compile(x => layer.Apply(x));
        return i =>
        {
            if (i == 12)
                layer.adapt(tf.constant(new[] { "c c c b b a" }));
            return step(tf.constant(new[] { "a b c" }));
        };
    }

    public static Round OtherOptimizer(Compile compile)
    {
        var model = Seeded(Chain(3, Dense(2)));
        var step = compile(Train(model, () => ((Model)model).Optimizer));
        return i =>
        {
            if (i % 12 == 0)
                model.compile(keras.optimizers.Adam(0.01f * (i + 1)), keras.losses.MeanSquaredError());
            return step(Batch(i));
        };
    }

    public static Round SequentialWithoutAnInput(Compile compile)
    {
        var (model, optimizer) = (keras.Sequential(new List<ILayer> { Dense(4, "tanh"), Dense(2) }), keras.optimizers.Adam(0.01f));
        var step = compile(Train(model, () => optimizer));
        return i => (step(Batch(i, i % 6 == 5 ? 2 : 4)), (Tensor)model.Apply(Batch(0, 7)));
    }

    public static Round OuterTapeStopped(Compile compile)
    {
        var (w, tape) = (tf.Variable(2f), (GradientTape)null);
        var step = compile(x =>
        {
            Tensor held;
            using (tape?.stop_recording())
                held = x * w.AsTensor();
            return held * w.AsTensor();
        });
        return i =>
        {
            if (i < 2)
                return step(tf.constant(3f));
            using (tape = i < 4 ? new GradientTape(persistent: true) : tape)
            using (i < 4 ? null : tape.record())
                return tape.gradient(step(tf.constant(3f)), w);
        };
    }

    // Data sets.

    sealed record Data(List<float[]> Rows, float[] Flat, NDArray Numbers, Tensor Table);

    static Data Large() => new(
        Enumerable.Range(0, 20_000).Select(i => Enumerable.Repeat(i % 7f, 100).ToArray()).ToList(), new float[4_000_000],
        Noise(1, (400_000, 3)), tf.ones((400_000, 3)));

    public static Round DataSetThatIsMeasuredAndGathered(Compile compile)
    {
        var (data, row, scale) = (Large(), 3, new[] { 1f });
        var step = compile(x => x * (data.Rows[row][0] + data.Flat[5]) * scale[0] / (float)(data.Rows.Count + data.Flat.Length + data.Numbers.shape[0])
            * 1e6f + tf.gather(data.Numbers, tf.range(4)) + tf.gather(data.Table, tf.range(4)));
        var changes = new Dictionary<int, Action>
        {
            [3] = () => data.Numbers[1] = np.array(new[] { 9f, 9f, 9f }), [6] = () => scale[0] = 2, [9] = () => data.Rows[3][0] = 8,
            [12] = () => data.Flat[5] = 4, [15] = () => row = 5, [18] = () => data.Rows[6][0] = 8,
        };
        return i =>
        {
            changes.GetValueOrDefault(i)?.Invoke();
            return step(Batch(i));
        };
    }

    public static Round DataSetThatIsReadInCSharp(Compile compile)
    {
        var rows = Large().Rows;
        var step = compile(x => x * rows.Sum(row => row[50]));
        return i =>
        {
            rows[7777][50] = 1000 * (i / 8);
            return step(Batch(i));
        };
    }

    public static Round ArrayThatIsMadeATensor(Compile compile)
    {
        var flat = new float[600_000];
        var step = compile(x => x + tf.reduce_sum(tf.constant(flat)));
        return i =>
        {
            flat[123_457] = i / 12;
            return step(Batch(i));
        };
    }

    public static Round ConditionInAnArray(Compile compile)
    {
        var isOn = NDArray.Scalar(true);
        var step = compile(x => F.cond(isOn, () => x, () => -x));
        return i =>
        {
            Marshal.WriteByte(isOn.data, (byte)(i < 12 ? 1 : 0));
            return step(Batch(i));
        };
    }

    // What travels with a tensor.

    static Tensor Tokens(int i) => tf.constant(new[,] { { 1 + i % 3, 2, 0, 0 }, { 3, 0, 0, 0 } });

    static ILayer Embedding() => keras.layers.Embedding(4, 2, tf.constant_initializer(new[,] { { -4f, 0 }, { 1, 2 }, { 3, 4 }, { 5, 6 } }), mask_zero: true);

    public static Round MaskComesOut(Compile compile)
    {
        var (embedding, pool) = (Embedding(), keras.layers.GlobalAveragePooling1D());
        var step = compile(x => embedding.Apply(x));
        return i => (Tensor)pool.Apply(step(Tokens(i)));
    }

    public static Round MaskGoesIn(Compile compile)
    {
        var (embedding, pool) = (Embedding(), keras.layers.GlobalAveragePooling1D());
        var step = compile(x => pool.Apply(x));
        return i => step(i % 4 == 3 ? (Tensor)embedding.Apply(Tokens(i)) * 1f : embedding.Apply(Tokens(i)));
    }

    public static Round MaskThroughBranchAndLoop(Compile compile)
    {
        var (embedding, dense, pool) = (Embedding(), Dense(2), keras.layers.GlobalAveragePooling1D());
        var step = compile(x =>
        {
            var chosen = F.cond(tf.greater(x[0, 0], 1), () => (Tensor)embedding.Apply(x), () => (Tensor)dense.Apply(embedding.Apply(x)));
            return pool.Apply(F.while_loop(s => tf.less(s[0], x[0, 0]), s => new[] { s[0] + 1, (Tensor)dense.Apply(s[1]) }, new[] { tf.constant(0), chosen })[1]);
        });
        return i => step(Tokens(i));
    }

    public static Round MaskInOneBranch(Compile compile)
    {
        var (embedding, pool) = (Embedding(), keras.layers.GlobalAveragePooling1D());
        var step = compile(x => pool.Apply(F.cond(tf.greater(x[0, 0], 1), () => (Tensor)embedding.Apply(x), () => tf.ones((2, 4, 2)))));
        return i => step(Tokens(i));
    }

    static Round Saturated(Func<Tensor, Tensor> predict, Func<Tensor, Tensor> loss) => i =>
    {
        var logits = tf.constant(new[,] { { 60f + i, -60f } });
        using var tape = new GradientTape();
        tape.watch(logits);
        var value = loss(predict(logits));
        return (value, tape.gradient(value, logits));
    };

    static Tensor CrossEntropy(Tensor probabilities) => keras.losses.SparseCategoricalCrossentropy().Call(tf.constant(new[] { 1 }), probabilities);

    public static Round LogitsComeOut(Compile compile)
    {
        var softmax = keras.layers.Softmax(-1);
        return Saturated(compile(x => softmax.Apply(x)), CrossEntropy);
    }

    public static Round LogitsGoIn(Compile compile) => Saturated(x => keras.activations.Softmax.Apply(x), compile(CrossEntropy));

    // Branches and loops.

    public static Round AssignsInABranch(Compile compile)
    {
        var step = compile(x =>
        {
            var (y, z) = (x, x * 2f);
            F.cond(tf.greater(x, 5f), () => { y = z; });
            return y;
        });
        return i => step(tf.constant((float)i));
    }

    public static Round CountsInALoop(Compile compile)
    {
        var step = compile(x =>
        {
            var count = 0;
            return F.while_loop(s => tf.less(s[0], x), s => new[] { s[0] + (float)++count }, new[] { tf.constant(0f) })[0] + 100f * count;
        });
        return i => step(tf.constant((float)i));
    }

    public static Round FreezesInABranch(Compile compile)
    {
        var model = Seeded(Chain(3, Dense(2)));
        var step = compile(x =>
        {
            F.cond(tf.greater(x, 5f), () => { ((LayerArgs)model.Layers[1].get_config()).Trainable = false; });
            return x * (float)model.TrainableVariables.Count;
        });
        return i => step(tf.constant(i + 1f));
    }

    public static Round ThrowsInABranch(Compile compile)
    {
        var step = compile(x => F.cond(tf.greater(x, -1f), () => x, (Func<Tensor>)(() => throw new InvalidOperationException("negative"))));
        return i => step(tf.constant((float)i));
    }

    public static Round BuildsInABranch(Compile compile)
    {
        var (dense, flatten) = (Dense(3), keras.layers.Flatten());
        var step = compile(x => F.cond(tf.greater(x[0, 0], 0.5f), () => (Tensor)dense.Apply(x), () => (Tensor)flatten.Apply(x)));
        return i => step(Batch(i));
    }

    // Batches that fail.

    static Round WithBadBatches(Compile compile, Func<Tensor, Tensor, Tensor> loss)
    {
        var (table, bias, optimizer) = (tf.Variable(Noise(1, (5, 2))), tf.Variable(1f), keras.optimizers.Adam(0.1f));
        var (begun, ended) = (tf.Variable(0f), tf.Variable(0f));
        var step = compile(ids =>
        {
            begun.assign_add(1f);
            using var tape = new GradientTape();
            var value = loss(table.AsTensor(), ids) + tf.square(bias);
            optimizer.apply_gradients(tape.gradient(value, new[] { bias, table }).Zip(new[] { bias, table }));
            ended.assign_add(1f);
            return value;
        });
        return i => (Failing(() => step(tf.constant(new[] { 1, i % 3 == 2 ? 9 : 2 }))), new[] { table, bias, begun, ended }.Select(each => each.AsTensor()).ToArray());
    }

    static Tensor Rows(Tensor table, Tensor ids) => Ops.gather_v2(table, ids, tf.constant(0));

    public static Round BadIndex(Compile compile) => WithBadBatches(compile, (table, ids) => tf.reduce_sum(tf.square(Rows(table, ids))));

    public static Round BadIndexOfAnUnusedResult(Compile compile) => WithBadBatches(compile, (table, ids) =>
    {
        Rows(tf.ones((5, 2)), ids);
        return tf.reduce_sum(tf.square(table));
    });

    public static Round SingularMatrix(Compile compile) => WithBadBatches(compile, (table, ids)
        => tf.reduce_sum(tf.square(table)) + tf.reduce_sum(Ops.matrix_inverse(tf.reshape(tf.cast(ids[1], tf.float32) - 9f, (1, 1)))));
}
