using System;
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

        /// <summary>The context that made the variables among these tensors: this thread's if there are none, and null if several did.</summary>
        public static Context HomeOf(Tensor[] tensors)
        {
            Context found = null;
            foreach (var tensor in tensors)
                if (Homes.TryGetValue(tensor, out var home) && home != (found ??= home))
                    return null;
            return found ?? tf.Context;
        }

        /// <summary>
        /// Assigns to a variable in the context that made it. Every other op finds a variable through its handle, but this
        /// one goes by name, and in another context it would make a second variable that nothing reads.
        /// </summary>
        public static Tensor[] Execute(OpCall call)
        {
            if (call.Signature.Name != "VarHandleOp")
                return In(HomeOf(call.Inputs), () => EagerOps.Execute(call));
            var outputs = EagerOps.Execute(call);
            Homes.Add(outputs[0], tf.Context);
            return outputs;
        }

        /// <summary>Runs ops in a context that may be another thread's.</summary>
        public static Tensor[] In(Context home, Func<Tensor[]> run)
        {
            var own = tf.Context;
            if (home == own)
                return run();
            // Only the native half is borrowed: the rest is the other thread's mode and device.
            var visitor = (Context)Clone.Invoke(own, null);
            NonPublic.ContextHandle.SetValue(visitor, NonPublic.ContextHandle.GetValue(home));
            _contexts.Value = visitor;
            try
            {
                return run();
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
                GlobalSeed.Follow(context);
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
