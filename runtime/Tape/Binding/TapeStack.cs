using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Tensorflow.Gradients;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>
    /// The binding's one stack of tapes, which all threads go through without a lock. So it is never changed here,
    /// only exchanged for a new one. A tape on it is adopted when it is first used.
    /// </summary>
    internal static partial class TapeStack
    {
        static readonly object Changing = new();
        // A persistent tape stays on the stack while its user holds it too.
        static readonly ConditionalWeakTable<ITape, AdoptedTape> AdoptedPersistent = new();
        static object[] _owners;
        static VariableListener _listener;
        static volatile Stack<ITape> _stack = new();
        static volatile int _listening;
        static volatile bool _isReplacing;

        public static bool IsEmpty => !_isReplacing && _stack.Count == 0;

        public static void Install()
        {
            var original = NonPublic.StackOwner.GetValue(tf);
            // A tape that is open now was handed out as the original owner.
            (_owners, _stack, _listener) = (new[] { original, new Owner() }, (Stack<ITape>)NonPublic.TapeStack.GetValue(original),
                new VariableListener());
            Exchange(tapes => tapes);
            NonPublic.StackOwner.SetValue(tf, _owners[1]);
            AdoptAll();
        }

        /// <summary>The binding's open tapes, innermost first.</summary>
        public static ITape[] Tapes()
        {
            Settle();
            return Snapshot(_stack);
        }

        static ITape[] Snapshot(Stack<ITape> stack)
        {
            for (var attempt = 1; ; attempt++)
                try
                {
                    return stack.Count == 0 || (stack.Count == 1 && stack.Peek() == _listener)
                        ? Array.Empty<ITape>()
                        : Array.FindAll(stack.ToArray(), tape => tape is not (null or VariableListener or DecoyTape));
                }
                catch (Exception error) when (attempt < 100 && error is IndexOutOfRangeException or InvalidOperationException)
                {
                    // The binding pushed or popped on another thread. An error here would make it run the op again.
                }
        }

        public static Recording[] Recordings() => Tapes() is { Length: > 0 } tapes
            ? Array.ConvertAll(Array.FindAll(tapes, tape => tape is AdoptedTape), tape => ((AdoptedTape)tape).Recording)
            : Array.Empty<Recording>();

        /// <summary>The binding announces a variable only to the tapes on its stack, so a listener sits there meanwhile.</summary>
        public static IDisposable ListenForVariables()
        {
            Count(+1);
            Settle();
            // What this thread read before is no concern of the new tape's.
            if (!Recorder.Current.IsOn)
                Mine.EmptyMoments = _emptyMoments;
            return new Scope(() => Count(-1));
        }

        /// <summary>Puts the listener back after a direct call of Dispose() emptied the stack. False if it may have missed a read.</summary>
        public static bool KeepListening()
        {
            var hasHeardAll = AnnounceMissed();
            if (_listening == 0 || _stack.Contains(_listener))
                return hasHeardAll || _listening == 0;
            Exchange(tapes => tapes);
            return false;
        }

        public static void AdoptWatching(long[] tensors)
        {
            foreach (var tape in Tapes())
                if (tape is not AdoptedTape && AdoptedTape.WatchesAny(tape, tensors))
                    Adopt(tape);
        }

        /// <summary>
        /// Until a tape is adopted, threads announce their variables to the original, which has no lock and is copied only once.
        /// So a thread's first announcement may be lost if another thread got there first, and its variable is taken for trainable.
        /// </summary>
        public static void NoteRead(long handle)
        {
            foreach (var tape in Tapes())
                if ((tape is AdoptedTape adopted ? adopted.MeetsNewThread() : AdoptedTape.WatchesAnything(tape)) && !KnownVariables.IsFrozen(handle))
                {
                    var adoptedNow = Adopt(tape);
                    adoptedNow.MeetsNewThread();
                    adoptedNow.Recording.Presume(handle, isForTraining: false);
                }
        }

        public static void AdoptAll()
        {
            foreach (var tape in Tapes())
                Adopt(tape);
        }

        public static AdoptedTape Adopt(ITape tape)
        {
            if (tape is AdoptedTape adopted || AdoptedPersistent.TryGetValue(tape, out adopted))
                return adopted;
            lock (Changing)
            {
                adopted = Tapes().OfType<AdoptedTape>().FirstOrDefault(each => each.Recording.Identity == tape) ?? new AdoptedTape(tape);
                if (adopted.Recording.IsPersistent)
                    AdoptedPersistent.GetValue(tape, _ => adopted);
                Exchange(tapes => Array.ConvertAll(tapes, each => each == tape ? adopted : each));
                return adopted;
            }
        }

        static void Count(int change)
        {
            lock (Changing)
                if ((_listening += change) == (change > 0 ? 1 : 0) || (_listening > 0 && !_stack.Contains(_listener)))
                    Exchange(tapes => tapes);
        }

        static void Exchange(Func<ITape[], ITape[]> change)
        {
            lock (Changing)
            {
                Settle();
                Replace(change, isShown: _moment is null);
            }
        }

        static void Replace(Func<ITape[], ITape[]> change, bool isShown)
        {
            var old = _stack;
            _isReplacing = true;
            // The binding may push or pop on another thread until the new stack is in place.
            for (var count = -1; count != old.Count;)
            {
                count = old.Count;
                var (tapes, stack) = (change(Snapshot(old)), new AdoptingStack());
                if (_listening > 0)
                    stack.Push(_listener);
                for (var i = tapes.Length - 1; i >= 0; i--)
                    stack.Push(tapes[i]);
                if (isShown)
                    Show(stack);
                _stack = stack;
            }
            _isReplacing = false;
        }

        static void Show(Stack<ITape> stack)
        {
            foreach (var owner in _owners)
                NonPublic.TapeStack.SetValue(owner, stack);
        }

        /// <summary>What tf.GradientTape() returns. The end of its using block ends the binding's tapes, and not the listener.</summary>
        sealed class Owner : Tensorflow.Gradients.GradientTape, IDisposable
        {
            void IDisposable.Dispose()
            {
                if (!EndPrivateTape())
                    Exchange(_ => Array.Empty<ITape>());
            }
        }

        /// <summary>
        /// watch() asks LINQ whether the stack has any tape, and then hands the top one the tensor. That question is the
        /// only moment to adopt the tape before it notes an id of 0.
        /// </summary>
        sealed class AdoptingStack : Stack<ITape>, IEnumerable<ITape>, ICollection
        {
            int ICollection.Count
            {
                get
                {
                    AdoptAll();
                    return Count;
                }
            }

            IEnumerator<ITape> IEnumerable<ITape>.GetEnumerator()
            {
                AdoptAll();
                return GetEnumerator();
            }
        }
    }
}
