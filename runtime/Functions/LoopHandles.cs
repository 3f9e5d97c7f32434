using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>
    /// Before it calls a gradient, tf.gradients makes zeros for each unused output, and throws for a resource. A loop hands
    /// on every variable that it reads, and so does a call that wraps one. So from the look-up of their gradient to its call,
    /// those outputs pose as integers.
    /// </summary>
    internal sealed class LoopHandles
    {
        readonly List<Tensor> _hidden = new();

        static List<Tensor> Hidden => ThreadContext.Current.Part<LoopHandles>()._hidden;

        /// <summary>The look-up is the only code of ours that can run in time, and only as the registry's comparer.</summary>
        public static void Install() => ops.gradientFunctions = new(ops.gradientFunctions, new LookUps());

        public static void Reveal()
        {
            foreach (var output in Hidden)
                output.op.outputs[output.value_index] = output;
            Hidden.Clear();
        }

        // The look-up does not say which node it is for.
        static void Hide(string type)
        {
            var nodes = ops.get_default_graph().get_operations().OfType<Operation>().Where(op => op.type == type);
            foreach (var output in nodes.SelectMany(node => node.outputs).Where(each => each.dtype == TF_DataType.TF_RESOURCE).ToArray())
            {
                Hidden.Add(output);
                output.op.outputs[output.value_index] = new Tensor(output.op, output.value_index, TF_DataType.TF_INT32);
            }
        }

        // A user's own gradient would not reveal them again. Indexing the registry here would recur.
        static bool IsOurs(string op)
            => ops.gradientFunctions.Any(pair => pair.Key == op && CallStack.Outermost(pair.Value?.Method.DeclaringType) is var owner
                && (owner == typeof(Temporaries) || owner == typeof(FunctionGradients)));

        sealed class LookUps : IEqualityComparer<string>
        {
            public bool Equals(string first, string second) => first == second;

            public int GetHashCode(string op)
            {
                if (FunctionalOp.Is(op) && CallStack.Current.IsTfGradients(typeof(LoopHandles)) && IsOurs(op))
                    Hide(op);
                return op.GetHashCode();
            }
        }
    }
}
