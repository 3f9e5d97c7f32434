using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using Tensorflow;

namespace GradGap
{
    /// <summary>What one tape has watched and recorded. It locks itself, as several threads may record on it.</summary>
    internal sealed class Recording
    {
        const int Leaf = -1;

        readonly List<Step> _steps = new();
        readonly List<Link> _links = new();
        readonly Dictionary<long, int> _producers = new();
        readonly HashSet<long> _cutOff = new();
        readonly HashSet<Link> _unrecorded = new();
        readonly Dictionary<long, IVariableV1> _variables = new();
        // Handles that were watched without their variable, and whether that read is one that trains it.
        readonly Dictionary<long, bool> _presumed = new();
        Strays _strays;

        public Recording(bool isPersistent, bool watchesVariables, object identity = null)
            => (IsPersistent, WatchesVariables, Identity) = (isPersistent, watchesVariables, identity ?? this);

        public bool IsPersistent { get; }
        public bool WatchesVariables { get; }

        /// <summary>The binding's tape that this took over from, or else itself.</summary>
        public object Identity { get; }

        /// <summary>A tape that is not persistent gives up its tensors in its one backward pass.</summary>
        public bool IsSpent { get; private set; }

        /// <summary>Every op that a watched tensor led to, first to last, also past a discrete one.</summary>
        public IReadOnlyList<Link> Links => _links;

        public bool Tracks(long tensor) => TryFindProducer(tensor, out _);

        public bool IsCutOff(long tensor) => _cutOff.Contains(tensor);

        /// <summary>False for an op that is among the links only because it came after a discrete one.</summary>
        public bool HasRecorded(Link link) => !_unrecorded.Contains(link);

        public bool TrainsUnknownVariable(long handle) => _presumed.TryGetValue(handle, out var isForTraining) && isForTraining;

        public bool Watches(IVariableV1 variable)
        {
            lock (_steps)
                return Tracks(variable.Handle.Id) && (!_presumed.ContainsKey(variable.Handle.Id) || variable.IsTrainable());
        }

        public void Watch(long tensor)
        {
            lock (_steps)
            {
                _presumed.Remove(tensor);
                if (!_producers.ContainsKey(tensor))
                    _producers[tensor] = Leaf;
            }
        }

        public void Watch(IVariableV1 variable)
        {
            lock (_steps)
            {
                Watch(variable.Handle.Id);
                _variables[variable.Handle.Id] = variable;
            }
        }

        /// <summary>Watches a handle whose variable is unknown. Whether it is trainable is settled when it is a source.</summary>
        public void Presume(long handle, bool isForTraining)
        {
            lock (_steps)
                if (!_producers.ContainsKey(handle) || (isForTraining && _presumed.ContainsKey(handle)))
                    (_producers[handle], _presumed[handle]) = (Leaf, isForTraining);
        }

        public IVariableV1[] WatchedVariables()
        {
            lock (_steps)
            {
                var found = _presumed.Keys.ToDictionary(handle => handle, handle => KnownVariables.Find(handle));
                if (found.Any(pair => pair.Value is null && _presumed[pair.Key]))
                    throw new InvalidOperationException(
                        "The list would be incomplete: TensorFlow.NET did not say which variable it read, as in sparse_read. "
                        + "Pass that variable to watch(), or name it as a source.");
                var trainable = found.Values.Where(variable => variable.IsTrainable());
                return _variables.Values.Concat(trainable).OrderBy(variable => variable.Handle.Id).ToArray();
            }
        }

        public bool WouldRecord(Tensor[] inputs)
        {
            foreach (var input in inputs)
                if (Tracks(input.Id) && PlainTensors.IsTrainable(input.DType()))
                    return true;
            return false;
        }

        /// <inheritdoc cref="OpElsewhere"/>
        public void HearElsewhere(string op, Tensor[] inputs, Tensor[] outputs, bool isSpawned)
        {
            if (!isSpawned)
                LazyInitializer.EnsureInitialized(ref _strays).Follow(op, inputs, outputs, input => Tracks(input.Id)
                    || (WatchesVariables && input.dtype == TF_DataType.TF_RESOURCE && !KnownVariables.IsFrozen(input.Id)));
        }

