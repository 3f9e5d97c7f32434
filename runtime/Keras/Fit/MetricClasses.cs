using Tensorflow;
using Stock = Tensorflow.Keras.Metrics;

namespace GradGap.Keras
{
    /// <summary>A program may cast a metric to the binding's class, so each has a subclass.</summary>
    internal static class MetricClasses
    {
        public sealed class Accuracy : Stock.Accuracy
        {
            readonly Average _mean;

            public Accuracy(string name, Average mean) : base(name: name) => _mean = mean;
            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
                => _mean.Update(total, count, y_true, y_pred, sample_weight);
        }

        public sealed class BinaryAccuracy : Stock.BinaryAccuracy
        {
            readonly Average _mean;

            public BinaryAccuracy(string name, Average mean) : base(name: name) => _mean = mean;
            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
                => _mean.Update(total, count, y_true, y_pred, sample_weight);
        }

        public sealed class CategoricalAccuracy : Stock.CategoricalAccuracy
        {
            readonly Average _mean;

            public CategoricalAccuracy(string name, Average mean) : base(name: name) => _mean = mean;
            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
                => _mean.Update(total, count, y_true, y_pred, sample_weight);
        }

        public sealed class SparseCategoricalAccuracy : Stock.SparseCategoricalAccuracy
        {
            readonly Average _mean;

            public SparseCategoricalAccuracy(string name, Average mean) : base(name: name) => _mean = mean;
            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
                => _mean.Update(total, count, y_true, y_pred, sample_weight);
        }

        public sealed class TopKCategoricalAccuracy : Stock.TopKCategoricalAccuracy
        {
            readonly Average _mean;

            public TopKCategoricalAccuracy(string name, Average mean) : base(name: name) => _mean = mean;
            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
                => _mean.Update(total, count, y_true, y_pred, sample_weight);
        }

        public sealed class SparseTopKCategoricalAccuracy : Stock.SparseTopKCategoricalAccuracy
        {
            readonly Average _mean;

            public SparseTopKCategoricalAccuracy(string name, Average mean) : base(name: name) => _mean = mean;
            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
                => _mean.Update(total, count, y_true, y_pred, sample_weight);
        }

        public sealed class CategoricalCrossentropy : Stock.CategoricalCrossentropy
        {
            readonly Average _mean;

            public CategoricalCrossentropy(string name, Average mean) : base(name: name) => _mean = mean;
            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
                => _mean.Update(total, count, y_true, y_pred, sample_weight);
        }

        public sealed class SparseCategoricalCrossentropy : Stock.SparseCategoricalCrossentropy
        {
            readonly Average _mean;

            public SparseCategoricalCrossentropy(string name, Average mean) : base(name: name) => _mean = mean;
            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
                => _mean.Update(total, count, y_true, y_pred, sample_weight);
        }

        public sealed class CosineSimilarity : Stock.CosineSimilarity
        {
            readonly Average _mean;

            public CosineSimilarity(string name, Average mean) : base(name: name) => _mean = mean;
            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
                => _mean.Update(total, count, y_true, y_pred, sample_weight);
        }

        public sealed class HammingLoss : Stock.HammingLoss
        {
            readonly Average _mean;

            public HammingLoss(string name, Average mean) : base(mode: null, name: name) => _mean = mean;
            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
                => _mean.Update(total, count, y_true, y_pred, sample_weight);
        }

        public sealed class Precision : Stock.Precision
        {
            readonly Hits _hits;

            public Precision(string name, Hits hits) : base(name: name) => (_hits, total, count) = (hits, Weights[0], Weights[1]);
            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
                => _hits.Update(total, count, y_true, y_pred, sample_weight);
            public override Tensor result() => Hits.Share(total, count);
        }

        public sealed class Recall : Stock.Recall
        {
            readonly Hits _hits;

            public Recall(string name, Hits hits) : base(name: name) => (_hits, total, count) = (hits, Weights[0], Weights[1]);
            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
                => _hits.Update(total, count, y_true, y_pred, sample_weight);
            public override Tensor result() => Hits.Share(total, count);
        }

        public sealed class F1Score : Stock.F1Score
        {
            readonly bool _takesLargest;

            public F1Score(int classes, string average, float? threshold, string name)
                : base(classes, average, threshold ?? 0.5f, name) => _takesLargest = threshold is null;

            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
            {
                var (truth, output) = Scored.Floats(y_true, y_pred);
                return base.update_state(truth, _takesLargest ? Scored.Largest(output) : output, sample_weight);
            }
        }

        public sealed class FBetaScore : Stock.FBetaScore
        {
            readonly bool _takesLargest;

            public FBetaScore(int classes, string average, float beta, float? threshold, string name)
                : base(classes, average, beta, threshold ?? 0.5f, name) => _takesLargest = threshold is null;

            public override Tensor update_state(Tensor y_true, Tensor y_pred, Tensor sample_weight)
            {
                var (truth, output) = Scored.Floats(y_true, y_pred);
                return base.update_state(truth, _takesLargest ? Scored.Largest(output) : output, sample_weight);
            }
        }
    }
}
