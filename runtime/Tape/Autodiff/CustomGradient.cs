using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Gradient = System.Func<Tensorflow.Tensor[], Tensorflow.IVariableV1[],
    (Tensorflow.Tensor[] OfArguments, Tensorflow.Tensor[] OfVariables)>;

namespace GradGap
{
    /// <summary>One call of a function that brings its own gradient.</summary>
    internal static class CustomGradient
    {
        const string Op = "custom_gradient";

        public static Tensor[] Call(Tensor[] arguments, bool takesVariables, Func<Tensor[], (Tensor[], Gradient)> f)
        {
            GradientTape.Start();
            Tracing.Current?.NoteOwnGradient();
            var (recorder, steps) = (Recorder.Current, new List<Step>());
            arguments = (Tensor[])arguments.Clone();
            Tensor[] results;
            Gradient gradient;
            var (isRecorded, elsewhere) = (recorder.IsOn && Binding.tf.Context.executing_eagerly(), new ConcurrentQueue<Tensor>());
            void HearElsewhere(string op, Tensor[] inputs, Tensor[] made, bool isSpawned)
            {
                if (isSpawned && made.Length > 0)
                    Array.ForEach(inputs, elsewhere.Enqueue);
            }
            // Tapes record the function's ops too, so that a gradient that uses their results has a derivative.
            using (recorder.Observe(steps, hide: false))
            using (new Region(HearElsewhere))
                (results, gradient) = f((Tensor[])(isRecorded ? SharedArrays.Kept(arguments) : arguments).Clone());
            var variables = VariablesIn(steps.Where(step => step.Outputs.Length > 0).SelectMany(step => step.InputTensors).Concat(elsewhere), recorder);
            if (variables.Length > 0 && !takesVariables)
                throw new TypeError(
                    $"The function reads {string.Join(", ", variables.Select(each => each.Name))}, so its custom gradient must take the variables too.");

            Tensor[] Backward(Tensor[] grads)
            {
                var (ofArguments, ofVariables) = gradient(grads, variables);
                if (ofArguments?.Length != arguments.Length || (ofVariables?.Length ?? 0) != variables.Length)
                    throw new ValueError(
                        $"The custom gradient returned {ofArguments?.Length ?? 0} gradients for {arguments.Length} arguments, "
                        + $"and {ofVariables?.Length ?? 0} for {variables.Length} variables.");
                return Values.Join(ofArguments, ofVariables ?? Array.Empty<Tensor>());
            }

            var outputs = results.Any(result => result.op is not null)
                ? InGraph(arguments, results, Backward)
                : Array.ConvertAll(results, PlainTensors.Identity);
            recorder.Record(
                Op, Values.Join(arguments, Array.ConvertAll(variables, each => each.Handle)), outputs, (grads, _) => Backward(grads));
            return outputs;
        }

        static IVariableV1[] VariablesIn(IEnumerable<Tensor> inputs, Recorder recorder)
        {
            var variables = new List<IVariableV1>();
            foreach (var handle in inputs)
                if (handle.dtype == TF_DataType.TF_RESOURCE)
                {
                    var variable = KnownVariables.Find(handle.Id);
                    if (variable is null && recorder.All.Any(recording => recording.TrainsUnknownVariable(handle.Id)))
                        throw new TypeError(
                            "The function reads a variable through sparse_read, which does not name it. Pass it to the tape's watch() first.");
                    if (variable.IsTrainable() && !variables.Contains(variable))
                        variables.Add(variable);
                }
            return variables.ToArray();
        }

        /// <summary>tf.gradients reaches the gradient through an op that takes both the results and the arguments.</summary>
        static Tensor[] InGraph(Tensor[] arguments, Tensor[] results, Func<Tensor[], Tensor[]> backward)
        {
            RefuseGraphVariables(arguments, results);
            var outputs = OpRunner.Execute(
                new OpCall(OpSignature.Of("IdentityN"), new object[] { Values.Join(results, arguments) }, Array.Empty<object>()));
            Branches.WithGradient(outputs, grads => Values.Join(
                new Tensor[results.Length], backward(outputs[0].op.AlignGradients(grads).Between(0, results.Length).OrZeros(results))
                    .Between(0, arguments.Length)));
            return outputs.Between(0, results.Length);
        }

        static void RefuseGraphVariables(Tensor[] arguments, Tensor[] results)
        {
            var (seen, pending) = (new HashSet<long>(arguments.Select(each => each.Id)), new Stack<Tensor>(results));
            while (pending.Count > 0)
                if (pending.Pop() is { op: { } op } tensor && seen.Add(tensor.Id))
                {
                    if (op.type == "VariableV2" || tensor.dtype == TF_DataType.TF_RESOURCE)
                        throw new NotSupportedException(
                            $"In a graph, a function with a custom gradient cannot read the variable {op.name}. Pass its value as an argument.");
                    foreach (var input in op.inputs._inputs)
                        pending.Push(input);
                }
        }
    }
}
