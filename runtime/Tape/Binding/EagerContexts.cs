using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;
using Tensorflow;
using Tensorflow.Contexts;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>
    /// The binding gives each thread a native context, and frees it when the thread ends, although tensors and variables
    /// still point into it. Here it is kept, for the next new thread.
    /// </summary>
    internal static class EagerContexts
    {
        static readonly Dictionary<Context, Thread> Users = new();
        static readonly ConditionalWeakTable<Tensor, Context> Homes = new();
        static readonly MethodInfo Clone = typeof(object).GetMethod(nameof(MemberwiseClone), BindingFlags.Instance | BindingFlags.NonPublic);
        static ThreadLocal<Context> _contexts;

        public static void Install()
        {
            var original = (ThreadLocal<Context>)NonPublic.Contexts.GetValue(tf);
            NonPublic.Contexts.SetValue(tf, _contexts = new(() => Take(original.IsValueCreated ? original.Value : null)));
        }

        /// <summary>Whether <see cref="Execute"/> must see this op.</summary>
        public static bool Takes(string op) => op is "VarHandleOp" or "AssignVariableOp";

        /// <summary>Whether this is the handle of a variable that another thread made.</summary>
        public static bool IsForeign(Tensor handle) => Homes.TryGetValue(handle, out var home) && home != tf.Context;

        /// <summary>
        /// Assigns to a variable in the context that made it. Every other op finds a variable through its handle, but this
        /// one goes by name, and in another context it would make a second variable that nothing reads.
        /// </summary>
        public static Tensor[] Execute(OpCall call)
        {
            if (call.Signature.Name == "VarHandleOp")
            {
                var outputs = EagerOps.Execute(call);
                Homes.Add(outputs[0], tf.Context);
                return outputs;
            }
            var own = tf.Context;
            if (!Homes.TryGetValue(call.Inputs[0], out var home) || home == own)
                return EagerOps.Execute(call);
            // Only the native half is borrowed: the rest is the other thread's mode and device.
            var visitor = (Context)Clone.Invoke(own, null);
            NonPublic.ContextHandle.SetValue(visitor, NonPublic.ContextHandle.GetValue(home));
            _contexts.Value = visitor;
            try
            {
                return EagerOps.Execute(call);
            }
            finally
            {
                _contexts.Value = own;
            }
        }

        static Context Take(Context existing)
        {
            lock (Users)
            {
                var context = existing ?? Unused() ?? new Context();
                Users[context] = Thread.CurrentThread;
                return context;
            }
        }

        /// <summary>The context of a thread that has ended, made like a new one.</summary>
        static Context Unused()
        {
            foreach (var pair in Users)
                if (!pair.Value.IsAlive)
                {
                    var context = pair.Key;
                    NonPublic.ContextModes.SetValue(context, new ContextSwitchStack(true, false));
                    NonPublic.ContextDevice.Invoke(context, new object[] { "", null });
                    context.ScopeName = "";
                    context.set_global_seed(null);
                    return context;
                }
            return null;
        }
    }
}
