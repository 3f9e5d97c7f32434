using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>A signature of a <see cref="TrainableModel"/>: a function from named tensors to named tensors.</summary>
    public sealed class ModelSignature
    {
        readonly TracedFunction _function;

        internal ModelSignature(SavedObjects objects, int id, string name)
        {
            _function = new TracedFunction(objects, id, $"The signature {name}");
            var result = objects.Graph.ConcreteFunctions[objects.Traces(id)[0]].OutputSignature;
            output_names = result?.DictValue is null ? new string[0] : Nests.Keys(result);
        }

        internal TracedFunction Function => _function;

        /// <summary>The names of its inputs, in the order in which a call with an array takes them.</summary>
        public IReadOnlyList<string> input_names => _function.InputNames;

        /// <summary>The names of its outputs, in the order in which a call with an array returns them.</summary>
        public IReadOnlyList<string> output_names { get; }

        /// <summary>Calls it with its inputs in order. Tapes record the call.</summary>
        public Tensor[] call(params Tensor[] inputs) => _function.Call(inputs, training: false);

        /// <summary>Calls it with its inputs by name. Tapes record the call.</summary>
        public IReadOnlyDictionary<string, Tensor> call(IReadOnlyDictionary<string, Tensor> inputs)
        {
            if (inputs.Count != input_names.Count || !input_names.All(inputs.ContainsKey))
                throw new ArgumentException(
                    $"{_function.Name} takes {string.Join(", ", input_names)}, and got {string.Join(", ", inputs.Keys)}.");
            var outputs = call(input_names.Select(name => inputs[name]).ToArray());
            return outputs.Length == output_names.Count
                ? new Named<Tensor>("output", output_names.Zip(outputs, (name, output) => (name, output)))
                : throw new NotSupportedException(
                    $"{_function.Name} returns a ragged or sparse tensor. Call it with an array to get the parts.");
        }
    }

    /// <summary>A dictionary whose error lists the names that there are.</summary>
    internal sealed class Named<T> : IReadOnlyDictionary<string, T>
    {
        readonly string _kind;
        readonly Dictionary<string, T> _items;

        public Named(string kind, IEnumerable<(string Name, T Value)> items)
            => (_kind, _items) = (kind, items.ToDictionary(item => item.Name, item => item.Value));

        public int Count => _items.Count;
        public IEnumerable<string> Keys => _items.Keys;
        public IEnumerable<T> Values => _items.Values;

        public T this[string name] => TryGetValue(name, out var value)
            ? value
            : throw new KeyNotFoundException(
                $"The model has no {_kind} '{name}'. It has {(Count == 0 ? "none" : string.Join(", ", Keys))}.");

        public bool ContainsKey(string name) => _items.ContainsKey(name);

        public bool TryGetValue(string name, out T value) => _items.TryGetValue(name, out value);

        public IEnumerator<KeyValuePair<string, T>> GetEnumerator() => _items.GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
