using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Tensorflow;

namespace GradGap
{
    /// <summary>Whose code a type is.</summary>
    internal enum Origin
    {
        /// <summary>Anything that is not one of the others. Its IL is read.</summary>
        Program,

        /// <summary>The binding and this library. What they compute, they compute with ops.</summary>
        Library,

        /// <summary>.NET itself, of which only the listed part is understood.</summary>
        Framework,
    }

    /// <summary>Tells code apart by its assembly, and lists the part of .NET that has no state but the objects it is given.</summary>
    internal static class Origins
    {
        static readonly ConcurrentDictionary<Type, Origin> Known = new();

        static readonly HashSet<string> FrameworkKeys = new(
            new[] { typeof(object), typeof(Enumerable), typeof(Stack<>) }.Select(type => KeyOf(type.Assembly)).Append("CC-7B-13-FF-CD-2D-DD-51"));

        static readonly HashSet<string> BindingsOwn = new(typeof(Tensor).Assembly.GetReferencedAssemblies().Select(each => each.Name));

        static readonly string[] PlainNamespaces =
        {
            "System.Collections", "System.Globalization", "System.Numerics", "System.Runtime.CompilerServices", "System.Runtime.Intrinsics",
            "System.Runtime.ExceptionServices", "System.Text.RegularExpressions",
        };

        static readonly HashSet<string> PlainTypes = new(
            (In("System", "Object ValueType Enum String Decimal Half Int128 UInt128 Math MathF Convert BitConverter Buffer Array ArraySegment "
                + "Nullable Tuple ValueTuple TupleExtensions Lazy Span ReadOnlySpan Memory ReadOnlyMemory MemoryExtensions Index Range "
                + "HashCode TimeSpan DateTime DateTimeOffset Guid Random StringComparer CharEnumerator FormattableString Delegate "
                + "MulticastDelegate GC")
            + In("System.Linq", "Enumerable Lookup ImmutableArrayExtensions") + In("System.Text", "StringBuilder")
            + In("System.Diagnostics", "Debug Trace") + In("System.Runtime.InteropServices", "MemoryMarshal CollectionsMarshal")
            + In("System.Threading", "Interlocked Volatile Monitor Lock CancellationToken CancellationTokenSource")
            + In("System.Threading.Tasks", "Task ValueTask")).Split(' '));

        // Of the types above, what reads the clock, draws from a hidden generator or hands work to another thread.
        static readonly HashSet<string> OpenMembers = new(
            "get_Now get_UtcNow get_Today NewGuid CreateVersion7 get_Shared Shuffle Run Start get_Factory ContinueWith Delay Yield".Split(' '));

        // Of other types, printing and asking for a type's name.
        static readonly HashSet<string> PlainMembers = new(
            (In("System.Console", "Write WriteLine get_Out get_Error") + In("System.IO.TextWriter", "Write WriteLine Flush")
            + In("System.Type", "GetTypeFromHandle op_Equality op_Inequality get_FullName") + In("System.Reflection.MemberInfo", "get_Name")
            + In("System.Environment", "get_NewLine get_CurrentManagedThreadId get_ProcessorCount")).Split(' '));

        public static Origin Of(Type type) => Known.GetOrAdd(type, Find);

        public static bool IsProgram(this MemberInfo member) => Of(member as Type ?? member.DeclaringType) == Origin.Program;

        /// <summary>Whether it comes from a package that the binding needs, such as its JSON reader.</summary>
        public static bool IsBindingsOwn(Type type) => BindingsOwn.Contains(type.Assembly.GetName().Name);

        /// <summary>Whether a type of .NET keeps all its state in its fields.</summary>
        public static bool IsPlain(Type type) => type.IsArray || type.IsPrimitive || type.IsEnum || type.IsInterface
            || typeof(Delegate).IsAssignableFrom(type) || typeof(Exception).IsAssignableFrom(type)
            || (!(type.IsGenericType ? type.GetGenericTypeDefinition() : type).IsVisible ? type.BaseType != typeof(Random) && IsPlain(type.BaseType)
                : type.IsNested ? IsPlain(type.DeclaringType)
                : PlainTypes.Contains(NameOf(type)) || PlainNamespaces.Any(each => $"{type.Namespace}.".StartsWith($"{each}.", StringComparison.Ordinal)));

        /// <summary>Whether a method of .NET depends on its arguments alone, and changes nothing else.</summary>
        public static bool IsPlain(MethodBase method) => method.DeclaringType is var type && IsPlain(type)
            ? type == typeof(Random) ? method.Name != "get_Shared" && !(method.IsConstructor && method.GetParameters().Length == 0)
                : type.Namespace == "System.Runtime.CompilerServices" || !OpenMembers.Contains(method.Name)
            : PlainMembers.Contains($"{NameOf(type)}.{method.Name}");

        /// <summary>Without the marks that the compiler gives to a lambda, a generic type or the field behind a property.</summary>
        public static string Title(this MemberInfo member) => member.Name.Split('<', '>', '`').FirstOrDefault(part => part.Length > 0);

        static string NameOf(Type type) => $"{type.Namespace}.{type.Title()}";

        static string In(string owner, string names) => string.Concat(names.Split(' ').Select(name => $"{owner}.{name} "));

        static string KeyOf(Assembly assembly) => BitConverter.ToString(assembly.GetName().GetPublicKeyToken() ?? new byte[0]);

        static Origin Find(Type type)
        {
            if (type.IsArray || FrameworkKeys.Contains(KeyOf(type.Assembly)))
                return Origin.Framework;
            // A program may compile our source along with its own, and then the assembly is not enough.
            var isLibrary = type.Assembly == typeof(Origins).Assembly
                ? type.Namespace is "GradGap" or "GradGap.Keras" or "GradGap.Releases" or "GradGap.Releases.Chosen"
                : type.Assembly == typeof(Tensor).Assembly || type.Assembly.GetName().Name is "Tensorflow.Keras" or "GradGap.Keras";
            return isLibrary ? Origin.Library : Origin.Program;
        }
    }
}
