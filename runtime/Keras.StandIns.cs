using System;
using System.Collections.Generic;

namespace GradGap
{
    /// <summary>Declares what Keras/ uses of the generated library, so that Keras.csproj compiles without it. Never shipped.</summary>
    internal static class Gradients
    {
        public static IReadOnlyList<string> Repair() => throw new NotSupportedException("Reference the generated GradGap.Keras.");
    }
}
