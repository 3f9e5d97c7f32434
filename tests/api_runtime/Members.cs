using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.NumPy;
using tf = GradGap.TF;

/// <summary>The hand-written members of TF that make tensors, and what they all refuse. test_members.py has the same in Python.</summary>
static class Members
{
    static Tensor X => tf.constant(new[,] { { 1f, 2f }, { 3f, 4f } });
    static Tensor True => tf.constant(true);

    static readonly Dictionary<string, Func<object>> Cases = new()
    {
        ["a fraction"] = () => tf.constant(0.5),
        ["a whole number"] = () => tf.constant(3L),
        ["a large number"] = () => tf.constant(1L << 40),
        ["flags"] = () => tf.constant(new[] { true, false }),
        ["a matrix"] = () => tf.constant(new[,] { { 1, 2 }, { 3, 4 } }, tf.float64),
        ["half"] = () => tf.constant(new[] { 1.5, 2 }, tf.float16),
        ["filled"] = () => tf.constant(2, shape: (2, 3)),
        ["filled from a list"] = () => tf.constant(new[] { 2 }, shape: new[] { 3 }),
        ["reshaped"] = () => tf.constant(new[] { 1, 2, 3, 4 }, shape: new Shape(2, 2)),
        ["an array"] = () => tf.constant(np.array(new[] { 1.0, 2.0 })),
        ["an array as another dtype"] = () => tf.constant(np.array(new[] { 1.0, 2.0 }), tf.float32),
        ["a hint that fits"] = () => tf.convert_to_tensor(1, dtype_hint: tf.float64),
        ["a hint that does not"] = () => tf.convert_to_tensor(1.5, dtype_hint: tf.int32),
        ["a variable of a number"] = () => tf.Variable(3).AsTensor(),
        ["a variable of a list"] = () => tf.Variable(new[] { 1, 2 }, dtype: tf.float64, name: "v").AsTensor(),
        ["a variable of a function"] = () => tf.Variable(new Func<Tensor>(() => X)).AsTensor(),
        ["a variable of a variable"] = () => tf.convert_to_tensor(tf.Variable(tf.Variable(X))),
        ["a static value"] = () => tf.get_static_value(X),
        ["a new axis"] = () => X[Slice.Ellipsis, tf.newaxis],
        ["an exclusive case"] = () => tf.@case(new (Tensor, Func<Tensor>)[] { (tf.constant(false), () => -X), (True, () => X) }, exclusive: true),

        ["a fraction as an integer"] = () => tf.constant(0.5, tf.int32),
        ["a shape that does not fit"] = () => tf.constant(new[] { 1, 2, 3 }, shape: (2, 2)),
        ["a tensor as another dtype"] = () => tf.convert_to_tensor(X, tf.float64),
        ["a variable of nothing"] = () => tf.Variable(null),
        ["a variable of integers times a fraction"] = () => tf.Variable(1) * 0.5,
        ["a map over a scalar"] = () => tf.map_fn(row => row, 1.0),
        ["a map of another dtype"] = () => tf.map_fn(row => row, X, fn_output_signature: tf.int32),
        ["rows of different counts"] = () => tf.map_fn(rows => rows.Item1, (X, new[] { 1, 2, 3 })),
        ["a scan that changes its dtype"] = () => tf.scan((state, row) => row, X, new[] { 0, 0 }),
        ["a condition of several"] = () => tf.cond(X > 0f, () => X, () => X),
        ["no true case"] = () => tf.@case(new (Tensor, Func<Tensor>)[] { (tf.constant(false), () => X) }),
        ["two exclusive cases"] = () => tf.@case(new (Tensor, Func<Tensor>)[] { (True, () => X), (True, () => X) }, () => X, exclusive: true),
        ["an argument against the signature"] = () => tf.function((Tensor x) => x, new[] { tf.TensorSpec((-1, 3)) })(X),

        ["a step that returns a number"] = () => tf.function(() => 1f),
        ["a map over a list of tensors"] = () => tf.map_fn((Tensor row) => row, new List<Tensor> { X, X }),

        ["equal"] = () => GradGap.Ops.equal(X, tf.constant(2f)),
        ["one_hot"] = () => GradGap.Ops.one_hot(tf.constant(new[] { 0, 2 }), 3, tf.constant(5f), tf.constant(-1f)),
        ["range"] = () => GradGap.Ops.range(tf.constant(1), tf.constant(8), tf.constant(3)),
        ["multinomial"] = () => GradGap.Ops.multinomial(X, 8, seed: 3, seed2: 4),
        ["stateless_multinomial"] = () => GradGap.Ops.stateless_multinomial(X, 8, new[] { 3, 4 }),
        ["stateless_random_normal"] = () => GradGap.Ops.stateless_random_normal(new[] { 3 }, new[] { 3, 4 }),
        ["ctc_greedy_decoder"] = () => GradGap.Ops.ctc_greedy_decoder(Logits, new[] { 4, 3 }, merge_repeated: true).decoded_values,
        ["ctc_beam_search_decoder"] = () => GradGap.Ops.ctc_beam_search_decoder(Logits, new[] { 4, 3 }, 4, 2).decoded_values[1],
        ["non_max_suppression_v3"] = () => GradGap.Ops.non_max_suppression_v3(
            tf.constant(new[,] { { 0, 0, 1, 1 }, { 0, 0, 1, 0.9 }, { 2, 2, 3, 3 } }), tf.constant(new[] { 0.5, 0.9, 0.7 }), 3, tf.constant(0.5), tf.constant(0.0)),
        ["resource_apply_gradient_descent"] = () =>
        {
            var variable = tf.Variable(X);
            GradGap.Ops.resource_apply_gradient_descent(variable, tf.constant(0.25), X);
            return variable.AsTensor();
        },
    };

