using System;
using Tensorflow;
using Tensorflow.Keras.Metrics;
using static GradGap.Keras.Op;
using static Tensorflow.Binding;
using Ours = GradGap.Keras.MetricClasses;
using Stock = Tensorflow.Keras.Metrics;

namespace GradGap.Keras
{
    /// <summary>What keras.metrics becomes. A metric that compile is given by name is one of its functions.</summary>
    internal sealed class MetricsApi : Stock.MetricsApi, IMetricsApi
    {
        public new Tensor binary_accuracy(Tensor y_true, Tensor y_pred) => Of(y_true, y_pred, base.binary_accuracy);

        public new Tensor categorical_accuracy(Tensor y_true, Tensor y_pred) => Of(y_true, y_pred, base.categorical_accuracy);

        public new Tensor sparse_categorical_accuracy(Tensor y_true, Tensor y_pred) => Of(y_true, y_pred, base.sparse_categorical_accuracy);

        public new Tensor mean_absolute_error(Tensor y_true, Tensor y_pred) => Of(y_true, y_pred, base.mean_absolute_error);

        public new Tensor mean_absolute_percentage_error(Tensor y_true, Tensor y_pred) => Of(y_true, y_pred, base.mean_absolute_percentage_error);

        public new IMetricFunc Accuracy(string name, TF_DataType dtype)
            => new Ours.Accuracy(name, new(metrics_utils.accuracy));

        // The binding's default threshold is 5, by a slip.
        public new IMetricFunc BinaryAccuracy(string name, TF_DataType dtype, float threshold)
            => new Ours.BinaryAccuracy(name, new((truth, output) => metrics_utils.binary_matches(truth, output, threshold == 5 ? 0.5f : threshold)));

        public new IMetricFunc CategoricalAccuracy(string name, TF_DataType dtype)
            => new Ours.CategoricalAccuracy(name, new(base.categorical_accuracy));

        public new IMetricFunc SparseCategoricalAccuracy(string name, TF_DataType dtype)
            => new Ours.SparseCategoricalAccuracy(name, new(base.sparse_categorical_accuracy));

        public new IMetricFunc TopKCategoricalAccuracy(int k, string name, TF_DataType dtype)
            => new Ours.TopKCategoricalAccuracy(name, new((truth, output) => top_k_categorical_accuracy(truth, output, k)));

        public new IMetricFunc SparseTopKCategoricalAccuracy(int k, string name, TF_DataType dtype)
            => new Ours.SparseTopKCategoricalAccuracy(name, new((truth, output) => metrics_utils.sparse_top_k_categorical_matches(truth, output, k)));

        public new IMetricFunc CategoricalCrossentropy(string name, TF_DataType dtype, bool from_logits, float label_smoothing, Axis axis)
        {
            var loss = Formulas.Categorical(null, from_logits, label_smoothing);
            return axis?.axis is null or { Length: 0 } || axis.axis[0] == -1
                ? new Ours.CategoricalCrossentropy(name, new((truth, output) => loss.PerSample(truth, output)))
                : throw Notices.Refusal("The metric CategoricalCrossentropy", $"axis: {axis}", "Put the classes last.");
        }

        public new IMetricFunc SparseCategoricalCrossentropy(string name, TF_DataType dtype, bool from_logits, int? ignore_class, Axis axis)
        {
            var loss = Formulas.Sparse(null, from_logits);
            return axis?.axis is null or { Length: 0 } || axis.axis[0] == -1
                ? new Ours.SparseCategoricalCrossentropy(name, new((truth, output) => loss.PerSample(truth, output), ignore_class))
                : throw Notices.Refusal("The metric SparseCategoricalCrossentropy", $"axis: {axis}", "Put the classes last.");
        }

        public new IMetricFunc CosineSimilarity(string name, TF_DataType dtype, Axis axis)
            => new Ours.CosineSimilarity(name, new((truth, output) => metrics_utils.cosine_similarity(truth, output, axis)));

        public new IMetricFunc HammingLoss(string mode, float? threshold, string name, TF_DataType dtype)
            => new Ours.HammingLoss(name, new(
                (truth, output) => metrics_utils.hamming_loss_fn(truth, output, threshold is { } given ? tf.constant(given) : null, mode)));

        // The binding's default name for it is "recall", so a model could not report both.
        public new IMetricFunc Precision(float thresholds, int top_k, int class_id, string name, TF_DataType dtype)
            => new Ours.Precision(name == "recall" ? "precision" : name, new(thresholds, top_k, class_id, ofPredicted: true));

        public new IMetricFunc Recall(float thresholds, int top_k, int class_id, string name, TF_DataType dtype)
            => new Ours.Recall(name, new(thresholds, top_k, class_id, ofPredicted: false));

        public new IMetricFunc F1Score(int num_classes, string average, float? threshold, string name, TF_DataType dtype)
            => new Ours.F1Score(num_classes, average, threshold, name);

        public new IMetricFunc FBetaScore(int num_classes, string average, float beta, float? threshold, string name, TF_DataType dtype)
            => new Ours.FBetaScore(num_classes, average, beta, threshold, name);

        static Tensor Of(Tensor y_true, Tensor y_pred, Func<Tensor, Tensor, Tensor> function)
        {
            var (truth, output) = Scored.Pair(y_true, y_pred);
            return function(Cast(truth, output.dtype), output);
        }
    }
}
