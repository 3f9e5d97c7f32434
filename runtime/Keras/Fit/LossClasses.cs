using Tensorflow;
using Tensorflow.Keras.Losses;
using Stock = Tensorflow.Keras.Losses;

namespace GradGap.Keras
{
    // A program may cast a loss to the binding's class, so each has a subclass. They differ in nothing else.

    internal sealed class BinaryCrossentropy : Stock.BinaryCrossentropy, ILossFunc
    {
        readonly CorrectedLoss _loss;

        public BinaryCrossentropy(string name, CorrectedLoss loss) : base(reduction: loss.Reduction, name: name) => _loss = loss;
        public override Tensor Apply(Tensor y_true, Tensor y_pred, bool from_logits, int axis) => _loss.Apply(y_true, y_pred, from_logits, axis);
        Tensor ILossFunc.Call(Tensor y_true, Tensor y_pred, Tensor sample_weight) => _loss.Call(y_true, y_pred, sample_weight);
    }

    internal sealed class CategoricalCrossentropy : Stock.CategoricalCrossentropy, ILossFunc
    {
        readonly CorrectedLoss _loss;

        public CategoricalCrossentropy(string name, CorrectedLoss loss) : base(reduction: loss.Reduction, name: name) => _loss = loss;
        public override Tensor Apply(Tensor y_true, Tensor y_pred, bool from_logits, int axis) => _loss.Apply(y_true, y_pred, from_logits, axis);
        Tensor ILossFunc.Call(Tensor y_true, Tensor y_pred, Tensor sample_weight) => _loss.Call(y_true, y_pred, sample_weight);
    }

    internal sealed class SparseCategoricalCrossentropy : Stock.SparseCategoricalCrossentropy, ILossFunc
    {
        readonly CorrectedLoss _loss;

        public SparseCategoricalCrossentropy(string name, CorrectedLoss loss) : base(reduction: loss.Reduction, name: name) => _loss = loss;
        public override Tensor Apply(Tensor y_true, Tensor y_pred, bool from_logits, int axis) => _loss.Apply(y_true, y_pred, from_logits, axis);
        Tensor ILossFunc.Call(Tensor y_true, Tensor y_pred, Tensor sample_weight) => _loss.Call(y_true, y_pred, sample_weight);
    }

    internal sealed class MeanSquaredError : Stock.MeanSquaredError, ILossFunc
    {
        readonly CorrectedLoss _loss;

        public MeanSquaredError(string name, CorrectedLoss loss) : base(reduction: loss.Reduction, name: name) => _loss = loss;
        public override Tensor Apply(Tensor y_true, Tensor y_pred, bool from_logits, int axis) => _loss.Apply(y_true, y_pred, from_logits, axis);
        Tensor ILossFunc.Call(Tensor y_true, Tensor y_pred, Tensor sample_weight) => _loss.Call(y_true, y_pred, sample_weight);
    }

    internal sealed class MeanSquaredLogarithmicError : Stock.MeanSquaredLogarithmicError, ILossFunc
    {
        readonly CorrectedLoss _loss;

        public MeanSquaredLogarithmicError(string name, CorrectedLoss loss) : base(reduction: loss.Reduction, name: name) => _loss = loss;
        public override Tensor Apply(Tensor y_true, Tensor y_pred, bool from_logits, int axis) => _loss.Apply(y_true, y_pred, from_logits, axis);
        Tensor ILossFunc.Call(Tensor y_true, Tensor y_pred, Tensor sample_weight) => _loss.Call(y_true, y_pred, sample_weight);
    }

    internal sealed class MeanAbsolutePercentageError : Stock.MeanAbsolutePercentageError, ILossFunc
    {
        readonly CorrectedLoss _loss;

        public MeanAbsolutePercentageError(string name, CorrectedLoss loss) : base(reduction: loss.Reduction, name: name) => _loss = loss;
        public override Tensor Apply(Tensor y_true, Tensor y_pred, bool from_logits, int axis) => _loss.Apply(y_true, y_pred, from_logits, axis);
        Tensor ILossFunc.Call(Tensor y_true, Tensor y_pred, Tensor sample_weight) => _loss.Call(y_true, y_pred, sample_weight);
    }

    internal sealed class MeanAbsoluteError : Stock.MeanAbsoluteError, ILossFunc
    {
        readonly CorrectedLoss _loss;

        public MeanAbsoluteError(string name, CorrectedLoss loss) : base(reduction: loss.Reduction, name: name) => _loss = loss;
        public override Tensor Apply(Tensor y_true, Tensor y_pred, bool from_logits, int axis) => _loss.Apply(y_true, y_pred, from_logits, axis);
        Tensor ILossFunc.Call(Tensor y_true, Tensor y_pred, Tensor sample_weight) => _loss.Call(y_true, y_pred, sample_weight);
    }

    internal sealed class CosineSimilarity : Stock.CosineSimilarity, ILossFunc
    {
        readonly CorrectedLoss _loss;

        public CosineSimilarity(string name, CorrectedLoss loss) : base(reduction: loss.Reduction, name: name) => _loss = loss;
        public override Tensor Apply(Tensor y_true, Tensor y_pred, bool from_logits, int axis) => _loss.Apply(y_true, y_pred, from_logits, axis);
        Tensor ILossFunc.Call(Tensor y_true, Tensor y_pred, Tensor sample_weight) => _loss.Call(y_true, y_pred, sample_weight);
    }

    internal sealed class Huber : Stock.Huber, ILossFunc
    {
        readonly CorrectedLoss _loss;

        public Huber(string name, CorrectedLoss loss) : base(reduction: loss.Reduction, name: name) => _loss = loss;
        public override Tensor Apply(Tensor y_true, Tensor y_pred, bool from_logits, int axis) => _loss.Apply(y_true, y_pred, from_logits, axis);
        Tensor ILossFunc.Call(Tensor y_true, Tensor y_pred, Tensor sample_weight) => _loss.Call(y_true, y_pred, sample_weight);
    }

    internal sealed class LogCosh : Stock.LogCosh, ILossFunc
    {
        readonly CorrectedLoss _loss;

        public LogCosh(string name, CorrectedLoss loss) : base(reduction: loss.Reduction, name: name) => _loss = loss;
        public override Tensor Apply(Tensor y_true, Tensor y_pred, bool from_logits, int axis) => _loss.Apply(y_true, y_pred, from_logits, axis);
        Tensor ILossFunc.Call(Tensor y_true, Tensor y_pred, Tensor sample_weight) => _loss.Call(y_true, y_pred, sample_weight);
    }

    internal sealed class SigmoidFocalCrossEntropy : Stock.SigmoidFocalCrossEntropy, ILossFunc
    {
        readonly CorrectedLoss _loss;

        public SigmoidFocalCrossEntropy(string name, CorrectedLoss loss) : base(reduction: loss.Reduction, name: name) => _loss = loss;
        public override Tensor Apply(Tensor y_true, Tensor y_pred, bool from_logits, int axis) => _loss.Apply(y_true, y_pred, from_logits, axis);
        Tensor ILossFunc.Call(Tensor y_true, Tensor y_pred, Tensor sample_weight) => _loss.Call(y_true, y_pred, sample_weight);
    }
}
