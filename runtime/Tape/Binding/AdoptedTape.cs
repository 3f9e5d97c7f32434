using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.Gradients;
using static Tensorflow.Binding;

#pragma warning disable CS0109 // Old releases lack some of the members that these hide.

namespace GradGap
{
    /// <summary>Takes the place of a tape from tf.GradientTape(), and keeps its ops in a <see cref="GradGap.Recording"/>.</summary>
    internal sealed class AdoptedTape : Tape, ITape
    {
        readonly bool _watchedIdZero;
        readonly HashSet<ThreadContext> _readers = new() { ThreadContext.Current };
        bool _isInStep = tf.Context.executing_eagerly();

        public AdoptedTape(ITape original) : base(IsPersistent(original), watch_accessed_variables: true)
        {
            // The original began a step too.
            if (_isInStep)
                tf.Context.end_step();
            Recording = new Recording(IsPersistent(original), watchesVariables: true, identity: original);
            foreach (var tensor in WatchedIds(original))
            {
                Recording.Watch(tensor);
                _watchedIdZero |= tensor == 0;
            }
            var recorded = (IDictionary)NonPublic.TapeOps.GetValue(original);
            if (recorded.Count > 0)
                foreach (var number in recorded.Keys.Cast<long>().OrderBy(each => each))
                    Recording.Add(ToStep(recorded[number]));
        }

        internal Recording Recording { get; }

        public static bool WatchesAny(ITape original, long[] tensors) => Array.Exists(tensors, Watched(original).ContainsKey);

        public static bool WatchesAnything(ITape original) => Watched(original).Count > 0;

        /// <summary>True once for each thread but the one that adopted it.</summary>
        internal bool MeetsNewThread()
        {
            lock (_readers)
                return _readers.Add(ThreadContext.Current);
        }

        public new void Watch(Tensor tensor) => Recording.Watch(TensorIds.Of(tensor));

        public new void VariableAccessed(IVariableV1 variable)
        {
            if (variable is not null)
                Recording.Watch(variable.Handle.Id);
        }

        public new void StartRecord()
        {
        }

        public new void StopRecord()
        {
            if (_isInStep)
                tf.Context.end_step();
            _isInStep = false;
        }

        internal Tensor[] Gradients(Tensor[] targets, Tensor[] sources, Tensor[] seeds, string unconnected)
        {
            var wantsZeros = Recording.WantsZeros(unconnected);
            if (!Recording.IsPersistent && TapeStack.Tapes().Contains(this))
                throw new RuntimeError("A tape that is not persistent cannot be differentiated while it records.");
            if (_watchedIdZero && sources.Any(source => source is Tensorflow.NumPy.NDArray && !Recording.Tracks(TensorIds.Of(source))))
                throw new InvalidOperationException("This tape watched an array that has no id. Call Repair() before you open it.");
            try
            {
                var gradients = Recording.Gradients(targets, seeds, sources);
                return wantsZeros ? gradients.Select((gradient, i) => gradient ?? new Source(sources[i]).Zeros()).ToArray() : gradients;
            }
            catch (LookupError error) when (Step.OpWithoutGradient(error) is { } op)
            {
                // The binding's own words, which its users search for.
                throw new Exception($"gradientFunctions not find op_name: {op}");
            }
        }

        internal static bool IsPersistent(ITape original) => (bool)NonPublic.TapeIsPersistent.GetValue(original);

        static Dictionary<long, long> Watched(ITape original) => (Dictionary<long, long>)NonPublic.TapeTensors.GetValue(original);

        static long[] WatchedIds(ITape original)
        {
            for (var attempt = 1; ; attempt++)
                try
                {
                    return Watched(original).Keys.ToArray();
                }
                catch (Exception error) when (attempt < 100 && error is ArgumentException or IndexOutOfRangeException)
                {
                    // Another thread announced a variable meanwhile.
                }
        }

        /// <summary>For a tape that was already recording when Repair() was called.</summary>
        static Step ToStep(object entry)
        {
            static T Read<T>(object owner, string property) => (T)owner.GetType().GetProperty(property).GetValue(owner);
            var outputs = Read<TapeTensor[]>(entry, "output_tensor_info");
            var dtypes = Array.ConvertAll(outputs, output => (TF_DataType)NonPublic.OutputDType.GetValue(output));
            var link = new Link(
                Read<string>(entry, "op_type"),
                Read<long[]>(entry, "input_tensor_id"),
                Array.ConvertAll(outputs, output => output.GetID()),
                Array.ConvertAll(dtypes, dtype => !PlainTensors.IsTrainable(dtype)));
            return new Step(link, Read<BackwardFunction>(entry, "backward_function"), i =>
            {
                var shape = Read<object>(NonPublic.OutputShape.GetValue(outputs[i]), "Value");
                return shape is Tensor like ? PlainTensors.Zeros(like) : PlainTensors.Zeros(((Shape)shape).dims, dtypes[i]);
            });
        }
    }
}
