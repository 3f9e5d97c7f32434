using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>A step with its traces: one for each set of dtypes, shapes and captured values that it was called with.</summary>
    internal sealed class CompiledStep
    {
        const int MostTraces = 32, ManyRetraces = 5;

        readonly string _name;
        readonly object _tracing = new();
        readonly HashSet<string> _warned = new();

        // The latest first. It is exchanged, never changed, so that a call needs no lock.
        volatile Entry[] _entries = new Entry[0];
        volatile bool _wantsXla, _staysEager;
        long _calls;
        int _recentTraces, _unsettled;

        public CompiledStep(Func<Tensor[], Tensor[]> step, string name, bool wantsXla) => (Step, _name, _wantsXla) = (step, name, wantsXla);

        public Func<Tensor[], Tensor[]> Step { get; }

        public Tensor[] Call(Tensor[] arguments)
        {
            arguments = (Tensor[])(arguments ?? throw new ArgumentNullException(nameof(arguments))).Clone();
            // Another trace, or a graph, takes the ops in. Checking and recomputing need to see each one.
            if (_staysEager || Tracing.Current is not null || NumericsCheck.IsOn || Journal.IsOpen || !tf.Context.executing_eagerly()
                || Array.Exists(arguments, each => each is { EagerTensorHandle: null } and not LazyTensor))
                return Step(arguments);
            var signature = SignatureOf(arguments);
            _recentTraces = (_recentTraces << 1) & 0x3FF;
            if (Find(signature) is { } entry)
                return Run(entry, arguments);
            // The first call may make variables, which a second thread must not make too.
            lock (_tracing)
                if ((entry = Find(signature)) is null && !_staysEager)
                    return TraceCall(signature, arguments);
            return entry is null ? Step(arguments) : Run(entry, arguments);
        }

        static long[] SignatureOf(Tensor[] arguments)
        {
            var words = new List<long>();
            foreach (var argument in arguments)
            {
                words.Add(argument is null ? long.MinValue : -(long)argument.dtype);
                words.AddRange(argument is null ? new long[0] : Shapes.KnownDims(argument));
            }
            return words.ToArray();
        }

        Entry Find(long[] signature)
        {
            foreach (var entry in _entries)
                if (entry.Signature.SequenceEqual(signature) && entry.Changed() is null)
                {
                    entry.LastUse = ++_calls;
                    return entry;
                }
            return null;
        }

        Tensor[] Run(Entry entry, Tensor[] arguments)
        {
            var given = Array.FindAll(arguments, each => each is not null);
            var isRecorded = entry.Function.AnnounceVariables();
            if (isRecorded && entry.HasOwnGradient)
                return Step(arguments);
            if (_wantsXla && !isRecorded && entry.HasGuards)
                LeaveXla("it depends on shapes that must be checked in each call");
            var withXla = _wantsXla && !isRecorded;
            try
            {
                return entry.Results(isRecorded ? entry.Function.RunRecorded(given) : entry.Function.Run(given, withXla));
            }
            catch (Exception error) when (error.Message.IndexOf(Trace.GuardMark, StringComparison.Ordinal) is var at and >= 0)
            {
                var reason = error.Message.Substring(at + Trace.GuardMark.Length).Split(']')[0].TrimEnd('.');
                StayEager(reason);
                return entry.GuardsComeFirst ? Step(arguments) : throw new InvalidOperationException(
                    $"The compiled {_name} {reason}. This call may have changed variables before it stopped. Later calls run eagerly.", error);
            }
            catch (Exception error) when (withXla)
            {
                // XLA writes to variables last, so a call that failed has had no effect.
                var outputs = entry.Function.Run(given, withXla: false);
                LeaveXla(error.Message.Split('\n')[0]);
                return entry.Results(outputs);
            }
        }

        Tensor[] TraceCall(long[] signature, Tensor[] arguments)
        {
            var before = new CapturedState(Step);
            WarnIfFrequent(signature);
            Tensor[] results;
            Trace trace;
            Func<FunctionDef> export;
            var plain = Array.ConvertAll(arguments, LazyTensor.Computed);
            using (trace = new Trace())
            {
                if (Array.Exists(plain, each => each?.dtype == TF_DataType.TF_RESOURCE))
                    trace.Abandon("takes the handle of a variable as an argument. Let it capture the variable");
                if (before.DrawsUnseen)
                    trace.Abandon("draws random numbers in C#. Use tf.random");
                var standIns = Array.ConvertAll(plain, each => each is null ? null : trace.Argument(each, Shapes.ActualDims(each)));
                for (var i = 0; i < standIns.Length; i++)
                    if (standIns[i] is not null)
                        tf.Runner.RecordGradient("Identity", new[] { arguments[i] }, new object[0], new Tensor[] { standIns[i] });
                results = Step(standIns.ToArray<Tensor>()) is { } returned ? Array.ConvertAll(returned, LazyTensor.Computed) : null;
                if (results?.Any(each => each?.op is not null) == true)
                    trace.Abandon("returns a tensor of a graph");
                var values = trace.Problem is null
                    ? results?.Where(each => each is not null).Select(trace.ValueOf).ToArray() ?? new int[0]
                    : null;
                var inputs = standIns.Where(each => each is not null).Select(each => (Tensor: (Tensor)each, Value: each.Number))
                    .Concat(trace.Captures).ToArray();
                export = () => trace.Graph.Export(
                    "step", Array.ConvertAll(inputs, each => each.Value),
                    Array.ConvertAll(inputs, each => Shapes.ActualDims(each.Tensor)), values);
            }
            if (Settles(trace, before))
                Keep(new Entry(signature, trace, before, results, new NativeStep(export(), trace)));
            return results;
        }

        /// <summary>A call that builds layers or an optimizer's state is not like the later ones, so the next is traced instead.</summary>
        bool Settles(Trace trace, CapturedState before)
        {
            var change = trace.Unusual ?? (before.ChangedByStep() is { } name
                ? $"changes the C# variable {name} in every call. Keep that state in a tf.Variable, or pass it in and return it"
                : null);
            _unsettled = change is null ? 0 : _unsettled + 1;
            // Initialisers may read values, so a problem counts only in a usual call.
            if ((_unsettled > 2 ? change : trace.Unusual is null ? trace.Problem : null) is { } reason)
                StayEager(reason);
            before.ForgetChanged();
            return change is null && trace.Problem is null;
        }

        void Keep(Entry entry)
        {
            entry.LastUse = ++_calls;
            var sorted = _entries.Append(entry).OrderByDescending(each => each.LastUse).ToArray();
            _entries = sorted.Between(0, MostTraces);
        }

        void WarnIfFrequent(long[] signature)
        {
            if (_entries.Length == 0 || Convert.ToString(_recentTraces |= 1, 2).Count(bit => bit == '1') < ManyRetraces)
                return;
            var cause = Array.Find(_entries, entry => entry.Signature.SequenceEqual(signature))?.Changed() is { } name
                ? $"the C# variable {name} keeps changing. Pass it as a tensor"
                : "the dtypes or shapes of its arguments keep changing. Pad them to a few shapes";
            Warn("retrace", $"was traced again in {ManyRetraces} of its last 10 calls, which is slower than not compiling it: {cause}");
        }

        void StayEager(string reason)
        {
            (_staysEager, _entries) = (true, new Entry[0]);
            Warn("eager", $"runs eagerly, because it {reason}");
        }

        void LeaveXla(string reason)
        {
            _wantsXla = false;
            Warn("xla", $"runs without XLA: {reason.TrimEnd('.')}");
        }

        void Warn(string kind, string message)
        {
            lock (_warned)
                if (_name is not null && _warned.Add(kind))
                    Console.Error.WriteLine($"GradGap warning: the compiled {_name} {message}.");
        }

        sealed class Entry
        {
            readonly CapturedState _state;
            readonly (Tensor Array, byte[] Bytes)[] _arrays;
            readonly bool[] _isGiven;

            public Entry(long[] signature, Trace trace, CapturedState state, Tensor[] results, NativeStep function)
            {
                (Signature, _state, _arrays, Function) = (signature, state, trace.Arrays.Values.ToArray(), function);
                (HasOwnGradient, HasGuards, GuardsComeFirst) = (trace.HasOwnGradient, trace.Graph.HasGuards, trace.Graph.GuardsComeFirst);
                _isGiven = results?.Select(each => each is not null).ToArray();
            }

            public long[] Signature { get; }
            public NativeStep Function { get; }
            public bool HasOwnGradient { get; }
            public bool HasGuards { get; }
            public bool GuardsComeFirst { get; }
            public long LastUse { get; set; }

            /// <summary>The function's outputs, with the nulls that the step returns among them.</summary>
            public Tensor[] Results(Tensor[] outputs)
            {
                var next = 0;
                return _isGiven is null ? null : Array.ConvertAll(_isGiven, isGiven => isGiven ? outputs[next++] : null);
            }

            public string Changed()
                => _state.Changed() ?? (Array.Exists(_arrays, each => !ConstantTensors.BytesOf(each.Array).SequenceEqual(each.Bytes))
                    ? "that holds an NDArray" : null);
        }
    }
}
