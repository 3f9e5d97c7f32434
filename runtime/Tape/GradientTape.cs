using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>
    /// Python's tf.GradientTape. It records the ops of the thread that made it and of the work that this starts, until it is
    /// disposed, and can be differentiated after that too. The first one calls <c>Gradients.Repair()</c>.
    /// </summary>
    public sealed partial class GradientTape : IDisposable
    {
        static readonly object Starting = new();
        static volatile bool _isStarted;

        Recording _recording;
        IDisposable _open;
        bool _isDisposed;

        /// <summary>Starts to record.</summary>
        /// <param name="persistent">Whether it can be differentiated more than once.</param>
        /// <param name="watch_accessed_variables">Whether it watches every trainable variable that is read.</param>
        /// <exception cref="NotSupportedException">This release of TensorFlow.NET is too old.</exception>
        public GradientTape(bool persistent = false, bool watch_accessed_variables = true)
        {
            Start();
            _recording = new Recording(persistent, watch_accessed_variables);
            Push();
        }

        /// <summary>Makes a tensor a possible source. As in Python, this does nothing while no tape records.</summary>
        public void watch(Tensor tensor)
        {
            var id = TensorIds.Of(tensor ?? throw new ArgumentNullException(nameof(tensor)));
            if (CanWatch())
                _recording.Watch(id);
        }

        /// <summary>Makes a variable a possible source, trainable or not.</summary>
        public void watch(IVariableV1 variable)
        {
            KnownVariables.Add(variable ?? throw new ArgumentNullException(nameof(variable)));
            if (CanWatch())
                _recording.Watch(variable);
        }

        /// <inheritdoc cref="watch(IVariableV1)"/>
        public void watch(ResourceVariable variable) => watch((IVariableV1)variable);

        /// <summary>Watches each tensor.</summary>
        public void watch(IReadOnlyList<Tensor> tensors) => Array.ForEach(NotNull(tensors, nameof(tensors)), watch);

        /// <summary>Watches each variable.</summary>
        public void watch(IEnumerable<IVariableV1> variables) => Array.ForEach(NotNull(variables, nameof(variables)), watch);

        /// <summary>The variables that it watches, oldest first.</summary>
        /// <exception cref="InvalidOperationException">A variable was read only through sparse_read, which does not name it.</exception>
        public IVariableV1[] watched_variables() => _recording.WatchedVariables();

        /// <summary>Records nothing until the result is disposed. Other tapes go on.</summary>
        public IDisposable stop_recording()
        {
            if (_recording.IsSpent)
                throw new RuntimeError("Trying to stop recording a tape which is not recording.");
            if (_open is null)
                throw new ValueError("Tape is not recording.");
            // Work that was started before may be running now, and its ops are not meant to be left out.
            var pause = new Region(_recording.HearElsewhere);
            Pop();
            return new Scope(() =>
            {
                using var end = pause;
                if (!_isDisposed)
                    Push();
            });
        }

        /// <summary>Records again until the result is disposed, like a second <c>with tape:</c> in Python.</summary>
        public IDisposable record()
        {
            Push();
            var wasDisposed = _isDisposed;
            _isDisposed = false;
            // Inside stop_recording(), the end of this block is not the end of the tape.
            return new Scope(() =>
            {
                _isDisposed |= wasDisposed;
                if (_open is not null)
                    Pop();
            });
        }

        /// <summary>Forgets all that was watched and recorded, and goes on recording.</summary>
        public void reset()
        {
            Pop();
            _recording = new Recording(_recording.IsPersistent, _recording.WatchesVariables);
            Push();
        }

        /// <summary>Stops recording, like the end of Python's <c>with</c> block.</summary>
        public void Dispose()
        {
            _isDisposed = true;
            if (_open is not null)
                Pop();
        }

        /// <summary>Mends the binding, the first time.</summary>
        internal static void Start()
        {
            if (_isStarted)
                return;
            lock (Starting)
            {
                TapeRepair.Install();
                if (!TapeRepair.IsInstalled)
                    throw new NotSupportedException(
                        $"GradGap's tape needs TensorFlow.NET 0.100.5 or later, and this is {Registry.BindingVersion}. Use tf.GradientTape().");
                RepairGradients();
                _isStarted = true;
            }
        }

        /// <summary>What <c>Gradients.Repair()</c> does, for the layers that cannot name it. It is content with an old release.</summary>
        internal static void Repair() => RepairGradients();

        /// <summary>The generated code, which knows the gradients, supplies this.</summary>
        static partial void RepairGradients();

        static T[] NotNull<T>(IEnumerable<T> items, string name) where T : class
            => items?.ToArray() is { } array && Array.TrueForAll(array, item => item is not null)
                ? array
                : throw new ArgumentNullException(name, $"The {name} cannot be null. If that is a gradient, why_null says why it is.");

        bool CanWatch()
        {
            RequireUnspent();
            return _open is not null || Recorder.Current.IsOn;
        }

        void RequireUnspent()
        {
            if (_recording.IsSpent)
                throw new RuntimeError("A non-persistent GradientTape can only be used to compute one set of gradients (or jacobians).");
        }

        void Push()
        {
            if (_open is not null)
                throw new ValueError("Tape is still recording. This can happen if you try to re-enter an already-active tape.");
            if (_recording.IsSpent)
                _recording = new Recording(isPersistent: false, _recording.WatchesVariables);
            _open = Recorder.Current.Open(_recording);
        }

        void Pop()
        {
            (_open ?? throw new ValueError("Tape is not recording.")).Dispose();
            _open = null;
        }
    }
}
