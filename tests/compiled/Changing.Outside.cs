using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using GradGap;
using Tensorflow;
using Tensorflow.NumPy;
using static Kit;
using static Tensorflow.Binding;
using Compile = System.Func<System.Func<Tensorflow.Tensor, Tensorflow.Tensor>, System.Func<Tensorflow.Tensor, Tensorflow.Tensor>>;
using F = GradGap.Functions;
using Round = System.Func<int, object>;

// Programs whose state cannot be inspected.
static partial class Changing
{
    public static Round Clock(Compile compile)
    {
        var step = compile(x => x * (DateTime.UtcNow.Year > 1 ? 1f : 0f));
        return i => step(Batch(i));
    }

    public static Round Environment(Compile compile)
    {
        var step = compile(x => x * float.Parse(System.Environment.GetEnvironmentVariable("SCALE")));
        return i =>
        {
            System.Environment.SetEnvironmentVariable("SCALE", $"{i}");
            return step(Batch(i));
        };
    }

    sealed class Setting
    {
        public float Scale;
    }

    // The class of .NET is hidden along with its argument.
    public static Round AmbientValue(Compile compile)
    {
        var ambient = new System.Threading.AsyncLocal<Setting>();
        var step = compile(x => x * ambient.Value.Scale);
        return i =>
        {
            ambient.Value = new Setting { Scale = i };
            return step(Batch(i));
        };
    }

    public static Round Log(Compile compile)
    {
        var log = new StringWriter();
        var step = compile(x =>
        {
            log.Write('.');
            return x;
        });
        return i => (step(Batch(i)), log.ToString().Length);
    }

    public static Round VariableOnAnotherThread(Compile compile)
    {
        var count = tf.Variable(0f);
        var step = compile(x =>
        {
            System.Threading.Tasks.Parallel.For(0, 1, _ => count.assign_add(1f));
            return x;
        });
        return i => (step(Batch(i)), count.AsTensor());
    }

    /// <summary>No inspection looks into the binding's own code, which here reads a file. It changes before this call.</summary>
    public static object FileThatChanges(string path, int change, int calls)
    {
        Training.Repair();
        var step = F.compile((Tensor x) => x * np.load(path));
        var results = new List<Tensor>();
        var warnings = Warnings(() => results.AddRange(Enumerable.Range(1, calls).Select(call =>
        {
            if (call == change)
                File.Copy($"{path}.next", path, overwrite: true);
            return step(tf.constant(1f));
        })));
        return (results, warnings);
    }

    /// <summary>For each call: the result and the count of runs.</summary>
    public static object Keyed(bool isNested)
    {
        var (phase, sizes, scale, runs) = ("warm", new List<int> { 1 }, 1f, 0);
        var keyed = F.compile((Tensor x) =>
        {
            runs += DateTime.UtcNow.Year > 1 ? 1 : 0;
            return x * scale * (float)(phase.Length * sizes[0]);
        }, key: () => (phase, sizes));
        var step = isNested ? F.compile((Tensor x) => keyed(x) + 0f) : keyed;
        var changes = new Action[] { () => { }, () => scale = 2, () => phase = "cold!", () => sizes[0] = 3, () => (phase, sizes[0]) = ("warm", 1) };
        var results = new List<object>();
        var warnings = Warnings(() => results.AddRange(changes.Concat(Enumerable.Repeat(changes[0], isNested ? 0 : 70)).Select(change =>
        {
            change();
            return (object)(step(tf.constant(1f)), runs);
        })));
        return (results, warnings);
    }
}
