using System;
using System.Runtime.CompilerServices;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap.Keras
{
    /// <summary>
    /// fit, evaluate and predict take as many batches as a dataset says that it has. Where it cannot say, as after flat_map,
    /// they take none, without a word. So such a dataset is read once, to count them.
    /// </summary>
    internal static class DatasetSizes
    {
        const long Endless = -1;

        // The model asks about a bare handle, and an iterator needs to be told what that yields.
        static readonly ConditionalWeakTable<Tensor, object[]> Attributes = new();

        public static Tensor[] Around(FastPathOpExecInfo op, Func<FastPathOpExecInfo, Tensor[]> run)
        {
            var outputs = run(op);
            if (op.attrs?.TryGetValue("output_types", out var types) == true && op.attrs.TryGetValue("output_shapes", out var shapes))
                Attributes.AddOrUpdate(outputs[0], new[] { types, shapes });
            if (op.op_name != "DatasetCardinality" || outputs[0].ToArray<long>()[0] is not (< 0 and var size) || !Callers.IsCountingBatches())
                return outputs;
            if (size == Endless)
                throw new ValueError("The dataset repeats for ever, and the binding's fit has no steps_per_epoch. Give it dataset.take(steps).");
            return Attributes.TryGetValue((Tensor)op.args[0], out var known) && known[0] is TF_DataType[] dtypes && known[1] is Shape[] dims
                ? new[] { tf.constant(Count((Tensor)op.args[0], dtypes, dims, run)) }
                : throw Notices.Refusal("A model", "a dataset of unknown size", "Batch it last of all.");
        }

        static long Count(Tensor dataset, TF_DataType[] types, Shape[] shapes, Func<FastPathOpExecInfo, Tensor[]> run)
        {
            var datasets = new dataset_ops();
            using var iterator = datasets.anonymous_iterator_v3(types, shapes);
            datasets.make_iterator(dataset, iterator);
            for (var count = 0L; ; count++)
                try
                {
                    // Not by the usual way, on which a batch would begin a step of fit.
                    var next = new FastPathOpExecInfo(tf.Context, "IteratorGetNext", null, iterator)
                    {
                        attrs = new() { ["output_types"] = types, ["output_shapes"] = shapes },
                    };
                    Array.ForEach(run(next), each => each.Dispose());
                }
                catch (OutOfRangeError)
                {
                    return count;
                }
        }
    }
}
