using System;
using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>An op that runs functions, without its inputs: a call, a branch or a loop.</summary>
    internal sealed class FunctionalOp
    {
        public const string Lowering = "_lower_using_switch_merge";

        readonly TF_DataType _selector;
        readonly bool _isLowered;
        readonly long _parallelIterations;

        FunctionalOp(string kind, NativeFunction[] functions, TF_DataType selector = TF_DataType.TF_INT32, bool isLowered = false,
            long parallelIterations = 10)
        {
            (Kind, Functions, _selector, _isLowered, _parallelIterations) = (kind, functions, selector, isLowered, parallelIterations);
            Effects = functions.Max(function => function.Effects);
            Key = $"{kind} {selector} {isLowered} {parallelIterations} {string.Join(" ", functions.Select(function => function.Name))}";
        }

        /// <summary>"Call", "If", "Case" or "While".</summary>
        public string Kind { get; }

        /// <summary>The callee; the branches, "then" first; or the condition and the body.</summary>
        public NativeFunction[] Functions { get; }

        public Effects Effects { get; }
        public string Key { get; }

        /// <summary>A branch's first input picks the function, and is not passed to it.</summary>
        public int FirstArgument => Kind is "If" or "Case" ? 1 : 0;

        public TF_DataType[] InputTypes
            => Values.Join(FirstArgument == 0 ? new TF_DataType[0] : new[] { _selector }, Functions[0].InputTypes);
        public TF_DataType[] OutputTypes => Functions.Last().OutputTypes;

        public string Type => Kind == "Call"
            ? Effects == Effects.None ? "PartitionedCall" : "StatefulPartitionedCall"
            : Effects == Effects.None ? "Stateless" + Kind : Kind;

        public static bool Is(string op) => KindOf(op) is not null;

        public static FunctionalOp Call(NativeFunction function) => new("Call", new[] { function });

        public static FunctionalOp Of(NodeDef node, Func<string, NativeFunction> find)
        {
            AttrValue Attr(string name) => node.Attr.TryGetValue(name, out var value) ? value : null;
            var functions = FunctionAttrs(KindOf(node.Op))
                .SelectMany(name => Attr(name).Func is { } single ? new[] { single } : Attr(name).List.Func.ToArray());
            return new(
                KindOf(node.Op), functions.Select(function => find(function.Name)).ToArray(),
                (TF_DataType)(Attr("Tcond")?.Type ?? DataType.DtInt32), Attr(Lowering)?.B ?? false, Attr("parallel_iterations")?.I ?? 10);
        }

        /// <summary>An eager op, whose functions are in this thread's context.</summary>
        public static FunctionalOp Of(string op, Tensor[] inputs, Func<string, object> attr)
        {
            static string[] Names(object value) => value switch
            {
                string name => new[] { name },
                NameAttrList function => new[] { function.Name },
                Tensorflow.Functions.ConcreteFunction function
                    => new[] { ((Tensorflow.Graphs.FuncGraph)NonPublic.FunctionGraph.GetValue(function)).FuncName },
                System.Collections.IEnumerable items => items.Cast<object>().SelectMany(Names).ToArray(),
                _ => throw new NotSupportedException($"A {value?.GetType().Name ?? "null"} does not name a function."),
            };
            var functions = FunctionAttrs(KindOf(op)).SelectMany(name => Names(attr(name))).Select(FunctionLibrary.InContext).ToArray();
            return new(KindOf(op), functions, KindOf(op) == "If" ? inputs[0].DType() : TF_DataType.TF_INT32);
        }

        /// <summary>The same kind of op, on other functions.</summary>
        public FunctionalOp With(params NativeFunction[] functions) => new(Kind, functions, _selector, _isLowered, _parallelIterations);

        /// <summary>Adds the functions to where the op will run: the inputs' graph, or this thread's context.</summary>
        public OpCall Prepare(Tensor[] inputs)
        {
            var graph = tf.Context.executing_eagerly()
                ? inputs.FirstOrDefault(input => input.op is not null)?.graph
                : ops.get_default_graph();
            foreach (var function in Functions)
            {
                function.HeldByTrace();
                if (graph is not null)
                    function.AddTo(graph);
                // A function of the binding's ends up in the context, without the library of its graph.
                if (graph is null || graph.building_function)
                    function.AddTo(tf.Context);
            }
            return new OpCall(OpSignature.Of(Type), FirstArgument == 0
                ? new object[] { inputs }
                : new object[] { inputs[0], inputs.Between(1, null) }, Attrs(), given => DirectCall.Run(this, given));
        }

        public NodeDef ToNode()
        {
            var (node, attrs) = (new NodeDef { Name = Type, Op = Type }, Attrs());
            for (var i = 0; i < attrs.Length; i += 2)
                node.Attr[(string)attrs[i]] = AttrValues.ToProto(attrs[i + 1]);
            node.Attr[Kind == "While" ? "T" : "Tin"] = AttrValues.ToProto(Functions[0].InputTypes);
            if (Kind == "If")
                node.Attr["Tcond"] = AttrValues.ToProto(_selector);
            if (_isLowered)
                node.Attr[Lowering] = AttrValues.ToProto(true);
            return node;
        }

        static string KindOf(string op) => op switch
        {
            "PartitionedCall" or "StatefulPartitionedCall" => "Call",
            "If" or "Case" or "While" => op,
            "StatelessIf" or "StatelessCase" or "StatelessWhile" => op.Substring("Stateless".Length),
            _ => null,
        };

        static string[] FunctionAttrs(string kind) => kind switch
        {
            "Call" => new[] { "f" },
            "If" => new[] { "then_branch", "else_branch" },
            "Case" => new[] { "branches" },
            _ => new[] { "cond", "body" },
        };

        object[] Attrs()
        {
            var names = Array.ConvertAll(Functions, function => new NameAttrList { Name = function.Name });
            var attrs = Kind == "Case"
                ? new object[] { "branches", names }
                : FunctionAttrs(Kind).SelectMany((name, i) => new object[] { name, names[i] }).ToArray();
            // Without shapes, TensorFlow takes a loop to keep those that it starts with.
            return Values.Join(attrs, Kind == "While"
                ? new object[] { "parallel_iterations", _parallelIterations, "output_shapes",
                    Array.ConvertAll(OutputTypes, _ => Values.UnknownShape) }
                : new object[] { "Tout", OutputTypes });
        }
    }
}
