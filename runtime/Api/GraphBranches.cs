using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using Tensorflow;

namespace GradGap
{
    /// <summary>A branch of a program's in a session's graph. The binding's own tf.cond runs both sides there, and its gradient fails.</summary>
    internal static class GraphBranches
    {
        public static Tensor[] Cond(Tensor pred, Func<Tensor[]> then, Func<Tensor[]> otherwise)
            => Branches.Cond(pred, () => Side(pred.graph, then), () => Side(pred.graph, otherwise));

        /// <summary>The binding's ops know nothing of our branches, so what comes from outside is led through a Switch afterwards.</summary>
        static Tensor[] Side(Graph graph, Func<Tensor[]> build)
        {
            var (scope, before) = (GraphOps.Scope, new HashSet<string>(graph.get_operations().Select(each => each.name)));
            Tensor[] results;
            GraphOps.Scope = null;
            using (new Scope(() => GraphOps.Scope = scope))
                results = build();
            var added = graph.get_operations().Select(each => each.op).Where(node => !before.Contains(node.name)).ToArray();
            foreach (var node in added)
            {
                scope.Add(node.outputs);
                var (inputs, arguments) = (node.inputs._inputs.ToArray(), OpSignature.Of(node.type).Inputs);
                for (var i = 0; i < inputs.Length; i++)
                    // An assignment needs the variable itself, and waits for the branch anyway.
                    if (before.Contains(inputs[i].op.name) && inputs[i].op.type != "Const" && !(i < arguments.Length && arguments[i].IsRef))
                        Connect(scope.Enter(inputs[i]), node, i);
            }
            return results;
        }

        static void Connect(Tensor source, Operation node, int input)
        {
            // Which of these a graph converts to depends on the release.
            var handle = typeof(Graph).GetMethod("op_Implicit").Invoke(null, new object[] { node.graph });
            c_api.TF_UpdateEdge(
                (handle as SafeHandle)?.DangerousGetHandle() ?? (IntPtr)handle, source._as_tf_output(), node._tf_input(input), NativeStatus.Handle);
            NativeStatus.Check();
            // This only makes the binding forget the inputs that it had read.
            node._update_input(input, source);
        }
    }
}
