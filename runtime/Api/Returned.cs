using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Tensorflow;

namespace GradGap
{
    /// <summary>
    /// Takes what a program's function returns apart into tensors, and puts it together again. It goes by the type alone, as
    /// a compiled call runs none of the program's C#.
    /// </summary>
    internal static class Returned<T>
    {
        static readonly Type[] Leaves = LeavesOf(typeof(T)).ToArray();
        static readonly int Lists = Leaves.Count(IsList);

        /// <summary>The function, with its result as an array.</summary>
        public static Func<Tensor[]> Flat(Func<T> function, string name)
        {
            Require(function, name);
            return () => Flatten(function());
        }

        public static void Require(Delegate function, string name)
        {
            _ = function ?? throw new ArgumentNullException(name);
            if (Lists > 1 || !Array.TrueForAll(Leaves, leaf => leaf == typeof(Tensor) || IsList(leaf)))
                throw new ArgumentException(
                    $"{name} must return a Tensor, an array or a list of them, or a tuple of tensors with at most one array or list. "
                    + $"It returns {string.Join(", ", Leaves.Select(leaf => leaf.Name))}.", name);
        }

        public static Tensor[] Flatten(T value) => typeof(T) == typeof(Tensor) ? new[] { (Tensor)(object)value } : Flatten(typeof(T), value).ToArray();

        public static T Pack(Tensor[] flat)
        {
            var next = 0;
            object Build(Type type)
            {
                if (type == typeof(Tensor))
                    return flat[next++];
                if (IsTuple(type))
                    return Activator.CreateInstance(type, Array.ConvertAll(FieldsOf(type), field => Build(field.FieldType)));
                var items = flat.Between(next, next += flat.Length - Leaves.Length + 1);
                return type == typeof(Tensors) ? new Tensors(items) : type == typeof(List<Tensor>) ? items.ToList() : (object)items;
            }
            return (T)Build(typeof(T));
        }

        static IEnumerable<Tensor> Flatten(Type type, object value)
            => type == typeof(Tensor) ? new[] { (Tensor)value }
                : IsTuple(type) ? FieldsOf(type).SelectMany(field => Flatten(field.FieldType, field.GetValue(value)))
                : (IEnumerable<Tensor>)value ?? throw new ArgumentException("A function returned null for a list of tensors.");

        static IEnumerable<Type> LeavesOf(Type type) => IsTuple(type) ? FieldsOf(type).SelectMany(field => LeavesOf(field.FieldType)) : new[] { type };

        static FieldInfo[] FieldsOf(Type tuple) => tuple.GetFields().OrderBy(field => field.Name, StringComparer.Ordinal).ToArray();

        static bool IsTuple(Type type) => type.IsGenericType && type.FullName.StartsWith("System.ValueTuple`", StringComparison.Ordinal);

        static bool IsList(Type type) => type == typeof(Tensor[]) || type == typeof(Tensors) || type == typeof(List<Tensor>);
    }
}
