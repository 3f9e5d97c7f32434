using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Tensorflow;
using Tensorflow.Contexts;

namespace GradGap
{
    /// <summary>
    /// A function's place in the eager contexts, of which each thread has one. When this object is collected the function
    /// leaves them all, with its kernels. So whatever may still run the function, or name it, must hold this.
    /// </summary>
    internal sealed class Registration
    {
        // Entries are reached from here, as a weak reference that only a dead object holds is cleared before that is finalized.
        static readonly Dictionary<string, Entry> ByName = new();

        readonly Entry _entry;

        /// <param name="name">One that no living registration has.</param>
        /// <param name="owner">What <see cref="OwnerOf"/> gives while it lives.</param>
        public Registration(string name, object owner = null)
        {
            _entry = new Entry { Name = name, Owner = new(owner) };
            lock (ByName)
            {
                if (ByName.TryGetValue(name, out var awaitingFinalizer))
                    Remove(awaitingFinalizer);
                ByName[name] = _entry;
            }
        }

        ~Registration()
        {
            // .NET Framework finalizes everything at exit, the contexts too.
            if (!Environment.HasShutdownStarted && !AppDomain.CurrentDomain.IsFinalizingForUnload())
                lock (ByName)
                    if (ByName.TryGetValue(_entry.Name, out var current) && current == _entry)
                        Remove(_entry);
        }

        public string Name => _entry.Name;

        public static string[] Names()
        {
            lock (ByName)
                return ByName.Keys.ToArray();
        }

        public static object OwnerOf(string name)
        {
            lock (ByName)
                return ByName.TryGetValue(name, out var entry) && entry.Owner.TryGetTarget(out var owner) ? owner : null;
        }

        public bool IsIn(Context context)
        {
            foreach (var each in _entry.Contexts)
                if (each.TryGetTarget(out var other) && other == context)
                    return true;
            return false;
        }

        /// <summary>By name, as old releases cannot add or remove a function in eager mode.</summary>
        public void AddTo(Context context, FunctionDef definition)
        {
            (typeof(Context).GetMethod("add_function_def")
                ?? throw new NotSupportedException($"TensorFlow.NET {Registry.BindingVersion} lacks Context.add_function_def."))
                .Invoke(context, new object[] { definition });
            lock (ByName)
                _entry.Contexts = _entry.Contexts.Where(each => each.TryGetTarget(out _)).Append(new(context)).ToArray();
            GC.KeepAlive(this);
        }

        /// <summary>The function as an op. Its attributes are a serialised ConfigProto, without which nothing is optimised, and an executor.</summary>
        public OpSignature AsOp(OpDef signature)
        {
            signature.Name = Name;
            foreach (var name in new[] { "config_proto", "executor_type" })
                signature.Attr.Add(new OpDef.Types.AttrDef { Name = name, Type = "string" });
            return new OpSignature(signature);
        }

        static void Remove(Entry entry)
        {
            ByName.Remove(entry.Name);
            foreach (var each in entry.Contexts)
                try
                {
                    if (each.TryGetTarget(out var context))
                        typeof(Context).GetMethod("remove_function")?.Invoke(context, new object[] { entry.Name });
                }
                catch (TargetInvocationException error) when (error.InnerException is TensorflowException or ObjectDisposedException)
                {
                    // The program has removed the function, or the whole context. An error in a finalizer would end the process.
                    continue;
                }
        }

        sealed class Entry
        {
            public string Name;
            public WeakReference<object> Owner;

            // Exchanged, never changed, so that a call needs no lock.
            public volatile WeakReference<Context>[] Contexts = new WeakReference<Context>[0];
        }
    }
}
