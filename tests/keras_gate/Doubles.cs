using System;
using System.Linq;
using Tensorflow;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Engine;
using Tensorflow.Keras.Optimizers;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;
using Ours = GradGap.Keras.Optimizers;

/// <summary>The optimizers on variables that are not float32.</summary>
static class Doubles
{
    static IOptimizer Optimizer(string name) => name switch
    {
        "SGD" => keras.optimizers.SGD(0.1f),
        "SGD momentum" => keras.optimizers.SGD(0.1f, 0.5f),
        "SGD nesterov" => Ours.SGD(0.1f, 0.5f, nesterov: true, clipvalue: 1.5f),
        "Adam" => keras.optimizers.Adam(0.1f),
        "Adam amsgrad" => Ours.Adam(0.1f, beta_2: 0.5f, amsgrad: true, clipnorm: 1),
        "AdamW" => keras.optimizers.AdamW(0.1f, 0.5f),
        "RMSprop" => keras.optimizers.RMSprop(0.1f),
        "RMSprop centered" => keras.optimizers.RMSprop(0.1f, momentum: 0.5f, centered: true),
        "new SGD" => new SGD(0.1f),
        "new SGD momentum" => new SGD(0.1f, 0.5f),
        "new Adam" => new Adam(0.1f),
        "new AdamW" => new AdamW(0.1f, 0.5f),
        _ => new RMSprop(new RMSpropArgs { LearningRate = 0.1f }),
    };

    static IVariableV1 Variable(string dtype) => tf.Variable(tf.cast(tf.constant(new[] { 1.0, 2.0 }), Enum.Parse<TF_DataType>(dtype)));

    /// <summary>Three steps down the sum of squares, with one variable of each dtype.</summary>
    public static object Descend(string name, string[] dtypes)
    {
        var (optimizer, weights) = (Optimizer(name), Array.ConvertAll(dtypes, Variable));
        for (var step = 0; step < 3; step++)
            optimizer.apply_gradients(weights.Select(weight => (weight.AsTensor() + weight.AsTensor(), weight)).ToArray());
        return weights.Select(weight => weight.AsTensor()).ToArray();
    }

    /// <summary>One step with a gradient of ones.</summary>
    public static Tensor Step(string name, string dtype, string gradient)
    {
        var weight = Variable(dtype);
        Optimizer(name).apply_gradients((tf.cast(tf.ones(2), Enum.Parse<TF_DataType>(gradient)), weight));
        return weight.AsTensor();
    }

    /// <summary>The gradient of some rows of a table is sparse.</summary>
    public static Tensor Rows(string name)
    {
        var (optimizer, table) = (Optimizer(name), tf.Variable(new[,] { { 1.0, 2 }, { 3, 4 }, { 5, 6 } }));
        for (var step = 0; step < 2; step++)
        {
            using var tape = new GradGap.GradientTape();
            var rows = tf.gather(table, tf.constant(new[] { 2, 0 }));
            optimizer.apply_gradients((tape.gradient(tf.reduce_sum(rows * rows), table), table));
        }
        return table.AsTensor();
    }
}
