using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Tensorflow;
using Tensorflow.Common.Types;
using Tensorflow.Keras;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Engine;
using Tensorflow.Keras.Metrics;
using Tensorflow.NumPy;
using static Kit;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;

/// <summary>Models on other threads than the one that built them, and beside other threads' work.</summary>
static class Threads
{
    /// <summary>On a thread that has nothing to do with this one.</summary>
    static Task<T> Begin<T>(Func<T> work)
    {
        using var apart = ExecutionContext.SuppressFlow();
        return Task.Factory.StartNew(work, TaskCreationOptions.LongRunning);
    }

    static T Here<T>(bool here, Func<T> work) => here ? work() : Begin(work).Result;

    static object Numbers(Tensor tensor) => tensor.ToArray<float>();

    static object Weights(IModel model) => GradGap.Keras.Models.weights(model).SelectMany(each => each.AsTensor().ToArray<float>()).ToArray();

    static IModel Model(string optimizer, params ILayer[] middle)
    {
        var layers = middle.Prepend(GradGap.Keras.Layers.Dense(new DenseArgs { Units = 4, KernelRegularizer = keras.regularizers.l2(0.1f) }));
        var model = Seeded(Chain(3, layers.Append(keras.layers.Dense(2, "sigmoid")).ToArray()));
        if (optimizer == "rmsprop")
            model.compile("rmsprop", "mse", new[] { "mae" });
        else
            model.compile(optimizer == "Adam" ? keras.optimizers.Adam(0.05f) : keras.optimizers.RMSprop(0.05f, momentum: 0.5f),
                keras.losses.MeanSquaredError(), new IMetricFunc[] { keras.metrics.Precision(), keras.metrics.CosineSimilarity() });
        return model;
    }

    static (NDArray, NDArray) Data() => (Noise(1, (12, 3)), np.array(Array.ConvertAll(Noise(9, (12, 2)).ToArray<float>(), y => y > 0 ? 1f : 0)).reshape((12, 2)));

    static object Fit(IModel model, int epochs = 3)
    {
        var (x, y) = Data();
        return model.fit(x, y, batch_size: 4, epochs: epochs, verbose: 0, shuffle: false).history.Values.SelectMany(each => each).ToArray();
    }

    /// <summary>Each stage on a thread of its own that then ends, or all on this one.</summary>
    public static object Stages(string optimizer, bool here)
    {
        var (model, (x, y)) = (Model(optimizer, keras.layers.BatchNormalization()), Data());
        var start = model.TrainableWeights.ConvertAll(each => each.numpy());
        var stages = new Func<object>[]
        {
            () => Fit(model),
            () => model.evaluate(x, y, verbose: 0).Values.ToArray(),
            () => Numbers(model.predict(x)),
            () => Fit(model),
            () =>
            {
                model.TrainableWeights.Zip(start).ToList().ForEach(pair => pair.First.assign(pair.Second));
                return Weights(model);
            },
        };
        return stages.Select(stage => Here(here, stage)).ToArray().Append(Fit(model)).Append(Weights(model)).ToArray();
    }

    /// <summary>Passes its input on, and runs something meanwhile: in fit, that is between the opening of the tape and its gradient.</summary>
    sealed class Pausing : Layer
    {
        readonly Action _meanwhile;

        public Pausing(Action meanwhile) : base(new LayerArgs()) => _meanwhile = meanwhile;

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
        {
            if (training == true)
                _meanwhile();
            return tf.identity(inputs);
        }
    }

    /// <summary>Reads its weight the binding's way.</summary>
    sealed class Scaling : Layer
    {
        IVariableV1 _scale;

        public Scaling() : base(new LayerArgs()) { }

        public override void build(Tensorflow.Keras.Saving.KerasShapesWrapper input_shape)
            => (_scale, built) = (add_weight("scale", 4, initializer: tf.ones_initializer), true);

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => inputs.Single * _scale.AsTensor();
    }

    static object Work(string kind, IModel model)
    {
        var (x, y) = Data();
        Tensor Loss() => keras.losses.MeanSquaredError().Call(y, model.Apply(x));
        switch (kind)
        {
            case "fit":
                return Fit(model, epochs: 1);
            case "predict":
                return Numbers(model.predict(x));
            case "Apply":
                return Numbers(model.Apply(x));
            case "our tape":
                using (var tape = new GradGap.GradientTape())
                    return Numbers(tape.gradient(Loss(), model.TrainableWeights)[0]);
            default:
                using (var tape = tf.GradientTape())
                    return Numbers(tape.gradient(Loss(), model.TrainableWeights)[0]);
        }
    }

    /// <summary>In the middle of each step of fit, another thread does the whole of its work on another model; or it does so afterwards.</summary>
    public static object Within(string kind, bool alone)
    {
        var (other, results) = (Model("Adam", new Scaling()), new System.Collections.Generic.List<object>());
        void Meanwhile() => results.Add(Here(alone, () => Work(kind, other)));
        var model = Model("Adam", new Scaling(), new Pausing(alone ? () => { } : Meanwhile));
        var losses = Fit(model, epochs: 1);
        while (results.Count < 3)
            Meanwhile();
        return results.Append(losses).Append(Weights(model)).Append(Weights(other)).ToArray();
    }

    /// <summary>Another thread runs the whole of a fit while this one has a tf.GradientTape() open.</summary>
    public static object AroundFit(bool persistent, bool alone)
    {
        var (model, w) = (Model("Adam"), tf.Variable(3f));
        var losses = alone ? Fit(model) : null;
        using var tape = tf.GradientTape(persistent);
        var square = w * w;
        losses ??= Begin(() => Fit(model)).Result;
        return new[] { Numbers(tape.gradient(square * w.AsTensor(), w)), losses, Weights(model) };
    }

    /// <summary>A compiled step that assigns, called on the thread that made the variable and then on another.</summary>
    public static object CompiledAssignment()
    {
        var w = tf.Variable(1f);
        var step = GradGap.Functions.compile((Tensor x) => w.assign(w.AsTensor() + x));
        for (var i = 0; i < 3; i++)
            step(tf.constant(1f));
        Begin(() => Enumerable.Range(0, 3).Select(_ => step(tf.constant(10f))).ToArray()).Wait();
        return w.AsTensor();
    }

    /// <summary>A step that throws leaves no tape open, and holds up no other thread.</summary>
    public static object AfterAnError(bool throws)
    {
        var model = Model("Adam", new Pausing(() => throw new TimeoutException()));
        var error = throws ? Scenarios.Outcome(() => Fit(model)) : null;
        return (error, tf.GetTapeSet().Count, Begin(() => Fit(Model("Adam"))).Result);
    }

    /// <summary>A fit, and some work over and over on another model: side by side, or one after the other.</summary>
    public static object Beside(string kind, bool alone, int rounds, bool ownLayers)
    {
        ILayer Middle() => ownLayers ? new Scaling() : keras.layers.LayerNormalization(-1);
        var (model, other) = (Model("Adam", Middle()), Model("RMSprop", Middle()));
        var fitting = Begin(() => Fit(model, rounds));
        if (alone)
            fitting.Wait();
        var results = Enumerable.Range(0, rounds).Select(_ => Work(kind, other)).ToArray();
        while (kind != "fit" && !fitting.IsCompleted)
            if (Work(kind, other) is float[] again && !again.SequenceEqual((float[])results[0]))
                return "a result changed";
        return results.Append(fitting.Result).Append(Weights(model)).Append(Weights(other)).ToArray();
    }
}
