using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Numerics;
using System.Text.Json;
using Tensorflow;
using Tensorflow.NumPy;
using static Tensorflow.TF_DataType;

namespace GradGap.Parity
{
    /// <summary>Python's values, as someone would write them in C#.</summary>
    static class Literals
    {
        public static Type SparseType => Overloads.TypeNamed("tf.sparse.SparseTensor");

        public static object Read(JsonElement json, object[] slots, bool isJagged)
        {
            if (json.ValueKind != JsonValueKind.Object)
                return json.ValueKind is JsonValueKind.True or JsonValueKind.False ? json.GetBoolean() : json.GetString();
            var (kind, value) = json.EnumerateObject().Select(each => (each.Name, each.Value)).Single();
            object[] Items() => value.EnumerateArray().Select(each => Read(each, slots, isJagged)).ToArray();
            return kind switch
            {
                "int" => value.TryGetInt32(out var small) ? small : value.TryGetInt64(out var large) ? large : (object)value.GetUInt64(),
                "float" => Number(value),
                "complex" => new Complex(Number(value[0]), Number(value[1])),
                "dtype" => (TF_DataType)value.GetInt32(),
                "shape" => new Shape(value.Deserialize<long[]>()),
                "slot" => slots[value.GetInt32()],
                "sparse" => Activator.CreateInstance(SparseType, Items()),
                "items" => Items(),
                "tuple" when value.GetArrayLength() is > 1 and < 8 => Tuple(Items()),
                "tuple" or "list" => (object)List(Items(), isJagged),
                _ => throw new NotSupportedException($"A case cannot have a {kind}."),
            };
        }

        /// <summary>A number, or an array of as many dimensions.</summary>
        public static object Plain(Packed value)
        {
            var type = (TF_DataType)value.dtype switch
            {
                TF_FLOAT => typeof(float),
                TF_DOUBLE => typeof(double),
                TF_INT32 => typeof(int),
                TF_INT64 => typeof(long),
                TF_BOOL => typeof(bool),
                var other => throw new NotSupportedException($"A case cannot have an array of {other}."),
            };
            var array = Array.CreateInstance(type, value.shape.DefaultIfEmpty(1).ToArray());
            System.Buffer.BlockCopy(value.data, 0, array, 0, value.data.Length);
            return value.shape.Length == 0 ? array.GetValue(0) : array;
        }

        /// <summary>What tf.constant makes of a result that is no tensor.</summary>
        public static Tensor ToTensor(object value) => value switch
        {
            Tensor tensor => tensor,
            ResourceVariable variable => variable.AsTensor(),
            Shape shape => ConstantTensors.Vector(shape.dims),
            bool flag => ConstantTensors.Constant(flag ? 1L : 0L, TF_BOOL),
            int or long => ConstantTensors.Constant(Convert.ToInt64(value)),
            float or double => ConstantTensors.Constant(Convert.ToDouble(value), TF_FLOAT),
            _ => throw new InvalidOperationException($"The result holds a {value.GetType().Name}."),
        };

        static double Number(JsonElement text) => double.Parse(text.GetString(), CultureInfo.InvariantCulture);

        static Type TypeOf(object value) => value is null ? typeof(object) : value is Tensor and not NDArray ? typeof(Tensor) : value.GetType();

        static object Tuple(object[] items)
            => Activator.CreateInstance(Type.GetType($"System.ValueTuple`{items.Length}").MakeGenericType(Array.ConvertAll(items, TypeOf)), items);

        static Array List(object[] items, bool isJagged)
        {
            var types = items.Select(TypeOf).Distinct().ToArray();
            if (types.Length != 1)
                return items;
            if (!isJagged && items[0] is Array row && types[0].GetElementType().IsPrimitive
                && items.All(each => Sizes((Array)each).SequenceEqual(Sizes(row))))
            {
                var block = Array.CreateInstance(types[0].GetElementType(), Sizes(row).Prepend(items.Length).ToArray());
                var length = System.Buffer.ByteLength(row);
                for (var i = 0; i < items.Length; i++)
                    System.Buffer.BlockCopy((Array)items[i], 0, block, i * length, length);
                return block;
            }
            var list = Array.CreateInstance(types[0], items.Length);
            items.CopyTo(list, 0);
            return list;
        }

        static IEnumerable<int> Sizes(Array array) => Enumerable.Range(0, array.Rank).Select(array.GetLength);
    }
}
