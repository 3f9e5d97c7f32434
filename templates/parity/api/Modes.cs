using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap.Parity
{
    /// <summary>A step ran its C# again where it should have been replayed.</summary>
    sealed class NotReplayed : Exception
    {
        public NotReplayed(string message) : base(message) { }
    }

    /// <summary>The ways in which a program may make a call.</summary>
    static class Modes
    {
        public static void Run(Trial trial)
        {
            if (trial.Mode == "compiled")
                Compiled(trial);
            else if (trial.Mode is "graph" or "graph-unknown-dims")
                InGraph(trial);
            else
                for (var run = 0; run < trial.Repeats; run++)
                    if (trial.Order == 0)
                        trial.StartRun(trial.Call(trial.NewArguments()));
                    else if (trial.Mode == "binding-tape")
                        OnBindingTape(trial);
                    else
                        OnOurTape(trial);
        }

        static Tensor[] Tensors(Packed[] values) => Array.ConvertAll(values, each => each?.ToTensor());

        static Tensor[] Sources(Trial trial, object[] slots)
            => Array.ConvertAll(trial.Sources, at => slots[at] is ResourceVariable variable ? variable.Handle : (Tensor)slots[at]);

        // A tape watches a variable by itself.
        static Tensor[] Watched(Trial trial, object[] slots) => trial.Sources.Select(at => slots[at]).OfType<Tensor>().ToArray();

        static (Tensor[] Targets, Tensor[] Weights) Weighted(Trial trial, Tensor[] gradients)
        {
            var used = gradients.Zip(Tensors(trial.Weights)).Where(pair => pair.First is not null && pair.Second is not null).ToArray();
            return (used.Select(pair => pair.First).ToArray(), used.Select(pair => pair.Second).ToArray());
        }

        static void OnOurTape(Trial trial)
        {
            var (slots, incoming) = (trial.NewArguments(), Tensors(trial.Incoming));
            using var outer = trial.Order == 2 ? new GradientTape() : null;
            outer?.watch(Watched(trial, slots).Concat(incoming).ToArray());
            using var tape = new GradientTape();
            tape.watch(Watched(trial, slots));
            var results = trial.Call(slots);
            trial.StartRun(results);
            trial.Stage = 1;
            var gradients = tape.gradient(trial.TargetsOf(results), Sources(trial, slots), incoming);
            trial.AddToRun(gradients);
            if (outer is null)
                return;
            trial.Stage = 2;
            var (all, (targets, weights)) = (Sources(trial, slots).Concat(incoming).ToArray(), Weighted(trial, gradients));
            trial.AddToRun(targets.Length == 0 ? new Tensor[all.Length] : outer.gradient(targets, all, weights));
        }

        static void OnBindingTape(Trial trial)
        {
            var (slots, incoming) = (trial.NewArguments(), Tensors(trial.Incoming));
            var sources = trial.Sources.Select(at => slots[at]).ToArray();
            static Tensor Gradient(Tensorflow.Gradients.GradientTape tape, Tensor target, object source)
                => source is ResourceVariable variable ? tape.gradient(target, variable) : tape.gradient(target, (Tensor)source);

            var outer = trial.Order == 2 ? BindingTapes.Open(Watched(trial, slots).Concat(incoming).ToArray(), persistent: true) : null;
            // Nested tapes share one object, on which only spending the inner one uncovers the outer.
            var gradients = sources.Select((source, at) =>
            {
                var tape = BindingTapes.Open(Watched(trial, slots), persistent: false);
                var results = trial.Call(slots);
                if (at == 0)
                    trial.StartRun(results);
                trial.Stage = 1;
                return Gradient(tape, BindingTapes.Seed(trial.TargetsOf(results), incoming), source);
            }).ToArray();
            trial.AddToRun(gradients);
            if (outer is null)
                return;
            trial.Stage = 2;
            var (targets, weights) = Weighted(trial, gradients);
            var seed = BindingTapes.Seed(targets, weights);
            trial.AddToRun(sources.Concat(incoming).Select(source => Gradient(outer, seed, source)).ToArray());
        }

        /// <summary>The first call traces the step, and the later ones get the values for the replay.</summary>
        static void Compiled(Trial trial)
        {
            var (slots, incoming) = (trial.NewArguments(), Tensors(trial.Incoming));
            var inputs = Enumerable.Range(0, slots.Length).Where(at => trial.Slots[at] is { is_input: true, form: "tensor" }).ToArray();
            var (traces, count) = (0, 0);
            var step = Functions.compile(arguments =>
            {
                traces++;
                for (var i = 0; i < inputs.Length; i++)
                    slots[inputs[i]] = arguments[i];
                using var tape = trial.Order > 0 ? new GradientTape() : null;
                tape?.watch(Watched(trial, slots));
                var results = trial.Call(slots);
                (count, trial.Stage) = (results.Length, trial.Order);
                return results.Concat(tape?.gradient(trial.TargetsOf(results), Sources(trial, slots), incoming) ?? new Tensor[0]).ToArray();
            }, key: () => 0);

            var (errors, warnings) = (Console.Error, new StringWriter());
            using var restore = new Scope(() => Console.SetError(errors));
            Console.SetError(warnings);
            for (var call = 0; call <= trial.Repeats; call++)
            {
                Tensor Value(Slot slot) => (call == 0 ? slot.value : slot.replay ?? slot.value).ToTensor();
                foreach (var (variable, slot) in slots.Zip(trial.Slots).Where(pair => pair.First is ResourceVariable))
                    OpRunner.Run("AssignVariableOp", new object[] { ((ResourceVariable)variable).Handle, Value(slot) });
                var outputs = step(Array.ConvertAll(inputs, at => Value(trial.Slots[at])));
                if (traces > 1)
                    throw new NotReplayed($"The step ran its C# again. {warnings}");
                trial.StartRun(outputs[..count]);
                if (trial.Order > 0)
                    trial.AddToRun(outputs[count..]);
            }
        }

        static void InGraph(Trial trial)
        {
            var hidesSizes = trial.Mode == "graph-unknown-dims";
            Tensor Placeholder(Packed value) => OpRunner.Run("PlaceholderWithDefault", new object[] { value.ToTensor() },
                "shape", Values.ShapeOf(Array.ConvertAll(value.shape, size => hidesSizes ? -1 : size)))[0];

            var graph = new Graph().as_default();
            using var exit = new Scope(graph.Exit);
            var slots = Array.ConvertAll(trial.Slots, slot
                => slot.form is "ndarray" or "array" ? slot.ToArgument() : slot.is_input ? Placeholder(slot.value) : slot.value.ToTensor());
            var results = trial.Call(slots);
            if (Array.Exists(results, result => result.op is null))
                throw new InvalidOperationException("A result is not in the graph.");
            trial.Stage = trial.Order;
            var gradients = trial.Order == 0
                ? new Tensor[0]
                : tf.gradients(trial.TargetsOf(results), Sources(trial, slots), Array.ConvertAll(trial.Incoming, Placeholder));
            foreach (var run in Sessions.Fetch(results.Concat(gradients).ToArray(), trial.Repeats, new Operation[0]))
                trial.Runs.Add(new List<Packed[]> { run[..results.Length], run[results.Length..] }.GetRange(0, trial.Order + 1));
        }
    }
}
