using System;
using System.Collections;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    internal sealed partial class Argument
    {
        public bool Holds(Predicate<Tensor> test) => Holds(_value, test);

        /// <summary>A copy of what a user passed, with other tensors in it. Its variables are not read.</summary>
        public static object Replaced(object value, Func<Tensor, Tensor> replace) => value switch
        {
            null or string or Axis => value,
            Tensor tensor => replace(tensor),
            Tensors tensors => new Tensors(tensors.Select(each => each is null ? null : replace(each)).ToArray()),
            TF.sparse.SparseTensor sparse => new TF.sparse.SparseTensor(sparse.Parts.Select(replace).ToArray()),
            Shape { dims: { } dims } => dims.Clone(),
            Array array when ArgumentLiteral.KindOf(array.GetType().GetElementType()) is not null => array.Clone(),
            Array { Rank: > 1 } array => Nested(array.Cast<object>().Select(each => Replaced(each, replace)).ToArray(), ArgumentLiteral.DimsOf(array)),
            IEnumerable items => items.Cast<object>().Select(each => Replaced(each, replace)).ToArray(),
            ValueType and IStructuralEquatable => ItemsOfTuple(value).Select(each => Replaced(each, replace)).ToArray(),
            _ => value,
        };

        static bool Holds(object value, Predicate<Tensor> test) => value switch
        {
            Tensor tensor => test(tensor),
            TF.sparse.SparseTensor sparse => Array.Exists(sparse.Parts, test),
            object[] items => Array.Exists(items, each => Holds(each, test)),
            _ => false,
        };
    }
}
