using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Tensorflow;
using Tensorflow.Functions;
using Tensorflow.NumPy;
using static Tensorflow.Binding;

/// <summary>What users do with gradients, through the binding's ordinary API. test_flows.py has the same in Python.</summary>
static class Flows
{
    static readonly float[] Start = { 0.5f, -1f, 2f };

    static Tensor X() => tf.constant(Start);

    static Tensor Rows() => tf.constant(new[] { 2, 0, 2 });

    // Mul and Tanh are replaced by Repair(), and Elu is added.
    static Tensor Known(Tensor x) => tf.tanh(x) * x;

    static Tensor Missing(Tensor x) => tf.nn.elu(x) * x;

    static Tensor OnTape(Func<Tensor, Tensor> function) => Differentiated(function, X());

    static Tensor OfVariable(Func<ResourceVariable, Tensor> function)
    {
        var variable = tf.Variable(Start);
        using var tape = tf.GradientTape();
        return tape.gradient(function(variable), variable);
    }

    static Tensor InGraph(Func<Tensor, Tensor> function)
    {
        var graph = tf.Graph().as_default();
        var x = tf.placeholder(tf.float32, new Shape(3));
        var gradient = tf.gradients(function(x), x)[0];
        return gradient is null ? null : tf.Session(graph).run(gradient, new FeedItem(x, np.array(Start)));
    }

    static Tensor Minimize(Func<Optimizer> optimizer, Func<ResourceVariable, Tensor> loss)
    {
        var graph = tf.Graph().as_default();
        var variable = tf.Variable(Start);
        return AfterThreeSteps(graph, optimizer().minimize(tf.reduce_sum(loss(variable))), variable);
    }

    static Tensor AfterThreeSteps(Graph graph, Operation step, ResourceVariable variable)
    {
        var session = tf.Session(graph);
        session.run(tf.global_variables_initializer());
        for (var i = 0; i < 3; i++)
            session.run(step);
        return session.run(variable.AsTensor());
    }

    static Optimizer Descent() => tf.train.GradientDescentOptimizer(0.1f);

    static Optimizer Adam() => tf.train.AdamOptimizer(0.1f);

    // What [AutoGraph] does to a method, without the weaver.
    static Func<Tensor, Tensor> Traced(Func<Tensor, Tensor> body)
    {
        var function = new ConcreteFunction($"traced_{ops.uid()}");
        function.Enter();
        var input = tf.placeholder(tf.float32, new Shape(3));
        function.ToGraph(input, tf.identity(body(input)));
        function.Exit();
        return x => function.FilteredCall(x)[0];
    }

    public static Func<Tensor, Tensor> Wrapped(Func<Tensor, Tensor> body)
    {
        var function = new Function(args => new[] { body(args[0]) }, $"wrapped_{ops.uid()}", auto_graph: false);
        return x => function.Apply(x)[0];
    }

    public static Tensor Differentiated(Func<Tensor, Tensor> function, Tensor x)
    {
        using var tape = tf.GradientTape();
        tape.watch(x);
        return tape.gradient(function(x), x);
    }

    static Tensor Branch(Tensor x, float threshold) => tf.cond(tf.reduce_sum(x) > threshold, () => Known(x), () => x * x);

    static Tensor Loop(Tensor x)
        => tf.while_loop(state => state[0] < 2, state => new Tensors(state[0] + 1, Known(state[1])), new Tensors(tf.constant(0), x))[1];

    public static T OnThread<T>(Func<T> work) => Task.Factory.StartNew(work, TaskCreationOptions.LongRunning).Result;

