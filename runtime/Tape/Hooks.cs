using System;
using System.ComponentModel;
using System.Runtime.CompilerServices;
using Tensorflow;

namespace GradGap
{
    /// <summary>A way in for other assemblies. What a program sets here runs after the corrections of GradGap.Keras.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static class Hooks
    {
        static readonly ConditionalWeakTable<Tensor, Func<string>> NullReasons = new();
        static Func<FastPathOpExecInfo, Func<FastPathOpExecInfo, Tensor[]>, Tensor[]> _aroundOp;
        static Func<Tensor[], Tensor[]> _targets;

        /// <summary>Runs in place of each eager op of the binding, and is given the function that runs the op.</summary>
        public static Func<FastPathOpExecInfo, Func<FastPathOpExecInfo, Tensor[]>, Tensor[]> AroundOp
        {
            get => _aroundOp;
            set
            {
                _aroundOp = value;
                Stages.Add<ProgramsHooks>(StagePlace.Program);
            }
        }

        /// <summary>Gives the targets that tf.GradientTape() differentiates, in place of those it was asked for.</summary>
        public static Func<Tensor[], Tensor[]> Targets
        {
            get => _targets;
            set
            {
                _targets = value;
                Stages.Add<ProgramsHooks>(StagePlace.Program);
            }
        }

        /// <summary>Runs a raw op, and records it on any open tape.</summary>
        /// <param name="op">The op's name.</param>
        /// <param name="inputs">A Tensor or a Tensor[] for each input of the op.</param>
        /// <param name="attrs">Names and values in turn. Numbers are long or double.</param>
        public static Tensor[] Run(string op, object[] inputs, params object[] attrs) => OpRunner.Run(op, inputs, attrs);

        /// <summary>Takes rows from a variable without reading the rest of it.</summary>
        public static Tensor Rows(IVariableV1 table, Tensor rows)
        {
            if (rows.op is not null || !Binding.tf.Context.executing_eagerly())
                return Run("GatherV2", new object[] { table.AsTensor(), rows, Binding.tf.constant(0) })[0];
            KnownVariables.Add(table);
            if (table.IsTrainable())
                Recorder.Current.Announce(table);
            return Run("ResourceGather", new object[] { table.Handle, rows }, "dtype", table.dtype)[0];
        }

        /// <summary>Changes a gradient. Of a sparse one it changes the slices, as Python's clipping does.</summary>
        public static Tensor OnSlices(Tensor gradient, Func<Tensor, Tensor> change)
            => gradient is SparseGradient sparse ? sparse.With(change(sparse.Slices)) : change(gradient);

        /// <summary>Keeps a step that is being traced from being compiled. The reason follows the word "it".</summary>
        public static void StayEager(string reason) => Tracing.Current?.Abandon(reason);

        /// <summary>Why a variable's latest gradient was null; null when it was not, or when no tape computed it.</summary>
        public static string WhyNull(IVariableV1 variable)
            => NullReasons.TryGetValue(variable.Handle, out var reason) && reason() is { } text
                ? text.Replace("he source", $"he variable {variable.Name}").Replace(
                    "a tensor that is not a variable must be passed to watch() before it is used",
                    variable.IsTrainable() ? "it was not read while the tape recorded" : "it is not trainable")
                : null;

        /// <summary>Keeps what <see cref="WhyNull"/> needs, once GradGap.Keras is in use.</summary>
        internal static Tensor[] NoteNulls(Recording recording, Tensor[] targets, Tensor[] sources, Tensor[] gradients)
        {
            if ((Targets is null && !Stages.Has(StagePlace.Keras)) || targets.Length == 0)
                return gradients;
            Stages.Current[StagePlace.Keras]?.NoteGradient(targets, sources, recording.Tracks);
            lock (NullReasons)
                for (var i = 0; i < sources.Length; i++)
                {
                    var (source, target) = (sources[i], targets[0]);
                    NullReasons.Remove(source);
                    if (gradients[i] is null && source.DType() == TF_DataType.TF_RESOURCE)
                    {
                        // A persistent tape holds its tensors, so it is not kept alive for this.
                        var (spent, open) = (recording.IsSpent ? recording : null, new WeakReference<Recording>(recording));
                        NullReasons.Add(source, () => open.TryGetTarget(out var tape)
                            ? NullReason.Find(spent ?? tape, target, new Source(source)) : null);
                    }
                }
            return gradients;
        }

        sealed class ProgramsHooks : Stage
        {
            public override Func<FastPathOpExecInfo, Tensor[]> Around(Func<FastPathOpExecInfo, Tensor[]> next)
                => op => _aroundOp is { } around ? around(op, next) : next(op);

            public override Tensor[] Targets(Tensor[] targets) => _targets?.Invoke(targets) ?? targets;
        }
    }
}