    static Tensor Logits => tf.constant(Enumerable.Range(0, 24).Select(i => Math.Sin(i * i)), shape: (4, 2, 3));

    public static object Run(string name) => Cases[name]() is Tensor tensor ? ((int)tensor.dtype, tensor) : null;

    public static object DTypes() => typeof(tf).GetProperties().Where(each => each.PropertyType == typeof(TF_DataType))
        .ToDictionary(each => each.Name, each => (int)(TF_DataType)each.GetValue(null));

    public static object AreTensors() => new object[] { X, tf.Variable(1), np.array(1f), 1f, new[] { X } }.Select(tf.is_tensor);

    /// <summary>What was made of an array keeps its elements, and is a tensor of its own to a tape.</summary>
    public static object OfOneArray()
    {
        var array = np.array(new[] { 1f, 2f });
        var (a, b, variable, known) = (tf.constant(array), tf.constant(array), tf.Variable(array), tf.get_static_value(array));
        var (one, other) = (tf.constant(3f), tf.constant(3f));
        array[0] = 9f;
        using var tape = tf.GradientTape(persistent: true);
        tape.watch(new[] { a, one });
        return (variable.AsTensor(), known, tape.gradient(a * b, a), tape.gradient(one * other, one));
    }

    public static object Watched()
    {
        var (a, b, frozen) = (tf.Variable(2f), tf.Variable(3f), tf.Variable(4f, trainable: false));
        using var tape = tf.GradientTape();
        using var choosy = tf.GradientTape(watch_accessed_variables: false);
        choosy.watch(b);
        var y = a * b * frozen;
        return (tape.gradient(y, new[] { a, b, frozen }), choosy.gradient(y, new List<ResourceVariable> { a, b }));
    }

    /// <summary>The value of each expression, and its gradient by the variable.</summary>
    public static object Operators()
    {
        var (v, x) = (tf.Variable(new[] { 1.5, 2.0 }), tf.constant(new[] { 2.0, -1.0 }));
        var (count, wide) = (tf.Variable(7), tf.Variable(3.0, dtype: tf.float64));
        using var tape = tf.GradientTape(persistent: true);
        var results = new[]
        {
            -v, 2f * v, v * 2, 2 - v, v - 2L, v / 4f, 3.0 / v, v % 1, v + x, x + v, x - v, x * v, x / v, v / x, v * v, v / v,
            v > 1.5f, 2 > v, v >= x, x <= v, v < 2, count + 1, count / 2, count % 4, wide * 0.1, v[1],
        };
        return results.Select(each => ((int)each.dtype, each, each.dtype == tf.float32 ? tape.gradient(each, v) : null)).ToArray();
    }

    /// <summary>The first thing that a process does. Neither gradient is right without the repairs.</summary>
    public static object AtFirst()
    {
        var layer = tf.keras.layers.Dense(1);
        return (layer.GetType().Assembly.GetName().Name, GradGap.Training.Repair());
    }

    public static object AfterADType() => (tf.float32 == TF_DataType.TF_FLOAT, GradGap.Gradients.Repair());

    public static void Print()
    {
        var step = tf.function((Tensor x) => tf.print("<0> {} é:", x, 3, new[] { 1.5, 2.5 }, true, null));
        step(X);
        step(X * 2f);
        tf.print(tf.constant("text"));
        tf.print(tf.constant(Enumerable.Range(0, 10)));
    }
}
