using System;
using Tensorflow;

namespace GradGap
{
    public static partial class TF
    {
        /// <summary>Repeats a body while a condition holds. A compiled step keeps it as one loop, which can be differentiated.</summary>
        /// <param name="cond">Gives a boolean scalar: whether to go on.</param>
        /// <param name="body">Gives the tensors of the next round, with the same dtypes.</param>
        /// <param name="loop_vars">Those of the first round.</param>
        /// <param name="shape_invariants">Has no effect: shapes may always change.</param>
        /// <param name="parallel_iterations">Has no effect.</param>
        /// <param name="back_prop">With false, no gradient passes through the results.</param>
        /// <param name="swap_memory">Has no effect.</param>
        /// <param name="maximum_iterations">Stops it after this many rounds.</param>
        /// <param name="name">Has no effect.</param>
        public static Tensor[] while_loop(
            Func<Tensor[], Tensor> cond, Func<Tensor[], Tensor[]> body, Tensor[] loop_vars, object shape_invariants = null,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, int? maximum_iterations = null, string name = null)
            => Loop(cond, body, cond, body, loop_vars, back_prop, maximum_iterations);

        /// <summary>A loop of one tensor.</summary>
        public static Tensor while_loop(
            Func<Tensor, Tensor> cond, Func<Tensor, Tensor> body, Tensor loop_vars, object shape_invariants = null,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, int? maximum_iterations = null, string name = null)
            => Loop(cond, body, xs => cond(xs[0]), xs => body(xs[0]), new object[] { loop_vars }, back_prop, maximum_iterations);

        /// <summary>A loop of two tensors.</summary>
        public static (Tensor, Tensor) while_loop(
            Func<Tensor, Tensor, Tensor> cond, Func<Tensor, Tensor, (Tensor, Tensor)> body,
            (object, object) loop_vars, object shape_invariants = null,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, int? maximum_iterations = null, string name = null)
            => Loop(cond, body, xs => cond(xs[0], xs[1]), xs => body(xs[0], xs[1]),
                new[] { loop_vars.Item1, loop_vars.Item2 }, back_prop, maximum_iterations);

        /// <summary>A loop of three tensors.</summary>
        public static (Tensor, Tensor, Tensor) while_loop(
            Func<Tensor, Tensor, Tensor, Tensor> cond, Func<Tensor, Tensor, Tensor, (Tensor, Tensor, Tensor)> body,
            (object, object, object) loop_vars, object shape_invariants = null,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, int? maximum_iterations = null, string name = null)
            => Loop(cond, body, xs => cond(xs[0], xs[1], xs[2]), xs => body(xs[0], xs[1], xs[2]),
                new[] { loop_vars.Item1, loop_vars.Item2, loop_vars.Item3 }, back_prop, maximum_iterations);

        /// <summary>A loop of four tensors.</summary>
        public static (Tensor, Tensor, Tensor, Tensor) while_loop(
            Func<Tensor, Tensor, Tensor, Tensor, Tensor> cond, Func<Tensor, Tensor, Tensor, Tensor, (Tensor, Tensor, Tensor, Tensor)> body,
            (object, object, object, object) loop_vars, object shape_invariants = null,
            long parallel_iterations = 10, bool back_prop = true, bool swap_memory = false, int? maximum_iterations = null, string name = null)
            => Loop(cond, body, xs => cond(xs[0], xs[1], xs[2], xs[3]), xs => body(xs[0], xs[1], xs[2], xs[3]),
                new[] { loop_vars.Item1, loop_vars.Item2, loop_vars.Item3, loop_vars.Item4 }, back_prop, maximum_iterations);

        static T Loop<T>(Delegate cond, Delegate body, Func<Tensor[], Tensor> test, Func<Tensor[], T> round, object[] loop_vars, bool back_prop, int? most)
        {
            _ = cond ?? throw new ArgumentNullException(nameof(cond));
            Returned<T>.Require(body, nameof(body));
            var state = TensorsOf(nameof(loop_vars), loop_vars);
            return Returned<T>.Pack(Flow.Passing(Flow.Loop(test, xs => Returned<T>.Flatten(round(xs)), state, most), back_prop));
        }
    }
}
