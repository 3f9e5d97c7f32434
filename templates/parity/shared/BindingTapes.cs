using Tensorflow;
using static Tensorflow.Binding;
using BindingTape = Tensorflow.Gradients.GradientTape;

namespace GradGap.Parity
{
    /// <summary>
    /// The binding's tape takes one target, and old releases take no incoming gradient. So the targets feed a
    /// made-up op whose gradient hands each of them its own.
    /// </summary>
    static class BindingTapes
    {
        const string SeedOp = "GradGapSeed";

        public static void RegisterSeed() => ops.RegisterGradientFunction(SeedOp, (op, _) => (Tensor[])op.get_attr("gradients"));

        public static BindingTape Open(Tensor[] watched, bool persistent)
        {
            var tape = tf.GradientTape(persistent);
            foreach (var tensor in watched)
                tape.watch(tensor);
            return tape;
        }

        public static Tensor Seed(Tensor[] targets, Tensor[] gradients)
        {
            var seed = ConstantTensors.FromBytes(new byte[sizeof(float)], new long[0], TF_DataType.TF_FLOAT);
            tf.Runner.RecordGradient(SeedOp, targets, new object[] { "gradients", gradients }, new[] { seed });
            return seed;
        }

        /// <summary>Leaves nothing of one case to the next.</summary>
        public static void Reset()
        {
            tf.GetTapeSet().Clear();
            // A failing wrapper of the binding can leave it in graph mode.
            while (!tf.Context.executing_eagerly())
                tf.Context.restore_mode();
        }
    }
}
