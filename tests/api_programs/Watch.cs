using System;
using System.Collections.Generic;
using System.IO;

/// <summary>Runs a program, and notes with each line that it prints how many ops the binding has run since the line before.</summary>
sealed class Watch : StringWriter
{
    readonly List<(string, int)> _lines = new();
    int _ops;

    public override void WriteLine(string line)
    {
        _lines.Add((line, _ops));
        _ops = 0;
    }

    public static object Run(string program, string[] args)
    {
        var (watch, warnings, output, errors) = (new Watch(), new StringWriter(), Console.Out, Console.Error);
        GradGap.Hooks.AroundOp = (op, next) =>
        {
            watch._ops++;
            return next(op);
        };
        Console.SetOut(watch);
        Console.SetError(warnings);
        try
        {
            (program == "Gpt" ? Type.GetType(program) : typeof(Programs)).GetMethod(program == "Gpt" ? "Run" : program).Invoke(null, new object[] { args });
        }
        finally
        {
            Console.SetOut(output);
            Console.SetError(errors);
        }
        return (watch._lines, warnings.ToString());
    }
}
