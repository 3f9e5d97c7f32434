using System;
using System.Collections.Generic;
using System.Linq;
using Newtonsoft.Json.Linq;
using Tensorflow;
using Tensorflow.Common.Types;
using Tensorflow.Keras;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Saving;
using static GradGap.Keras.Op;
using Stock = Tensorflow.Keras.Layers;

namespace GradGap.Keras
{
    /// <summary>From an input and the states, the output and the next states.</summary>
    internal delegate (Tensor Output, Tensor[] States) Stepper(Tensor x, Tensor[] states);

    internal interface ICell : Stock.IRnnCell
    {
        /// <summary>Goes before the names of the weights, which a file of weights needs to differ within a layer.</summary>
        string Prefix { set; }

        /// <summary>For one sequence: it reads the weights once, and keeps its dropout masks from step to step.</summary>
        Stepper Begin(bool training);

        /// <summary>The same cell, with weights of its own.</summary>
        ICell Copy();
    }

    /// <summary>The kernels, the bias and the dropout of a cell, for one sequence.</summary>
    internal sealed class Gates
    {
        readonly Tensor[] _kernels;
        readonly Tensor _bias;
        readonly float _rate;
        Tensor[] _masks;

        /// <summary>With <paramref name="parts"/> above 1, each gate drops other inputs.</summary>
        public Gates(Tensor kernel, Tensor bias, float rate, int parts = 1) => (_kernels, _bias, _rate) = (Split(kernel, rate > 0 ? parts : 1), bias, rate);

        public Tensor Of(Tensor x)
        {
            _masks ??= _rate > 0 ? Array.ConvertAll(_kernels, _ => DropMask(ShapeOf(x), x, _rate)) : null;
            var y = Concat(1, _kernels.Select((kernel, i) => MatMul(_masks is null ? x : x * _masks[i], kernel)).ToArray());
            return _bias is null ? y : Run("BiasAdd", y, _bias);
        }

        /// <summary>A cell that is called by itself returns its output and then its states.</summary>
        public static Tensors Once(ICell cell, Tensors inputs, Tensors states, bool? training)
        {
            var before = states?.ToArray() ?? Recurrence.Zeros(cell, inputs.First());
            var (output, after) = cell.Begin(training == true)(inputs.First(), before);
            return after.Prepend(output).ToArray();
        }
    }

    internal sealed class SimpleRNNCell : Stock.SimpleRNNCell, ICell
    {
        readonly SimpleRNNCellArgs _args;

        public SimpleRNNCell(SimpleRNNCellArgs args) : base(args) => _args = args;

        public string Prefix { get; set; }

        public ICell Copy() => new SimpleRNNCell(_args);

        public override void build(KerasShapesWrapper input_shape)
        {
            add_weight($"{Prefix}kernel", new Shape(input_shape.ToSingleShape()[-1], _args.Units), DType, _args.KernelInitializer);
            add_weight($"{Prefix}recurrent_kernel", (_args.Units, _args.Units), DType, _args.RecurrentInitializer);
            if (_args.UseBias)
                add_weight($"{Prefix}bias", _args.Units, DType, _args.BiasInitializer);
            built = true;
        }

        public Stepper Begin(bool training)
        {
            var weights = _trainable_weights.Select(Read).ToArray();
            var input = new Gates(weights[0], weights.ElementAtOrDefault(2), training ? _args.Dropout : 0);
            var recurrent = new Gates(weights[1], null, training ? _args.RecurrentDropout : 0);
            return (x, states) =>
            {
                var h = _args.Activation.Apply(input.Of(x) + recurrent.Of(states[0]));
                return (h, new[] { h });
            };
        }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Gates.Once(this, inputs, state, training);
    }

    internal sealed class LSTMCell : Stock.LSTMCell, ICell
    {
        readonly LSTMCellArgs _args;

        public LSTMCell(LSTMCellArgs args) : base(args) => _args = args;

        public string Prefix { get; set; }

        public ICell Copy() => new LSTMCell(_args);

        public override void build(KerasShapesWrapper input_shape)
        {
            var units = _args.Units;
            add_weight($"{Prefix}kernel", new Shape(input_shape.ToSingleShape()[-1], 4 * units), DType, _args.KernelInitializer);
            add_weight($"{Prefix}recurrent_kernel", (units, 4 * units), DType, _args.RecurrentInitializer);
            if (_args.UseBias)
                AddBias();
            built = true;
        }

        public IVariableV1 AddBias() => add_weight(
            $"{Prefix}bias", 4 * _args.Units, DType, _args.UnitForgetBias
                ? Initializers.WithUnitForget(_args.BiasInitializer, _args.Units)
                : _args.BiasInitializer);

