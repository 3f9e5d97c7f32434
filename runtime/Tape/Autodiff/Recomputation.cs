using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>One call of a function that tapes record as a single op, and that runs again in the backward pass.</summary>
    internal sealed class Recomputation
    {
        readonly Func<Tensor[], Tensor[]> _f;
        readonly Tensor[] _arguments;
        readonly Journal _journal = new();
        string[] _ops;
        Tensor[] _inputs;
        long _bytes;

        Recomputation(Func<Tensor[], Tensor[]> f, Tensor[] arguments) => (_f, _arguments) = (f, SharedArrays.Kept((Tensor[])arguments.Clone()));

        public static Tensor[] Call(Func<Tensor[], Tensor[]> f, Tensor[] arguments)
        {
            GradientTape.Start();
            if (!Recorder.Current.IsOn || !tf.Context.executing_eagerly() || arguments.Any(each => each.op is not null))
                return f(arguments);
            var call = new Recomputation(f, arguments);
            var results = call.Forward();
            NativeMemory.Dropped(call._bytes);
            return results;
        }

        // Not inlined, so that nothing refers to the intermediate tensors once it returns.
        [MethodImpl(MethodImplOptions.NoInlining)]
        Tensor[] Forward()
        {
            var (recorder, steps) = (Recorder.Current, new List<Step>());
            Tensor[] results;
            var (tapes, elsewhere) = (recorder.All, (string)null);
            using (recorder.Observe(steps, hide: true))
            using (_journal.Write())
            using (new Region((op, inputs, outputs, isSpawned) =>
            {
                if (isSpawned && outputs.Length > 0 && (!IsPure(op) || tapes.Any(tape => tape.WouldRecord(inputs))))
                    elsewhere = op;
            }))
                results = Run();
            if (elsewhere is not null)
                throw new NotSupportedException(
                    $"The function under recompute_grad ran {elsewhere} on another thread, where it can be neither hidden from "
                    + "the tapes nor replayed. Run its ops on the thread that calls it.");
            // A layer that builds its weights, or a function that traces itself, runs other ops the next time.
            if (steps.Any(step => step.Name == "VarHandleOp" || step.OutputTensors.Any(output => output.op is not null)))
            {
                steps.ForEach(step => recorder.Record(step));
                return results;
            }
            _ops = steps.Select(step => step.Name).ToArray();
            _inputs = _arguments.Concat(FromOutside(steps).Where(input => tapes.Any(tape => tape.WouldRecord(new[] { input }))))
                .GroupBy(TensorIds.Of).Select(same => same.First()).ToArray();
            _bytes = steps.SelectMany(step => step.OutputTensors).Sum(NativeMemory.SizeOf);
            var used = new HashSet<long>(steps.SelectMany(step => step.Inputs));
            var usedInputs = TensorIds.Of(_inputs).Where(used.Contains).ToArray();
            recorder.Record("recompute_grad", _inputs, results, SharedArrays.Guarded("recompute_grad", FromOutside(steps).ToArray(), (grads, _) =>
            {
                var gradients = Backward(grads, usedInputs);
                // The recomputed tensors, and their gradients.
                NativeMemory.Dropped(2 * _bytes);
                return gradients;
            }));
            return results;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        Tensor[] Backward(Tensor[] grads, long[] usedInputs)
        {
            using var tape = new GradientTape(watch_accessed_variables: false);
            tape.watch(_inputs);
            var steps = new List<Step>();
            Tensor[] results;
            using (Recorder.Current.Observe(steps, hide: false))
            using (_journal.Replay(Changed))
                results = Run();
            if (!steps.Select(step => step.Name).SequenceEqual(_ops) || usedInputs.Except(steps.SelectMany(step => step.Inputs)).Any())
                throw Changed();
            // Python gives zeros to an argument or a variable that the results do not depend on.
            return tape.gradient(results, _inputs, grads)
                .Select((gradient, i) => gradient ?? (IsArgumentOrVariable(_inputs[i]) ? PlainTensors.ZerosForSource(_inputs[i]) : null))
                .ToArray();
        }

        // The copies make each result a tensor of its own, even where it is an argument or is returned twice.
        Tensor[] Run() => Array.ConvertAll(_f((Tensor[])_arguments.Clone()), PlainTensors.Identity);

        bool IsArgumentOrVariable(Tensor input) => input.dtype == TF_DataType.TF_RESOURCE || Array.IndexOf<object>(_arguments, input) >= 0;

        static bool IsPure(string op) => op_def_registry.get_registered_ops().TryGetValue(op, out var definition) && !definition.IsStateful;

        static IEnumerable<Tensor> FromOutside(List<Step> steps)
        {
            var made = new HashSet<long>(steps.SelectMany(step => step.Outputs));
            return steps.SelectMany(step => step.InputTensors).Where(input => !made.Contains(input.Id));
        }

        static Exception Changed() => new InvalidOperationException(
            "The function under recompute_grad ran other ops, or on other tensors, when it was called again. "
            + "It may have captured a C# variable that changed, such as the counter of a for loop.");
    }
}
