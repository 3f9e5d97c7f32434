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
    /// How much of a field's value some code depends on. The least is its size, which is all that a step needs of most
    /// data sets. Whatever is not recognised as less is the whole.
    /// </summary>
    internal sealed class Use
    {
        public static readonly Use Whole = new() { NeedsIdentity = true, NeedsItems = true, NeedsArrayElements = true };

        /// <summary>Ops read an NDArray as it is in each call, so its elements need no watching.</summary>
        public static readonly Use ByOps = new() { NeedsIdentity = true, NeedsItems = true };

        static readonly Use Identity = new() { NeedsIdentity = true };

        static readonly HashSet<string> Sizes = new(
            "get_Count get_Length get_LongLength GetLength get_Rank get_shape get_dims get_ndim get_rank get_size get_dtype get_name".Split(' '));

        /// <summary>Otherwise another array of its size would do as well.</summary>
        public bool NeedsIdentity { get; private set; }

        /// <summary>Of arrays and collections.</summary>
        public bool NeedsItems { get; private set; }

        /// <summary>Of NDArrays.</summary>
        public bool NeedsArrayElements { get; private set; }

        /// <summary>The single items that it needs: each is a number, or a field that holds one.</summary>
        public HashSet<object> Indices { get; private set; } = new();

        /// <summary>How much of those it needs.</summary>
        public Use OfItem { get; private set; }

        public Use With(IEnumerable<object> indices) => new() { NeedsIdentity = true, Indices = new(indices), OfItem = OfItem };

        /// <summary>Whether a method writes to an NDArray, or gives the means to.</summary>
        public static bool WritesArrays(MethodBase method)
            => TouchesArrays(method) && ((method as MethodInfo)?.ReturnType == typeof(IntPtr) || method.Name is "set_Item" or "shuffle");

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
                NeedsIdentity = true;
                if (!field.IsProgram() && taker.Code != OpCodes.Stfld)
                    Follow(code, at);
            }
            else if (taker.Code == OpCodes.Dup && code[at + 1] is { Name: "brtrue.s", Operand: long target } && code[at + 2].Code == OpCodes.Pop)
                // This is ?. or ??.
                Follow(code, Array.FindIndex(code, each => each.Offset == target) - 1);
            else if (isFirst && IndexOf(taker, callee, code[at - 1]) is { } index)
            {
                NeedsIdentity |= Indices.Add(index);
                (OfItem ??= new()).Follow(code, at);
            }
            else if (!NeedsOnlyTheSize(taker, callee, isFirst))
                Add(NeedsOnlyTheIdentity(taker, callee, isFirst) ? Identity : IsOp(callee) ? ByOps : Whole);
        }

        /// <summary>True when this grew.</summary>
        public bool Add(Use other)
        {
            var before = (NeedsIdentity, NeedsItems, NeedsArrayElements, Indices.Count);
            NeedsIdentity |= other.NeedsIdentity;
            NeedsItems |= other.NeedsItems;
            NeedsArrayElements |= other.NeedsArrayElements;
            Indices.UnionWith(other.Indices);
            var hasItemGrown = other.OfItem is not null && (OfItem ??= new()).Add(other.OfItem);
            return hasItemGrown || before != (NeedsIdentity, NeedsItems, NeedsArrayElements, Indices.Count);
        }

        /// <summary>The code sets the field, so any other value there is news.</summary>
        public void NoteWrite() => NeedsIdentity = true;

        static bool IsTensors(Type type) => type == typeof(Tensor) || type == typeof(Tensors) || type == typeof(Tensor[]);

        static bool Is(MethodBase method, params Type[] generics)
            => method?.DeclaringType is { IsGenericType: true } type && generics.Contains(type.GetGenericTypeDefinition());

        // A cast, like a function of any object, may give the array itself back. Those of a class of ops never do.
        static bool IsOp(MethodBase callee) => HasOnlyOps(callee?.DeclaringType) || (callee is MethodInfo { IsVirtual: false } method && method.ReturnType == typeof(Tensor)
            && Origins.Of(method.DeclaringType) == Origin.Library && (method.IsStatic || method.DeclaringType == typeof(tensorflow))
            && !method.IsGenericMethod && method.Name is not ("cast" or "op_Implicit")
            && method.GetParameters().All(each => each.ParameterType != typeof(object)));

        static bool HasOnlyOps(Type type) => type is not null && Origins.Of(type) == Origin.Library
            && (type.IsDefined(typeof(OnlyOpsAttribute), inherit: false) || HasOnlyOps(type.DeclaringType));

        static bool NeedsOnlyTheSize(Instruction taker, MethodBase callee, bool isFirst)
            => (isFirst && taker.Name is "ldlen" or "brtrue" or "brtrue.s" or "brfalse" or "brfalse.s")
                || (isFirst && callee is { IsStatic: false, DeclaringType: var owner } && Sizes.Contains(callee.Name)
                    && (owner == typeof(Tensor) || Origins.Of(owner) == Origin.Framework))
                || IsLinq(taker, callee, nameof(Enumerable.Count));

        // The last two are what a record's own Equals and ToString do with its fields.
        static bool NeedsOnlyTheIdentity(Instruction taker, MethodBase callee, bool isFirst)
            => taker.Name is "ceq" or "cgt.un" || (Is(callee, typeof(EqualityComparer<>)) && !isFirst)
                || (callee?.DeclaringType == typeof(StringBuilder) && !isFirst && callee.GetParameters()[0].ParameterType == typeof(object));

        static bool IsLinq(Instruction taker, MethodBase callee, string name)
            => callee?.DeclaringType == typeof(Enumerable) && callee.Name == name && taker.Takes == 1;

        /// <summary>Null unless this takes one item of a list, by a number or a field.</summary>
        static object IndexOf(Instruction taker, MethodBase callee, Instruction last)
        {
            if (IsLinq(taker, callee, nameof(Enumerable.First)))
                return 0;
            var takesAnItem = taker.Name.StartsWith("ldelem", StringComparison.Ordinal)
                || (Is(callee, typeof(List<>), typeof(IList<>), typeof(IReadOnlyList<>)) && callee.Name == "get_Item");
            return takesAnItem && (last.Operand is int || (last.Name is "ldfld" or "ldsfld" && last.Operand is FieldInfo field && field.IsProgram()))
                ? last.Operand
                : null;
        }
    }
}
