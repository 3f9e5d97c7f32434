using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>
    /// Runs ops. The binding's op wrappers and ExecuteOp are not used: they reorder list inputs, cast inputs to an
    /// attribute's default type and swallow errors.
    /// </summary>
    internal static class OpRunner
    {
        /// <summary>Runs an op, eagerly or in a graph, and records it on any open tape.</summary>
        /// <param name="name">The op.</param>
        /// <param name="inputs">A Tensor or a Tensor[] for each input of the op.</param>
        /// <param name="attrs">Names and values in turn. A null value leaves the default.</param>
        public static Tensor[] Run(string name, object[] inputs, params object[] attrs)
            => Run(new OpCall(OpSignature.Of(name), inputs, attrs), out _);

        public static Tensor[] Run(OpCall call, out bool isRecorded)
        {
            var name = call.Signature.Name;
            Tensor[] outputs;
            try
            {
                outputs = Execute(call);
            }
            catch (InvalidArgumentError) when (MisjudgesShapes(name) && call.Inputs.Any(input => input.op is not null && input.rank >= 0))
            {
                return Run(new OpCall(call.Signature, call.Inputs.Select(HideShape).ToArray<object>(), call.GivenAttrs), out isRecorded);
            }
            isRecorded = tf.Runner.MustRecordGradient()
                && tf.Runner.RecordGradient(name, call.Inputs, call.TapeAttrs(), outputs);
            return outputs;
        }

        // TensorFlow's shape inference refuses valid inputs of these: a band that is not a constant, an empty
        // batch. Without shapes it has no say, and the kernel checks them instead.
        static bool MisjudgesShapes(string op) => op is "MatrixSetDiagV3" or "Conv2DBackpropInput";

        static Tensor HideShape(Tensor tensor) => Run("PlaceholderWithDefault", new object[] { tensor }, "shape", Values.UnknownShape)[0];

        /// <summary>Runs an op without telling any tape.</summary>
        public static Tensor[] Execute(OpCall call)
        {
            var isEager = tf.Context.executing_eagerly();
            foreach (var input in call.Inputs)
                isEager &= input.op is null;
            return isEager ? Stages.Current.Run(call) : GraphOps.Add(call);
        }
    }
}
