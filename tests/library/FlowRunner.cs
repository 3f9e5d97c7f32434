using System;
using System.Runtime.InteropServices;
using System.Text.Json;
using Tensorflow;
using static Tensorflow.Binding;

/// <summary>Answers each line of input with a flow's result, or its exception. Arguments: the native library, the setup.</summary>
static class FlowRunner
{
    static void Main(string[] args)
    {
        var native = NativeLibrary.Load(args[0]);
        NativeLibrary.SetDllImportResolver(typeof(ops).Assembly, (name, _, _) => name == "tensorflow" ? native : IntPtr.Zero);
        if (args[1] == "register")
            GradGap.Gradients.Register();
        else if (args[1] == "repair")
            GradGap.Gradients.Repair();
        Reply(new { ready = tf.VERSION });
        while (Console.ReadLine() is { } name)
            Reply(Answer(name));
    }

    static void Reply(object value) => Console.Out.Write($"\n@@{JsonSerializer.Serialize(value)}\n");

    static object Answer(string name)
    {
        try
        {
            object result = name.Split(": ") switch
            {
                ["tape", var wrapper] => Wrappers.OnTape(wrapper),
                ["graph", var wrapper] => Wrappers.InGraph(wrapper),
                ["tape over function", var wrapper] => Wrappers.ThroughFunction(wrapper),
                ["tape in function", var wrapper] => Wrappers.InFunction(wrapper),
                ["differences", var wrapper] => Wrappers.ByDifferences(wrapper),
                ["claim", var claim] => Claims.All[claim](),
                _ => Flows.All[name](),
            };
            return result is Tensor tensor ? tensor.ToArray<float>() : result;
        }
        catch (Exception error)
        {
            var cause = error.GetBaseException();
            return $"{cause.GetType().Name}: {cause.Message}";
        }
        finally
        {
            tf.GetTapeSet().Clear();
            // The flows leave their graph open.
            while (!tf.Context.executing_eagerly())
                ops.get_default_graph().Exit();
        }
    }
}
