using System;
using System.Collections;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>What a step's key gave at one moment. A list is copied, as the program may change it in place.</summary>
    internal sealed class StepKey : Cell
    {
        readonly Func<object> _key;
        readonly object _was;

        public StepKey(Func<object> key) => (_key, _was) = (key, Frozen(key()));

        public bool IsSameAs(StepKey other) => StructuralComparisons.StructuralEqualityComparer.Equals(_was, other._was);

        public override bool HasChanged() => !IsSameAs(new StepKey(_key));

        /// <summary>The program answers for what is behind a key.</summary>
        public override void Restore()
        {
        }

        static object Frozen(object value) => value switch
        {
            Tensorflow.NumPy.NDArray array => new object[] { array.shape.ToString(), array.dtype, array.ToByteArray() },
            Tensor tensor => TensorIds.Of(tensor),
            IEnumerable items and not string => items.Cast<object>().Select(Frozen).ToArray(),
            // A tuple.
            IStructuralEquatable when !value.GetType().IsProgram() => Array.ConvertAll(FieldsOf(value.GetType()), field => Frozen(field.GetValue(value))),
            _ => value,
        };
    }
}
