using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.NumPy;
using static Tensorflow.TF_DataType;

namespace GradGap
{
    /// <summary>What was passed where Python takes any value. A null reference is None.</summary>
    internal sealed partial class Argument
    {
        // A Tensor, a SparseTensor, a scalar, an array of scalars, or an object[] of these and nulls.
        readonly object _value;
        // A layer returns a list of one, which stands for its tensor too.
        readonly bool _isListOfOne;

        /// <summary>A variable is read here, once.</summary>
        public Argument(string name, object value)
        {
            (Name, _isListOfOne) = (name, value is Tensors { Length: 1 });
            _value = Plain(value ?? throw new ArgumentNullException(name));
        }

        /// <summary>Null for a value that one function hands to another.</summary>
        public string Name { get; }

        public static implicit operator Argument(Tensor value) => value is null ? null : new(null, value);

        public static Argument Of(object value) => value is null ? null : new(null, value);

        public bool IsBool => _value is bool;
        public bool IsText => _value is string;
        public bool IsDtype => _value is TF_DataType;
        public bool IsInt => ArgumentLiteral.KindOf(_value.GetType()) == ArgumentLiteral.Kind.Integer;
        public bool IsFloat => IsInt || ArgumentLiteral.KindOf(_value.GetType()) == ArgumentLiteral.Kind.Real;
        public bool IsInts => IsFullList && Literal() is { Dims: { Length: 1 }, IsWhole: true };
        public bool IsFloats => IsFullList && Literal() is { Dims: { Length: 1 }, IsReal: true };
        public bool IsIntPairs => IsFullList && Literal() is { Dims: { Length: 2 } dims, IsWhole: true } && dims[1] == 2;
        public bool IsSparse => _value is TF.sparse.SparseTensor;
        public bool IsSparses => _value is object[] { Length: > 0 } items && items.All(each => each is TF.sparse.SparseTensor);
        public bool IsTensors => IsList || _isListOfOne;

        // An array that one function hands to another has been converted, and keeps its dtype.
        bool IsArray => _value is NDArray && Name is not null;
        bool IsList => _value is Array;
        bool IsFullList => IsList && (_value is not object[] items || !items.Contains(null));

        public bool AsBool() => _value is bool flag ? flag : throw Mistake("must be true or false");

        public string AsText() => _value as string ?? throw Mistake("must be a string");

        public TF_DataType AsDtype() => _value is TF_DataType dtype ? dtype : throw Mistake("must be a dtype");

        public long AsInt() => Known() is { Dims: { Length: 0 }, IsWhole: true } known ? known.Integers()[0] : throw Mistake("must be an integer");

        public double AsFloat() => Known() is { Dims: { Length: 0 }, IsReal: true } known ? known.Reals()[0] : throw Mistake("must be a number");

        public long[] AsInts() => Known() is { Dims: { Length: 1 }, IsWhole: true } known ? known.Integers() : throw Mistake("must be a list of integers");

        public double[] AsFloats() => Known() is { Dims: { Length: 1 }, IsReal: true } known ? known.Reals() : throw Mistake("must be a list of numbers");

        /// <summary>One pair after another.</summary>
        public long[] AsIntPairs() => Known() is { Dims: { Length: 2 } dims, IsWhole: true } known && dims[1] == 2
            ? known.Integers()
            : throw Mistake("must be a list of pairs of integers");

        /// <summary>Indices, values and dense shape.</summary>
        public Tensor[] AsSparse() => (_value as TF.sparse.SparseTensor ?? throw Mistake("must be a sparse tensor")).Parts;

        /// <summary>The parts of one after those of another.</summary>
        public Tensor[] AsSparses() => IsSparses
            ? Items().SelectMany(each => each.AsSparse()).ToArray()
            : throw Mistake("must be a list of sparse tensors");

        /// <summary>Whether every tensor in it has a shape that holds whenever the graph or the compiled step runs.</summary>
        public bool HasSizes => _value switch
        {
            Tensor tensor => tensor.op is null ? tensor is not IMayVary { HasFixedShape: false } : Shapes.HasStaticShape(tensor),
            object[] => Items().All(each => each is null || each.HasSizes),
            _ => true,
        };

