using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace GradGap
{
    /// <summary>All of the program's code that a step may run, and the fields that it uses. A captured local variable is a field too.</summary>
    internal sealed class Reach
    {
        const int MostMethods = 4000;
        const BindingFlags Members = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;

        static readonly ConditionalWeakTable<MethodBase, Instruction[]> Bodies = new();

        readonly HashSet<MemberInfo> _seen = new();
        readonly Queue<MethodBase> _pending = new();
        readonly Dictionary<(Module, int), Use> _uses = new();
        readonly HashSet<(Module, int)> _written = new();

        // An override runs only if something calls a virtual method of its name.
        readonly HashSet<string> _called = new();
        readonly List<(string Slot, MethodBase Method)> _overrides = new();

        public HashSet<FieldInfo> Statics { get; } = new();

        /// <summary>The methods that have been read.</summary>
        public List<(MethodBase Method, Instruction[] Code)> Code { get; } = new();

        /// <summary>Whether any of it may look into an NDArray.</summary>
        public bool TouchesArrays { get; private set; }

        public bool WritesArrays { get; private set; }

        /// <summary>What it does that cannot be watched, after the word "it". Or null.</summary>
        public string Problem { get; private set; }

        /// <summary>Null for a field that none of it names.</summary>
        public Use UseOf(FieldInfo field) => _uses.TryGetValue(KeyOf(field), out var use) ? use : null;

        public bool Writes(FieldInfo field) => _written.Contains(KeyOf(field));

        public void Add(MethodBase method)
        {
            if (!_seen.Add(method))
                return;
            if (method.DeclaringType is not { } type)
            {
                Problem ??= Unwatched("calls code that was made at run time");
                return;
            }
            // A struct has no constructor call, and the state of an async method is one.
            foreach (var argument in type.GetGenericArguments().Concat(method.IsGenericMethod ? method.GetGenericArguments() : Type.EmptyTypes))
                if (argument.IsValueType)
                    Add(argument);
            if (method.IsVirtual || method.IsAbstract)
                _called.Add(method.Name);
            if (method.IsConstructor && !method.IsStatic)
                Add(type);
            if (!type.IsProgram())
                (TouchesArrays, WritesArrays) = (TouchesArrays || Use.TouchesArrays(method), WritesArrays || Use.WritesArrays(method));
            else if (!method.IsAbstract && !typeof(Delegate).IsAssignableFrom(type))
                _pending.Enqueue(method);
            if (Origins.Of(type) == Origin.Framework && !Origins.IsPlain(method))
                Problem ??= Refusal(method);
        }

        /// <summary>There is an object of this type. The library or .NET may call whatever of theirs it overrides.</summary>
        public void Add(Type type)
        {
            if (type.IsGenericParameter || type.IsInterface || !type.IsProgram() || typeof(Delegate).IsAssignableFrom(type) || !_seen.Add(type))
                return;
            var slots = type.GetMethods(Members).Where(method => method.IsVirtual).Select(method => (Slot: method.GetBaseDefinition(), method))
                .Concat(type.GetInterfaces().Select(type.GetInterfaceMap).SelectMany(map => map.InterfaceMethods.Zip(map.TargetMethods, (a, b) => (a, b))));
            foreach (var (slot, method) in slots)
                if (method?.IsProgram() != true || method.Name == "Finalize")
                    continue;
                else if (slot.IsProgram() || (slot.DeclaringType == typeof(IDisposable) && !typeof(System.Collections.IEnumerator).IsAssignableFrom(type)))
                    _overrides.Add((slot.Name, method));
                else
                    Add(method);
        }

        /// <summary>Reads the methods that were added, and all that they lead to. False when there were none.</summary>
        public bool Grow()
        {
            var grew = false;
            while (Problem is null)
            {
                if (_pending.Count == 0)
                    foreach (var (_, method) in _overrides.Where(each => _called.Contains(each.Slot)).ToArray())
                        Add(method);
                if (_pending.Count == 0)
                    break;
                grew = true;
                Read(_pending.Dequeue());
                if (_seen.Count > MostMethods)
                    Problem ??= Unwatched($"may run over {MostMethods} methods");
            }
            return grew;
        }

        public static string Unwatched(string what) => $"{what}, which cannot be watched. Do that outside the step, or compile it with key:";

        public static (Module, int) KeyOf(FieldInfo field) => (field.Module, field.MetadataToken);

        static string Refusal(MethodBase method)
        {
            var (type, name) = (method.DeclaringType, method.Name.Replace("get_", ""));
            var call = method.IsConstructor ? $"new {type.Title()}" : $"{type.Title()}.{name}";
            return type == typeof(Random) ? $"draws random numbers in C#, with {call}. Use tf.random"
                : type.Assembly.GetName().Name == "Microsoft.CSharp" ? "uses dynamic, which hides what it calls. Name the type, or compile it with key:"
                : type.Namespace == typeof(System.Threading.Tasks.Task).Namespace || type == typeof(System.Threading.Thread)
                    ? Unwatched($"runs ops on another thread or waits for one, with {call}")
                : Unwatched($"calls {call}");
        }

        /// <summary>False for the handlers that the compiler writes, which end a using, a foreach or a lock, or fail a task.</summary>
        static bool Reacts(ExceptionHandlingClause clause, Instruction[] code)
        {
            var handler = Array.FindAll(code, each => (uint)(each.Offset - clause.HandlerOffset) < clause.HandlerLength);
            var calls = handler.Select(each => each.Operand).OfType<MethodBase>().ToArray();
            return clause.Flags is ExceptionHandlingClauseOptions.Finally or ExceptionHandlingClauseOptions.Fault
                ? calls.Length != 1 || !(calls[0].Name.EndsWith("Dispose", StringComparison.Ordinal)
                    || calls[0].DeclaringType == typeof(System.Threading.Monitor))
                : !calls.Any(call => call.Name == "SetException" && call.DeclaringType.Namespace == typeof(AsyncTaskMethodBuilder).Namespace);
        }

        void Read(MethodBase method)
        {
            try
            {
                if (method.GetMethodBody() is not { } body)
                    Problem ??= Unwatched($"calls the native function {method.Name}");
                else if (Bodies.GetValue(method, Instruction.Of) is var code && body.ExceptionHandlingClauses.Any(clause => Reacts(clause, code)))
                    Problem ??= $"has a catch or a finally in {method.Title()}, which a compiled call would not run when an op fails. "
                        + "Put it around the call, or compile it with key:";
                else
                {
                    Code.Add((method, code));
                    Read(code);
                }
            }
            catch (Exception error) when (error is TypeLoadException or System.IO.IOException or ArgumentException or MissingMemberException
                or BadImageFormatException or InvalidOperationException or NotSupportedException)
            {
                Problem ??= Unwatched($"calls {method.Title()}, whose code cannot be read ({error.Message.Trim()})");
            }
        }

        void Read(Instruction[] code)
        {
            for (var i = 0; i < code.Length; i++)
                switch (code[i].Operand)
                {
                    case MethodBase callee:
                        Add(callee);
                        break;
                    case Type type when type.IsValueType || code[i].Code == OpCodes.Constrained:
                        Add(type);
                        break;
                    // In the others the compiler keeps its delegates.
                    case FieldInfo field when field.IsProgram() && !field.Name.StartsWith("<>9", StringComparison.Ordinal):
                        Note(field, code, i);
                        break;
                    case FieldInfo field when code[i].Code == OpCodes.Stsfld && !field.IsProgram():
                        Problem ??= Unwatched($"sets {field.DeclaringType.Title()}.{field.Name}");
                        break;
                    case null when code[i].Code == OpCodes.Calli:
                        Problem ??= Unwatched("calls a function pointer");
                        break;
                }
        }

        void Note(FieldInfo field, Instruction[] code, int at)
        {
            if (UseOf(field) is not { } use)
                _uses[KeyOf(field)] = use = new Use();
            if (code[at].Name is not ("ldfld" or "ldsfld"))
                _written.Add(KeyOf(field));
            if (code[at].Name is "stfld" or "stsfld")
                use.NoteWrite();
            else
                use.Follow(code, at);
            if (field.IsStatic && field.DeclaringType.ContainsGenericParameters)
                Problem ??= Unwatched($"uses the field {field.Title()} of a generic class, from a generic virtual method");
            else if (field.IsStatic)
                Statics.Add(field);
        }
    }
}
