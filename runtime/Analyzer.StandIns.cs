using System;

namespace GradGap.Analyzer
{
    /// <summary>Declares what is generated from op_defs/, so that Analyzer.csproj compiles without it. Never shipped.</summary>
    internal static class Findings
    {
        public static Finding[] All => throw new NotSupportedException("Reference the generated GradGap.Analyzer.");
    }
}
