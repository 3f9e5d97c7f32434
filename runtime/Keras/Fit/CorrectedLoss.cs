using System.Linq;
using Tensorflow;
using Tensorflow.Keras.Losses;
using static GradGap.Keras.Op;

namespace GradGap.Keras
{
    /// <summary>The loss of each sample. The last two are the options of Loss.Apply.</summary>
    internal delegate Tensor Formula(Tensor truth, Tensor output, bool fromLogits, int axis);

    /// <summary>Weights, masks and reduces the loss of each sample as Python does. It is behind each class in LossClasses.cs.</summary>
    internal sealed class CorrectedLoss
    {
        readonly Formula _formula;
        readonly bool _isSparse;

        public CorrectedLoss(string reduction, Formula formula, bool isSparse = false)
            => (Reduction, _formula, _isSparse) = (Notices.OneOf("reduction", reduction, "sum_over_batch_size", "auto", "sum", "none"), formula, isSparse);

        /// <summary>For a loss whose formula the binding has right.</summary>
        public CorrectedLoss(string reduction, Loss stock) : this(reduction, (truth, output, _, _) => stock.Apply(truth, output))
        {
        }

        public string Reduction { get; }

        bool IsMean => Reduction is not ("none" or "sum");

        /// <summary>For Loss.Apply, after which the binding's Loss.Call may go on.</summary>
        public Tensor Apply(Tensor y_true, Tensor y_pred, bool fromLogits, int axis)
            => Weighing.Note(PerSample(y_true, y_pred, fromLogits, axis), Masks.Of(y_pred), IsMean);

        public Tensor Call(Tensor y_true, Tensor y_pred, Tensor sample_weight)
        {
            var losses = Weighing.Weighted(PerSample(y_true, y_pred), sample_weight, Masks.Of(y_pred), IsMean);
            return IsMean ? Run("DivNoNan", Sum(losses), Cast(Run("Size", losses), losses.dtype)) : Reduction == "sum" ? Sum(losses) : losses;
        }

        public Tensor PerSample(Tensor y_true, Tensor y_pred, bool fromLogits = false, int axis = -1)
        {
            if (_isSparse)
                return _formula(y_true, y_pred, fromLogits, axis);
            // Otherwise [n] against [n, 1] would broadcast to [n, n].
            var truth = Cast(y_true, y_pred.dtype);
            if (truth.rank == y_pred.rank + 1 && truth.shape[-1] == 1)
                truth = Squeezed(truth);
            if (y_pred.rank != truth.rank + 1 || y_pred.shape[-1] != 1)
                return Broadcasts(truth.shape, y_pred.shape) ? _formula(truth, y_pred, fromLogits, axis)
                    : throw new ValueError($"Labels of the shape {y_true.shape} do not fit predictions of the shape {y_pred.shape}.");
            // Python drops the prediction's last axis instead, and so averages over the one before. A mask needs that one.
            var losses = _formula(Expand(truth, -1), y_pred, fromLogits, axis);
            return Masks.Of(y_pred) is null && losses.rank > 0 ? Mean(losses, new[] { -1 }) : losses;
        }

        // The binding's own ops would swallow the error.
        static bool Broadcasts(Shape a, Shape b)
            => Enumerable.Reverse(a.dims).Zip(Enumerable.Reverse(b.dims), (m, n) => m == n || m is 1 or -1 || n is 1 or -1).All(fits => fits);
    }
}
