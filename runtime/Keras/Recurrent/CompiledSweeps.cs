using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Runtime.CompilerServices;
using Tensorflow;
using Stock = Tensorflow.Keras.Layers;

namespace GradGap.Keras
{
    /// <summary>fit cannot be compiled from outside, but a recurrent layer's loop can, and that is most of its ops.</summary>
    internal sealed class CompiledSweeps
    {
        // Compiling costs as much as dozens of batches, so it is for the few shapes that keep coming.
        const int EagerBatches = 8, MostShapes = 4;

        static readonly ConditionalWeakTable<Stock.RNN, CompiledSweeps> OfLayers = new();

        readonly ConcurrentDictionary<string, int> _batches = new();
        readonly ConcurrentDictionary<string, Func<Tensor[], Tensor[]>> _compiled = new();

        /// <param name="layer">The layer.</param>
        /// <param name="training">The mode that <paramref name="sweep"/> is for.</param>
        /// <param name="inputs">All the tensors that it takes, with nulls for those that are absent.</param>
        /// <param name="sweep">Gives the output and the last states.</param>
        public static (Tensor, Tensor[]) Run(Stock.RNN layer, bool training, Tensor[] inputs, Func<Tensor[], (Tensor, Tensor[])> sweep)
        {
            // A user's cell, like a stateful layer, may keep state in C#.
            if (!FitStep.IsOpen || layer.Args.Stateful || layer.Cell is not ICell || inputs[0].op is not null)
                return sweep(inputs);
            var (known, key) = (OfLayers.GetOrCreateValue(layer), $"{training} {inputs[0].shape}");
            if (!known._compiled.TryGetValue(key, out var compiled))
            {
                if (known._compiled.Count >= MostShapes || known._batches.AddOrUpdate(key, 1, (_, count) => count + 1) <= EagerBatches)
                    return sweep(inputs);
                known._compiled[key] = compiled = Functions.compile(all =>
                {
                    var (output, states) = sweep(all);
                    return states.Prepend(output).ToArray();
                }, key: () => key);
            }
            var results = compiled(inputs);
            return (results[0], results.Skip(1).ToArray());
        }
    }
}
