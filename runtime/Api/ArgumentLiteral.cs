using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using Tensorflow;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>A number, a string, or a rectangular list of them, as Python sees it: it has a kind, and not yet a dtype.</summary>
    internal sealed class ArgumentLiteral
    {
        static readonly long[] NoDims = new long[0];

        // The narrow integers have no literal in Python, so they are taken as NumPy's.
        static readonly Dictionary<Type, TF_DataType> DTypes = new()
        {
            [typeof(bool)] = TF_BOOL, [typeof(int)] = TF_INT32, [typeof(long)] = TF_INT32, [typeof(float)] = TF_FLOAT,
            [typeof(double)] = TF_FLOAT, [typeof(Complex)] = TF_COMPLEX128, [typeof(string)] = TF_STRING, [typeof(byte)] = TF_UINT8,
            [typeof(sbyte)] = TF_INT8, [typeof(short)] = TF_INT16, [typeof(ushort)] = TF_UINT16, [typeof(uint)] = TF_UINT32,
            [typeof(ulong)] = TF_UINT64,
        };

        readonly Array _items;
        readonly TF_DataType _own;

        public ArgumentLiteral(Array items, long[] dims) : this(items, dims, DTypes[items.GetType().GetElementType()]) { }

        ArgumentLiteral(Array items, long[] dims, TF_DataType own) => (_items, Dims, _own) = (items, dims, own);

        /// <summary>Each converts to the later ones, as far as Complex.</summary>
        public enum Kind { Bool, Integer, Real, Complex, Text, Other }

        public long[] Dims { get; }
        public bool IsWhole => _items.Length == 0 || KindOf(_own) == Kind.Integer;
        public bool IsReal => IsWhole || KindOf(_own) == Kind.Real;

        public TF_DataType NaturalDType => _own == TF_INT32 && !FitsInt32 ? TF_INT64 : _own;

        bool FitsInt32 => _items is int[] || Array.TrueForAll(Integers(), each => each == (int)each);

        public static Kind? KindOf(Type type) => DTypes.TryGetValue(type, out var dtype) ? KindOf(dtype) : null;

        public static bool Converts(TF_DataType from, TF_DataType to)
            => from == to || (KindOf(from) <= KindOf(to) && KindOf(to) <= Kind.Complex);

        public static long[] DimsOf(Array array) => Values.ForEach(array.Rank, axis => array.GetLongLength((int)axis));

        /// <summary>Null when there is anything else in it, such as a tensor.</summary>
        public static ArgumentLiteral Of(object value, Func<string, Exception> mistake)
        {
            if (value is not Array array)
                return value is null ? throw mistake("holds a null")
                    : DTypes.TryGetValue(value.GetType(), out var dtype) ? new(new[] { value }, NoDims, dtype) : null;
            if (array is not object[] items)
                return new(array, DimsOf(array));
            var rows = Array.ConvertAll(items, item => Of(item, mistake));
            if (rows.Length == 0 || rows.Contains(null))
                return rows.Length == 0 ? new(new float[0], new long[1]) : null;
            if (rows.Any(row => !row.Dims.SequenceEqual(rows[0].Dims)))
                throw mistake("has rows of different lengths");
            var widest = rows.Select(row => row._own).OrderByDescending(KindOf).First();
            if (rows.Any(row => !Converts(row._own, widest)))
                throw mistake("mixes values of different kinds");
            var isAlike = rows.All(row => row._own == widest);
            return new(rows.SelectMany(row => row._items.Cast<object>()).ToArray(), Values.Join(new long[] { rows.Length }, rows[0].Dims),
                isAlike || KindOf(widest) != Kind.Integer ? widest : TF_INT32);
        }

        public long[] Integers() => _items switch
        {
            long[] items => (long[])items.Clone(),
            int[] items when items.GetType() == typeof(int[]) => Array.ConvertAll(items, each => (long)each),
            _ => Each(static each => each is ulong large ? unchecked((long)large) : Convert.ToInt64(each)),
        };

        public double[] Reals() => Each(Convert.ToDouble);

        /// <summary>Null where Python refuses, as for a fraction and an integer dtype.</summary>
        public Tensor TryConvert(TF_DataType dtype)
        {
            if (_items.Length > 0 && (!Converts(_own, dtype) || (dtype == TF_INT32 && !FitsInt32)))
                return null;
            if (_items.GetType().GetElementType() == (dtype == TF_FLOAT ? typeof(float) : dtype == TF_DOUBLE ? typeof(double) : null))
                return ConstantTensors.FromArray(_items, Dims, dtype);
            return KindOf(dtype) switch
            {
                Kind.Other => null,
                Kind.Text => ApiOps.Run("Reshape", new object[] { Binding.tf.constant(Each(each => (string)each)), ApiOps.Vector(Dims) })[0],
                Kind.Complex => ConstantTensors.Constant(Each(each => each as Complex? ?? Convert.ToDouble(each)), dtype, Dims),
                Kind.Real => Dims.Length == 0 ? ApiOps.Constant(Reals()[0], dtype) : ConstantTensors.Constant(Reals(), dtype, Dims),
                _ => Dims.Length == 0 ? ApiOps.Constant(Integers()[0], dtype)
                    : Dims.Length == 1 && dtype == TF_INT32 ? ApiOps.Vector(Integers())
                    : ConstantTensors.Constant(Integers(), dtype, Dims),
            };
        }

        public static Kind KindOf(TF_DataType dtype) => dtype switch
        {
            TF_BOOL => Kind.Bool,
            TF_INT8 or TF_INT16 or TF_INT32 or TF_INT64 or TF_UINT8 or TF_UINT16 or TF_UINT32 or TF_UINT64 => Kind.Integer,
            TF_HALF or TF_BFLOAT16 or TF_FLOAT or TF_DOUBLE => Kind.Real,
            TF_COMPLEX64 or TF_COMPLEX128 => Kind.Complex,
            TF_STRING => Kind.Text,
            _ => Kind.Other,
        };

        T[] Each<T>(Func<object, T> convert)
        {
            var (converted, count) = (new T[_items.Length], 0);
            foreach (var item in _items)
                converted[count++] = convert(item);
            return converted;
        }
    }
}
