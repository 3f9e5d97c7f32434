using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.Keras;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.NumPy;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;
using Stock = Tensorflow.Keras.Layers;

namespace GradGap.Keras
{
    internal sealed partial class LayersApi
    {
        public new ILayer SimpleRNN(
            int units, string activation, string kernel_initializer, string recurrent_initializer, string bias_initializer, bool return_sequences,
            bool return_state)
            => new SimpleRNN(Named(
                new SimpleRNNArgs { Units = units, ReturnSequences = return_sequences, ReturnState = return_state },
                activation, null, kernel_initializer, recurrent_initializer, bias_initializer));

        public new ILayer LSTM(
            int units, Activation activation, Activation recurrent_activation, bool use_bias, IInitializer kernel_initializer,
            IInitializer recurrent_initializer,
            IInitializer bias_initializer, bool unit_forget_bias, float dropout, float recurrent_dropout, int implementation, bool return_sequences,
            bool return_state, bool go_backwards, bool stateful, bool time_major, bool unroll)
            => new LSTM(Checked(new LSTMArgs
            {
                Units = units, Activation = activation ?? keras.activations.Tanh, RecurrentActivation = recurrent_activation ?? keras.activations.Sigmoid,
                KernelInitializer = Kernel(kernel_initializer), RecurrentInitializer = recurrent_initializer ?? tf.orthogonal_initializer,
                UseBias = use_bias, BiasInitializer = bias_initializer ?? tf.zeros_initializer, UnitForgetBias = unit_forget_bias,
                Dropout = dropout, RecurrentDropout = recurrent_dropout, Implementation = implementation, ReturnSequences = return_sequences,
                ReturnState = return_state, GoBackwards = go_backwards, Stateful = stateful, TimeMajor = time_major, Unroll = unroll,
            }));

        public new ILayer GRU(
            int units, string activation, string recurrent_activation, bool use_bias, string kernel_initializer, string recurrent_initializer,
            string bias_initializer, float dropout, float recurrent_dropout, bool return_sequences, bool return_state, bool go_backwards, bool stateful,
            bool unroll, bool time_major, bool reset_after)
            => new GRU(Named(
                new GruConfig
                {
                    Units = units, UseBias = use_bias, Dropout = dropout, RecurrentDropout = recurrent_dropout, ResetAfter = reset_after, Unroll = unroll,
                    ReturnSequences = return_sequences, ReturnState = return_state, GoBackwards = go_backwards, Stateful = stateful, TimeMajor = time_major,
                },
                activation, recurrent_activation, kernel_initializer, recurrent_initializer, bias_initializer));

        public new Stock.IRnnCell SimpleRNNCell(
            int units, string activation, bool use_bias, string kernel_initializer, string recurrent_initializer, string bias_initializer, float dropout,
            float recurrent_dropout)
            => new SimpleRNNCell(Configs.ForCell<SimpleRNNCellArgs>(Named(
                new RNNArgs { Units = units, UseBias = use_bias, Dropout = dropout, RecurrentDropout = recurrent_dropout },
                activation, null, kernel_initializer, recurrent_initializer, bias_initializer)));

        public new Stock.IRnnCell LSTMCell(
            int uints, string activation, string recurrent_activation, bool use_bias, string kernel_initializer, string recurrent_initializer,
            string bias_initializer, bool unit_forget_bias, float dropout, float recurrent_dropout, int implementation)
            => new LSTMCell(Configs.ForCell<LSTMCellArgs>(Named(
                new LSTMArgs
                {
                    Units = uints, UseBias = use_bias, UnitForgetBias = unit_forget_bias, Dropout = dropout, RecurrentDropout = recurrent_dropout,
                    Implementation = implementation,
                },
                activation, recurrent_activation, kernel_initializer, recurrent_initializer, bias_initializer)));

        public new Stock.IRnnCell GRUCell(
            int units, string activation, string recurrent_activation, bool use_bias, string kernel_initializer, string recurrent_initializer,
            string bias_initializer, float dropout, float recurrent_dropout, bool reset_after)
            => new GRUCell(Configs.ForCell<GRUCellArgs>(Named(
                new GruConfig { Units = units, UseBias = use_bias, Dropout = dropout, RecurrentDropout = recurrent_dropout, ResetAfter = reset_after },
                activation, recurrent_activation, kernel_initializer, recurrent_initializer, bias_initializer)));

        public new Stock.IRnnCell StackedRNNCells(IEnumerable<Stock.IRnnCell> cells) => new StackedRNNCells(cells.Select(StockRecurrent.Runnable).ToArray());

        public new ILayer RNN(Stock.IRnnCell cell, bool return_sequences, bool return_state, bool go_backwards, bool stateful, bool unroll, bool time_major)
            => new RNN(StockRecurrent.Runnable(cell), new RnnConfig
            {
                ReturnSequences = return_sequences, ReturnState = return_state, GoBackwards = go_backwards, Stateful = stateful, Unroll = unroll,
                TimeMajor = time_major,
            });

        public new ILayer RNN(IEnumerable<Stock.IRnnCell> cell, bool return_sequences, bool return_state, bool go_backwards, bool stateful,
            bool unroll, bool time_major)
            => RNN(StackedRNNCells(cell), return_sequences, return_state, go_backwards, stateful, unroll, time_major);

        public new ILayer Bidirectional(ILayer layer, string merge_mode, NDArray weights, ILayer backward_layer) => weights is null
            ? new Bidirectional(layer, backward_layer, new BidirectionalConfig { MergeMode = merge_mode })
            : throw Notices.Refusal("Bidirectional", "weights", "Call set_weights once it is built.");

        static T Named<T>(T args, string activation, string gate, string kernel, string recurrent, string bias) where T : RNNArgs
        {
            (args.Activation, args.RecurrentActivation) = (Activations.Named(activation), Activations.Named(gate));
            (args.KernelInitializer, args.RecurrentInitializer) = (Initializers.Named(kernel), Initializers.Named(recurrent, "orthogonal"));
            args.BiasInitializer = Initializers.Named(bias, "zeros");
            return Checked(args);
        }

        public static T Checked<T>(T args) where T : RNNArgs
        {
            (args.Dropout, args.RecurrentDropout) = (Notices.Rate("dropout", args.Dropout), Notices.Rate("recurrent_dropout", args.RecurrentDropout));
            return args;
        }
    }
}
