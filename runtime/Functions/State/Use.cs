using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Text;
using Tensorflow;
using Tensorflow.NumPy;

namespace GradGap
{
    /// <summary>
    /// How much of a field's value some code depends on. The least is its identity and its size, which is all that a
    /// step needs of most data sets. Whatever is not recognised as less is the whole.
    /// </summary>
    internal sealed class Use
    {
        public static readonly Use Whole = new() { NeedsItems = true, NeedsArrayElements = true };

        /// <summary>A layer hands its NDArrays to ops, which read them as they are in each call.</summary>
        public static readonly Use ByOps = new() { NeedsItems = true };

        static readonly HashSet<string> Sizes = new(
            "get_Count get_Length get_LongLength GetLength get_Rank get_shape get_dims get_ndim get_rank get_size get_dtype get_name".Split(' '));

        /// <summary>Of arrays and collections.</summary>
        public bool NeedsItems { get; private set; }

        /// <summary>Of NDArrays.</summary>
        public bool NeedsArrayElements { get; private set; }

        /// <summary>The single items that it needs: each is a number, or a field that holds one.</summary>
        public HashSet<object> Indices { get; } = new();

        /// <summary>Whether a method may read or write the elements of an NDArray in C#.</summary>
        public static bool TouchesArrays(MethodBase method)
        {
            var types = method.GetParameters().Select(each => each.ParameterType)
                .Concat(method is MethodInfo { IsStatic: false } ? new[] { method.DeclaringType } : Type.EmptyTypes).ToArray();
            if (Origins.Of(method.DeclaringType) == Origin.Framework)
                return types.Contains(typeof(IEnumerable<NDArray>)) || types.Contains(typeof(System.Collections.IEnumerable));
            var result = (method as MethodInfo)?.ReturnType ?? method.DeclaringType;
            var isTensors = IsTensors(method.DeclaringType) || result == typeof(NDArray) || method.DeclaringType == typeof(tensor_util);
            return !IsTensors(result) && !Sizes.Contains(method.Name) && types.Any(type => type == typeof(NDArray) || (isTensors && IsTensors(type)));
        }

        /// <summary>Adds what becomes of the value that the instruction at this place loads.</summary>
        public void Follow(Instruction[] code, int load)
        {
            var (at, above) = (load + 1, 0);
            for (; code[at].Code.FlowControl is FlowControl.Next or FlowControl.Call or FlowControl.Meta && code[at].Takes <= above; at++)
                above += code[at].Gives - code[at].Takes;
            var (taker, isFirst) = (code[at], code[at].Takes == above + 1);
            var callee = taker.Code.FlowControl == FlowControl.Call ? taker.Operand as MethodBase : null;
            if (isFirst && taker.Operand is FieldInfo { IsStatic: false } field)
            {
                // A field of the program's has a use of its own.
                if (!field.IsProgram() && taker.Code != OpCodes.Stfld)
                    Follow(code, at);
            }
            else if (isFirst && (taker.Name.StartsWith("ldelem", StringComparison.Ordinal) || IsListsIndexer(callee))
                && IndexFrom(code[at - 1]) is { } index)
                Indices.Add(index);
            else if (!NeedsOnlyTheSize(taker, callee, isFirst))
                Add(Whole);
        }

        /// <summary>True when this grew.</summary>
        public bool Add(Use other)
        {
            var before = (NeedsItems, NeedsArrayElements, Indices.Count);
            (NeedsItems, NeedsArrayElements) = (NeedsItems || other.NeedsItems, NeedsArrayElements || other.NeedsArrayElements);
            Indices.UnionWith(other.Indices);
            return before != (NeedsItems, NeedsArrayElements, Indices.Count);
        }

        static bool IsTensors(Type type) => type == typeof(Tensor) || type == typeof(Tensors) || type == typeof(Tensor[]);

        static bool Is(MethodBase method, params Type[] generics)
            => method?.DeclaringType is { IsGenericType: true } type && generics.Contains(type.GetGenericTypeDefinition());

        static bool IsListsIndexer(MethodBase method)
            => Is(method, typeof(List<>), typeof(IList<>), typeof(IReadOnlyList<>)) && method.Name == "get_Item";

        // The last two are what a record's own Equals and ToString do with its fields.
        static bool NeedsOnlyTheSize(Instruction taker, MethodBase callee, bool isFirst)
            => (isFirst && taker.Name is "ldlen" or "brtrue" or "brtrue.s" or "brfalse" or "brfalse.s" or "ceq" or "cgt.un")
                || (isFirst && callee is { IsStatic: false, DeclaringType: var owner } && Sizes.Contains(callee.Name)
                    && (owner == typeof(Tensor) || Origins.Of(owner) == Origin.Framework))
                || (callee is { Name: nameof(Enumerable.Count) } && callee.DeclaringType == typeof(Enumerable) && taker.Takes == 1)
                || (Is(callee, typeof(EqualityComparer<>)) && !isFirst)
                || (callee?.DeclaringType == typeof(StringBuilder) && !isFirst && callee.GetParameters()[0].ParameterType == typeof(object));

        static object IndexFrom(Instruction last)
            => last.Operand is int || (last.Name is "ldfld" or "ldsfld" && last.Operand is FieldInfo field && field.IsProgram()) ? last.Operand : null;
    }
}
