using System;
using System.Linq;
using System.Reflection;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.Keras.Engine;
using Tensorflow.Keras.Layers;
using Tensorflow.Keras.Losses;
using Tensorflow.Keras.Metrics;
using Tensorflow.NumPy;
using static Kit;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;

/// <summary>What the factories make can be cast to the class that the binding's own give.</summary>
static class Casts
{
    static readonly Type[] Products = { typeof(ILayer), typeof(ILossFunc), typeof(IOptimizer), typeof(IMetricFunc), typeof(Tensorflow.Keras.Engine.KerasTensor) };

    static (MethodInfo Method, object Api)[] Factories() => new (Type Contract, object Api)[]
    {
        (typeof(ILayersApi), keras.layers), (typeof(IPreprocessing), keras.layers.preprocessing), (typeof(ILossesApi), keras.losses),
        (typeof(IOptimizerApi), keras.optimizers), (typeof(IMetricsApi), keras.metrics),
    }.SelectMany(each => each.Contract.GetMethods().Select(method => (method, each.Api)))
        .Where(each => Products.Any(product => product.IsAssignableFrom(each.method.ReturnType))).ToArray();

    static object Argument(ParameterInfo parameter) => parameter.Name switch
    {
        "equation" => "ab,bc->ac",
        "bias_axes" => "c",
        "mode" => "multilabel",
        "layer" => keras.layers.LSTM(2),
        "size" when parameter.ParameterType == typeof(Shape) => new Shape(2, 2),
        "shape" or "kernel_size" => new Shape(2),
        _ when parameter.HasDefaultValue => Type.Missing,
        "padding" when parameter.ParameterType == typeof(string) => "valid",
        _ => new object[]
        {
            2, 0.5f, "tanh", new Shape(2), new Axis(-1), np.array(new[] { 1 }), new object[] { 2 }, new[] { 1 }, keras.activations.Tanh,
            keras.layers.LSTMCell(2), new[] { keras.layers.LSTMCell(2) },
        }.First(parameter.ParameterType.IsInstanceOfType),
    };

    /// <summary>For each factory, the class of what it makes and then each base class; or its error.</summary>
    public static object Classes() => Factories().ToDictionary(each => each.Method.ToString() + each.Method.DeclaringType, each => Scenarios.Outcome(() =>
    {
        var made = each.Method.Invoke(each.Api, each.Method.GetParameters().Select(Argument).ToArray());
        var classes = new System.Collections.Generic.List<string>();
        for (var type = made.GetType(); type is not null; type = type.BaseType)
            classes.Add(type.FullName);
        return classes;
    }));

    /// <summary>Through the class and through the interface: with a weight for each sequence, and with a mask.</summary>
    public static object LossThroughItsClass(string name, string reduction, bool isMasked)
    {
        var factory = typeof(ILossesApi).GetMethod(name);
        var loss = (Loss)factory.Invoke(keras.losses, factory.GetParameters().Select(each => each.Name == "reduction" ? reduction : Type.Missing).ToArray());
        var model = Seeded(Chain(3, keras.layers.Embedding(3, 2, mask_zero: isMasked), keras.layers.Dense(2, "softmax")));
        Tensor output = model.Apply(tf.constant(new[,] { { 1f, 2, 0 }, { 2, 0, 0 }, { 1, 1, 2 } }));
        var classes = tf.constant(new[,] { { 1, 0, 1 }, { 0, 1, 1 }, { 0, 0, 1 } });
        var (truth, weights) = (name.StartsWith("Sparse") ? classes : tf.one_hot(classes, 2), tf.constant(new[] { 1f, 0.5f, 3 }));
        return new[]
        {
            loss.Call(truth, output, weights), ((ILossFunc)loss).Call(truth, output, weights),
            loss.Call(truth, output), ((ILossFunc)loss).Call(truth, output),
        };
    }

    /// <summary>A product that the program writes broadcasts as any other.</summary>
    public static Tensor OwnProduct()
        => tf.multiply(((MeanSquaredError)keras.losses.MeanSquaredError()).Apply(tf.zeros((2, 2, 1)), tf.ones((2, 2, 1))), tf.constant(new[] { 1f, 2 }));

    public static Tensor Logits() => ((Tensorflow.Keras.Losses.CategoricalCrossentropy)keras.losses.CategoricalCrossentropy())
        .Apply(tf.constant(new[,] { { 0f, 1 } }), tf.constant(new[,] { { 3f, -1 } }), from_logits: true);

    public static object Recurrent()
    {
        var (gru, both) = ((GRU)keras.layers.GRU(2, reset_after: true), (Bidirectional)keras.layers.Bidirectional(keras.layers.LSTM(2)));
        var x = tf.constant(Noise(1, (2, 4, 3)));
        var (first, second) = (gru.Apply(x), both.Apply(x));
        return (Seeded(gru).Apply(x).Single, Seeded(both).Apply(x).Single, new object[] { gru.units, gru.reset_after, gru.activation.Name, gru.Cell.Built });
    }

    public static object Names()
    {
        keras.backend.clear_session();
        return Enumerable.Range(0, 2).SelectMany(_ => new[] { keras.layers.GRU(2), keras.layers.Bidirectional(keras.layers.GRU(2)) }).Select(each => each.Name);
    }

    public static object Metrics()
    {
        var (truth, output) = (tf.constant(new[] { 1f, 0, 1, 1 }), tf.constant(new[] { 0.9f, 0.8f, 0.2f, 0.6f }));
        var (accuracy, precision) = ((BinaryAccuracy)keras.metrics.BinaryAccuracy(threshold: 0.7f), (Precision)keras.metrics.Precision(0.7f));
        accuracy.update_state(y_true: truth, y_pred: output);
        precision.update_state(truth, output, tf.constant(new[] { 3f, 1, 1, 1 }));
        var before = new[] { accuracy.result(), precision.result() };
        precision.reset_states();
        return before.Append(precision.result());
    }
}
