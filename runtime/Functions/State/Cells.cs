using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.InteropServices;
using Tensorflow;

namespace GradGap
{
    /// <summary>Some memory, and what it held at one moment.</summary>
    internal abstract class Cell
    {
        static readonly ConcurrentDictionary<Type, FieldInfo[]> AllFields = new();

        /// <summary>The program's variable that leads to it.</summary>
        public string Name { get; set; }

        /// <summary>Whether it is inside an object of the library's, such as a layer.</summary>
        public bool IsLibrarys { get; set; }

        public abstract bool HasChanged();

        public abstract void Restore();

        public static FieldInfo[] FieldsOf(Type type) => type is null ? new FieldInfo[0] : AllFields.GetOrAdd(type, _ => Values.Join(
            type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly), FieldsOf(type.BaseType)));

        /// <summary>Objects by identity, and values bit by bit. No Equals of the program's is asked.</summary>
        public static bool Same(object was, object now)
        {
            if (ReferenceEquals(was, now))
                return true;
            if (was?.GetType() is not { } type || type != now?.GetType())
                return false;
            if (was is float or double)
                return BitConverter.DoubleToInt64Bits(Convert.ToDouble(was)) == BitConverter.DoubleToInt64Bits(Convert.ToDouble(now));
            if (type.IsPrimitive || type.IsEnum || was is string)
                return was.Equals(now);
            if (!type.IsValueType)
                return false;
            foreach (var field in FieldsOf(type))
                if (!Same(field.GetValue(was), field.GetValue(now)))
                    return false;
            return true;
        }

