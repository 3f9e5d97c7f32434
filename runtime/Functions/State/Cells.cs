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
    }

    /// <summary>One field, or one item of a large array.</summary>
    internal sealed class OneValue : Cell
    {
        readonly Func<object> _read;
        readonly Action<object> _write;

        public OneValue(Func<object> read, Action<object> write) => (_read, _write, Was) = (read, write, read());

        public object Was { get; }

        public override bool HasChanged() => !Same(Was, _read());

        public override void Restore() => _write(Was);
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
            Expression IsSame(FieldInfo field, int place)
            {
                var (now, was) = (Expression.Field(typed, field), Expression.ArrayIndex(were, Expression.Constant(place)));
                var slowly = Expression.Call(typeof(Cell).GetMethod(nameof(Same)), was, Expression.Convert(now, typeof(object)));
                return LibraryParts.IsScratch(field) ? Expression.Constant(true)
                    : !now.Type.IsValueType ? Expression.OrElse(Expression.ReferenceEqual(was, now), slowly)
                    : Type.GetTypeCode(now.Type) is >= TypeCode.Boolean and <= TypeCode.UInt64
                        ? Expression.Equal(now, Expression.Convert(was, now.Type))
                    : slowly;
            }
            var body = Expression.Block(
                new[] { typed }, Expression.Assign(typed, Expression.Convert(owner, type)), Of(type).Select(IsSame).Aggregate(Expression.AndAlso));
            return Expression.Lambda<Func<object, object[], bool>>(body, owner, were).Compile();
        }
    }

    /// <summary>An array of objects or structs.</summary>
    internal sealed class ArrayItems : Cell
    {
        readonly Array _array, _copy;

        public ArrayItems(Array array) => (_array, _copy, Were) = (array, (Array)array.Clone(), array.Cast<object>().ToArray());

        public object[] Were { get; }

        public override bool HasChanged()
        {
            var (were, i) = (Were, 0);
            if (_array is object[] objects)
            {
                while (i < were.Length && (ReferenceEquals(were[i], objects[i]) || Same(were[i], objects[i])))
                    i++;
                return i < were.Length;
            }
            foreach (var item in _array)
                if (!Same(were[i++], item))
                    return true;
            return false;
        }

        public override void Restore() => Array.Copy(_copy, _array, _array.Length);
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
