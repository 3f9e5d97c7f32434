using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.NumPy;
using tf = GradGap.TF;

/// <summary>The C# values that have no spelling in the gate's cases. test_arguments.py has Python's equivalents.</summary>
static class Arguments
{
    static Tensor X => tf.constant(new[,] { { 1f, 2f, 3f }, { 4f, 5f, 6f } });

    static readonly Dictionary<string, Func<Tensor>> Cases = new()
    {
        ["a tuple"] = () => tf.reshape(X, (3, 2)),
        ["a tuple with a tensor"] = () => tf.reshape(X, (tf.shape(X)[1], -1)),
        ["a tuple of tuples"] = () => tf.pad(X, ((0, 1), (1, 0))),
        ["a long tuple"] = () => tf.size(tf.identity((1, 2, 3, 4, 5, 6, 7, 8, 9))),
        ["a jagged array"] = () => tf.pad(X, new[] { new[] { 0, 1 }, new[] { 1, 0 } }),
        ["a Shape"] = () => tf.ones(X.shape),
        ["a scalar's Shape"] = () => tf.ones(tf.constant(1).shape),
        ["an Axis"] = () => tf.reduce_sum(X, (Axis)1),
        ["a List"] = () => tf.concat(new List<Tensor> { X, X }, 0),
        ["a query"] = () => tf.add_n(Enumerable.Range(1, 20).Select(i => tf.multiply(X, i))),
        ["a layer's result"] = () => tf.square(new Tensors(X)),
        ["a layer's result as a list"] = () => tf.stack(new Tensors(X)),
        ["a layer's results"] = () => tf.stack(new Tensors(X, X)),
        ["a variable's interface"] = () => tf.square((IVariableV1)tf.Variable(X)),
        ["bytes"] = () => tf.identity(new byte[] { 1, 255 }),
        ["doubles"] = () => tf.identity(new[] { 0.1, 0.2 }),
        ["longs"] = () => tf.identity(new[] { 1L, 2L }),
        ["mixed numbers"] = () => tf.identity(new object[] { 1, 2.5, true }),
        ["a double beside float64"] = () => tf.multiply(0.1, tf.cast(X, tf.float64)),
        ["an array beside a tensor"] = () => tf.maximum(np.array(new[] { 2.5, 2.5, 2.5 }), X),
        ["no items"] = () => tf.size(tf.identity(new float[0, 3])),

        ["ragged"] = () => tf.square(new[] { new[] { 1 }, new[] { 1, 2 } }),
        ["null"] = () => tf.square((Tensor)null),
        ["a null item"] = () => tf.square(new object[] { 1, null }),
        ["a date"] = () => tf.square(DateTime.MinValue),
        ["a dictionary"] = () => tf.square(new Dictionary<int, int> { [1] = 2 }),
        ["a fraction beside integers"] = () => tf.maximum(tf.constant(1), 0.5),
        ["a large number beside int32"] = () => tf.maximum(tf.constant(1), 1L << 40),
        ["a kernel's refusal"] = () => tf.matmul(X, X),
    };

    public static object Call(string name)
    {
        var result = Cases[name]();
        return (result, (int)result.dtype);
    }

    public static object AfterAWrite()
    {
        var array = np.array(new[] { 1f, 2f });
        var results = new[] { tf.identity(array), tf.reshape(array, new[] { -1 }), tf.cast(array, tf.float32) };
        array[0] = 9f;
        return results;
    }

    public static object AfterADispose()
    {
        using var tape = tf.GradientTape();
        var x = X;
        tape.watch(x);
        var y = tf.multiply(x, 3.0);
        tf.cast(3.0, tf.float32).Dispose();
        return tape.gradient(y, x);
    }

    public static object Grids() => tf.meshgrid(Enumerable.Range(0, 7).Select(i => tf.range(i, i + 1 + i % 2)), indexing: "ij");

    public static object SingularValues()
    {
        using var tape = tf.GradientTape();
        var x = X;
        tape.watch(x);
        var (s, u, v) = tf.linalg.svd(x, compute_uv: false);
        return new[] { s, tape.gradient(s, x), u, v };
    }
}
