using System;
using System.Collections.Generic;
using System.Linq;
using GradGap;
using Tensorflow;
using Tensorflow.Common.Types;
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

// Programs in which it matters that a tensor is this very tensor, or shares an array's elements.
static partial class Changing
{
    static Tensor Total(Tensor x) => tf.reduce_sum(x);

    public static Round EpsilonStaysInItsSum(Compile compile)
    {
        var step = compile(x => -Total(tf.log(1f - tf.sigmoid(x) + 1e-8f)) + Total(tf.log(-tf.sigmoid(x) + 1f + 1e-8f)) * 0.5f);
        return i =>
        {
            var x = tf.constant(new[] { 30f, 0f });
            using var tape = i % 2 == 0 ? null : new GradientTape();
            tape?.watch(x);
            return step(x);
        };
    }

    public static Round ArgumentThatIsCapturedToo(Compile compile)
    {
        var captured = tf.constant(3f);
        var step = compile(x =>
        {
            using var tape = new GradientTape();
            tape.watch(x);
            return tape.gradient(x * captured, x);
        });
        return i => step(i % 2 == 0 ? captured : tf.constant(3f));
    }

    public static Round ArgumentThatABranchCapturesToo(Compile compile)
    {
        var captured = tf.constant(3f);
        var step = compile(x => F.cond(tf.greater(x, 0f), () => x * 10f + captured, () => x));
        return i => step(i % 2 == 0 ? captured : tf.constant(1f));
    }

    public static Round ReusedArrayIsAssigned(Compile compile)
    {
        var (previous, buffer) = (tf.Variable(tf.zeros(2)), np.zeros(2, tf.float32));
        var step = compile(x =>
        {
            var change = Total(x - previous.AsTensor());
            previous.assign(x);
            return change;
        });
        return i =>
        {
            buffer[0] = (float)i;
            return step(buffer);
        };
    }

    public static Round CapturedArrayIsAssigned(Compile compile)
    {
        var (copy, array) = (tf.Variable(tf.zeros((200, 200))), np.zeros((200, 200), tf.float32));
        var step = compile(x => x + Total(copy.assign(array)));
        return i =>
        {
            array[0, 0] = (float)i;
            var result = step(tf.constant(0f));
            array[0, 0] = -5f;
            return (result, Total(copy.AsTensor()));
        };
    }

    public static Round ReusedArrayUnderATape(Compile compile)
    {
        var (w, buffer) = (tf.Variable(1f), np.zeros(1, tf.float32));
        var step = compile(x => x * w.AsTensor());
        return i =>
        {
            using var tape = new GradientTape();
            buffer[0] = 1f;
            var first = step(buffer);
            buffer[0] = 2f;
            return tape.gradient(first + step(buffer), w);
        };
    }

    public static Round ViewOfAnArray(Compile compile)
    {
        var array = np.array(new[,] { { 0, 1 } });
        var view = tf.reshape(array, -1);
        var step = compile(x => tf.gather(x, view));
        return i =>
        {
            array[0, 0] = i / 12 * 3;
            return step(Batch(i));
        };
    }

    static Round Scribbles(Compile compile, int size)
    {
        var scratch = np.zeros(size, tf.float32);
        var step = compile(x =>
        {
            scratch[0] = 7f;
            var result = Total(x * scratch);
            scratch[0] = 0f;
            return result;
        });
        return i => step(tf.constant((float)i));
    }

    public static Round WritesToASmallArray(Compile compile) => Scribbles(compile, 3);

    public static Round WritesToALargeArray(Compile compile) => Scribbles(compile, 40_000);

    public static Round CountsInAFinally(Compile compile)
    {
        var count = tf.Variable(0f);
        var step = compile(ids =>
        {
            try
            {
                return Rows(tf.ones((5, 2)), ids);
            }
            finally
            {
                count.assign_add(1f);
            }
        });
        return i => (Failing(() => step(tf.constant(i % 7))), count.AsTensor());
    }

    static T Elsewhere<T>(Func<T> work) => System.Threading.Tasks.Task.Factory.StartNew(work, System.Threading.Tasks.TaskCreationOptions.LongRunning).Result;

    static Round AssignsInACond(Compile compile, ResourceVariable amount)
    {
        var sum = tf.Variable(0f);
        var step = compile(x => F.cond(tf.greater(x, 0f), () => sum.assign(sum.AsTensor() + amount.AsTensor()), () => x));
        return i => (i % 3 == 2 ? step(tf.constant(1f)) : Elsewhere(() => step(tf.constant(1f))), sum.AsTensor());
    }

    public static Round AssignsOnOtherThreads(Compile compile) => AssignsInACond(compile, tf.Variable(2f));

