using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using Tensorflow;

namespace GradGap
{
    /// <summary>
    /// Where a function read a shape that has a free size. Two traces cannot show a test such as <c>x.shape[0] == 32</c>,
    /// so the program's own read is refused unless its IL takes a fixed size or the rank. The stack only ever adds a refusal.
    /// </summary>
    internal sealed class ShapeReads
    {
        public const string Remedy = "Use tf.shape(x), which is a tensor, or give that size in the TensorSpec";

        static readonly string[] Getters = { "get_shape", "get_dims", "get_size", "get_bytesize", "GetShapeInternal" };

        readonly List<(int Nodes, StackTrace Stack)> _reads = new();

        /// <summary>Follows the word "it". Null when no read is known to take a free size.</summary>
        public string Refusal { get; private set; }

        /// <param name="dims">With -1 for the free sizes.</param>
        /// <param name="nodes">How many the graph has so far.</param>
        public void Note(long[] dims, int nodes)
        {
            var stack = new StackTrace(fNeedFileInfo: true);
            _reads.Add((nodes, stack));
            var reader = stack.GetFrames()?.SkipWhile(frame => !IsGetter(frame.GetMethod())).FirstOrDefault(frame => !IsGetter(frame.GetMethod()));
            if (CallStack.IsPrograms(reader?.GetMethod()?.DeclaringType) && !TakesOnlyFixedSizes(reader, dims))
                Refusal ??= $"reads a free size of the shape {Values.Show(dims)}{CallStack.Place(stack)}. {Remedy}";
        }

        /// <summary>The place of the last read before the first of these nodes, or null when there was none.</summary>
        public string Before(NodeDef[] nodes)
        {
            var first = nodes.Where(node => !node.Name.StartsWith("returned_", StringComparison.Ordinal))
                .Select(node => int.TryParse(node.Name.Split('_').Last(), out var number) ? number : int.MaxValue).DefaultIfEmpty(int.MaxValue).Min();
            return _reads.LastOrDefault(read => read.Nodes <= first).Stack is { } stack ? CallStack.Place(stack) : null;
        }

        static bool IsGetter(MethodBase method) => method is not null && Getters.Contains(method.Name)
            && (typeof(Tensor).IsAssignableFrom(method.DeclaringType) || method.DeclaringType == typeof(Tensors));

        /// <summary>A frame gives only the start of a statement, so this holds for each read up to the statement's end.</summary>
        static bool TakesOnlyFixedSizes(StackFrame frame, long[] dims)
        {
            var code = Instruction.Of(frame.GetMethod()).SkipWhile(each => each.Offset < frame.GetILOffset())
                .SkipWhile(each => !IsGetter(each.Operand as MethodBase))
                .TakeWhile(each => !each.Name.StartsWith("stloc", StringComparison.Ordinal) && each.Name is not ("ret" or "pop" or "stfld")).ToArray();
            return code.Length > 0 && Enumerable.Range(0, code.Length).Where(i => IsGetter(code[i].Operand as MethodBase))
                .All(i => ((MethodBase)code[i].Operand).Name is "get_shape" or "get_dims" && IsFixed(code.Between(i + 1, i + 5), dims));
        }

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
