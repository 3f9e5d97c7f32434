using System;
using System.Collections;
using System.Linq;
using System.Reflection;
using Tensorflow;

namespace GradGap
{
    /// <summary>What a step's key gave at one moment. Lists and records are copied, as the program may change them in place.</summary>
    internal sealed class StepKey : Cell
    {
        const int DeepestKey = 32;

        readonly Func<object> _key;
        readonly object _was;

        public StepKey(Func<object> key) => (_key, _was) = (key, Frozen(key(), 0));

        public bool IsSameAs(StepKey other) => StructuralComparisons.StructuralEqualityComparer.Equals(_was, other._was);

        public override bool HasChanged() => !IsSameAs(new StepKey(_key));

        /// <summary>The program answers for what is behind a key.</summary>
        public override void Restore()
        {
        }

        static object Frozen(object value, int depth) => value switch
        {
            _ when depth > DeepestKey => throw new ArgumentException($"The key of a compiled step holds itself, or is over {DeepestKey} objects deep."),
            null or string or Enum or MemberInfo or Delegate => value,
            Tensorflow.NumPy.NDArray array => new object[] { array.shape.ToString(), array.dtype, array.ToByteArray() },
            Tensor tensor => TensorIds.Of(tensor),
            IEnumerable items => items.Cast<object>().Select(item => Frozen(item, depth + 1)).ToArray(),
            _ when value.GetType() is { IsPrimitive: false } type && IsComparedByValue(type)
                => FieldsOf(type).Select(field => Frozen(field.GetValue(value), depth + 1)).Append(type).ToArray(),
            _ => value,
        };

        static bool IsComparedByValue(Type type) => Origins.Of(type) == Origin.Framework
            ? type.IsValueType || typeof(IStructuralEquatable).IsAssignableFrom(type)
            : type.GetMethod(nameof(Equals), new[] { typeof(object) }).DeclaringType != typeof(object);
    }
}
