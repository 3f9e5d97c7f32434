using System;
using System.Collections.Generic;
using System.Linq;
using GradGap;
using Tensorflow;
using Tensorflow.NumPy;
using static Tensorflow.Binding;

/// <summary>An NDArray is written to while something that was computed from it is still kept.</summary>
static class Overwritten
{
    public static object SummedRows(bool isOurs, bool compiles)
    {
        var (table, ids) = (tf.Variable(tf.zeros(4)), np.array(new[] { 0 }));
        return Ways.Thrice(() =>
        {
            Tensor sum = null;
            for (var id = 1; id <= 3; id++)
            {
                ids[0] = id;
                using var tape = new EitherTape(isOurs);
                var gradient = tape.Gradient(tf.gather(table, ids), table.Handle);
                sum = sum is null ? gradient : sum + gradient;
            }
            return sum;
        }, compiles);
    }

    /// <summary>The gradient of w·x, where x is [2, 3] in the forward pass only.</summary>
    public static object BeforeTheGradient(string route, bool isOurs, bool compiles)
    {
        var (w, x) = (tf.Variable(new[] { 1f, 1f }), np.array(2f, 3f));
        Gradients.Repair();
        var (early, product) = (tf.reshape(x, 2), GradGap.Functions.compile((Tensor h) => w * h));
        product(x);
        return Ways.Thrice(() =>
        {
            x[0] = 2f;
            using var tape = new EitherTape(isOurs);
            var y = route switch
            {
                "direct" => w * (Tensor)x,
                "view" => w * tf.squeeze(tf.identity(tf.expand_dims(x, 0))),
                "older view" => w * early,
                "array's view" => w * (Tensor)x.reshape((1, 2)),
                "one of a list" => w * tf.stack(new Tensor[] { x }),
                "Ops" => GradGap.Ops.mul(w, x),
                "call" => product(x),
                "custom" => Autodiff.custom_gradient((Tensor a, Tensor b) => (a * b, dy => (dy * b, null)))(w, x),
                "recomputed" => Autodiff.recompute_grad((Tensor a, Tensor b) => a * b)(w, x),
                _ => Autodiff.recompute_grad((Tensor a) => a * (Tensor)x)(w),
            };
            x[0] = 100f;
            return tape.Gradient(y, w.Handle);
        }, compiles);
    }

    /// <summary>The array changes between the calls, and a compiled step must see that through the tape's copy.</summary>
    public static object BetweenCalls(int size, bool compiles)
    {
        var (w, x, next) = (tf.Variable(1f), np.zeros(size, np.float32), 1f);
        return Ways.Thrice(() =>
        {
            using var tape = new GradientTape();
            return tape.gradient(w * (Tensor)x, w);
        }, compiles, () => x[size - 1] = next++);
    }

    public static object SecondOrder()
    {
        var x = np.array(2f, 3f);
        using GradientTape outer = new(), inner = new();
        outer.watch(x);
        inner.watch(x);
        var y = tf.square(x) * x;
        x[0] = 100f;
        return outer.gradient(inner.gradient(y, x), x);
    }

    public static object Seed(bool isOurs, bool isSparse)
    {
        Gradients.Repair();
        var (w, seed) = (tf.Variable(new[] { 1f, 1f }), np.array(2f, 3f));
        using var tape = new EitherTape(isOurs);
        var gradient = tape.Gradient(isSparse ? tf.gather(w, tf.constant(new[] { 0, 1 })) : tf.identity(w), w.Handle, seed);
        seed[0] = 100f;
        return gradient;
    }

    /// <summary>The first rows of a large table, from a read before each update and one after the last.</summary>
    public static object Snapshots(bool scatters)
    {
        var (table, ids, reads) = (tf.Variable(tf.zeros(new Shape(1 << 17, 1))), np.array(new[] { 0 }), new List<Tensor>());
        for (var id = 0; id < 3; id++)
        {
            reads.Add(table.AsTensor());
            ids[0] = id;
            using var tape = new GradientTape();
            if (scatters && id > 0)
                Hooks.Run("ResourceScatterAdd", new object[] { table.Handle, ids, tf.ones(new Shape(1, 1)) });
            else
                table.assign_add(tape.gradient(tf.gather(table, ids), table));
        }
        ids[0] = 3;
        return reads.Append(table.AsTensor()).Select(read => read.ToArray<float>()[..4]).ToArray();
    }

    public static object Variable()
    {
        Gradients.Repair();
        var x = np.array(2f, 3f);
        var (made, assigned) = (tf.Variable(x), tf.Variable(tf.zeros(2)));
        assigned.assign(x);
        x.reshape((1, 2))[0, 0] = 100f;
        return (made.AsTensor(), assigned.AsTensor(), x);
    }

    public static object Remembered()
    {
        Gradients.Repair();
        Tensor Flat(NDArray sizes) => CachedOps.Run("Reshape", new object[] { sizes, CachedOps.Vector(-1) })[0];
        var first = np.array(new[] { 41, 43 });
        Flat(first);
        first[0] = 0;
        return Flat(np.array(new[] { 41, 43 }));
    }

    public static object Attribute()
    {
        var (w, strides) = (tf.Variable(tf.ones(new Shape(1, 1, 3, 1))), new[] { 1, 1, 2, 1 });
        using var tape = new GradientTape();
        var y = gen_nn_ops.avg_pool(w, new[] { 1, 1, 1, 1 }, strides, "VALID");
        strides[2] = 1;
        return tf.reshape(tape.gradient(y, w), -1);
    }

    /// <summary>How many copies a tape holds of an array that it met in every round.</summary>
    public static object Copies()
    {
        Gradients.Repair();
        var x = np.zeros(1001, np.float32);
        var kept = Enumerable.Range(0, 10).Select(round =>
        {
            x[1000] = round < 5 ? 0f : 1f;
            GC.Collect();
            return SharedArrays.Kept(x);
        }).ToArray();
        return kept.Select(each => each.EagerTensorHandle).Distinct().Count();
    }
}
