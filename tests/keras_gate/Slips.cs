using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.Common.Types;
using Tensorflow.Keras;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Engine;
using Tensorflow.Keras.Layers;
using static Kit;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;
using Ours = GradGap.Keras.Layers;

/// <summary>Recurrent layers with only their units, and models that do not list their layers.</summary>
static class Slips
{
    static ILayer Recurrent(string kind) => kind switch
    {
        "new LSTM" => new LSTM(new LSTMArgs { Units = 2 }),
        "new GRU" => new GRU(new GRUArgs { Units = 2 }),
        "new SimpleRNN" => new SimpleRNN(new SimpleRNNArgs { Units = 2 }),
        "new RNN of LSTM" => new RNN(new LSTMCell(new LSTMCellArgs { Units = 2 }), new RNNArgs()),
        "new RNN of GRU" => new RNN(new GRUCell(new GRUCellArgs { Units = 2 }), new RNNArgs()),
        "LSTM" => Ours.LSTM(new LSTMArgs { Units = 2 }),
        "GRU" => Ours.GRU(new GRUArgs { Units = 2 }),
        "SimpleRNN" => Ours.SimpleRNN(new SimpleRNNArgs { Units = 2 }),
        "LSTMCell" => keras.layers.RNN(new LSTMCell(new LSTMCellArgs { Units = 2 })),
        "GRUCell" => keras.layers.RNN(new GRUCell(new GRUCellArgs { Units = 2 })),
        "SimpleRNNCell" => keras.layers.RNN(new SimpleRNNCell(new SimpleRNNCellArgs { Units = 2 })),
        _ => keras.layers.RNN(new IRnnCell[] { new GRUCell(new GRUCellArgs { Units = 3 }), new LSTMCell(new LSTMCellArgs { Units = 2 }) }),
    };

    public static object OnlyUnits(string kind)
    {
        var model = Seeded(Chain((4, 3), Recurrent(kind)));
        model.compile(keras.optimizers.SGD(0.3f), keras.losses.MeanSquaredError());
        return model.fit(Noise(1, (4, 4, 3)), Noise(9, (4, 2)), epochs: 3, verbose: 0, shuffle: false).history["loss"];
    }

    public static object CalledWithOnlyUnits(string kind)
    {
        var (x, state) = (tf.ones((2, 3)), tf.zeros((2, 2)));
        return kind == "LSTM" ? new LSTMCell(new LSTMCellArgs { Units = 2 }).Apply(x, new Tensors(state, state))
            : new GRUCell(new GRUCellArgs { Units = 2 }).Apply(x, state);
    }

    public static string OtherNullReference() => ((string)null).Trim();

    sealed class Own : Model
    {
        readonly ILayer[] _layers;

        public Own(int stacked, params ILayer[] layers) : base(new ModelArgs()) => StackLayers((_layers = layers)[..stacked]);

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => _layers.Aggregate(inputs, (x, layer) => layer.Apply(x, training: training));
    }

    static ILayer Second(string kind) => kind switch
    {
        "Dense" => keras.layers.Dense(2),
        "regularized" => Ours.Dense(new DenseArgs { Units = 2, KernelRegularizer = keras.regularizers.l2() }),
        "Conv1D" => keras.layers.Conv1D(2, 2),
        "LayerNormalization" => keras.layers.LayerNormalization(-1),
        "BatchNormalization" => keras.layers.BatchNormalization(),
        "EinsumDense" => keras.layers.EinsumDense("abc,cd->abd", (4, 2), "d"),
        "LSTM" => keras.layers.LSTM(2),
        "GRU" => keras.layers.GRU(2),
        _ => keras.layers.Bidirectional(keras.layers.SimpleRNN(2)),
    };

    static void Step(bool ourTape, Func<Tensor> output, Func<List<IVariableV1>> weights, IOptimizer optimizer)
    {
        Tensor[] Gradients()
        {
            if (ourTape)
                using (var ours = new GradGap.GradientTape())
                    return ours.gradient(tf.reduce_sum(output()), weights());
            using var tape = tf.GradientTape();
            return tape.gradient(tf.reduce_sum(output()), weights());
        }
        optimizer.apply_gradients(Gradients().Zip(weights()));
    }

    /// <summary>The warnings of three steps of a model that stacks so many of its two layers, and the names of those.</summary>
    public static object Unstacked(string kind, int stacked, bool ourTape)
    {
        var (layers, optimizer) = (new[] { keras.layers.Dense(3), Second(kind) }, keras.optimizers.Adam());
        var model = new Own(stacked, layers);
        var warnings = Warnings(() =>
        {
            for (var step = 0; step < 3; step++)
                Step(ourTape, () => model.Apply(Noise(1, (2, 4, 3)), training: true), () => model.TrainableVariables, optimizer);
        });
        return (warnings, layers.Select(layer => layer.Name));
    }

    /// <summary>Two models under one tape, of which each step trains one, as is meant.</summary>
    public static string OnPurpose(string how) => Warnings(() =>
    {
        var (x, optimizer) = (Noise(1, (2, 3)), keras.optimizers.SGD(0.01f));
        var (first, second) = (how == "functional" ? Chain(3, keras.layers.Dense(3)) : new Own(1, keras.layers.Dense(3)), new Own(1, keras.layers.Dense(1)));
        if (how == "frozen")
            ((LayerArgs)first.Layers[0].get_config()).Trainable = false;
        first.Apply(x);
        if (how == "copied")
            first.get_weights();
        for (var step = 0; step < 4; step++)
            Step(true, () => second.Apply(first.Apply(x)), () => (how == "in turn" && step % 2 == 1 ? first : second).TrainableVariables, optimizer);
    });
}
