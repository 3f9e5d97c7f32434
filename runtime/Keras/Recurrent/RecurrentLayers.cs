using System.Collections.Generic;
using Tensorflow;
using Tensorflow.Common.Types;
using Tensorflow.Keras;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Saving;
using Stock = Tensorflow.Keras.Layers;

namespace GradGap.Keras
{
    internal interface IRecurrent
    {
        /// <summary>The same layer with weights of its own, for one direction of a Bidirectional.</summary>
        Stock.RNN Copy(string name, bool backwards);

        /// <summary>Runs it as part of another layer, so that it adds no node to a model.</summary>
        Tensors Sweep(Tensors inputs, bool training);
    }

    internal sealed class RNN : Stock.RNN, IRecurrent
    {
        public RNN(Stock.IRnnCell cell, RnnConfig args) : base(cell, args) { }

        public override List<IVariableV1> TrainableWeights => UnlistedLayers.Listed(this, base.TrainableWeights);

        public Stock.RNN Copy(string name, bool backwards) => new RNN(Recurrence.Copy(Cell), Configs.Copy<RnnConfig>(Args, name, backwards));

        public override IKerasConfig get_config()
        {
            ((RnnConfig)Args).Cell = Configs.Of(Cell);
            return Args;
        }

        public override Tensors Apply(Tensors inputs, Tensors states = null, bool? training = false, IOptionalArgs optional_args = null)
            => Recurrence.Apply(this, inputs, states, training, optional_args);

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Sweep(inputs, training == true);

        public Tensors Sweep(Tensors inputs, bool training) => Recurrence.Sweep(this, inputs, training);
    }

    internal sealed class SimpleRNN : Stock.SimpleRNN, IRecurrent
    {
        public SimpleRNN(SimpleRNNArgs args) : base(args)
        {
            _self_tracked_trackables.Clear();
            Cell = new SimpleRNNCell(Configs.ForCell<SimpleRNNCellArgs>(args));
        }

        public override List<IVariableV1> TrainableWeights => UnlistedLayers.Listed(this, base.TrainableWeights);

        public Stock.RNN Copy(string name, bool backwards) => new SimpleRNN(Configs.Copy<SimpleRNNArgs>(Args, name, backwards));

        public override Tensors Apply(Tensors inputs, Tensors states = null, bool? training = false, IOptionalArgs optional_args = null)
            => Recurrence.Apply(this, inputs, states, training, optional_args);

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Sweep(inputs, training == true);

        public Tensors Sweep(Tensors inputs, bool training) => Recurrence.Sweep(this, inputs, training);
    }

    internal sealed class LSTM : Stock.LSTM, IRecurrent, IOnceBiased
    {
        public LSTM(LSTMArgs args) : base(args)
        {
            _self_tracked_trackables.Clear();
            Cell = new LSTMCell(Configs.ForCell<LSTMCellArgs>(args));
        }

        public override List<IVariableV1> TrainableWeights => UnlistedLayers.Listed(this, base.TrainableWeights);

        public bool HasBias => Args.UseBias;

        public IVariableV1 AddBias()
        {
            var added = ((LSTMCell)Cell).AddBias();
            _track_trackable((Tensorflow.Train.Trackable)added, "weight_2", overwrite: true);
            Args.UseBias = true;
            return added;
        }

        public Stock.RNN Copy(string name, bool backwards) => new LSTM(Configs.Copy<LSTMArgs>(Args, name, backwards));

        public override Tensors Apply(Tensors inputs, Tensors states = null, bool? training = false, IOptionalArgs optional_args = null)
            => Recurrence.Apply(this, inputs, states, training, optional_args);

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Sweep(inputs, training == true);

        public Tensors Sweep(Tensors inputs, bool training) => Recurrence.Sweep(this, inputs, training, IsFusedInPython(Args) ? Args.Dropout : 0);

        public static bool IsFusedInPython(RNNArgs args)
            => args is { Activation: { Name: "tanh" }, RecurrentActivation: { Name: "sigmoid" }, RecurrentDropout: 0, Unroll: false, UseBias: true };
    }

    /// <summary>The binding's GRU keeps none of the arguments that it is given, and its Cell is one static object for every layer.</summary>
    internal sealed class GRU : Stock.GRU, IRecurrent
    {
        readonly bool _isConstructed;

        public GRU(GruConfig args) : base(StockRecurrent.WithDefaults<GRUArgs>(args))
        {
            _isConstructed = true;
            Internals.Reinitialize(this, args);
            Internals.RnnArgs.SetValue(this, args);
            var cell = new GRUCell(Configs.ForCell<GRUCellArgs>(args));
            typeof(Stock.RNN).GetProperty(nameof(Cell)).SetValue(this, cell);
            Internals.LatestGruCell.SetValue(null, cell);
            SupportsMasking = true;
        }

        // Otherwise it would use up two names, and a file of weights finds layers by theirs.
        protected override void _init_set_name(string name, bool zero_based = true)
        {
            if (_isConstructed)
                base._init_set_name(name, zero_based);
        }

        public override List<IVariableV1> TrainableWeights => UnlistedLayers.Listed(this, base.TrainableWeights);

        public Stock.RNN Copy(string name, bool backwards) => new GRU(Configs.Copy<GruConfig>(Args, name, backwards));

        public override Tensors Apply(Tensors inputs, Tensors states = null, bool? training = false, IOptionalArgs optional_args = null)
            => Recurrence.Apply(this, inputs, states, training, optional_args);

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Sweep(inputs, training == true);

        public Tensors Sweep(Tensors inputs, bool training)
            => Recurrence.Sweep(this, inputs, training, LSTM.IsFusedInPython(Args) && ((GruConfig)Args).ResetAfter ? Args.Dropout : 0);
    }
}
