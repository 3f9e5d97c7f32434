using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using Tensorflow;
using Tensorflow.Gradients;
using static Tensorflow.Binding;

#pragma warning disable CS0109 // Old releases lack some of the members that these hide.

namespace GradGap
{
    /// <summary>
    /// Keeps a tf.GradientTape() that is known to come, as in Keras's fit, apart from other threads. Its thread records on a tape of
    /// its own. For the two moments in which the binding pushes and pops, it is shown a decoy of the stack, and other threads wait.
    /// </summary>
    internal static partial class TapeStack
    {
        // A thread that has pushed says so at its next op. If that is slow to come, another thread ends its moment.
        const int PatienceInMilliseconds = 250;

        static readonly Lazy<DecoyTape> Decoy = new(() => new DecoyTape());
        static volatile Moment _moment;
        static volatile int _privateTapes, _emptyMoments;
        static volatile bool _hasCompany;

        static PrivateTape Mine => ThreadContext.Current.Part<PrivateTape>();

        /// <summary>This thread's next act is to open a tf.GradientTape().</summary>
        public static void ExpectPrivateTape()
        {
            var mine = Mine;
            EndPrivateTape();
            mine.Tape = new AdoptedTape(new Tape(persistent: false, watch_accessed_variables: true));
            mine.Recording = Recorder.Current.Open(mine.Tape.Recording);
            Interlocked.Increment(ref _privateTapes);
            BeginMoment(isPush: true);
        }

        /// <summary>This thread runs no more of the program's code before it asks that tape for its gradient.</summary>
        public static void ExpectPrivateGradient()
        {
            if (Mine is { Recording: not null } mine)
            {
                BeginMoment(isPush: false);
                mine.IsDue = true;
            }
        }

        /// <summary>The tape that a call of gradient() is meant for. In another thread's moment the binding finds the wrong one.</summary>
        public static AdoptedTape ToDifferentiate(ITape found)
        {
            if (Mine is { IsDue: true } mine)
            {
                lock (Changing)
                {
                    // What was popped in place of the decoy is another thread's.
                    if (!AdoptedTape.IsPersistent(found))
                        Exchange(tapes => tapes.Prepend(found).ToArray());
                    EndMoment();
                }
                StopRecording(mine);
                return mine.Tape;
            }
            if (found is VariableListener)
                throw new InvalidOperationException("Stack empty.");
            var isAnothers = _privateTapes > 0 && found is not AdoptedTape && !AdoptedTape.IsPersistent(found)
                && Array.Exists(Tapes(), tape => tape is AdoptedTape);
            if (found is not DecoyTape && !isAnothers)
                return Adopt(found);
            lock (Changing)
            {
                var top = Adopt(Tapes().FirstOrDefault() ?? throw new InvalidOperationException("Stack empty."));
                if (!top.Recording.IsPersistent)
                {
                    top.StopRecord();
                    Exchange(tapes => Array.FindAll(tapes, tape => tape != top));
                }
                return top;
            }
        }

        /// <summary>False if this thread has none.</summary>
        static bool EndPrivateTape()
        {
            if (Mine is not { Tape: not null } mine)
                return false;
            EndMoment();
            StopRecording(mine);
            mine.Tape.StopRecord();
            // For the tape that the binding made, which began a step too.
            tf.Context.end_step();
            mine.Tape = null;
            return true;
        }

        static void StopRecording(PrivateTape mine)
        {
            if (mine.Recording is not null)
                Interlocked.Decrement(ref _privateTapes);
            mine.Recording?.Dispose();
            (mine.Recording, mine.IsDue) = (null, false);
        }

