using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Engine;
using Tensorflow.Keras.Losses;
using Tensorflow.NumPy;
using static Kit;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;

/// <summary>All that depends on the call stack, often enough for the JIT to compile it again with what it has learnt.</summary>
static class Tiers
{
    sealed class Derived : Loss
    {
        public override Tensor Apply(Tensor y_true, Tensor y_pred, bool from_logits = false, int axis = -1) => tf.reduce_mean(tf.square(y_true - y_pred), -1);
    }

    /// <summary>Small enough to be inlined into the model.</summary>
    sealed class Halved : ILossFunc
    {
        readonly ILossFunc _inner = keras.losses.MeanSquaredError();

        public string Reduction => "auto";
        public string Name => "halved";

        public Tensor Call(Tensor y_true, Tensor y_pred, Tensor sample_weight = null) => tf.multiply(_inner.Call(y_true, y_pred, sample_weight), 0.5f);
    }

    /// <summary>The different results of so many rounds.</summary>
    static object Distinct(int rounds, Func<IEnumerable<float>> round)
        => Enumerable.Range(0, rounds).Select(_ => round().ToArray()).ToArray().DistinctBy(each => string.Join(" ", each));

    /// <summary>A regularized model, weighted samples, the binding's own RMSprop, and a dataset of unknown size.</summary>
    public static object Train(string loss, int rounds)
    {
        var model = Chain(3, GradGap.Keras.Layers.Dense(new DenseArgs { Units = 2, KernelRegularizer = keras.regularizers.l2(0.3f) }));
        var (x, y, weight) = (Noise(1, (4, 3)), Noise(9, (4, 2)), np.array(new[] { 1f, 0, 2, 0.5f }));
        var data = tf.data.Dataset.range(4).flat_map(_ => tf.data.Dataset.range(1)).map(_ => new Tensors(tf.constant(x), tf.constant(y), tf.constant(weight)));
        return Distinct(rounds, () =>
        {
            var optimizer = new Tensorflow.Keras.Optimizers.RMSprop(new RMSpropArgs { LearningRate = 0.05f, Epsilon = 0.1f });
            Seeded(model).compile(optimizer, loss == "derived" ? new Derived() : new Halved());
            var losses = model.fit(data, verbose: 0).history["loss"];
            return losses.Append(model.evaluate(x, y, verbose: 0, sample_weight: weight)["loss"]).Concat(model.predict(x).Single.ToArray<float>());
        });
    }

    /// <summary>A masked metric in a model and outside, and a loss through its class.</summary>
    public static object Score(int rounds)
    {
        var model = Seeded(Chain(3, keras.layers.Embedding(3, 2, mask_zero: true)));
        var (x, y, loss) = (np.array(new[,] { { 1f, 2, 0 }, { 2, 0, 0 } }), Noise(9, (2, 3, 2)), (MeanSquaredError)keras.losses.MeanSquaredError());
        model.compile(keras.optimizers.SGD(), loss, new[] { "mae" });
        return Distinct(rounds, () => new[]
        {
            model.evaluate(x, y, verbose: 0)["mean_absolute_error"],
            (float)tf.reduce_mean(keras.metrics.mean_absolute_error(y, model.Apply(x))),
            (float)loss.Call(y, model.Apply(x), tf.constant(new[] { 1f, 3 })),
        });
    }

    /// <summary>Files of weights that the binding cannot write or read by itself. Then the warning and the error that need the stack.</summary>
    public static object Build(string folder, int rounds)
    {
        var input = keras.Input((2, 3));
        var normal = keras.layers.Normalization().Apply(input);
        var model = keras.Model(input, keras.layers.Attention(use_scale: true).Apply(new Tensors(normal, normal)));
        var (path, scale) = (Path.Combine(folder, "weights.h5"), model.TrainableWeights[0]);
        object loaded = null;
        var early = Warnings(() => loaded = Distinct(rounds, () =>
        {
            scale.assign(3f);
            model.save_weights(path);
            scale.assign(1f);
            model.load_weights(path);
            return new[] { (float)model.TrainableWeights[0].AsTensor(), GradGap.Keras.Models.weights(model).Count };
        }));
        var late = Warnings(() => model.get_weights());
        return (loaded, early, late, Scenarios.Outcome(() => Chain(3, keras.Sequential(new List<ILayer> { keras.layers.Dense(2) }))));
    }
}
