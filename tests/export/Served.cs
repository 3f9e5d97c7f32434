using System;
using System.Linq;
using Tensorflow;
using Tensorflow.Framework.Models;
using Tensorflow.NumPy;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;

/// <summary>Exports the models of the Keras table. table.py is the other end.</summary>
static class Served
{
    /// <summary>Gives the model's eager outputs for the inputs, which the export never saw.</summary>
    public static object Export(int number, string folder, Given[] inputs)
    {
        GradGap.Training.Repair();
        keras.backend.clear_session();
        var model = Table.Cases[number].Make();
        var batch = inputs.Select(each => each.ToTensor()).ToArray();
        model.Apply(batch);
        Kit.Seeded(model);
        GradGap.SavedModel.export(folder, x => model.Apply(x), inputs.Select((each, i) => new TensorSpec(each.Spec, batch[i].dtype)).ToArray());
        return (Tensor)model.Apply(batch);
    }

    public sealed record Given(long[] Spec, long[] Shape, double[] Numbers, string[] Texts, bool IsDouble)
    {
        public Tensor ToTensor() => tf.reshape(
            Texts is null ? tf.cast(tf.constant(np.array(Numbers)), IsDouble ? tf.float64 : tf.float32) : tf.constant(Texts), new Shape(Shape));
    }
}
