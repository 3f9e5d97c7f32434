using Tensorflow;
using Tensorflow.Keras.Losses;
using Stock = Tensorflow.Keras.Losses;

namespace GradGap.Keras
{
    /// <summary>What keras.losses becomes.</summary>
    internal sealed class LossesApi : ILossesApi
    {
        public ILossFunc BinaryCrossentropy(bool from_logits, float label_smoothing, int axis, string reduction, string name)
            => Losses.BinaryCrossentropy(from_logits, label_smoothing, axis, reduction, name);

        public ILossFunc CategoricalCrossentropy(string reduction, string name, bool from_logits)
            => Losses.CategoricalCrossentropy(from_logits, 0, reduction, name);

        public ILossFunc SparseCategoricalCrossentropy(string reduction, string name, bool from_logits)
            => new SparseCategoricalCrossentropy(name, Formulas.Sparse(reduction, from_logits));

        public ILossFunc MeanSquaredError(string reduction, string name)
            => new MeanSquaredError(name, new(reduction, new Stock.MeanSquaredError()));

        public ILossFunc MeanSquaredLogarithmicError(string reduction, string name)
            => new MeanSquaredLogarithmicError(name, new(reduction, new Stock.MeanSquaredLogarithmicError()));

        public ILossFunc MeanAbsolutePercentageError(string reduction, string name)
            => new MeanAbsolutePercentageError(name, new(reduction, new Stock.MeanAbsolutePercentageError()));

        public ILossFunc MeanAbsoluteError(string reduction, string name)
            => new MeanAbsoluteError(name, new(reduction, new Stock.MeanAbsoluteError()));

        public ILossFunc CosineSimilarity(string reduction, int axis, string name) => new CosineSimilarity(name, Formulas.Cosine(reduction, axis));

        public ILossFunc Huber(string reduction, string name, Tensor delta) => new Huber(name, Formulas.Huber(reduction, delta));

        public ILossFunc LogCosh(string reduction, string name) => new LogCosh(name, Formulas.LogCosh(reduction));

        public ILossFunc SigmoidFocalCrossEntropy(bool from_logits, float alpha, float gamma, string reduction, string name)
            => new SigmoidFocalCrossEntropy(name, Formulas.Focal(reduction, from_logits, alpha, gamma));
    }
}
