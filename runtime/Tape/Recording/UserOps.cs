using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>Runs the ops of a user's forward pass. Their results are the user's, so none is cached or freed.</summary>
    internal static class UserOps
    {
        /// <summary>Null until the gradients are registered.</summary>
        public static IFunctionRunner Functions => (IFunctionRunner)Stages.Current[StagePlace.Functions];

        /// <inheritdoc cref="OpRunner.Run(string, object[], object[])"/>
        public static Tensor[] Run(string name, object[] inputs, params object[] attrs)
        {
            var call = new OpCall(OpSignature.Of(name), inputs, attrs);
            if (call.Signature.Definition.IsStateful)
                call = GlobalSeed.Resolved(call);
            if (Functions?.Takes(name) == true && (Recorder.Current.IsOn || Tracing.Current is not null) && tf.Context.executing_eagerly())
                return Functions.RunOp(name, call.Inputs, attrs);
            if (AnyCpuConvolution.Takes(name) && AnyCpuConvolution.TryRun(call) is { } convolved)
                return convolved;
            if (!Journal.IsOpen || !call.Signature.Definition.IsStateful || !tf.Context.executing_eagerly())
                return OpRunner.Run(call, out _);
            var outputs = Journal.Run(name, () => OpRunner.Execute(call));
            tf.Runner.RecordGradient(name, call.Inputs, call.TapeAttrs(), outputs);
            return outputs;
        }
    }
}
