using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.NumPy;
using tf = GradGap.TF;

/// <summary>Compiled steps that hand C# values to TF. Each case is a step, and a change to what it captures.</summary>
static class Steps
{
    static (Func<Tensor, Tensor>, Action) Case(string name)
    {
        var (axes, number, flag, sizes) = (new[] { 0, 2 }, 2.0, false, (2, -1));
        var (list, variable) = (new List<double> { 1, 2 }, tf.Variable(new[] { 1.0, 2.0 }));
        var (small, large) = (np.array(new[] { 1.0, 2.0 }), np.ones((200_000, 2), np.float32));
        var (other, matrix) = (np.array(new[] { 1f, 2f }), new[,] { { 1, 0 }, { 1, 0 } });
        return name switch
        {
            "literals" => (x => tf.reduce_sum(tf.where(x > 2f, x, -1.5), axis: new[] { 0, 2 }, keepdims: true), () => { }),
            "an array's item" => (x => tf.reduce_sum(x, axis: axes), () => axes[1] = 1),
            "another array" => (x => tf.reduce_sum(x, axis: axes), () => axes = new[] { 1 }),
            "a matrix" => (x => tf.multiply(x, matrix), () => matrix[1, 1] = 2),
            "a list" => (x => tf.multiply(x, list), () => list[0] = 5),
            "a number" => (x => tf.multiply(x, number), () => number = 3),
            "a number in a tuple" => (x => tf.multiply(x, (1, number)), () => number = 3),
            "a flag" => (x => tf.reduce_sum(x, axis: 0, keepdims: flag), () => flag = true),
            "a tuple" => (x => tf.reshape(x, sizes), () => sizes.Item1 = 4),
            "a variable" => (x => tf.multiply(x, variable), () => variable.assign(tf.constant(new[] { 5.0, 6.0 }))),
            "a small NDArray" => (x => tf.multiply(x, small), () => small[0] = 7.0),
            "an NDArray in a list" => (x => x * tf.concat(new object[] { other, new float[0] }, 0), () => other[0] = 7f),
            "an NDArray's static value" => (x => x * tf.get_static_value(other).ToArray<float>()[0], () => other[0] = 7f),
            "a large NDArray" => (x => x * tf.reduce_max(large) * (float)other[1], () => large[5] = np.array(new[] { 8f, 9f })),
            "a constant of a large NDArray" => (x => x * tf.reduce_max(tf.constant(large)), () => large[5] = np.array(new[] { 8f, 9f })),
            "a large NDArray's static value" => (x => x * tf.get_static_value(large).ToArray<float>()[10], () => large[5] = np.array(new[] { 8f, 9f })),
            _ => throw new ArgumentException(name),
        };
    }

    /// <summary>Compiled and eager results before and after the change; how often the compiled step's C# ran, and the warnings.</summary>
    public static object Run(string name)
    {
        var ((step, change), results) = (Case(name), new List<(Tensor, Tensor)>());
        var compiled = tf.function((Tensor x) =>
        {
            Runs.Mark();
            return step(x);
        });
        var x = tf.constant(Enumerable.Range(0, 8), tf.float32, (2, 2, 2));
        var runs = Runs.Of(() =>
        {
            for (var i = 0; i < 6; i++)
            {
                if (i == 3)
                    change();
                results.Add((compiled(x), step(x)));
            }
        });
        return (results, runs);
    }

    static Tensor[] Swapped(Tensor[] xs) => new[] { xs[1], xs[0] };

    /// <summary>The second call of each runs no C#, so its result is put together from its type.</summary>
    public static object Shapes()
    {
        var (total, phase) = (tf.Variable(0.0), 1f);
        var none = tf.function(() => total * 1f);
        var one = tf.function(x => tf.square(x), new[] { tf.TensorSpec(null) });
        var list = tf.function((x, y) => new List<Tensor> { x + y, null, x });
        var nested = tf.function((x, y, z) => (loss: x * y, parts: new[] { y, z }, pair: (z, x)));
        var four = tf.function((a, b, c, d) => new Tensors(a + b, c + d));
        var array = tf.function(Swapped);
        var effect = tf.function((x, y) => { total.assign_add(x * y); });
        var keyed = tf.function((Tensor x) => x * phase, key: () => 0);
        object All(Tensor x, Tensor y)
        {
            effect(x, y);
            return new object[] { none(), one(x), list(x, y), nested(x, y, x + y), four(x, y, y, y).ToArray(), array(new[] { x, y }), keyed(x) };
        }
        All(tf.constant(1.0), tf.constant(1.0) * 1f);
        phase = 100f;
        return All(tf.constant(2.0), tf.constant(3.0));
    }

    /// <summary>A graph refuses the scalar that this gradient scatters, and the binding's wrapper then stays in that graph.</summary>
    public static object AfterAFailedDerivative()
    {
        var (x, step) = (tf.constant(new[] { 1.0, 2.0 }), tf.function((Tensor q) => tf.gather_nd(q, new[] { 1 })));
        using var tape = tf.GradientTape();
        tape.watch(x);
        return new object[] { step(x), step(x), step(x), tf.executing_eagerly(), tf.square(x) };
    }
}
