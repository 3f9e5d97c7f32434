using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    public static partial class TF
    {
        /// <summary>Gives what one of two functions returns. Only that one has its effects, in a compiled step too.</summary>
        /// <typeparam name="T">A Tensor, an array or a list of them, or a tuple of tensors with at most one array or list.</typeparam>
        /// <param name="pred">A boolean scalar.</param>
        /// <param name="true_fn">For true.</param>
        /// <param name="false_fn">For false. It gives as many tensors, of the same dtypes.</param>
        /// <param name="name">Has no effect.</param>
        public static T cond<T>(object pred, Func<T> true_fn, Func<T> false_fn, string name = null) => Returned<T>.Pack(
            Flow.Cond(TensorOf(nameof(pred), pred), Returned<T>.Flat(true_fn, nameof(true_fn)), Returned<T>.Flat(false_fn, nameof(false_fn))));

        /// <summary>The same for branches whose types differ, such as a layer's result and a tensor.</summary>
        public static Tensor cond(object pred, Func<Tensor> true_fn, Func<Tensor> false_fn, string name = null) => cond<Tensor>(pred, true_fn, false_fn);

        /// <summary>The same for branches that only have effects.</summary>
        public static void cond(object pred, Action true_fn, Action false_fn, string name = null)
        {
            static Func<Tensor[]> Branch(Action action, string parameter) => action is null ? throw new ArgumentNullException(parameter) : () =>
            {
                action();
                return new Tensor[0];
            };
            Flow.Cond(TensorOf(nameof(pred), pred), Branch(true_fn, nameof(true_fn)), Branch(false_fn, nameof(false_fn)));
        }

        /// <summary>Gives what the function of the first true predicate returns.</summary>
        /// <typeparam name="T">As for <c>cond</c>.</typeparam>
        /// <param name="pred_fn_pairs">Boolean scalars, each with its function.</param>
        /// <param name="default">For when none is true. Without it that is an error.</param>
        /// <param name="exclusive">Makes it an error for several to be true.</param>
        /// <param name="strict">Has no effect.</param>
        /// <param name="name">Has no effect.</param>
        public static T @case<T>(
            IEnumerable<(Tensor, Func<T>)> pred_fn_pairs, Func<T> @default = null, bool exclusive = false, bool strict = false, string name = "case")
        {
            var pairs = pred_fn_pairs?.ToArray() ?? throw new ArgumentNullException(nameof(pred_fn_pairs));
            var preds = Array.ConvertAll(pairs, pair => TensorOf(nameof(pred_fn_pairs), pair.Item1, @bool));
            var branches = pairs.Select(pair => Returned<T>.Flat(pair.Item2, nameof(pred_fn_pairs))).ToList();
            if (@default is not null)
                branches.Add(Returned<T>.Flat(@default, nameof(@default)));
            if (branches.Count == 0)
                throw new ArgumentException("pred_fn_pairs is empty, and there is no default.", nameof(pred_fn_pairs));
            if (preds.Length > 0 && (exclusive || @default is null))
                RequireTrueCount(preds, @default is null ? 1 : 0, exclusive ? 1 : preds.Length);
            return Returned<T>.Pack(FirstTrue(preds, branches.ToArray(), 0));
        }

        /// <summary>Gives what the function at an index returns.</summary>
        /// <typeparam name="T">As for <c>cond</c>.</typeparam>
        /// <param name="branch_index">An integer scalar.</param>
        /// <param name="branch_fns">The functions.</param>
        /// <param name="default">For an index out of range. Without it that takes the last function.</param>
        /// <param name="name">Has no effect.</param>
        public static T switch_case<T>(object branch_index, IEnumerable<Func<T>> branch_fns, Func<T> @default = null, string name = "switch_case")
        {
            var index = TensorOf(nameof(branch_index), branch_index);
            if (!index.DType().is_integer() || index.rank > 0)
                throw new ArgumentException($"branch_index must be an integer scalar, and is {index.DType()} of rank {index.rank}.", nameof(branch_index));
            var branches = branch_fns?.Select(each => Returned<T>.Flat(each, nameof(branch_fns))).ToList();
            if (branches is not { Count: > 0 })
                throw new ArgumentException("branch_fns must have a function.", nameof(branch_fns));
            if (@default is not null)
                branches.Add(Returned<T>.Flat(@default, nameof(@default)));
            var preds = Values.ForEach(branches.Count - 1, i => Flow.Run("Equal", index, ConstantTensors.Constant(i, index.DType())));
            return Returned<T>.Pack(FirstTrue(preds, branches.ToArray(), 0));
        }

        static Tensor[] FirstTrue(Tensor[] preds, Func<Tensor[]>[] branches, int from)
            => from == branches.Length - 1 ? branches[from]() : Flow.Cond(preds[from], branches[from], () => FirstTrue(preds, branches, from + 1));

        static void RequireTrueCount(Tensor[] preds, long least, long most)
        {
            if (!executing_eagerly() || Array.Exists(preds, each => each.op is not null))
                throw new NotSupportedException("In a graph, tf.case needs a default and cannot be exclusive.");
            var count = Flow.Run("AddN", (object)Array.ConvertAll(preds, each => UserOps.Run("Cast", new object[] { each }, "DstT", int32)[0]));
            var fits = Flow.Run(
                "LogicalAnd", Flow.Run("GreaterEqual", count, ConstantTensors.Constant(least)), Flow.Run("LessEqual", count, ConstantTensors.Constant(most)));
            var message = TensorOf("message", $"From {least} to {most} of the predicates of tf.case must be true. The number is:");
            UserOps.Run("Assert", new object[] { fits, new[] { message, count } });
        }
    }
}