        static void BeginMoment(bool isPush)
        {
            lock (Changing)
            {
                Settle();
                // A read of a variable throws if the push comes while it goes through the stack, which takes next to no time if that is empty.
                var (stack, isEmpty) = (new AdoptingStack(), isPush && _listening == _privateTapes && Snapshot(_stack).Length == 0);
                // Twice, as a thread that saw its own tape a moment ago may pop one.
                for (var i = isEmpty ? 2 : 0; i < 2; i++)
                    stack.Push(Decoy.Value);
                _moment = new Moment { Owner = Thread.CurrentThread, IsPush = isPush, Stack = stack, Decoys = stack.Count };
                Show(stack);
            }
            // Time for other threads to reach their next op, where they wait.
            for (var clock = Stopwatch.StartNew(); isPush && _hasCompany && clock.Elapsed.TotalMilliseconds < 0.1;)
                Thread.SpinWait(20);
        }

        /// <summary>Before the real stack is read or changed: waits out another thread's moment, or ends this thread's push.</summary>
        static void Settle()
        {
            if (_moment is null && !_isReplacing)
                return;
            lock (Changing)
                while (_moment is { } moment && (moment.IsPush || moment.Owner != Thread.CurrentThread))
                    if (moment.Owner == Thread.CurrentThread || moment.IsOverdue)
                        End(moment);
                    else
                    {
                        _hasCompany = true;
                        Monitor.Wait(Changing, PatienceInMilliseconds);
                    }
        }

        static void EndMoment()
        {
            lock (Changing)
                if (_moment is { } moment && moment.Owner == Thread.CurrentThread)
                    End(moment);
        }

        /// <summary>Tapes that were pushed meanwhile go on the real stack, less the one that was expected. Unused tapes are all alike.</summary>
        static void End(Moment moment)
        {
            Show(_stack);
            var pushed = Snapshot(moment.Stack).ToList();
            if (moment.IsPush)
                pushed.Remove(pushed.Find(tape => !AdoptedTape.IsPersistent(tape)));
            if (pushed.Count > 0)
                Replace(tapes => pushed.Concat(tapes).ToArray(), isShown: true);
            if (moment.Decoys == 0)
                _emptyMoments++;
            _moment = null;
            Monitor.PulseAll(Changing);
        }

        /// <summary>Tells the tapes of the variables that this thread read while it was shown a decoy. False if it may have been shown none.</summary>
        static bool AnnounceMissed()
        {
            if (_emptyMoments == 0 && !Decoy.IsValueCreated)
                return true;
            var (mine, count) = (Mine, _emptyMoments);
            foreach (var variable in mine.Missed)
                Recorder.Current.Announce(variable);
            mine.Missed.Clear();
            var isComplete = mine.EmptyMoments == count;
            mine.EmptyMoments = count;
            return isComplete;
        }

        sealed class PrivateTape
        {
            public AdoptedTape Tape;
            public IDisposable Recording;
            public bool IsDue;
            public int EmptyMoments;

            public List<IVariableV1> Missed { get; } = new();
        }

        sealed class Moment
        {
            public Thread Owner;
            public bool IsPush;
            public int Decoys;
            public Stack<ITape> Stack;

            readonly Stopwatch _age = Stopwatch.StartNew();

            // Until the tape is seen, its thread may only be slow. But it may also have thrown.
            public bool IsOverdue => _age.ElapsedMilliseconds > (IsPush && Stack.Count > Decoys ? 1 : 20) * PatienceInMilliseconds;
        }

        /// <summary>Persistent, so that the binding leaves it where it is.</summary>
        sealed class DecoyTape : Tape, ITape
        {
            public DecoyTape() : base(persistent: true, watch_accessed_variables: false) => tf.Context.end_step();

            // As brief as can be: the binding is going through the stack, and throws if that changes meanwhile.
            public new void VariableAccessed(IVariableV1 variable)
            {
                if (variable is not null)
                    Mine.Missed.Add(variable);
            }

            public new void Watch(Tensor tensor)
            {
                if (Tapes().FirstOrDefault() is { } top)
                    Adopt(top).Watch(tensor);
            }

            public new void StartRecord()
            {
            }

            public new void StopRecord()
            {
            }
        }
    }
}
