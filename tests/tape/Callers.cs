using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading;
using GradGap;
using Tensorflow;
using Tensorflow.NumPy;
using static Tensorflow.Binding;

/// <summary>Each thing that depends on the call stack, often enough that the JIT optimises the binding.</summary>
static class Callers
{
    /// <summary>The different answers. The JIT promotes a method after some thirty calls and a pause, and with PGO twice.</summary>
    static object[] Repeated(Func<object> answer, int calls = 60) => Enumerable.Range(0, 4 * calls).Select(i =>
    {
        if (i % calls == 0)
            Thread.Sleep(150);
        return Scenarios.Outcome(answer);
    }).GroupBy(each => System.Text.Json.JsonSerializer.Serialize(each)).Select(same => same.First()).ToArray();

    public static object Clipping() => Repeated(() =>
    {
        var table = tf.Variable(tf.ones(new Shape(2, 1)));
        using var tape = new GradientTape();
        var gradient = tape.gradient(tf.gather(table, tf.constant(new[] { 1, 1 })) * tf.constant(new[,] { { 3f }, { 4f } }), table);
        return (tf.reduce_sum(tf.clip_by_value(gradient, tf.constant(-1f), tf.constant(1f))), tf.clip_by_global_norm(new[] { gradient }, 1f).Item2,
            tf.reduce_sum(tf.minimum(gradient, tf.constant(1f))), tf.nn.l2_loss(gradient));
    });

    /// <summary>The size of what is summed differs from call to call, and the C# of a step that stays compiled runs once.</summary>
    public static object Ranks(int calls) => Repeated(() =>
    {
        var runs = 0;
        var step = GradGap.Functions.compile((Tensor x) =>
        {
            runs++;
            var kept = tf.gather(x, Hooks.Run("Where", new object[] { x > 0f })[0]);
            return tf.reduce_sum(tf.reduce_sum(kept, axis: 1)) * tf.cast(tf.rank(kept), tf.float32);
        }, key: () => 0);
        return (step(tf.constant(new[] { 1f, -1f })), step(tf.constant(new[] { 1f, 2f })), runs);
    }, calls);

    public static object LoadedModel(string folder)
    {
        Gradients.Repair();
        var call = (Function)tf.saved_model.load(folder)._trackable_children()["__call__"];
        return Repeated(() =>
        {
            var x = tf.constant(2f);
            using var tape = tf.GradientTape();
            tape.watch(x);
            return tape.gradient(call.Apply(x)[0], x);
        });
    }

    public static object TracedByHand()
    {
        Gradients.Repair();
        var function = new Tensorflow.Functions.ConcreteFunction($"square_{ops.uid()}");
        function.Enter();
        var input = tf.placeholder(tf.float32, Shape.Scalar);
        function.ToGraph(input, tf.identity(input * input));
        function.Exit();
        return Repeated(() =>
        {
            var x = tf.constant(3f);
            using var tape = tf.GradientTape();
            tape.watch(x);
            return tape.gradient(function.FilteredCall(x)[0], x);
        });
    }

    public static object LoopInAGraph(string file)
    {
        Gradients.Repair();
        return Repeated(() =>
        {
            var graph = tf.Graph().as_default();
            using var exit = new Scope(graph.Exit);
            tf.import_graph_def(GraphDef.Parser.ParseFrom(File.ReadAllBytes(file)), name: "");
            var x = graph.get_tensor_by_name("x:0");
            var gradient = tf.gradients(graph.get_tensor_by_name("y:0"), x)[0];
            using var session = new Session(graph);
            session.run(graph.get_operation_by_name("start"));
            return session.run(gradient, new FeedItem(x, new NDArray(1f)));
        }, calls: 9);
    }

    public static object Place() => new[] { CallStack.Place() };

    public static object Unreadable()
    {
        var (console, warning) = (Console.Error, new StringWriter());
        Console.SetError(warning);
        var lying = new CallStack(() => new MethodBase[] { typeof(clip_ops).GetMethod(nameof(clip_ops.global_norm)) });
        Console.SetError(console);
        return (CallStack.Current.IsReadable, lying.IsReadable, lying.IsClipping(), warning.ToString());
    }
}
