using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;
using Tensorflow;
using Tensorflow.Eager;

namespace GradGap
{
    /// <summary>Where the registry and the tapes meet calls, branches and loops.</summary>
    internal sealed class FunctionGradients : Stage, IFunctionRunner
    {
        // The binding's own functions have a counter in their names, so a name never comes to mean another.
        readonly Dictionary<string, NativeFunction> _byName = new();

        /// <summary>Python's registry has no key for a call, and looks for a custom gradient's name on every node.</summary>
        public static void Install()
        {
            lock (Registry.Registering)
            {
                if (Stages.Has(StagePlace.Functions))
                    return;
                LoopHandles.Install();
                foreach (var op in new[] { "PartitionedCall", "StatefulPartitionedCall" })
                    if (!ops.gradientFunctions.ContainsKey(op))
                        ops.gradientFunctions[op] = Of;
                if (ops.gradientFunctions.TryGetValue("IdentityN", out var plain))
                    ops.gradientFunctions["IdentityN"] = (op, grads)
                        => op is not EagerOperation && op.node_def is var node && StoredGradient.KeyOf(node) != node.Op
                        ? StoredGradient.Of(node, "the graph", FunctionCall.Run)(op, op.AlignGradients(grads).OrZeros(op.outputs))
                        : plain(op, grads);
                Stages.Add<FunctionGradients>(StagePlace.Functions);
            }
        }

        /// <summary>The registry's entry for all these ops. It serves graphs, and eager ops that ran unprepared.</summary>
        public static Tensor[] Of(Operation op, Tensor[] grads)
        {
            LoopHandles.Reveal();
            if (op is not EagerOperation eager)
                return GraphRewrite.Gradient(op, InPlace(op, grads));
            if (op.outputs[0].op is { } node)
                return GraphRewrite.Gradient(
                    node, Values.Join(op.AlignGradients(grads), new Tensor[node.outputs.Length - op.outputs.Length]));
            var inputs = op.inputs._inputs;
            return new FunctionCall(FunctionalOp.Of(eager.Name, inputs, op.get_attr), inputs, op.outputs, new bool[inputs.Length])
                .Backward(op.AlignGradients(grads), eager.SkipInputIndices ?? new long[0]);
        }

        public bool Takes(string op) => FunctionalOp.Is(op);

        public Tensor[] RunOp(string op, Tensor[] inputs, object[] attrs)
        {
            object Attr(string name) => attrs.Where((_, i) => i % 2 == 1 && name.Equals(attrs[i - 1])).FirstOrDefault();
            return FunctionCall.Run(FunctionalOp.Of(op, inputs, Attr), inputs);
        }

        public Tensor[] RunFunction(string name, Tensor[] inputs)
        {
            if (!_byName.TryGetValue(name, out var function))
                function = WithBody(name, inputs.Length);
            if (inputs.Length != function.InputTypes.Length)
                throw new InvalidArgumentError($"The function {name} takes {function.InputTypes.Length} inputs, and got {inputs.Length}.");
            if (inputs.Where((input, i) => !Shapes.Fits(input, function.InputShapes[i])).Any())
                function = function.WithoutShapes();
            return FunctionCall.Run(FunctionalOp.Call(_byName[name] = function), inputs);
        }

        /// <summary>For a function that is traced by hand, the binding calls an empty one, which it named after the real one.</summary>
        static NativeFunction WithBody(string name, int inputCount)
            => FunctionLibrary.InContext(name) is var function && function.InputTypes.Length == 0 && inputCount > 0
            && Regex.Match(name, @"^__inference_(.+)_\d+$") is { Success: true } empty
            ? FunctionLibrary.InContext(empty.Groups[1].Value)
            : function;

        /// <summary>
        /// tf.gradients drops the places of unused variant outputs, and a loop has several. An output got a gradient if the
        /// gradient of one of its readers ran, which leaves that reader's name scope behind.
        /// </summary>
        static Tensor[] InPlace(Operation node, Tensor[] grads)
        {
            var aligned = node.AlignGradients(grads);
            var places = Enumerable.Range(0, aligned.Length).Where(i => node.outputs[i].dtype == TF_DataType.TF_VARIANT).ToArray();
            var given = places.Select(i => aligned[i]).Where(grad => grad is not null).ToArray();
            if (given.Length == 0 || given.Length == places.Length)
                return aligned;
            var (graph, scope) = (node.graph, node.graph._name_stack);
            var outer = scope.Substring(0, Math.Max(0, scope.LastIndexOf($"/{node.name}_grad", StringComparison.Ordinal)));
            graph._name_stack = outer;
            var used = Array.FindAll(places, i => node.outputs[i].consumers()
                .Any(reader => graph.unique_name($"{reader.name}_grad", mark_as_used: false) != $"{outer}/{reader.name}_grad"));
            graph._name_stack = scope;
            if (used.Length != given.Length)
                throw new NotSupportedException(
                    $"No gradient for {node.type}: tf.gradients did not say which of its lists have one. Use a tape.");
            foreach (var i in places)
                aligned[i] = Array.IndexOf(used, i) is var at and >= 0 ? given[at] : null;
            return aligned;
        }
    }
}