        public Stepper Begin(bool training)
        {
            var (weights, parts) = (_trainable_weights.Select(Read).ToArray(), _args.Implementation == 1 ? 4 : 1);
            var input = new Gates(weights[0], weights.ElementAtOrDefault(2), training ? _args.Dropout : 0, parts);
            var recurrent = new Gates(weights[1], null, training ? _args.RecurrentDropout : 0, parts);
            return (x, states) =>
            {
                var (z, gate) = (Split(input.Of(x) + recurrent.Of(states[0]), 4), _args.RecurrentActivation);
                var carry = gate.Apply(z[1]) * states[1] + gate.Apply(z[0]) * _args.Activation.Apply(z[2]);
                var h = gate.Apply(z[3]) * _args.Activation.Apply(carry);
                return (h, new[] { h, carry });
            };
        }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Gates.Once(this, inputs, state, training);
    }

    internal sealed class GRUCell : Stock.GRUCell, ICell
    {
        readonly GRUCellArgs _args;

        public GRUCell(GRUCellArgs args) : base(args) => _args = args;

        public string Prefix { get; set; }

        public ICell Copy() => new GRUCell(_args);

        public override void build(KerasShapesWrapper input_shape)
        {
            var width = 3 * _args.Units;
            add_weight($"{Prefix}kernel", new Shape(input_shape.ToSingleShape()[-1], width), DType, _args.KernelInitializer);
            add_weight($"{Prefix}recurrent_kernel", (_args.Units, width), DType, _args.RecurrentInitializer);
            if (_args.UseBias)
                add_weight($"{Prefix}bias", _args.ResetAfter ? new Shape(2, width) : new Shape(width), DType, _args.BiasInitializer);
            built = true;
        }

        public Stepper Begin(bool training)
        {
            var weights = _trainable_weights.Select(Read).ToArray();
            var biases = !_args.UseBias ? new Tensor[2] : _args.ResetAfter ? Split(Reshaped(weights[2], -1), 2) : new[] { weights[2], null };
            var input = new Gates(weights[0], biases[0], training ? _args.Dropout : 0, _args.Implementation == 1 ? 3 : 1);
            var (kernels, shifts) = (Split(weights[1], 3), biases[1] is null ? new Tensor[3] : Split(biases[1], 3));
            var recurrent = kernels.Zip(shifts, (kernel, shift) => new Gates(kernel, shift, training ? _args.RecurrentDropout : 0)).ToArray();
            return (x, states) =>
            {
                var (z, before) = (Split(input.Of(x), 3), states[0]);
                var update = _args.RecurrentActivation.Apply(z[0] + recurrent[0].Of(before));
                var reset = _args.RecurrentActivation.Apply(z[1] + recurrent[1].Of(before));
                var candidate = _args.Activation.Apply(z[2] + (_args.ResetAfter ? reset * recurrent[2].Of(before) : recurrent[2].Of(reset * before)));
                var h = candidate + update * (before - candidate);
                return (h, new[] { h });
            };
        }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Gates.Once(this, inputs, state, training);
    }

    /// <summary>Lists its cells, and so their weights.</summary>
    internal sealed class StackedRNNCells : Stock.StackedRNNCells, ICell
    {
        public StackedRNNCells(IEnumerable<Stock.IRnnCell> cells) : base(cells, new StackedRNNCellsArgs())
        {
            StackLayers(Cells.ToArray<ILayer>());
            Prefix = "";
        }

        public string Prefix
        {
            set
            {
                for (var i = 0; i < Cells.Count; i++)
                    if (Cells[i] is ICell cell)
                        cell.Prefix = $"{value}cell_{i}_";
            }
        }

        public ICell Copy() => new StackedRNNCells(Cells.Select(Recurrence.Copy).ToArray());

        public override IKerasConfig get_config() => new StackConfig { Cells = new JArray(Cells.Select(Configs.Of)) };

        public Stepper Begin(bool training)
        {
            var steppers = Cells.Select(cell => Recurrence.Begin(cell, training)).ToArray();
            return (x, states) =>
            {
                var after = new List<Tensor>();
                for (var i = 0; i < steppers.Length; i++)
                {
                    var (output, own) = steppers[i](x, states.Skip(after.Count).Take(Recurrence.StateSizes(Cells[i]).Length).ToArray());
                    after.AddRange(own);
                    x = output;
                }
                return (x, after.ToArray());
            };
        }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Gates.Once(this, inputs, state, training);
    }
}
