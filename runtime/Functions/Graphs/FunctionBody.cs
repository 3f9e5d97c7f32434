using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>
    /// A function's nodes in an order in which they can run, and its tensors by number. A trace builds one, for a compiled
    /// step or an export. Derivatives and inlining read one from a finished function, and there the arguments come first.
    /// </summary>
    internal sealed class FunctionBody
    {
        readonly List<(Node Producer, string Reference, TF_DataType DType)> _tensors = new();
        readonly Dictionary<int, int> _copied = new();

        public FunctionBody()
        {
        }

        public FunctionBody(NativeFunction function)
        {
            var definition = function.Definition;
            var numbers = definition.Signature.InputArg.ToDictionary(arg => arg.Name, arg => AddArgument(arg.Name, (TF_DataType)arg.Type));
            foreach (var node in Sorted(definition))
            {
                var inputs = node.Input.Where(input => !Ports.IsControl(input)).Select(input => numbers[input]).ToArray();
                var outputs = Add(new Node(node, inputs));
                for (var i = 0; i < outputs.Length; i++)
                {
                    numbers[ReferenceTo(outputs[i])] = outputs[i];
                    if (TypeOf(outputs[i]) == TF_DataType.TF_RESOURCE && InputHandedOn(node, i) is int input)
                        _copied[outputs[i]] = HandleBehind(inputs[input]);
                }
            }
            Results = definition.Signature.OutputArg.Select(arg => numbers[definition.Ret[arg.Name]]).ToArray();
        }

        public List<Node> Nodes { get; } = new();

        /// <summary>Null for a body that is being traced.</summary>
        public int[] Results { get; }

        public int TensorCount => _tensors.Count;

        public TF_DataType TypeOf(int tensor) => _tensors[tensor].DType;

        /// <summary>How a node of a definition names it.</summary>
        public string ReferenceTo(int tensor) => _tensors[tensor].Reference;

        /// <summary>Null for an argument.</summary>
        public Node ProducerOf(int tensor) => _tensors[tensor].Producer;

        public int HandleBehind(int tensor) => _copied.TryGetValue(tensor, out var original) ? original : tensor;

        public int AddArgument(string name, TF_DataType dtype)
        {
            _tensors.Add((null, name, dtype));
            return TensorCount - 1;
        }

        /// <summary>Gives the numbers of its outputs.</summary>
        public int[] Add(Node node)
        {
            var first = TensorCount;
            Nodes.Add(node);
            _tensors.AddRange(Ports.Outputs(node.Definition).Select(port => (node, port.Reference, port.DType)));
            return node.Outputs = Enumerable.Range(first, TensorCount - first).ToArray();
        }

        /// <summary>For each tensor, whether a gradient could get from it to one of these arguments.</summary>
        public bool[] Active(bool[] arguments)
        {
            var active = Values.Join(arguments, new bool[TensorCount - arguments.Length]);
            foreach (var (_, inputs, outputs) in Nodes)
                if (inputs.Any(input => active[input]))
                    foreach (var output in outputs)
                        active[output] = TypeOf(output) == TF_DataType.TF_RESOURCE && _copied.ContainsKey(output)
                            ? active[HandleBehind(output)]
                            : PlainTensors.IsTrainable(TypeOf(output));
            return active;
        }

        public bool[] ActiveResults(bool[] arguments)
        {
            var active = Active(arguments);
            return Array.ConvertAll(Results, result => active[result]);
        }

        /// <summary>The dtype of the variable whose handle this argument is, if anything reads it.</summary>
        public TF_DataType? VariableType(int argument)
        {
            foreach (var (node, inputs, _) in Nodes)
                for (var i = 0; i < inputs.Length; i++)
                {
                    if (HandleBehind(inputs[i]) != argument)
                        continue;
                    if (node.Attr.TryGetValue("dtype", out var dtype))
                        return (TF_DataType)dtype.Type;
                    if (FunctionalOp.Is(node.Op) && FunctionalOp.Of(node, NativeFunction.Find) is var op)
                        foreach (var callee in op.Functions)
                            if (callee.Body.VariableType(i - op.FirstArgument) is { } inner)
                                return inner;
                }
            return null;
        }

        /// <summary>The input that an output is, for a handle that passes through a node.</summary>
        static int? InputHandedOn(NodeDef node, int output)
        {
            if (node.Op is "Identity" or "IdentityN")
                return output;
            if (!FunctionalOp.Is(node.Op))
                return null;
            var op = FunctionalOp.Of(node, NativeFunction.Find);
            var sources = op.Functions.Skip(op.Kind == "While" ? 1 : 0).Select(side => side.Body.HandleBehind(side.Body.Results[output]))
                .Distinct().ToArray();
            return sources.Length == 1 && sources[0] < op.Functions[0].InputTypes.Length && (op.Kind != "While" || sources[0] == output)
                ? sources[0] + op.FirstArgument
                : null;
        }

        static List<NodeDef> Sorted(FunctionDef definition)
        {
            var names = new HashSet<string>(definition.NodeDef.Select(node => node.Name));
            var edges = definition.NodeDef.SelectMany(node => node.Input.Select(Ports.NodeOf).Where(names.Contains)
                .Select(from => (from, node))).ToArray();
            var readers = edges.ToLookup(edge => edge.from, edge => edge.node);
            var waiting = edges.GroupBy(edge => edge.node.Name).ToDictionary(group => group.Key, group => group.Count());
            var sorted = definition.NodeDef.Where(node => !waiting.ContainsKey(node.Name)).ToList();
            for (var i = 0; i < sorted.Count; i++)
                foreach (var reader in readers[sorted[i].Name])
                    if (--waiting[reader.Name] == 0)
                        sorted.Add(reader);
            return sorted.Count == names.Count
                ? sorted
                : throw new NotSupportedException(
                    $"No gradient for {definition.Signature.Name}: it has a loop of TensorFlow 1's Switch and Merge ops.");
        }

        /// <summary>An op, with the numbers of the tensors that it takes and gives.</summary>
        public class Node
        {
            public Node(NodeDef definition, int[] inputs) => (Definition, Inputs) = (definition, inputs);

            public NodeDef Definition { get; }
            public int[] Inputs { get; }
            public int[] Outputs { get; set; }

            public void Deconstruct(out NodeDef definition, out int[] inputs, out int[] outputs)
                => (definition, inputs, outputs) = (Definition, Inputs, Outputs);
        }
    }
}