        /// <summary>The same test, as code that boxes nothing but floats.</summary>
        protected static Expression Same(Expression was, Expression now)
        {
            var slowly = Expression.Call(new Func<object, object, bool>(Same).Method,
                Expression.Convert(was, typeof(object)), Expression.Convert(now, typeof(object)));
            return !now.Type.IsValueType ? Expression.OrElse(Expression.ReferenceEqual(was, now), slowly)
                : Type.GetTypeCode(now.Type) is >= TypeCode.Boolean and <= TypeCode.UInt64 ? Expression.Equal(was, now)
                : now.Type.IsPrimitive ? slowly
                : FieldsOf(now.Type).Where(field => !field.FieldType.IsPointer)
                    .Select(field => Same(Expression.Field(was, field), Expression.Field(now, field)))
                    .Aggregate((Expression)Expression.Constant(true), Expression.AndAlso);
        }
    }

    /// <summary>One field, or one item of a large array.</summary>
    internal sealed class OneValue : Cell
    {
        readonly Func<object> _read;
        readonly Action<object> _write;
        readonly bool _needsIdentity;

        public OneValue(Func<object> read, Action<object> write, Use use)
            => (_read, _write, _needsIdentity, Was) = (read, write, use.NeedsIdentity, read());

        public object Was { get; }

        public override bool HasChanged() => _read() is var now && !Same(Was, now) && (_needsIdentity || !HaveOneSize(Was, now));

        public override void Restore() => _write(Was);

        // The first row of a data set that is shuffled, for one.
        static bool HaveOneSize(object was, object now) => was?.GetType() == now?.GetType() && was switch
        {
            Array { Rank: 1 } items => items.Length == ((Array)now).Length,
            Tensorflow.NumPy.NDArray numbers => numbers.dtype == ((Tensor)now).dtype && numbers.shape.Equals(((Tensor)now).shape),
            _ => false,
        };
    }

    /// <summary>The fields that an object has from the library or from .NET. A model has thousands, so each class gets a compiled test.</summary>
    internal sealed class ObjectFields : Cell
    {
        static readonly ConcurrentDictionary<Type, FieldInfo[]> Changeable = new();
        static readonly ConcurrentDictionary<Type, Func<object, object[], bool>> Tests = new();

        readonly object _owner;
        readonly object[] _were;
        Func<object, object[], bool> _isSame;

        public ObjectFields(object owner) => (_owner, _were) = (owner, Array.ConvertAll(Of(owner.GetType()), field => field.GetValue(owner)));

        public static FieldInfo[] Of(Type type) => Changeable.GetOrAdd(
            type, _ => Array.FindAll(FieldsOf(type), field => !field.IsProgram() && !field.IsInitOnly && !field.FieldType.IsPointer));

        public override bool HasChanged() => !(_isSame ??= Tests.GetOrAdd(_owner.GetType(), Test))(_owner, _were);

        public override void Restore()
        {
            for (var i = 0; i < _were.Length; i++)
                Of(_owner.GetType())[i].SetValue(_owner, _were[i]);
        }

        static Func<object, object[], bool> Test(Type type)
        {
            var (owner, were) = (Expression.Parameter(typeof(object)), Expression.Parameter(typeof(object[])));
            var typed = Expression.Variable(type);
            Expression IsSame(FieldInfo field, int place) => LibraryParts.IsScratch(field) ? Expression.Constant(true)
                : Same(Expression.Convert(Expression.ArrayIndex(were, Expression.Constant(place)),
                    field.FieldType.IsValueType ? field.FieldType : typeof(object)), Expression.Field(typed, field));
            var body = Expression.Block(
                new[] { typed }, Expression.Assign(typed, Expression.Convert(owner, type)), Of(type).Select(IsSame).Aggregate(Expression.AndAlso));
            return Expression.Lambda<Func<object, object[], bool>>(body, owner, were).Compile();
        }
    }

    /// <summary>An array of objects or structs, such as the entries of a dictionary.</summary>
    internal sealed class ArrayItems : Cell
    {
        static readonly ConcurrentDictionary<Type, Func<Array, Array, bool>> Tests = new();

        readonly Array _array;
        Func<Array, Array, bool> _areSame;

        public ArrayItems(Array array) => (_array, Were) = (array, (Array)array.Clone());

        public Array Were { get; }

        public override bool HasChanged() => !(_areSame ??= Tests.GetOrAdd(_array is object[] ? typeof(object[]) : _array.GetType(), Test))(Were, _array);

        public override void Restore() => Array.Copy(Were, _array, _array.Length);

        static Func<Array, Array, bool> Test(Type type)
            => type == typeof(object[]) ? Loop<object>((was, now) => ReferenceEquals(was, now) || Same(was, now))
                : type != type.GetElementType().MakeArrayType() ? (were, are) => were.Cast<object>().Zip(are.Cast<object>(), Same).All(same => same)
                : (Func<Array, Array, bool>)typeof(ArrayItems).GetMethod(nameof(OfStructs), BindingFlags.Static | BindingFlags.NonPublic)
                    .MakeGenericMethod(type.GetElementType()).Invoke(null, null);

        static Func<Array, Array, bool> OfStructs<T>()
        {
            var (was, now) = (Expression.Parameter(typeof(T)), Expression.Parameter(typeof(T)));
            return Loop(Expression.Lambda<Func<T, T, bool>>(Same(was, now), was, now).Compile());
        }

        static Func<Array, Array, bool> Loop<T>(Func<T, T, bool> isSame) => (were, are) =>
        {
            var (these, those, i) = ((T[])were, (T[])are, 0);
            while (i < these.Length && isSame(these[i], those[i]))
                i++;
            return i == these.Length;
        };
    }

    /// <summary>The bytes of an array of numbers, or of an NDArray.</summary>
    internal sealed class Elements : Cell
    {
        // Small enough to stay in the processor's cache.
        const int PieceBytes = 8192;

        readonly Action<int, byte[]> _read, _write;
        readonly byte[][] _pieces;

        public Elements(Array numbers) : this(
            System.Buffer.ByteLength(numbers),
            (at, piece) => System.Buffer.BlockCopy(numbers, at, piece, 0, piece.Length),
            (at, piece) => System.Buffer.BlockCopy(piece, 0, numbers, at, piece.Length))
        {
        }

        public Elements(Tensor numbers) : this(
            (int)numbers.bytesize,
            (at, piece) => Marshal.Copy(numbers.buffer + at, piece, 0, piece.Length),
            (at, piece) => Marshal.Copy(piece, 0, numbers.buffer + at, piece.Length))
        {
        }

        Elements(int length, Action<int, byte[]> read, Action<int, byte[]> write)
        {
            (_read, _write) = (read, write);
            _pieces = Values.ForEach((length + PieceBytes - 1L) / PieceBytes, i => new byte[Math.Min(PieceBytes, length - i * PieceBytes)]);
            ForEach(read);
        }

        public override bool HasChanged()
        {
            byte[] now = null;
            for (var i = 0; i < _pieces.Length; i++)
            {
                now = now?.Length == _pieces[i].Length ? now : new byte[_pieces[i].Length];
                try
                {
                    _read(i * PieceBytes, now);
                }
                catch (ObjectDisposedException)
                {
                    return true;
                }
                if (!Enumerable.SequenceEqual(now, _pieces[i]))
                    return true;
            }
            return false;
        }

        public override void Restore() => ForEach(_write);

        void ForEach(Action<int, byte[]> copy)
        {
            for (var i = 0; i < _pieces.Length; i++)
                copy(i * PieceBytes, _pieces[i]);
        }
    }
}
