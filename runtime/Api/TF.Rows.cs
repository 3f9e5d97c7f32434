using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    public static partial class TF
    {
        /// <summary>Calls a function on each row of the first axis, and stacks the results. A compiled step gets the ops of every call.</summary>
        /// <typeparam name="T">A Tensor, an array or a list of them, or a tuple of tensors with at most one array or list.</typeparam>
        /// <param name="fn">The function.</param>
        /// <param name="elems">A tensor of rank 1 or more.</param>
        /// <param name="dtype">The old name of <paramref name="fn_output_signature"/>.</param>
        /// <param name="parallel_iterations">Has no effect.</param>
        /// <param name="back_prop">With false, no gradient passes through the result.</param>
        /// <param name="swap_memory">Has no effect.</param>
        /// <param name="infer_shape">Has no effect.</param>
        /// <param name="name">Has no effect.</param>
        /// <param name="fn_output_signature">The dtype of the results. It is needed only when there is no row.</param>
        public static T map_fn<T>(Func<Tensor, T> fn, object elems, TF_DataType? dtype = null, long? parallel_iterations = null,
            bool back_prop = true, bool swap_memory = false, bool infer_shape = true, string name = null, TF_DataType? fn_output_signature = null)
            => Map(fn, rows => fn(rows[0]), OneOf(elems), fn_output_signature ?? dtype, back_prop);

        /// <summary>The same for the rows of two tensors.</summary>
        public static T map_fn<T>(Func<(Tensor, Tensor), T> fn, (object, object) elems, TF_DataType? dtype = null, long? parallel_iterations = null,
            bool back_prop = true, bool swap_memory = false, bool infer_shape = true, string name = null, TF_DataType? fn_output_signature = null)
            => Map(fn, rows => fn((rows[0], rows[1])), new[] { elems.Item1, elems.Item2 }, fn_output_signature ?? dtype, back_prop);

        /// <summary>The same for the rows of any number of tensors.</summary>
        public static T map_fn<T>(Func<Tensor[], T> fn, Tensor[] elems, TF_DataType? dtype = null, long? parallel_iterations = null,
            bool back_prop = true, bool swap_memory = false, bool infer_shape = true, string name = null, TF_DataType? fn_output_signature = null)
            => Map(fn, fn, elems, fn_output_signature ?? dtype, back_prop);

        /// <summary>Carries a state along the first axis, and stacks the state after each row. A compiled step gets the ops of every call.</summary>
        /// <param name="fn">From the state and a row to the next state, of the same dtype.</param>
        /// <param name="elems">A tensor of rank 1 or more.</param>
        /// <param name="initializer">The first state. Without it that is the first row.</param>
        /// <param name="parallel_iterations">Has no effect.</param>
        /// <param name="back_prop">With false, no gradient passes through the result.</param>
        /// <param name="swap_memory">Has no effect.</param>
        /// <param name="infer_shape">Has no effect.</param>
        /// <param name="reverse">Starts from the last row. The results keep the order of the rows.</param>
        /// <param name="name">Has no effect.</param>
        public static Tensor scan(Func<Tensor, Tensor, Tensor> fn, object elems, object initializer = null,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, bool infer_shape = true, bool reverse = false, string name = null)
            => Carry(nameof(scan), fn, (state, rows) => fn(state[0], rows[0]), OneOf(elems), OneOrNone(initializer), back_prop, reverse);

        /// <summary>The same for the rows of two tensors.</summary>
        public static Tensor scan(Func<Tensor, (Tensor, Tensor), Tensor> fn, (object, object) elems, object initializer,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, bool infer_shape = true, bool reverse = false, string name = null)
            => Carry(nameof(scan), fn, (state, rows) => fn(state[0], (rows[0], rows[1])), new[] { elems.Item1, elems.Item2 }, new[] { initializer },
                back_prop, reverse);

        /// <summary>The same for a state of two tensors.</summary>
        public static (Tensor, Tensor) scan(Func<(Tensor, Tensor), Tensor, (Tensor, Tensor)> fn, object elems, (object, object) initializer,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, bool infer_shape = true, bool reverse = false, string name = null)
            => Carry(nameof(scan), fn, (state, rows) => fn((state[0], state[1]), rows[0]), OneOf(elems), new[] { initializer.Item1, initializer.Item2 },
                back_prop, reverse);

        /// <summary>The same for any number of each.</summary>
        public static Tensor[] scan(Func<Tensor[], Tensor[], Tensor[]> fn, Tensor[] elems, Tensor[] initializer = null,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, bool infer_shape = true, bool reverse = false, string name = null)
            => Carry(nameof(scan), fn, fn, elems, initializer, back_prop, reverse);

        /// <summary>Like <c>scan</c> from the first row, but gives only the final state.</summary>
        public static Tensor foldl(Func<Tensor, Tensor, Tensor> fn, object elems, object initializer = null,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, string name = null)
            => Carry(nameof(foldl), fn, (state, rows) => fn(state[0], rows[0]), OneOf(elems), OneOrNone(initializer), back_prop, false, stacks: false);

        /// <summary>The same for any number of tensors in the state and in the rows.</summary>
        public static Tensor[] foldl(Func<Tensor[], Tensor[], Tensor[]> fn, Tensor[] elems, Tensor[] initializer = null,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, string name = null)
            => Carry(nameof(foldl), fn, fn, elems, initializer, back_prop, false, stacks: false);

        /// <summary>Like <c>scan</c> from the last row, but gives only the final state.</summary>
        public static Tensor foldr(Func<Tensor, Tensor, Tensor> fn, object elems, object initializer = null,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, string name = null)
            => Carry(nameof(foldr), fn, (state, rows) => fn(state[0], rows[0]), OneOf(elems), OneOrNone(initializer), back_prop, true, stacks: false);

        /// <summary>The same for any number of tensors in the state and in the rows.</summary>
        public static Tensor[] foldr(Func<Tensor[], Tensor[], Tensor[]> fn, Tensor[] elems, Tensor[] initializer = null,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, string name = null)
            => Carry(nameof(foldr), fn, fn, elems, initializer, back_prop, true, stacks: false);

        static object[] OneOrNone(object initializer) => initializer is null ? null : new[] { initializer };

        // Python goes over the rows of each tensor in a list, so to stack them here would give another result.
        static object[] OneOf(object elems)
            => elems is not (Tensor or Tensors { Length: 1 }) && elems is IEnumerable<object> items && items.Any(each => each is Tensor)
                ? throw new ArgumentException("elems is a list of tensors, so fn must take an array of their rows. Or stack them first.", nameof(elems))
                : new[] { elems };

        static T Map<T>(Delegate fn, Func<Tensor[], T> call, object[] elems, TF_DataType? dtype, bool back_prop)
        {
            Returned<T>.Require(fn, nameof(fn));
            var tensors = TensorsOf(nameof(elems), elems);
            Tensor[] first = null;
            Tensor[] Step(Tensor[] _, Tensor[] rows)
            {
                var results = Returned<T>.Flatten(call(rows));
                ControlFlow.RequireAlike(results, first ??= results, "The results of fn for each row");
                return Array.Find(results, each => each.DType() != (dtype ?? each.DType())) is { } other
                    ? throw new ArgumentException($"fn returns {other.DType()}, and fn_output_signature is {dtype}.", nameof(fn))
                    : results;
            }
            Tensor[] None() => typeof(T) == typeof(Tensor)
                ? new[] { ConstantTensors.FromBytes(new byte[0], new long[1], dtype ?? tensors[0].DType()) }
                : throw new NotSupportedException("elems is empty, so tf.map_fn cannot tell the dtypes of several results.");
            return Returned<T>.Pack(Flow.Passing(Flow.Sweep(nameof(map_fn), tensors, Step, new Tensor[0], reverse: false, None), back_prop));
        }

        static T Carry<T>(
            string title, Delegate fn, Func<Tensor[], Tensor[], T> call, object[] elems, object[] initializer, bool back_prop, bool reverse, bool stacks = true)
        {
            Returned<T>.Require(fn, nameof(fn));
            var (tensors, first) = (TensorsOf(nameof(elems), elems), initializer is null ? null : TensorsOf(nameof(initializer), initializer));
            Tensor[] Step(Tensor[] state, Tensor[] rows)
                => ControlFlow.RequireAlike(Returned<T>.Flatten(call(state.ToArray(), rows)), state, "The results of fn and the state before");
            Tensor[] None() => Array.ConvertAll(
                first, each => ConstantTensors.FromBytes(new byte[0], Values.Join(new long[1], each.shape.dims), each.DType()));
            return Returned<T>.Pack(Flow.Passing(Flow.Sweep(title, tensors, Step, first, reverse, stacks ? None : null), back_prop));
        }
    }
}
