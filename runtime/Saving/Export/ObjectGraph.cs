using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Child = Tensorflow.TrackableObjectGraph.Types.TrackableObject.Types.ObjectReference;
using Trackable = Tensorflow.TrackableObjectGraph.Types.TrackableObject;

namespace GradGap
{
    /// <summary>The objects that tf.saved_model.load makes, and their twins in the checkpoint. Object 0 is the root.</summary>
    internal sealed class ObjectGraph
    {
        public ObjectGraph() => Add(null, null, User("_generic_user_object"));

        public SavedObjectGraph Saved { get; } = new();
        public TrackableObjectGraph Stored { get; } = new();

        public static bool IsReserved(string name) => name is "variables" or "trainable_variables" or "tables" or "signatures" or "call" or "serve"
            or "regularization_losses" or "graph_debug_info" or "tensorflow_version" or "tensorflow_git_version" or "function_aliases";

        public static SavedObject User(string kind)
            => new() { UserObject = new() { Identifier = kind, Version = new() { Producer = 1, MinConsumer = 1 } } };

        public static StructuredValue Spec(Port port)
            => new() { TensorSpecValue = new() { Name = port.Name, Dtype = (DataType)port.DType, Shape = port.Shape } };

        public static StructuredValue List(IEnumerable<StructuredValue> items) => new() { ListValue = new() { Values = { items } } };

        public static StructuredValue Tuple(IEnumerable<StructuredValue> items) => new() { TupleValue = new() { Values = { items } } };

        public static StructuredValue Dictionary(IEnumerable<Port> ports)
            => new() { DictValue = new() { Fields = { ports.ToDictionary(port => port.Name, Spec) } } };

        static StructuredValue None => new() { NoneValue = new() };

        public int Add(int? parent, string name, SavedObject saved)
        {
            Saved.Nodes.Add(saved);
            Stored.Nodes.Add(new Trackable());
            if (parent is int id)
                Link(id, name, Saved.Nodes.Count - 1);
            return Saved.Nodes.Count - 1;
        }

        public void Link(int parent, string name, int child)
        {
            Saved.Nodes[parent].Children.Add(new Child { LocalName = name, NodeId = child });
            // A checkpoint has no functions.
            if (Saved.Nodes[child] is { Function: null, BareConcreteFunction: null })
                Stored.Nodes[parent].Children.Add(new Child { LocalName = name, NodeId = child });
        }

        /// <summary>The name of a list's next item.</summary>
        public string Next(int list) => Values.Show(Saved.Nodes[list].Children.Count);

        /// <summary>Says under which key the checkpoint has an object's value.</summary>
        public string Store(int id, string path, string attribute)
        {
            var key = $"{path}/.ATTRIBUTES/{attribute}";
            Stored.Nodes[id].Attributes.Add(new Trackable.Types.SerializedTensor { Name = attribute, CheckpointKey = key });
            return key;
        }

        /// <summary>A tf.function of one trace, which takes its inputs in order or by name.</summary>
        public int AddFunction(int parent, string name, string trace, Port[] inputs, StructuredValue result, params int[] bound)
        {
            Saved.ConcreteFunctions[trace] = Trace(Tuple(inputs.Select(Spec)), Dictionary(new Port[0]), result, bound);
            return Add(parent, name, new SavedObject { Function = new() { ConcreteFunctions = { trace }, FunctionSpec = Parameters(inputs, new Port[0]) } });
        }

        /// <summary>A trace without a tf.function around it, which no object has as a child.</summary>
        public int AddBare(string trace, Port[] inputs, StructuredValue result, int owner)
        {
            Saved.ConcreteFunctions[trace] = Trace(Tuple(inputs.Select(Spec)), Dictionary(new Port[0]), result, new[] { owner });
            return Add(null, null, Bare(trace, inputs, inputs.Length, Parameters(inputs, new Port[0])));
        }

        /// <summary>A signature, whose inputs and outputs are sorted by name.</summary>
        public void AddSignature(int parent, string name, string trace, Port[] inputs, Port[] outputs, int[] bound)
        {
            Saved.ConcreteFunctions[trace] = Trace(Tuple(new StructuredValue[0]), Dictionary(inputs), Dictionary(outputs), bound);
            Add(parent, name, Bare(trace, inputs, inputs.Length == 1 ? 1 : 0, Parameters(new Port[0], inputs)));
        }

        static SavedObject Bare(string trace, Port[] inputs, int positional, FunctionSpec parameters) => new()
        {
            BareConcreteFunction = new()
            {
                ConcreteFunctionName = trace, ArgumentKeywords = { inputs.Select(input => input.Name) },
                AllowedPositionalArguments = positional, FunctionSpec = parameters,
            },
        };

        static SavedConcreteFunction Trace(StructuredValue positional, StructuredValue keywords, StructuredValue result, int[] bound)
            => new() { BoundInputs = { bound }, CanonicalizedInputSignature = Tuple(new[] { positional, keywords }), OutputSignature = result };

        static FunctionSpec Parameters(Port[] positional, Port[] keywords)
        {
            static StructuredValue Names(Port[] ports) => List(ports.Select(port => new StructuredValue { StringValue = port.Name }));
            var fields = new[]
            {
                ("args", Names(positional)), ("varargs", None), ("varkw", None), ("defaults", None), ("kwonlyargs", Names(keywords)),
                ("kwonlydefaults", None), ("annotations", Dictionary(new Port[0])),
            };
            return new()
            {
                Fullargspec = new() { NamedTupleValue = new() { Name = "FullArgSpec", Values = { fields.Select(each => new PairValue { Key = each.Item1, Value = each.Item2 }) } } },
                InputSignature = positional.Length > 0 ? Tuple(positional.Select(Spec)) : None,
            };
        }
    }
}
