using System.Linq;
using Tensorflow;
using Tensorflow.Common.Types;
using Tensorflow.Keras.ArgsDefinition;
using static GradGap.Keras.Op;
using Stock = Tensorflow.Keras.Layers;

namespace GradGap.Keras
{
    // These keep the mask, take float64, and stay finite where the exp in the binding's formulas overflows.

    internal sealed class ELU : Stock.ELU
    {
        readonly float _alpha;

        public ELU(ELUArgs args) : base(args) => _alpha = args.Alpha;

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
        {
            var (x, y) = (inputs.Single, Run("Elu", inputs.Single));
            return Masks.Pass(x, Where(Run("Greater", x, Like(0, x)), y, y * Like(_alpha, x)));
        }
    }

    internal sealed class Softmax : Stock.Softmax
    {
        readonly int[] _axes;

        public Softmax(SoftmaxArgs args) : base(args) => _axes = args.axis.axis;

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
        {
            var x = inputs.First();
            var mask = inputs.Length > 1 ? inputs.Last() : Masks.Of(x) is { } own && own.rank == x.rank ? own : null;
            return Masks.Pass(x, Activations.Softmax(Activations.Suppressed(x, mask), _axes));
        }
    }

    internal sealed class LeakyReLu : Stock.LeakyReLu
    {
        public LeakyReLu(LeakyReLuArgs args) : base(args) { }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Masks.Pass(inputs, base.Call(inputs));
    }

    internal sealed class ReLu6 : Stock.ReLu6
    {
        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Masks.Pass(inputs, base.Call(inputs));
    }

    internal sealed class SELU : Stock.SELU
    {
        public SELU() : base(new SELUArgs()) { }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Masks.Pass(inputs, Activations.Named("selu").Apply(inputs));
    }

    internal sealed class Softplus : Stock.Softplus
    {
        public Softplus() : base(new SoftplusArgs()) { }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Masks.Pass(inputs, Activations.Named("softplus").Apply(inputs));
    }

    internal sealed class Swish : Stock.Swish
    {
        public Swish() : base(new SwishArgs()) { }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Masks.Pass(inputs, Activations.Named("swish").Apply(inputs));
    }

    internal sealed class HardSigmoid : Stock.HardSigmoid
    {
        public HardSigmoid() : base(new HardSigmoidArgs()) { }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Masks.Pass(inputs, Activations.Named("hard_sigmoid").Apply(inputs));
    }

    internal sealed class Softsign : Stock.Softsign
    {
        public Softsign() : base(new SoftsignArgs()) { }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Masks.Pass(inputs, Activations.Named("softsign").Apply(inputs));
    }

    internal sealed class Tanh : Stock.Tanh
    {
        public Tanh() : base(new TanhArgs()) { }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Masks.Pass(inputs, base.Call(inputs));
    }

    internal sealed class Exponential : Stock.Exponential
    {
        public Exponential() : base(new ExponentialArgs()) { }

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null)
            => Masks.Pass(inputs, base.Call(inputs));
    }
}
