using System;
using Tensorflow;
using Tensorflow.NumPy;
using static Tensorflow.Binding;

/// <summary>Calls for which the binding, left alone, returns a tensor of a graph in eager mode.</summary>
static class Swallowed
{
    static Tensor Fail(string how, Tensor w) => how switch
    {
        "where" => tf.where(w * 1f > 0f, w * 10f, 0f),
        "shapes" => gen_math_ops.mul(w, tf.ones(3)),
        "dtypes" => gen_math_ops.maximum(w, tf.ones(2, tf.float64)),
        "list" => gen_math_ops.add_n(new[] { w, tf.ones(3) }),
        "attribute" => gen_array_ops.squeeze(w, new[] { 0 }),
        _ => tf.cast(tf.random.categorical(tf.reshape(w, (1, 2)), 2), tf.float32),
    };

    public static object Use(string how, string use, bool isOurs, bool compiles)
    {
        var w = tf.Variable(new[] { -1f, 2f });
        return Ways.Thrice(() =>
        {
            using var tape = new EitherTape(isOurs);
            var bad = Fail(how, w.AsTensor());
            return use switch
            {
                "target" => tape.Gradient(bad, w.Handle),
                "summed" => tape.Gradient(tf.reduce_sum(w * w) + tf.reduce_sum(tf.tanh(bad)), w.Handle),
                "through Ops" => tape.Gradient(GradGap.Ops.add_v2(w * w, bad), w.Handle),
                _ => bad,
            };
        }, compiles);
    }

    public static object AmongTargets(string how, bool compiles)
    {
        var w = tf.Variable(new[] { -1f, 2f });
        return Ways.Thrice(() =>
        {
            using var tape = new GradGap.GradientTape();
            return tape.gradient(new[] { w * w, Fail(how, w.AsTensor()) }, w);
        }, compiles);
    }

    public static object WithNoTape(string how) => Ways.Thrice(() => Fail(how, tf.constant(new[] { -1f, 2f })), compiles: false);

    /// <summary>After each kind of failure, the default graph is the same and still takes ops.</summary>
    public static object GraphsGoOn()
    {
        GradGap.Gradients.Repair();
        var before = tf.get_default_graph();
        var direct = Scenarios.Outcome(() => tf.Context.ExecuteOp("Mul", null, new ExecuteOpArgs(tf.ones(2), tf.ones(3))).Single);
        Scenarios.Outcome(() => Fail("shapes", tf.ones(2)));
        var x = gen_array_ops.placeholder(tf.float32, new Shape(2));
        return (direct, tf.get_default_graph() == before, new Session(before).run(gen_math_ops.mul(x, x), new FeedItem(x, np.array(2f, 3f))));
    }
}
