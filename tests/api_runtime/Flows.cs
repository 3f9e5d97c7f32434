using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.Common.Types;
using Tensorflow.Keras.ArgsDefinition;
using Tensorflow.Keras.Engine;
using Tensorflow.NumPy;
using static GradGap.Ops;
using tf = GradGap.TF;

/// <summary>Branches, loops and gradients of one's own, in each way that a program runs them. test_flows.py has the same in Python.</summary>
static class Flows
{
    static Tensor Total(Tensor x) => sum(reshape(x, new[] { -1 }), 0);

    static readonly Dictionary<string, Func<Tensor, Tensor>> Cases = new()
    {
        ["constant"] = x => sin(x) * tf.constant(new[] { 1.0, 2.0 }) * tf.convert_to_tensor(new object[] { x[0][1], 3 }),
        ["cond"] = x => tf.cond(Total(x) > 0f, () => sin(x) * x, () => x * x * x),
        ["cond of tuples"] = x =>
        {
            var (a, b) = tf.cond(Total(x) > 0f, () => (sin(x), x), () => (x * x, cos(x)));
            return a * b;
        },
        ["case"] = x => tf.@case(new (Tensor, Func<Tensor>)[] { (Total(x) > 9f, () => x * x), (Total(x) > 0f, () => sin(x)) }, () => cos(x)),
        ["switch_case"] = x => tf.switch_case(cast(Total(x), tf.int32), new Func<Tensor>[] { () => x * x, () => sin(x) }, () => cos(x)),
        ["while_loop"] = x => tf.while_loop((i, y) => i < 3, (i, y) => (i + 1, sin(y) * x), (0, x)).Item2,
        ["while_loop until"] = x => tf.while_loop(y => Total(y * y) < 50f, y => y * (1.5f + x * x), x, maximum_iterations: 3),
        ["while_loop of arrays"] = x => tf.while_loop(s => s[0] < 2, s => new[] { s[0] + 1, s[1] * x }, new[] { tf.constant(0), x })[1],
        ["map_fn"] = x => tf.map_fn(row => sin(row) * Total(row), x),
        ["map_fn of pairs"] = x => tf.map_fn(rows => (rows.Item1 * rows.Item2, Total(rows.Item2)), (x, sin(x))).Item1,
        ["scan"] = x => tf.scan((state, row) => sin(state) * row, x),
        ["scan in reverse"] = x => tf.scan((state, rows) => sin(state) * rows.Item1 + rows.Item2, (x, x * x), new[] { 1.0, 2.0 }, reverse: true),
        ["scan of two states"] = x => tf.scan((state, row) => (state.Item2 * Total(row), sin(state.Item1)), x, (1.0, 2.0)).Item1,
        ["foldl"] = x => tf.foldl((state, row) => sin(state) * row, x) * x,
        ["foldr"] = x => tf.foldr((state, row) => sin(state) * Total(row), x, 0.5) * x,
        ["no back_prop"] = x => tf.map_fn(row => sin(row), x, back_prop: false) * x,
        ["custom_gradient"] = tf.custom_gradient((Tensor x) => (sin(x), grad => grad * x * x)),
        ["recompute_grad"] = tf.recompute_grad((Tensor x) => sin(x) * x),
        ["function"] = tf.function((Tensor x) => sin(x) * x),
    };

    static (Tensor, Tensor, Tensor) OnOurTape(Func<Tensor, Tensor> f, Tensor x)
    {
        using var outer = tf.GradientTape();
        outer.watch(x);
        using var inner = tf.GradientTape();
        inner.watch(x);
        var y = f(x);
        var first = inner.gradient(Total(y * y), x);
        return (y, first, outer.gradient(Total(first * first), x));
    }

    static (Tensor, Tensor, Tensor) OnTheBindingsTape(Func<Tensor, Tensor> f, Tensor x)
    {
        using var outer = Binding.tf.GradientTape();
        outer.watch(x);
        using var inner = Binding.tf.GradientTape();
        inner.watch(x);
        var y = f(x);
        var first = inner.gradient(Total(y * y), x);
        return (y, first, outer.gradient(Total(first * first), x));
    }

