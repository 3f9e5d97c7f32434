using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Kind = Tensorflow.StructuredValue.KindOneofCase;

namespace GradGap
{
    /// <summary>Python's tf.nest, for the structures in a SavedModel.</summary>
    internal static class Nests
    {
        public static IEnumerable<StructuredValue> Items(StructuredValue value) => value?.KindCase switch
        {
            Kind.ListValue => value.ListValue.Values,
            Kind.TupleValue => value.TupleValue.Values,
            Kind.NamedTupleValue => value.NamedTupleValue.Values.Select(pair => pair.Value),
            Kind.DictValue => Keys(value).Select(key => value.DictValue.Fields[key]),
            _ => null,
        };

        public static string[] Keys(StructuredValue dictionary)
            => dictionary.DictValue.Fields.Keys.OrderBy(key => key, StringComparer.Ordinal).ToArray();

        /// <summary>For each leaf, the dictionary keys that lead to it, joined by slashes.</summary>
        public static IEnumerable<string> Paths(StructuredValue value, string path = "")
            => (value?.DictValue is not null ? Keys(value) : value?.NamedTupleValue?.Values.Select(pair => pair.Key)) is { } keys
                ? keys.Zip(Items(value), (key, item) => Paths(item, path.Length == 0 ? key : $"{path}/{key}")).SelectMany(each => each)
                : Items(value)?.SelectMany(item => Paths(item, path)) ?? new[] { path };

        public static IEnumerable<StructuredValue> Flatten(StructuredValue value) => Items(value)?.SelectMany(Flatten) ?? new[] { value };
    }
}
