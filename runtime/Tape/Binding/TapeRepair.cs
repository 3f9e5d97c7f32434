using System;
using System.Linq;
using System.Reflection;
using System.Threading;
using Tensorflow;
using Tensorflow.Eager;
using Tensorflow.Gradients;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>Puts our runner and our stack of tapes in place of the binding's, once all that this takes is seen to be there.</summary>
    internal static class TapeRepair
    {
        static readonly object Installing = new();

        public static bool IsInstalled { get; private set; }

        /// <summary>True when this call changed the binding.</summary>
        public static bool Install()
        {
            lock (Installing)
            {
                // The tape of a release that takes no unconnected_gradients is another design, without "Invalid tape state.".
                if (IsInstalled || typeof(IEagerRunner).GetMethod(nameof(TapeRunner.TFE_TapeGradient))?.GetParameters().Length == 4)
                    return false;
                foreach (var member in typeof(NonPublic).GetFields())
                    if (member.GetValue(null) is null)
                        throw Differs(member.Name);
                RequireOverrides(typeof(TapeRunner), typeof(IEagerRunner));
                RequireOverrides(typeof(AdoptedTape), typeof(ITape));
                RequireOverrides(typeof(VariableListener), typeof(ITape));
                // The binding fills this table on first use, and lets other threads read it half full.
                op_def_registry.get_registered_ops();
                NonPublic.Runners.SetValue(tf, new ThreadLocal<IEagerRunner>(() => new TapeRunner()));
                EagerContexts.Install();
                TapeStack.Install();
                Dispatch.Install();
                return IsInstalled = true;
            }
        }

        /// <summary>
        /// The binding's members are not virtual, so ours hide them and implement the interface anew. That compiles
        /// against any release, and takes effect only where the signatures agree.
        /// </summary>
        static void RequireOverrides(Type ours, Type contract)
        {
            var used = ours.GetInterfaceMap(contract).TargetMethods;
            foreach (var method in ours.GetMethods(BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly))
                if (!used.Contains(method))
                    throw Differs($"{contract.Name}.{method.Name}");
        }

        static Exception Differs(string member) => new NotSupportedException(
            $"Repair() cannot mend the tape of TensorFlow.NET {Registry.BindingVersion}: {member} is missing or has changed. "
            + "Nothing was changed. Register() still adds the missing gradients.");
    }
}
