using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using Tensorflow;

namespace GradGap
{
    /// <summary>
    /// The shapes with a free size that were read in a trace. Two traces cannot show a test such as <c>x.shape[0] == 32</c>, and nothing
    /// says who read which shape. So each read in the IL that the function can reach must take only what is fixed in all of them.
    /// </summary>
    internal sealed class ShapeReads
    {
        public const string Remedy = "Use tf.shape(x), which is a tensor, or give that size in the TensorSpec";

        const long Budget = 1L << 30;

        static readonly Type[] Sizes = { typeof(Shape), typeof(int), typeof(long), typeof(ulong), typeof(int[]), typeof(long[]) };

        // These give no size. The last three give values, which the trace watches.
        static readonly string[] Harmless = { "get_rank", "get_ndim", "get_Length", "get_Count", "get_Id", "GetHashCode", "ToArray", "op_Explicit", "op_Implicit" };

        readonly List<(long[] Dims, int Nodes, CallStack.Site Site)> _reads = new();

        /// <param name="dims">With -1 for the free sizes.</param>
        /// <param name="nodes">How many the graph has so far.</param>
        public void Note(long[] dims, int nodes) => _reads.Add((dims, nodes, new CallStack.Site()));

        /// <summary>Follows the word "it". Null when none of the function's code can have taken a free size.</summary>
        public string Refusal(Delegate function)
        {
            if (_reads.Count == 0)
                return null;
            var state = new CapturedState(function, Budget, trustsKeys: false);
            foreach (var (method, code) in state.Code)
                foreach (var at in Enumerable.Range(0, code.Length).Where(i => code[i].Operand is MethodInfo callee && GivesSizes(callee)))
                {
                    var isShape = ((MethodInfo)code[at].Operand).Name is "get_shape" or "get_dims";
                    // For the message, the read that was nearest to this instruction comes first.
                    foreach (var (dims, _, site) in _reads.Where(read => !isShape || !IsFixed(code.Between(at + 1, at + 5), read.Dims))
                        .OrderBy(read => read.Site.Before(method, code[at].Offset)))
                        return site.Before(method, code[at].Offset) < int.MaxValue
                            ? $"reads a free size of the shape {Values.Show(dims)}{site}. {Remedy}"
                            : $"has code in {method.Title()} that may read a free size of the shape {Values.Show(dims)}. {Remedy}, "
                                + "or read a fixed size outside the function";
                }
            return (state.Problem ?? state.TooLarge) is { } problem
                ? $"{problem.Split(new[] { ". ", ", which " }, StringSplitOptions.None)[0]}, so its code cannot be searched for reads of a free size. "
                    + "Do that outside the function, or give every size in the TensorSpec"
                : null;
        }

        /// <summary>A layer whose build is the program's and has yet to run, or null. It would keep a made-up size.</summary>
        public static Type Unbuilt(Delegate function) => new CapturedState(function, Budget, trustsKeys: false).Unbuilt.Select(layer => layer.GetType())
            .FirstOrDefault(type => type.GetMethods(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic)
                .Any(method => method.Name == "build" && method.IsProgram()));

        /// <summary>The place of the last read before the first of these nodes, or null when there was none.</summary>
        public string Before(NodeDef[] nodes)
        {
            var first = nodes.Where(node => !node.Name.StartsWith("returned_", StringComparison.Ordinal))
                .Select(node => int.TryParse(node.Name.Split('_').Last(), out var number) ? number : int.MaxValue).DefaultIfEmpty(int.MaxValue).Min();
            return _reads.LastOrDefault(read => read.Nodes <= first).Site?.ToString();
        }

        /// <summary>By its types, so that <c>len(x)</c> counts as well as <c>x.shape</c>.</summary>
        static bool GivesSizes(MethodInfo method)
            => Origins.Of(method.DeclaringType) == Origin.Library && Sizes.Contains(method.ReturnType) && !Harmless.Contains(method.Name)
                && method.GetParameters().Select(each => each.ParameterType).Append(method.DeclaringType)
                    .Any(type => type.IsAssignableFrom(typeof(Tensorflow.Eager.EagerTensor)) || type == typeof(Tensors));

        static bool IsFixed(Instruction[] use, long[] dims)
        {
            static string Member(Instruction each) => (each?.Operand as MemberInfo)?.Name ?? each?.Name;
            if (Member(use.FirstOrDefault()) is "get_dims" or "_dims")
                use = use.Between(1, null);
            var (first, second) = (use.FirstOrDefault(), Member(use.ElementAtOrDefault(1)));
            var axis = Member(first) == "Last" ? -1
                : second is not ("get_Item" or "ldelem.i8") ? null
                : first.Code == OpCodes.Ldc_I4_M1 ? -1
                : first.Name.StartsWith("ldc.i4", StringComparison.Ordinal) ? first.Operand as int? : null;
            return Member(first) is "get_ndim" or "get_rank" or "get_Length" or "ldlen"
                || (axis is int at && (at < -dims.Length || at >= dims.Length || dims.At(at) >= 0));
        }
    }
}
