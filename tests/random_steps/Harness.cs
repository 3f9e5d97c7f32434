using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Tensorflow;
using Tensorflow.NumPy;
using static Tensorflow.Binding;
using F = GradGap.Functions;

/// <summary>A step, what its program does before each call, and all the state that they share.</summary>
abstract class Subject
{
    public bool Compiles;
    public Func<Tensor, Tensor> Step;
    public Action<int> Before;
    public Func<float[]> Look;

    public abstract void Make();

    protected Func<Tensor, Tensor, Tensor> Wrap(Func<Tensor, Tensor, Tensor> function) => Compiles ? F.compile(function) : function;
}

static class Harness
{
    /// <summary>For each call, the result and the state: eagerly, then compiled. And how often the C# ran, and the warnings.</summary>
    public static object Run(int seed, int calls)
    {
        GradGap.Gradients.Repair();
        var (eager, compiled) = (new List<float[]>(), new List<float[]>());
        void Fill(List<float[]> rows)
        {
            var subject = (Subject)Activator.CreateInstance(Type.GetType($"Step{seed}"));
            subject.Compiles = rows == compiled;
            subject.Make();
            var step = subject.Compiles ? F.compile(subject.Step) : subject.Step;
            for (var call = 0; call < calls; call++)
            {
                subject.Before(call);
                var result = (float)step(tf.constant((call * 3 + seed) % 5 - 1.5f));
                rows.Add(subject.Look().Prepend(result).ToArray());
            }
        }
        Runs.Of(() => Fill(eager));
        var (runs, warnings) = Runs.Of(() => Fill(compiled));
        return (eager, compiled, runs, warnings);
    }
}
