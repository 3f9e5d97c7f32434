using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;
using Tensorflow;

namespace GradGap
{
    /// <summary>
    /// All that the library reads from the call stack: which part of the binding asks for something, where nothing else says so.
    /// The JIT may leave any frame out, so "no" is the safe answer to each question, and the only one if the stack cannot be read.
    /// </summary>
    internal sealed class CallStack
    {
        static readonly Lazy<CallStack> Checked = new(() => new CallStack(() => new StackTrace().GetFrames().Select(frame => frame.GetMethod())));
        static readonly Regex DotNet = new("^(System|mscorlib|netstandard)[.,]");

        readonly Func<IEnumerable<MethodBase>> _read;

        /// <param name="read">The methods that led to its call, innermost first.</param>
        public CallStack(Func<IEnumerable<MethodBase>> read)
        {
            _read = read;
            if (IsReadable = ShowsItsReader())
                return;
            Console.Error.WriteLine(
                "GradGap warning: this runtime does not show the call stack. Sparse gradients are clipped as dense ones, "
                + "more steps run eagerly, and tf.gradients and tf.Function may refuse loops and loaded models.");
        }

        public static CallStack Current => Checked.Value;

        public bool IsReadable { get; }

        /// <summary>Where the program's own code is now, such as " at File.cs:12", or else "". For messages only.</summary>
        public static string Place() => new Site().ToString();

        /// <summary>Whether the op is a part of the binding's clipping. Otherwise it is on the whole tensor.</summary>
        public bool IsClipping() => BindingsCallers().Contains(typeof(clip_ops));

        /// <summary>Whether a shape is being read by a helper that does nothing with its sizes. Otherwise a compiled step checks them.</summary>
        public bool NeedsOnlyTheRank()
            => Callers().FirstOrDefault(method => !typeof(Tensor).IsAssignableFrom(Owner(method))) is { } reader
            && (Owner(reader) == typeof(Tensorflow.Framework.common_shapes)
                // The JIT inlines that class into the reductions, which read no shape of their own.
                || ((reader.DeclaringType == typeof(math_ops) || reader.DeclaringType == typeof(tensorflow)) && reader.Name.Contains("reduce_"))
                || (Owner(reader) == typeof(array_ops) && reader.Name.Contains("<rank_internal>")));

        /// <summary>
        /// Whether our gradient can take over for the function that is being called. Otherwise the binding's own runs, which fails on
        /// most loaded models, but alone knows the gradients that C# attached to the ops of a function that is traced by hand.
        /// </summary>
        public bool CallsAWrappedFunction() => HasLostItsWrapper() || BindingsCallers().Any(
            type => type.FullName is "Tensorflow.Functions.TracingCompiler" or "Tensorflow.Function"
                || type.Namespace == "Tensorflow.Training.Saving.SavedModel");

        /// <summary>Whether tf.gradients is looking a gradient up. Otherwise it throws for a loop that reads a variable.</summary>
        public bool IsTfGradients(Type asker)
            => Callers().Select(Owner).FirstOrDefault(type => type != asker && type != typeof(ops)) == typeof(gradients_util);

        public static Type Outermost(Type type) => type?.DeclaringType is { } outer ? Outermost(outer) : type;

        static Type Owner(MethodBase method) => Outermost(method?.DeclaringType);

        static bool IsBindings(Type type) => type?.Assembly == typeof(Tensor).Assembly;

        static bool IsDotNets(Type type) => DotNet.IsMatch(type.Assembly.FullName);

        // The library's sources may be compiled into the program, so its assembly does not tell them apart.
        public static bool IsPrograms(Type type) => type is not null && !IsDotNets(type) && !IsBindings(type)
            && !type.Assembly.FullName.StartsWith("Tensorflow.Keras,", StringComparison.Ordinal)
            && !(type.Namespace is "GradGap" || type.Namespace?.StartsWith("GradGap.", StringComparison.Ordinal) == true);

        // Optimised, a tf.Function reaches CallFlat by tail calls, which leave no frame.
        bool HasLostItsWrapper()
            => IsPrograms(Owner(Callers().SkipWhile(method => method.Name != "CallFlat" || !IsBindings(Owner(method))).Skip(1).FirstOrDefault()));

        IEnumerable<MethodBase> Callers() => IsReadable
            ? _read().Where(method => Owner(method) is { } type && type != typeof(CallStack) && !IsDotNets(type))
            : Enumerable.Empty<MethodBase>();

        /// <summary>The nearest unbroken run of the binding's methods.</summary>
        IEnumerable<Type> BindingsCallers() => Callers().Select(Owner).SkipWhile(type => !IsBindings(type)).TakeWhile(IsBindings);

        [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
        bool ShowsItsReader()
        {
            try
            {
                return _read().Any(method => Owner(method) == typeof(CallStack) && method.Name == nameof(ShowsItsReader));
            }
            catch (Exception error) when (error is NotSupportedException or ArgumentNullException)
            {
                return false;
            }
        }

        /// <summary>Where the program's own code is now, or was when it threw. For messages only.</summary>
        public sealed class Site
        {
            readonly StackFrame _frame;

            public Site(Exception error = null) => _frame = (error is null ? new StackTrace(fNeedFileInfo: true) : new StackTrace(error, fNeedFileInfo: true))
                .GetFrames()?.FirstOrDefault(each => IsPrograms(each.GetMethod()?.DeclaringType));

            /// <summary>How far it is before an instruction, or int.MaxValue.</summary>
            public int Before(MethodBase method, int offset)
                => method.Equals(_frame?.GetMethod()) && offset >= _frame.GetILOffset() ? offset - _frame.GetILOffset() : int.MaxValue;

            public override string ToString() => _frame is null ? ""
                : _frame.GetFileName() is { } file ? $" at {Path.GetFileName(file)}:{_frame.GetFileLineNumber()}"
                : $" in {Regex.Replace(_frame.GetMethod().Name, "^<([^>]+)>.*", "$1")}";
        }
    }
}