    public static T InAGraph<T>(Func<Session, T> run)
    {
        var graph = Binding.tf.Graph().as_default();
        try
        {
            return run(Binding.tf.Session(graph));
        }
        finally
        {
            graph.Exit();
        }
    }

    /// <summary>For each input the value and two derivatives; then how often a compiled step's C# ran, and the warnings.</summary>
    public static object Run(string name, string mode, float[][] inputs)
    {
        var (f, results) = (Cases[name], new List<object>());
        var xs = Array.ConvertAll(inputs, each => tf.constant(each, shape: (3, 2)));
        if (mode == "layer")
        {
            var input = tf.keras.Input(2);
            var model = tf.keras.Model(input, new Wrapped(f).Apply(input));
            f = x => model.Apply(x);
        }
        var compiled = tf.function((Tensor x) =>
        {
            Runs.Mark();
            return OnOurTape(f, x);
        });
        var (runs, warnings) = Runs.Of(() => results.AddRange(xs.Select(x => mode switch
        {
            "compiled" => compiled(x),
            "binding's tape" => OnTheBindingsTape(f, x),
            "graph" => InAGraph(session =>
            {
                var fed = Binding.tf.placeholder(tf.float32, (3, 2));
                var y = f(fed);
                var first = Binding.tf.gradients(Total(y * y), fed)[0];
                return (object)session.run(new[] { y, first, Binding.tf.gradients(Total(first * first), fed)[0] }, new FeedItem(fed, x.numpy()));
            }),
            _ => OnOurTape(f, x),
        })));
        return (results, runs, warnings);
    }

    /// <summary>A function's graph learns the shape of a loop's result, and cannot run the loop.</summary>
    public static object InTheBindingsFunction(string name)
    {
        var function = new Tensorflow.Functions.ConcreteFunction(Cases[name], tf.float32);
        return function.FilteredCall(tf.constant(1.0, shape: (3, 2)));
    }

    public static object OnlyOneBranchActs()
    {
        var (up, down) = (tf.Variable(0f), tf.Variable(0f));
        var step = tf.function((Tensor x) =>
        {
            Runs.Mark();
            tf.cond(x > 0f, () => { up.assign_add(x); }, () => { down.assign_add(x); });
        });
        var runs = Runs.Of(() => Array.ForEach(new[] { 1f, -2f, 4f, -8f }, each => step(tf.constant(each))));
        return (up.AsTensor(), down.AsTensor(), runs);
    }

    public static object OnlyOneBranchActsInAGraph() => InAGraph(session =>
    {
        var (up, down, x) = (tf.Variable(0f), tf.Variable(0f), Binding.tf.placeholder(tf.float32, Shape.Scalar));
        var step = tf.cond(x > 0f, () => Binding.tf.assign(up, up + x), () => Binding.tf.assign(down, down + x));
        session.run(Binding.tf.global_variables_initializer());
        Array.ForEach(new[] { 1f, -2f, 4f, -8f }, each => session.run(step, new FeedItem(x, each)));
        return session.run(new[] { up.AsTensor(), down.AsTensor() });
    });

    public static object OfNoRows()
    {
        var none = tf.constant(0.0, shape: (0, 2));
        var results = new[] { tf.map_fn(row => row, none), tf.scan((a, b) => a + b, none, new[] { 1.0, 2.0 }), tf.foldl((a, b) => a + b, none, 3.0) };
        return results.Select(each => each.shape.dims);
    }

    sealed class Wrapped : Layer
    {
        readonly Func<Tensor, Tensor> _function;

        public Wrapped(Func<Tensor, Tensor> function) : base(new LayerArgs()) => _function = function;

        protected override Tensors Call(Tensors inputs, Tensors state = null, bool? training = null, IOptionalArgs optional_args = null) => _function(inputs);
    }
}