    public static Round AssignsWithVariablesOfTwoThreads(Compile compile) => AssignsInACond(compile, Elsewhere(() => tf.Variable(2f)));

    /// <summary>The model's variable after each call: eager and compiled, with an array that is then overwritten.</summary>
    public static object ModelAssignsOnOtherThreads(string folder)
    {
        var (model, array) = (TrainableModel.load(folder), np.zeros(2, tf.float32));
        Func<Tensor, Tensor> eager = x => model.call(x)[0];
        var compiled = F.compile(eager);
        return new[] { eager, eager, compiled, compiled, compiled }.Select(step =>
        {
            array[0] = 1f;
            Elsewhere(() => step(array));
            array[0] = 99f;
            return model.variables.Select(each => each.AsTensor()).ToArray();
        }).ToArray();
    }

    public static Round Rescaling(Compile compile)
    {
        var layer = keras.layers.Rescaling(0.5f, 1f);
        var step = compile(x => layer.Apply(x));
        return i => step(Batch(i));
    }

    public static Round ShuffledRowsAndAVocabulary(Compile compile)
    {
        var (rows, numbers, weights) = (Large().Rows, Large().Numbers, np.array(new[] { 2f }));
        var vocabulary = Enumerable.Range(0, 20_000).ToDictionary(i => $"w{i}", i => i);
        var step = compile(x => x * (float)(rows[0].Length + rows.First().Length + (rows?.Count ?? 1) + vocabulary["w1"])
            + tf.gather(numbers, tf.range(4)) * (float)weights[0]);
        return i =>
        {
            (rows[0], rows[i + 1], vocabulary["w1"]) = (rows[i + 1], rows[0], i / 12);
            return step(Batch(i));
        };
    }

    sealed class Wrapped : Layer
    {
        readonly Func<Tensor, Tensor> _function;

        public Wrapped(Func<Tensor, Tensor> function) : base(new LayerArgs()) => _function = function;

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null) => _function(inputs);
    }

    public static Round PenaltyInFit(Compile compile)
    {
        var step = compile(x =>
        {
            GradGap.Keras.Losses.add_loss(Total(tf.square(x)));
            return x * 2f;
        });
        var model = Seeded(Chain(3, Dense(3), new Wrapped(step)));
        model.compile(keras.optimizers.SGD(0.01f), keras.losses.MeanSquaredError(), new string[0]);
        return i => i < 3 ? model.Apply(Batch(i))[0]
            : model.fit(Noise(i, (4, 3)), Noise(1, (4, 3)), verbose: 0, shuffle: false).history["loss"];
    }

    /// <summary>For each call: gradients by one result of another, by a weight that the target does not use, and by one of two equal arguments.</summary>
    public static object SeveralTensors()
    {
        var (v, unused) = (tf.Variable(2f), tf.Variable(1f));
        var forward = F.compile(xs =>
        {
            var hidden = xs[0] * v.AsTensor();
            return new[] { hidden, hidden * hidden, hidden * unused.AsTensor() };
        });
        var slope = F.compile((x, y) =>
        {
            using var tape = new GradientTape();
            tape.watch(x);
            return tape.gradient(x * y, x);
        });
        return Enumerable.Range(0, 3).Select(_ =>
        {
            var x = tf.constant(2f);
            var slopes = (slope(x, x), slope(x, tf.constant(2f)));
            using var tape = new GradientTape();
            var results = forward(new[] { x });
            return (tape.gradient(results[1], new[] { results[0], unused.Handle }), slopes);
        }).ToArray();
    }

    public static object OwnArguments()
    {
        var (array, results) = (new[] { tf.constant(0f) }, new List<Tensor>());
        var warnings = Warnings(() =>
        {
            var (counts, doubles) = (F.compile(xs => new[] { xs[0] += 1f }), F.compile((NDArray x) => tf.constant(x) * 2f));
            for (var i = 0; i < 3; i++)
                results.AddRange(new[] { counts(array)[0], doubles(np.array(new[] { (float)i }))[0] });
        });
        return (results, warnings);
    }

    sealed record Phase
    {
        public float Scale { get; set; }
    }

    public static object KeyThatChangesInPlace()
    {
        var (phase, rates) = (new Phase { Scale = 1 }, new Dictionary<string, float[]> { ["w"] = new[] { 1f } });
        var step = F.compile((Tensor x) => x * phase.Scale * rates["w"][0], key: () => new { phase, rates });
        return new Action[] { () => { }, () => phase.Scale = 2, () => rates["w"][0] = 3 }.Select(change =>
        {
            change();
            return step(tf.constant(1f));
        }).ToArray();
    }
}
