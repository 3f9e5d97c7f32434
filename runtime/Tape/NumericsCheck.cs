using System;
using Tensorflow;

namespace GradGap
{
    /// <summary>Stops a backward pass at the first gradient that is not finite.</summary>
    internal sealed class NumericsCheck
    {
        int _depth;

        public static bool IsOn => ThreadContext.Current.Part<NumericsCheck>()._depth > 0;

        public static IDisposable Start()
        {
            var mine = ThreadContext.Current.Part<NumericsCheck>();
            mine._depth++;
            return new Scope(() => mine._depth--);
        }

        public static Tensor Checked(Tensor grad, string what)
        {
            if (!PlainTensors.IsInexact(grad.DType()))
                return grad;
            var isComplex = PlainTensors.IsComplex(grad.DType());
            if (grad.op is not null)
                return isComplex ? grad : OpRunner.Run("CheckNumerics", new object[] { grad }, "message", what)[0];
            var values = PlainTensors.Numbers(grad);
            var index = Array.FindIndex(values, value => double.IsNaN(value) || double.IsInfinity(value));
            return index < 0 ? grad : throw new NotFiniteNumberException(
                $"{what} is the first to hold {(double.IsNaN(values[index]) ? "a NaN" : "an infinity")}, "
                + $"at element {index / (isComplex ? 2 : 1)} of shape {Values.Show(Shapes.StaticShape(grad))}.",
                values[index]);
        }
    }
}
