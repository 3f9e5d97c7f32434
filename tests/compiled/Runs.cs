using System;
using System.Linq;

/// <summary>Counts how often a step's C# runs. It prints a mark, as a counter would be state that the step changes.</summary>
static class Runs
{
    public static void Mark() => Console.Error.Write('\a');

    public static (int Count, string Warnings) Of(Action action)
    {
        var written = Kit.Warnings(action);
        return (written.Count(each => each == '\a'), written.Replace("\a", ""));
    }
}