        /// <summary>True when the step was recorded, and its tensors are now held.</summary>
        public bool Offer(Step step)
        {
            _strays?.Follow(step.Name, step.InputTensors, step.OutputTensors);
            lock (_steps)
            {
                if (IsSpent)
                    return false;
                // Python pauses every tape for stop_gradient, so what follows is not watched.
                if (step.Name != "StopGradient" && WouldRecord(step.InputTensors))
                {
                    Add(step);
                    return true;
                }
                foreach (var input in step.Inputs)
                    if (_producers.ContainsKey(input) || _cutOff.Contains(input))
                    {
                        _links.Add(step.Link);
                        _unrecorded.Add(step.Link);
                        _cutOff.UnionWith(step.Outputs);
                        break;
                    }
                return false;
            }
        }

        public void Add(Step step)
        {
            foreach (var output in step.Outputs)
                _producers[output] = _steps.Count;
            _steps.Add(step);
            _links.Add(step.Link);
        }

        /// <summary>One backward pass.</summary>
        /// <param name="targets">What is differentiated.</param>
        /// <param name="seeds">An incoming gradient for each target. Null, or a null item, means ones.</param>
        /// <param name="sources">Tensors, and the handles of variables.</param>
        /// <param name="keep">Leaves even a tape that is not persistent as it is.</param>
        public Tensor[] Gradients(Tensor[] targets, Tensor[] seeds, Tensor[] sources, bool keep = false)
        {
            RequireSeedsFit(targets, seeds);
            SwallowedErrors.RequireEager(targets, sources);
            var (targetIds, sourceIds) = (TensorIds.Of(targets), TensorIds.Of(sources));
            lock (_steps)
                _strays?.RequireNone(targets, sourceIds, _links);
            var backprop = new Backprop(Tracks);
            var last = Leaf;
            for (var i = 0; i < targets.Length; i++)
            {
                var isTracked = TryFindProducer(targetIds[i], out var producer);
                last = isTracked ? Math.Max(last, producer) : last;
                // As in Python, an unwatched source that is itself a target has a gradient, unless a target uses it.
                if (!isTracked && (!sourceIds.Contains(targetIds[i]) || IsUsedBy(targetIds, targetIds[i])))
                    continue;
                var seed = SharedArrays.Kept(seeds?[i]) ?? PlainTensors.Ones(targets[i]);
                backprop.Add(targetIds[i], NumericsCheck.IsOn ? NumericsCheck.Checked(seed, "The incoming gradient") : seed);
            }
            IsSpent |= !keep && !IsPersistent;
            try
            {
                return Hooks.NoteNulls(this, targets, sources, backprop.Run(StepsBackFrom(last), sourceIds));
            }
            finally
            {
                if (IsSpent)
                    lock (_steps)
                        _steps.Clear();
            }
        }

        /// <summary>Whether the option asks for zeros in place of null.</summary>
        public static bool WantsZeros(string unconnected) => unconnected is null or "none" or "zero"
            ? unconnected == "zero"
            : throw new ValueError($"unconnected_gradients must be \"none\" or \"zero\", not \"{unconnected}\".");

        static void RequireSeedsFit(Tensor[] targets, Tensor[] seeds)
        {
            if (seeds is not null && seeds.Length != targets.Length)
                throw new ValueError($"There are {seeds.Length} incoming gradients for {targets.Length} targets.");
            for (var i = 0; i < (seeds?.Length ?? 0); i++)
                if (seeds[i] is not null && PlainTensors.IsInexact(targets[i].DType()) && seeds[i].DType() != targets[i].DType())
                    throw new InvalidArgumentError($"Incoming gradient {i} is {seeds[i].DType()}, but its target is {targets[i].DType()}.");
        }

        bool TryFindProducer(long tensor, out int step)
        {
            lock (_steps)
                return _producers.TryGetValue(tensor, out step);
        }

        bool IsUsedBy(long[] targets, long tensor)
        {
            var used = new HashSet<long>();
            for (var i = _steps.Count - 1; i >= 0; i--)
                if (_steps[i].Outputs.Any(output => used.Contains(output) || targets.Contains(output)))
                    used.UnionWith(_steps[i].Inputs);
            return used.Contains(tensor);
        }

        IEnumerable<IBackwardOp> StepsBackFrom(int last)
        {
            for (var i = Math.Min(last, _steps.Count - 1); i >= 0; i--)
            {
                yield return _steps[i];
                if (IsSpent)
                    _steps[i] = null;
            }
        }
    }
}