    public static readonly Dictionary<string, Func<Tensor>> All = new()
    {
        ["gather"] = () => OfVariable(v => Known(tf.gather(v, Rows()))),
        ["gather and read"] = () => OfVariable(v => Known(tf.gather(v, Rows())) + v.AsTensor() * 2f),
        ["embedding_lookup"] = () => OfVariable(v => Known(tf.nn.embedding_lookup((IVariableV1)v, Rows()))),
        ["sparse_read"] = () => OfVariable(v => Known(v.sparse_read(Rows()))),
        ["sparse_read, watched"] = () => OfVariable(v =>
        {
            tf.GetTapeSet().Peek().Watch(v.Handle);
            return Known(v.sparse_read(Rows()));
        }),
        ["threads in turn"] = () => OnTape(Known) + OnThread(() => OnTape(Known)) + OnTape(Known),
        ["second thread, missing"] = () => OnThread(() => OnTape(x => tf.nn.sigmoid_cross_entropy_with_logits(tf.ones(3), Missing(x)))),
        ["backward on a second thread"] = () =>
        {
            var x = X();
            using var tape = tf.GradientTape();
            tape.watch(x);
            var y = Known(x);
            return OnThread(() => tape.gradient(y, x));
        },
        ["persistent"] = () =>
        {
            var x = X();
            using var tape = tf.GradientTape(persistent: true);
            tape.watch(x);
            var y = Known(x);
            return tape.gradient(y, x) + tape.gradient(y, x);
        },
        ["disposed results"] = () =>
        {
            foreach (var function in new Func<Tensor, Tensor>[] { x => x, x => x + 1f, x => tf.reduce_sum(x), Known })
            {
                var gradient = OnTape(function);
                gradient.EagerTensorHandle.Dispose();
                gradient.Dispose();
            }
            return OnTape(x => tf.reduce_sum(Known(x)));
        },
        ["second order"] = () => OnTape(x =>
        {
            var inner = tf.GradientTape();
            inner.watch(x);
            return inner.gradient(Known(x), x);
        }),
        ["traced"] = () => OnTape(Traced(Known)),
        ["traced, missing"] = () => OnTape(Traced(Missing)),
        ["traced, twice"] = () =>
        {
            var function = Traced(Known);
            return OnTape(function) + OnTape(function);
        },
        ["traced, reducing"] = () => OnTape(Traced(x => tf.reduce_mean(Known(x)) + tf.reduce_sum(tf.square(x)))),
        ["traced, unknown shape"] = () =>
        {
            var function = new ConcreteFunction(x => tf.identity(Known(x)), tf.float32);
            return OnTape(x => function.FilteredCall(x)[0]);
        },
        ["function"] = () => OnTape(Wrapped(Known)),
        ["function, missing"] = () => OnTape(Wrapped(Missing)),
        ["function of a variable"] = () => OfVariable(v => Wrapped(x => Known(v.AsTensor()) * x)(tf.ones(3))),
        ["function in a function"] = () => OnTape(Wrapped(x => Wrapped(Known)(x))),
        ["tape in a function"] = () => Wrapped(x => Differentiated(Known, x))(X()),
        ["tape in a function, missing"] = () => Wrapped(x => Differentiated(Missing, x))(X()),
        ["tape in a graph"] = () =>
        {
            var graph = tf.Graph().as_default();
            return tf.Session(graph).run(OnTape(Known));
        },
        ["to_graph"] = () => OnTape(tf.autograph.to_graph(Known, tf.float32)),
        ["eager cond"] = () => OnTape(x => Branch(x, 0)),
        ["eager while_loop"] = () => OnTape(Loop),
        ["graph cond of tensors, true"] = () => InGraph(x => tf.cond(tf.reduce_sum(x) > 0f, Known(x), x * x)),
        ["graph cond of tensors, false"] = () => InGraph(x => tf.cond(tf.reduce_sum(x) > 9f, x * x, Known(x))),
        ["graph cond"] = () => InGraph(x => Branch(x, 0)),
        ["graph cond, forward"] = () =>
        {
            var graph = tf.Graph().as_default();
            return tf.Session(graph).run(tf.cond(tf.constant(true), () => tf.constant(1f), () => tf.constant(2f)));
        },
        ["graph while_loop"] = () => InGraph(Loop),
        ["descent"] = () => Minimize(Descent, v => Known(v)),
        ["descent, missing"] = () => Minimize(Descent, v => Missing(v)),
        ["descent, gather"] = () => Minimize(Descent, v => Known(tf.gather(v, Rows()))),
        ["descent, embedding_lookup"] = () => Minimize(Descent, v => Known(tf.nn.embedding_lookup((IVariableV1)v, Rows()))),
        ["adam"] = () => Minimize(Adam, v => Known(v)),
        ["adam, gather"] = () => Minimize(Adam, v => Known(tf.gather(v, Rows()))),
        ["graph apply_gradients"] = () =>
        {
            var graph = tf.Graph().as_default();
            var variable = tf.Variable(Start);
            var optimizer = Descent();
            var step = optimizer.apply_gradients(optimizer.compute_gradients(tf.reduce_sum(Known(variable))));
            return AfterThreeSteps(graph, step, variable);
        },
        ["eager apply_gradients"] = () =>
        {
            var variable = tf.Variable(Start);
            var optimizer = Descent();
            for (var i = 0; i < 3; i++)
            {
                using var tape = tf.GradientTape();
                optimizer.apply_gradients(new[] { Tuple.Create(tape.gradient(Known(variable), variable), (IVariableV1)variable) });
            }
            return variable.numpy();
        },
    };
}
