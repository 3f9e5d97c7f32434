using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>A graph that never runs. Gradients add their ops to it, and parts of it then become functions.</summary>
    internal sealed class ScratchGraph
    {
        readonly Graph _graph = new();
        readonly Dictionary<string, NodeDef> _nodes = new();
        // Nodes only name them.
        readonly List<NativeFunction> _called = new();

        /// <summary>Makes a function from C# that adds ops. Each of them that has an effect always runs.</summary>
        public static NativeFunction Trace(string name, TF_DataType[] inputs, Func<ScratchGraph, Tensor[], Tensor[]> body)
        {
            var graph = new ScratchGraph();
            using var _ = graph.AsDefault();
            var arguments = Array.ConvertAll(inputs, dtype => graph.Argument(dtype, Values.UnknownShape));
            var results = body(graph, arguments);
            var effects = graph.NodeNames().Where(node => OpSignature.Of(graph[node].Op).Definition.IsStateful).ToArray();
            return graph.Export(name, arguments, results, effects, effects);
        }

        public static TensorShapeProto ShapeOf(Tensor tensor)
            => Shapes.KnownDims(tensor) is { } dims ? Values.ShapeOf(dims) : Values.UnknownShape;

        /// <summary>Tells a graph what is known of a tensor's shape. The binding's own setter takes a scalar for unknown.</summary>
        public static Tensor Shaped(Tensor tensor, TensorShapeProto shape)
        {
            if (tensor?.op is null || shape.UnknownRank)
                return tensor;
            c_api.TF_GraphSetTensorShape(
                tensor.graph, tensor._as_tf_output(), Values.Dimensions(shape), shape.Dim.Count, NativeStatus.Handle);
            NativeStatus.Check();
            return tensor;
        }

        public IDisposable AsDefault()
        {
            var wasDefault = ops.peak_default_graph() == _graph;
            _graph.as_default();
            return new Scope(() =>
            {
                // A wrapper of the binding's enters the graph again, and does not leave it when it throws.
                do
                    _graph.Exit();
                while (!wasDefault && ops.peak_default_graph() == _graph);
            });
        }

        public string[] NodeNames() => _graph._nodes_by_name.Keys.ToArray();

        /// <summary>A node as it will be exported. Control inputs may be added to it.</summary>
        public NodeDef this[string name] => _nodes.TryGetValue(name, out var node) ? node : _nodes[name] = OpNamed(name).node_def;

        public Tensor TensorNamed(string name) => OpNamed(Ports.NodeOf(name)).outputs[Ports.IndexOf(name)];

        public Tensor Argument(TF_DataType dtype, TensorShapeProto shape)
            => Add(new NodeDef { Name = "argument", Op = "Placeholder",
                Attr = { ["dtype"] = AttrValues.ToProto(dtype), ["shape"] = AttrValues.ToProto(shape) } }, new Tensor[0]).outputs[0];

        public Tensor[] Run(FunctionalOp op, Tensor[] inputs)
        {
            _called.AddRange(op.Functions);
            return Add(op.ToNode(), inputs).outputs;
        }

        /// <summary>Adds a node like this one, on other inputs.</summary>
        public Operation Add(NodeDef node, Tensor[] inputs)
        {
            _called.AddRange(NativeFunction.CalledBy(new[] { node }));
            var signature = OpSignature.Of(node.Op);
            // A SavedModel leaves out defaults. Colocation goes by names, which change here.
            var attrs = signature.Definition.Attr.Where(attr => attr.DefaultValue != null)
                .ToDictionary(attr => attr.Name, attr => attr.DefaultValue);
            foreach (var pair in node.Attr)
                if (pair.Key[0] == '_' ? pair.Key != "_class" : signature.HasAttr(pair.Key))
                    attrs[pair.Key] = pair.Value;
            return _graph.create_op(node.Op, inputs, null, name: node.Name, attrs: attrs, op_def: signature.Definition);
        }

        /// <summary>The nodes that these need, down to those that <paramref name="isOutside"/> picks.</summary>
        public List<string> Needed(IEnumerable<string> roots, Func<string, bool> isOutside)
        {
            var (seen, needed) = (new HashSet<string>(), new List<string>());
            void Reach(string node)
            {
                if (!isOutside(node) && seen.Add(node))
                    needed.Add(node);
            }
            foreach (var root in roots)
                Reach(root);
            for (var i = 0; i < needed.Count; i++)
                foreach (var input in this[needed[i]].Input)
                    Reach(Ports.NodeOf(input));
            return needed;
        }

        /// <param name="name">The function's.</param>
        /// <param name="arguments">Tensors from <see cref="Argument"/>.</param>
        /// <param name="results">What it returns.</param>
        /// <param name="kept">Nodes that stay though no result needs them.</param>
        /// <param name="effects">Those of them that a caller waits for.</param>
        public NativeFunction Export(
            string name, Tensor[] arguments, Tensor[] results, IEnumerable<string> kept, IEnumerable<string> effects)
        {
            var definition = new FunctionDef { Signature = new OpDef { Name = name } };
            var argumentNames = new HashSet<string>(arguments.Select(argument => argument.op.name));
            var references = new Dictionary<string, string[]>();
            string Reference(string tensor)
            {
                var node = Ports.NodeOf(tensor);
                if (Ports.IsControl(tensor) || argumentNames.Contains(node))
                    return Ports.IsControl(tensor) ? tensor : node;
                if (!references.TryGetValue(node, out var ports))
                    references[node] = ports = Ports.Outputs(this[node]).Select(port => port.Reference).ToArray();
                return ports[Ports.IndexOf(tensor)];
            }

            foreach (var argument in arguments)
                definition.Signature.InputArg.Add(new OpDef.Types.ArgDef { Name = argument.op.name, Type = (DataType)argument.DType() });
            definition.Attr["_input_shapes"] = AttrValues.ToProto(Array.ConvertAll(arguments, ShapeOf));
            results = Array.ConvertAll(
                results, result => OpRunner.Execute(new OpCall(OpSignature.Of("Identity"), new object[] { result }, new object[0]))[0]);
            for (var i = 0; i < results.Length; i++)
            {
                definition.Signature.OutputArg.Add(new OpDef.Types.ArgDef { Name = $"result_{i}", Type = (DataType)results[i].DType() });
                definition.Ret[$"result_{i}"] = Reference(results[i].name);
            }
            foreach (var effect in effects.Distinct())
            {
                definition.Signature.ControlOutput.Add(effect);
                definition.ControlRet[effect] = effect;
            }
            foreach (var each in Needed(results.Select(result => result.op.name).Concat(kept), argumentNames.Contains))
            {
                var inputs = this[each].Input.Where(input => !Ports.IsControl(input) || !argumentNames.Contains(Ports.NodeOf(input)));
                var node = new NodeDef { Name = each, Op = this[each].Op, Input = { inputs.Select(Reference) },
                    Attr = { this[each].Attr.Clone() } };
                // These go on to a higher derivative.
                node.Attr["_output_shapes"] = AttrValues.ToProto(Array.ConvertAll(OpNamed(each).outputs, ShapeOf));
                definition.NodeDef.Add(node);
            }
            // A gradient of the binding's may have added functions of its own.
            var function = FunctionLibrary.Of(_graph).Import(definition);
            GC.KeepAlive(this);
            return function;
        }

        Operation OpNamed(string name) => (Operation)_graph._nodes_by_name[name];
    }
}
