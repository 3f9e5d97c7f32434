using System;
using System.Collections.Generic;
using Tensorflow;

namespace GradGap
{
    /// <summary>
    /// What the stateful ops of one call gave. A replay gets the same random numbers and the same values of
    /// variables, and assigns nothing again.
    /// </summary>
    internal sealed class Journal
    {
        readonly List<(string Op, Tensor[] Outputs)> _entries = new();

        static Open Current => ThreadContext.Current.Part<Open>();

        public static bool IsOpen => Current.Run is not null;

        /// <summary>Runs a stateful op, unless this thread is replaying it.</summary>
        public static Tensor[] Run(string op, Func<Tensor[]> execute) => Current.Run is { } run ? run(op, execute) : execute();

        public IDisposable Write()
        {
            var outer = Current.Run;
            return Use((op, execute) =>
            {
                var outputs = outer is null ? execute() : outer(op, execute);
                _entries.Add((op, (Tensor[])outputs.Clone()));
                return outputs;
            });
        }

        /// <param name="mismatch">The error for an op that the first call did not run at that point.</param>
        public IDisposable Replay(Func<Exception> mismatch)
        {
            var next = 0;
            return Use((op, _) => next < _entries.Count && _entries[next].Op == op
                ? Array.ConvertAll(_entries[next++].Outputs, output => PlainTensors.Execute("Identity", output))
                : throw mismatch());
        }

        static IDisposable Use(Func<string, Func<Tensor[]>, Tensor[]> run)
        {
            var (open, outer) = (Current, Current.Run);
            open.Run = run;
            return new Scope(() => open.Run = outer);
        }

        sealed class Open
        {
            public Func<string, Func<Tensor[]>, Tensor[]> Run;
        }
    }
}
