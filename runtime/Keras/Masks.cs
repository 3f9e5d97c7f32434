using System.Linq;
using Tensorflow;
using static GradGap.Keras.Op;

namespace GradGap.Keras
{
    /// <summary>Which time steps of a tensor are not padding. As in Python, a mask travels with the tensor.</summary>
    internal static class Masks
    {
        public static Tensor Of(Tensor x) => Attached.Get(x, Attachment.Mask);

        public static Tensor Set(Tensor x, Tensor mask)
        {
            if (mask is not null)
                Attached.Set(x, Attachment.Mask, mask);
            FitStep.NoteMask(mask);
            return x;
        }

        public static Tensor Pass(Tensor from, Tensor to) => Set(to, Of(from));

        /// <summary>True where all that are not null are.</summary>
        public static Tensor All(params Tensor[] masks)
            => masks.Aggregate((a, b) => a is null ? b : b is null ? a : Run("LogicalAnd", a, b));
    }
}
