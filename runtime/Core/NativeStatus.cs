using Tensorflow;

namespace GradGap
{
    /// <summary>The status that this thread hands to TensorFlow's C API.</summary>
    internal static class NativeStatus
    {
        static Reused Mine => ThreadContext.Current.Part<Reused>();

        public static SafeStatusHandle Handle => Mine.Status ??= c_api.TF_NewStatus();

        public static void Check()
        {
            if (c_api.TF_GetCode(Handle) == TF_Code.TF_OK)
                return;
            // Some calls only write to a status on failure, so a failed one is not used again.
            var failed = new Status(Mine.Status);
            Mine.Status = null;
            failed.Check(true);
        }

        sealed class Reused
        {
            public SafeStatusHandle Status;
        }
    }
}
