using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.Common.Types;
using Tensorflow.Keras;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Saving;
using static GradGap.Keras.Op;
using static Tensorflow.KerasApi;
using Stock = Tensorflow.Keras.Layers;

namespace GradGap.Keras
{
    /// <summary>Lists the weights of both directions, so that they train and are saved.</summary>
    internal sealed class Bidirectional : Stock.Bidirectional
    {
        readonly Stock.RNN _forward, _backward;
        readonly BidirectionalConfig _args;
        readonly ILayer _given, _givenBackward;

        public Bidirectional(ILayer layer, ILayer backward, BidirectionalConfig args) : base(Placeholders())
        {
            if (layer is not (Stock.RNN forward and IRecurrent original) || backward is not (null or IRecurrent))
                throw new ValueError("Bidirectional takes recurrent layers from keras.layers, made after Training.Repair().");
            (_args, _given, _givenBackward, _layer) = (args, layer, backward, layer);
            Internals.Reinitialize(this, args);
            args.MergeMode = args.MergeMode is null ? null : Notices.OneOf("merge_mode", args.MergeMode, "concat", "sum", "mul", "ave");
            var canCopy = backward is null || forward.Cell is ICell;
            _forward = canCopy ? original.Copy($"forward_{layer.Name}", forward.Args.GoBackwards) : forward;
            _backward = (Stock.RNN)backward ?? original.Copy($"backward_{layer.Name}", !forward.Args.GoBackwards);
            var (a, b) = (_forward.Args, _backward.Args);
            if (a.GoBackwards == b.GoBackwards || (a.Stateful, a.ReturnState, a.ReturnSequences) != (b.Stateful, b.ReturnState, b.ReturnSequences))
                throw new ValueError("backward_layer must differ from layer in go_backwards, and agree in stateful, return_state and return_sequences.");
            foreach (var (each, prefix) in new[] { (_forward, "forward_"), (_backward, "backward_") })
            {
                each.Args.ZeroOutputForMask = a.ReturnSequences;
                if (each.Cell is ICell cell)
                    cell.Prefix = prefix;
                // The binding's copies each used up a name, and a file of weights finds later layers by theirs.
                if (each != backward)
                    Tensorflow.Keras.Utils.base_layer_utils.unique_layer_name(layer is LSTM ? "lstm" : layer is SimpleRNN
                        ? "simple_rnn"
                        : "rnn", zero_based: true);
            }
            StackLayers(_forward, _backward);
        }

        public override List<IVariableV1> TrainableWeights => UnlistedLayers.Listed(this, base.TrainableWeights);

        /// <summary>The binding's constructor would copy and change the real layers.</summary>
        static BidirectionalArgs Placeholders()
        {
            static Stock.RNN Direction(bool backwards) => new((Stock.IRnnCell)null, new RNNArgs { Name = "unused", GoBackwards = backwards });
            return new BidirectionalArgs { Layer = Direction(false), BackwardLayer = Direction(true) };
        }

        // Otherwise it would use up two names, and a file of weights finds layers by theirs.
        protected override void _init_set_name(string name, bool zero_based = true)
        {
            if (_args is not null)
                base._init_set_name(name, zero_based);
        }

        public override IKerasConfig get_config()
        {
            (_args.Layer, _args.BackwardLayer) = (Configs.Of(_given), _givenBackward is null ? null : Configs.Of(_givenBackward));
            return _args;
        }

        public override void build(KerasShapesWrapper input_shape)
        {
            _forward.build(input_shape);
            _backward.build(input_shape);
            (built, _buildInputShape) = (true, input_shape);
        }

        public override Tensors Apply(Tensors inputs, Tensors states = null, bool? training = false, IOptionalArgs optional_args = null)
            => Recurrence.Apply(this, inputs, states, training, optional_args);

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
        {
            var (given, half) = (inputs.Skip(1).ToArray(), (inputs.Length - 1) / 2);
            if (given.Length % 2 != 0)
                throw new ValueError($"The layer {Name} takes as many states for each direction, and got {given.Length} in all.");
            Tensor[] Direction(Stock.RNN layer, Tensor[] states)
                => ((IRecurrent)layer).Sweep(states.Prepend(inputs.First()).ToArray(), training == true).ToArray();
            var (ahead, behind) = (Direction(_forward, given[..half]), Direction(_backward, given[half..]));
            var (a, b, args) = (ahead[0], behind[0], _forward.Args);
            if (args.ReturnSequences)
                b = Run("ReverseV2", b, Ints(args.TimeMajor ? 0 : 1));
            var merged = _args.MergeMode switch
            {
                "concat" => new[] { Concat(-1, a, b) },
                "sum" => new[] { a + b },
                "mul" => new[] { a * b },
                "ave" => new[] { (a + b) * Like(0.5, a) },
                _ => new[] { a, b },
            };
            var mask = args.ReturnSequences ? Masks.Of(inputs.First()) : null;
            return merged.Select(each => Masks.Set(each, mask)).Concat(ahead.Skip(1)).Concat(behind.Skip(1)).ToArray();
        }
    }
}
