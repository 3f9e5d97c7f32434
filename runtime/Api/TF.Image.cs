#pragma warning disable CS8981 // Python's names are in lower case.
namespace GradGap
{
    public static partial class TF
    {
        /// <content>The hand-written part.</content>
        public static partial class image
        {
            /// <summary>The values of the parameter <c>method</c> of <c>resize</c> and <c>resize_with_pad</c>.</summary>
            public static class ResizeMethod
            {
                /// <summary>A method that interpolates with a polynomial.</summary>
                public const string BILINEAR = "bilinear", BICUBIC = "bicubic", MITCHELLCUBIC = "mitchellcubic";

                /// <summary>A method that weighs the pixels within a window.</summary>
                public const string AREA = "area", GAUSSIAN = "gaussian", LANCZOS3 = "lanczos3", LANCZOS5 = "lanczos5";

                /// <summary>The one method that keeps the dtype. The others give float32.</summary>
                public const string NEAREST_NEIGHBOR = "nearest";
            }
        }
    }
}
