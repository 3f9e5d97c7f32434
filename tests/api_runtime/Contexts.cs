using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.Framework;
using Tensorflow.NumPy;
using static Tensorflow.KerasApi;
using tf = GradGap.TF;

/// <summary>TF's functions on sparse gradients, in functional models and in data sets. test_contexts.py has Python's equivalents.</summary>
static class Contexts
{
    /// <summary>Whether it stays sparse, and its value, eagerly and in the second call of a step. A row is taken twice.</summary>
    public static object Clip(string name)
    {
        var table = tf.Variable(tf.reshape(tf.range(8f), (4, 2)));
        Tensor Clipped(Tensor ids)
        {
            using var tape = tf.GradientTape();
            var gradient = tape.gradient(tf.square(tf.nn.embedding_lookup(table, ids)), table);
            return name switch
            {
                "value" => tf.clip_by_value(gradient, -1, 5),
                "norm" => tf.clip_by_norm(gradient, 2),
                "norm of rows" => tf.clip_by_norm(gradient, 2, axes: new[] { 1 }),
                "global norm" => tf.clip_by_global_norm(new[] { null, gradient, tf.ones(new[] { 2 }) }, 2).list_clipped[1],
                _ => tf.linalg.global_norm(new[] { gradient }),
            };
        }
        var (step, ids) = (tf.function((Tensor x) => Clipped(x)), tf.constant(new[] { 1, 3, 1 }));
        step(tf.constant(new[] { 0, 1, 2 }));
        return ((IndexedSlices)Clipped(ids) is not null, Clipped(ids), step(ids));
    }

    static Tensor Between(string name, Tensor x, Tensor h)
    {
        var sizes = new[] { -1, 2, 2 };
        var result = name switch
        {
            "many ops" => tf.nn.gelu(h) + tf.math.reduce_std(h, 1, keepdims: true),
            "a list" => tf.math.l2_normalize(tf.concat(new[] { h, x, h }, 1), 1),
            "one of several results" => tf.split(h, 2, axis: 1)[1],
            "both results" => tf.nn.moments(h, new[] { 1 }, keepdims: true) is var (mean, variance) ? tf.multiply(mean, variance) : null,
            "the batch's size" => tf.add(h, tf.random.stateless_normal(tf.shape(h), (1, 2))),
            "after an operator" => tf.einsum("bi,bj->bi", h * x, x),
            _ => tf.reduce_max(tf.reshape(h, sizes), 1),
        };
        sizes[1] = 4;
        return result;
    }

    /// <summary>The losses of fit, whose last batch is shorter, and then the predictions, also of a compiled step.</summary>
    public static object Functional(string name)
    {
        var x = tf.keras.Input(4);
        var model = Kit.Seeded(keras.Model(x, keras.layers.Dense(1).Apply(Between(name, x, keras.layers.Dense(4).Apply(x)))));
        model.compile(keras.optimizers.SGD(0.1f), keras.losses.MeanSquaredError(), new string[0]);
        var history = model.fit(Kit.Noise(0, (5, 4)), Kit.Noise(1, (5, 1)), batch_size: 3, epochs: 2, verbose: 0, shuffle: false);
        var step = tf.function((Tensor batch) => model.Apply(batch)[0]);
        step(tf.ones((2, 4)));
        return (history.history["loss"], model.predict(Kit.Noise(9, (2, 4)))[0], step(tf.constant(Kit.Noise(9, (2, 4)))));
    }

    public static object Rejected() => (Scenarios.Outcome(() => tf.matmul(tf.keras.Input(4), tf.ones((3, 1)))), tf.executing_eagerly());

    public static object Map(string name)
    {
        var (scale, large) = (tf.constant(10.0), np.ones(300, np.float32));
        var maps = new Dictionary<string, Func<Tensor, Tensor>>
        {
            ["branch"] = x => tf.cond(x > 1f, () => tf.gather(new[] { 5f, 6f }, tf.cast(x, tf.int32) - 2) * scale, () => -x),
            ["nested"] = x => tf.cond(x > 1f, () => tf.cond(x > 2f, () => scale, () => x * x), () => tf.constant(7.0)),
            ["array"] = x => tf.reduce_sum(tf.concat(new object[] { tf.multiply(large, x), large }, 0)),
            ["assertion"] = x =>
            {
                tf.assert_less(x, 2.0);
                return tf.identity(x);
            },
        };
        return tf.data.Dataset.from_tensor_slices(tf.range(4f)).map(x => maps[name](x)).Select(each => each.Item1[0]).ToArray();
    }

    public static object BranchInTheBindingsFunction()
    {
        var function = new Tensorflow.Functions.ConcreteFunction((Tensor v) => tf.cond(v > 0f, () => tf.sqrt(v), () => v * v), tf.float32);
        var x = tf.constant(4.0);
        using var tape = tf.GradientTape();
        tape.watch(x);
        var y = function.FilteredCall(x)[0];
        return tape.gradient(y, x);
    }

    /// <summary>A size that every call has is no reason to run eagerly.</summary>
    public static object Masked(bool convolves)
    {
        Tensor Totals(Tensor rows) => convolves
            ? tf.reshape(tf.nn.depthwise_conv2d(tf.reshape(rows, (-1, 1, 2, 1)), tf.ones((1, 2, 1, 1)), (1, 1, 1, 1), "VALID"), new[] { -1 })
            : tf.add_n(tf.unstack(rows, axis: 1));
        var step = tf.function((Tensor x) => Totals(tf.boolean_mask(x, tf.reduce_sum(x, 1) > 0f)));
        Tensor[] results = null;
        var warnings = Kit.Warnings(() => results = new[] { 0f, -1f, -3f }.Select(start => step(tf.reshape(tf.range(4f), (2, 2)) + start)).ToArray());
        return (results, warnings);
    }
}
