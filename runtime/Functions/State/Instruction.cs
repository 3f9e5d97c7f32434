using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;

namespace GradGap
{
    /// <summary>One instruction of a method's IL.</summary>
    internal sealed class Instruction
    {
        static readonly Dictionary<short, OpCode> Codes = typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null))
            .ToDictionary(code => code.Value);

        Instruction(int offset, OpCode code, object operand) => (Offset, Code, Operand) = (offset, code, operand);

        public int Offset { get; }
        public OpCode Code { get; }
        public string Name => Code.Name;

        /// <summary>The field, method, type or integer that it names, if any. A short jump has its target's offset, as a long.</summary>
        public object Operand { get; }

        /// <summary>How many values it takes from the stack.</summary>
        public int Takes => Code.FlowControl == FlowControl.Call && Operand is MethodBase callee
            ? callee.GetParameters().Length + (callee.IsStatic || Code == OpCodes.Newobj ? 0 : 1)
            : Count(Code.StackBehaviourPop);

        /// <summary>How many it leaves there.</summary>
        public int Gives => Code.StackBehaviourPush == StackBehaviour.Varpush
            ? Operand is MethodInfo callee && callee.ReturnType != typeof(void) ? 1 : 0
            : Count(Code.StackBehaviourPush);

        /// <summary>A call of a property that only returns its field comes as a load of that field.</summary>
        public static Instruction[] Of(MethodBase method) => Array.ConvertAll(Decode(method), each
            => each.Code.FlowControl == FlowControl.Call && FieldBehind(each.Operand as MethodInfo) is { } load
                ? new Instruction(each.Offset, load.Code, load.Operand)
                : each);

        static Instruction FieldBehind(MethodInfo getter)
            => getter is { IsVirtual: false } or { IsFinal: true } && Origins.Of(getter.DeclaringType) != Origin.Framework
                && getter.GetParameters().Length == 0 && getter.GetMethodBody()?.GetILAsByteArray().Length is 6 or 7
                && Decode(getter) is var code && string.Join(" ", code.Select(each => each.Name)) is "ldarg.0 ldfld ret" or "ldsfld ret"
                ? code[code.Length - 2]
                : null;

        static int Count(StackBehaviour behaviour)
            => behaviour is StackBehaviour.Pop0 or StackBehaviour.Push0 ? 0 : behaviour.ToString().Split('_').Length;

        static Instruction[] Decode(MethodBase method)
        {
            var il = method.GetMethodBody().GetILAsByteArray();
            var decoded = new List<Instruction>();
            for (var start = 0; start < il.Length;)
            {
                var code = Codes[il[start] == 0xFE ? unchecked((short)(0xFE00 | il[start + 1])) : il[start]];
                var at = start + code.Size;
                int Word() => BitConverter.ToInt32(il, at);
                start = at + code.OperandType switch
                {
                    OperandType.InlineNone => 0,
                    OperandType.ShortInlineBrTarget or OperandType.ShortInlineI or OperandType.ShortInlineVar => 1,
                    OperandType.InlineVar => 2,
                    OperandType.InlineI8 or OperandType.InlineR => 8,
                    OperandType.InlineSwitch => 4 + 4 * Word(),
                    _ => 4,
                };
                decoded.Add(new Instruction(at - code.Size, code, code.OperandType switch
                {
                    OperandType.InlineField or OperandType.InlineMethod or OperandType.InlineType => Resolve(method, Word()),
                    OperandType.ShortInlineBrTarget => (long)start + (sbyte)il[at],
                    OperandType.InlineI => Word(),
                    OperandType.ShortInlineI => (int)(sbyte)il[at],
                    _ => code.Value - OpCodes.Ldc_I4_0.Value is >= 0 and <= 8 and var small ? small : (object)null,
                }));
            }
            return decoded.ToArray();
        }

        static MemberInfo Resolve(MethodBase method, int token) => method.Module.ResolveMember(
            token, method.DeclaringType.GetGenericArguments(), method.IsGenericMethod ? method.GetGenericArguments() : null);
    }
}