        public override string ToString() => _value switch
        {
            Tensor tensor => $"{Spelt(tensor.DType())}{(Shapes.KnownDims(tensor) is { } dims ? Values.Show(dims).Replace("-1", "?") : "[...]")}",
            TF.sparse.SparseTensor sparse => $"sparse {Spelt(sparse.values.DType())}",
            Array { Length: > 12 } items => $"[{items.Length} items]",
            Array => Values.Show(Items().Select(each => each?.ToString() ?? "null")),
            string text => $"\"{text}\"",
            bool flag => flag ? "true" : "false",
            TF_DataType dtype => Spelt(dtype),
            _ => Values.Show(_value),
        };

        static string Spelt(TF_DataType dtype) => dtype switch
        {
            TF_HALF => "float16",
            TF_FLOAT => "float32",
            TF_DOUBLE => "float64",
            _ => dtype.ToString().Replace("TF_", "").ToLowerInvariant(),
        };

        Exception Mistake(string complaint) => new Rejection($"{Name ?? "a value"} {complaint}", Name);

        object Plain(object value) => value switch
        {
            null or Tensor or string or TF.sparse.SparseTensor or TF_DataType => value,
            Tensors { Length: 1 } one => one.First(),
            ResourceVariable variable => variable.AsTensor(),
            IVariableV1 variable => variable.AsTensor(),
            Shape shape => shape.dims?.Clone() ?? throw Mistake("is a shape of unknown rank"),
            Axis axis => axis.IsScalar ? axis.axis[0] : (object)axis.axis,
            _ when ArgumentLiteral.KindOf(value.GetType()) is not null => value,
            Array array when ArgumentLiteral.KindOf(array.GetType().GetElementType()) is not (null or ArgumentLiteral.Kind.Text) => array,
            Array { Rank: > 1 } array => Nested(array.Cast<object>().Select(Plain).ToArray(), ArgumentLiteral.DimsOf(array)),
            IEnumerable items => items.Cast<object>().Select(Plain).ToArray(),
            ValueType and IStructuralEquatable => ItemsOfTuple(value).Select(Plain).ToArray(),
            _ => throw Mistake($"is a {value.GetType().Name}, which cannot be converted to a tensor"),
        };

        // The eighth field of a tuple holds the rest.
        static IEnumerable<object> ItemsOfTuple(object tuple) => tuple.GetType().GetFields().OrderBy(field => field.MetadataToken)
            .SelectMany((field, i) => i < 7 ? new[] { field.GetValue(tuple) } : ItemsOfTuple(field.GetValue(tuple)));

        static object[] Nested(object[] flat, long[] dims) => dims.Length == 1 ? flat : Values.ForEach<object>(
            dims[0], row => Nested(flat.Between(row * flat.Length / dims[0], (row + 1) * flat.Length / dims[0]), dims.Between(1, null)));

        Argument[] Items()
        {
            var array = (Array)_value;
            var items = array.Rank == 1 ? array.Cast<object>() : Nested(array.Cast<object>().ToArray(), ArgumentLiteral.DimsOf(array));
            return items.Select(each => each is null ? null : new Argument(Name, each)).ToArray();
        }

        /// <summary>Null when it holds a tensor.</summary>
        ArgumentLiteral Literal() => ArgumentLiteral.Of(_value, Mistake);

        /// <summary>Python reads a tensor's value where it needs a number, and so does this, unless only a graph's run has it.</summary>
        ArgumentLiteral Known()
        {
            if (Literal() is { } literal)
                return literal;
            var tensor = AsTensor();
            var isWhole = tensor.DType() is TF_INT32 or TF_INT64;
            if (!isWhole && tensor.DType() is not (TF_FLOAT or TF_DOUBLE))
                return null;
            var bytes = Branches.KnownBytes(ApiOps.Run("Cast", new object[] { tensor }, "DstT", isWhole ? TF_INT64 : TF_DOUBLE)[0])
                ?? throw Mistake("must be known while the graph is built");
            Array items = isWhole ? new long[bytes.Length / 8] : new double[bytes.Length / 8];
            System.Buffer.BlockCopy(bytes, 0, items, 0, bytes.Length);
            return new ArgumentLiteral(items, Shapes.KnownDims(tensor));
        }
    }
}
