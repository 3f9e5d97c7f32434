using System.Linq;
using GradGap;
using Tensorflow;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.NumPy;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;

/// <summary>A program sets the public hooks, before or after the corrections of Keras are installed.</summary>
static class Hooked
{
    /// <summary>The loss of 2·1 against 0 with a penalty on the 2, and whether each hook ran.</summary>
    public static object Fit(bool setsFirst)
    {
        var (ops, targets) = (0, 0);
        if (!setsFirst)
            Training.Repair();
        Hooks.AroundOp = (op, run) => { ops++; return run(op); };
        Hooks.Targets = given => { targets++; return given; };
        Training.Repair();
        var input = keras.Input(1);
        var dense = GradGap.Keras.Layers.Dense(new DenseArgs
        {
            Units = 1, UseBias = false, KernelInitializer = tf.constant_initializer(2f), KernelRegularizer = keras.regularizers.l2(1f),
        });
        var model = keras.Model(input, dense.Apply(input));
        model.compile(keras.optimizers.SGD(0.1f), new Tensorflow.Keras.Losses.MeanSquaredError());
        var loss = model.fit(np.ones((1, 1), np.float32), np.zeros((1, 1), np.float32), verbose: 0).history["loss"][0];
        (Hooks.AroundOp, Hooks.Targets) = (null, null);
        var before = ops;
        tf.square(tf.constant(1f));
        return (loss, ops > 0, targets, ops - before);
    }

    public static object Replaced()
    {
        Gradients.Repair();
        Hooks.AroundOp = (op, run) => op.op_name == "Square" ? Hooks.Run("Neg", op.args) : run(op);
        Hooks.Targets = given => given.Concat(given).ToArray();
        var x = tf.constant(3f);
        using var tape = tf.GradientTape();
        tape.watch(x);
        return tape.gradient(tf.square(x), x);
    }
}
