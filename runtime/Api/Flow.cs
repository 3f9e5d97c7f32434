using System;
using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;

namespace GradGap
{
    /// <summary>The branches and loops of <see cref="TF"/> on flat lists of tensors: eagerly, in a trace and in a graph.</summary>
    internal static class Flow
    {
        public static Tensor Run(string op, params object[] inputs) => UserOps.Run(op, inputs)[0];

        public static Tensor[] Cond(Tensor pred, Func<Tensor[]> then, Func<Tensor[]> otherwise)
        {
            if (pred.op is null)
                return ControlFlow.Cond(pred, then, otherwise);
            if (pred.DType() != TF_DataType.TF_BOOL || pred.rank > 0)
                throw new ValueError($"pred must be a boolean scalar, and is {pred.DType()} of rank {pred.rank}.");
            if (Branches.KnownBytes(pred) is { } known)
                return known[0] != 0 ? then() : otherwise();
            if (tf.Context.executing_eagerly())
                throw new NotSupportedException("pred is a tensor of a graph, and ops run eagerly here. Call tf.cond in a layer.");
            Tensor[] first = null;
            Tensor[] Checked(Tensor[] results) => results.Length > 0
                ? ControlFlow.RequireAlike(results, first ??= results, "The branches of cond")
                : throw new NotSupportedException("In a graph, the branches of tf.cond must return tensors.");
            var chosen = GraphBranches.Cond(pred, () => Checked(then()), () => Checked(otherwise()));
            const string Refusal = "A branch in a function of the binding's cannot be differentiated. Call it eagerly or in tf.function";
            return ops.get_default_graph().building_function
                ? Array.ConvertAll(chosen, each => UserOps.Run("PreventGradient", new object[] { each }, "message", Refusal)[0])
                : chosen;
        }

        public static Tensor[] Loop(Func<Tensor[], Tensor> cond, Func<Tensor[], Tensor[]> body, Tensor[] state, int? most)
        {
            if (most < 0)
                throw new ArgumentException($"maximum_iterations cannot be negative, and is {most}.", "maximum_iterations");
            if (tf.Context.executing_eagerly() && Array.TrueForAll(state, each => each.op is null))
                return Functions.while_loop(cond, body, state, most);
            const string Refusal = "tf.while_loop cannot run in a graph of the binding's. Call it eagerly or in tf.function";
            RequireFunctionGraph(Refusal);
            return Outlines(ControlFlow.RequireAlike(body(state.ToArray()), state, "The body's results and loop_vars"), state, Refusal);
        }

        /// <summary>Goes over the first axis, one step for each row. A trace or a graph gets the ops of every step.</summary>
        /// <param name="title">The function, for errors.</param>
        /// <param name="elems">What it goes over.</param>
        /// <param name="step">From the state and the rows to the next state.</param>
        /// <param name="state">The first state. With null that is the first rows.</param>
        /// <param name="reverse">Starts from the last rows.</param>
        /// <param name="ifEmpty">Gives the stacked states when there is no row. With null, only the last state is returned.</param>
        public static Tensor[] Sweep(
            string title, Tensor[] elems, Func<Tensor[], Tensor[], Tensor[]> step, Tensor[] state, bool reverse, Func<Tensor[]> ifEmpty)
        {
            var count = CountOf(elems);
            if (count < 0)
            {
                var refusal = $"In a graph of the binding's, tf.{title} needs the size of the first axis of elems. Call it eagerly or in tf.function";
                RequireFunctionGraph(refusal);
                var rows = Array.ConvertAll(elems, each => Run("GatherV2", each, ConstantTensors.Constant(0), ConstantTensors.Constant(0)));
                return Array.ConvertAll(step(state ?? rows, rows), each => ifEmpty is null
                    ? Outline(each, each.shape.dims, refusal)
                    : Outline(Run("ExpandDims", each, ConstantTensors.Constant(0)), each.shape.dims?.Prepend(-1).ToArray(), refusal));
            }
            if (count == 0)
                return state is null ? throw new ArgumentException($"tf.{title} needs an initializer when elems is empty.", nameof(elems))
                    : ifEmpty?.Invoke() ?? state;
            var columns = Array.ConvertAll(elems, each => UserOps.Run("Unpack", new object[] { each }, "num", count));
            var states = new Tensor[ifEmpty is null ? 0 : count][];
            for (var done = 0; done < count; done++)
            {
                var at = reverse ? count - 1 - done : done;
                var rows = Array.ConvertAll(columns, column => column[at]);
                state = state is null ? rows : step(state.ToArray(), rows);
                if (ifEmpty is not null)
                    states[at] = state;
            }
            return ifEmpty is null ? state : Values.ForEach(state.Length, i => Run("Pack", (object)Array.ConvertAll(states, each => each[i])));
        }

        /// <summary>For back_prop.</summary>
        public static Tensor[] Passing(Tensor[] results, bool passesGradients)
            => passesGradients ? results : Array.ConvertAll(results, each => Run("StopGradient", each));

        /// <summary>-1 where a graph does not know it.</summary>
        static long CountOf(Tensor[] elems)
        {
            var shapes = Array.ConvertAll(elems, each => each.shape.dims);
            if (elems.Length == 0 || Array.Exists(shapes, dims => dims?.Length == 0))
                throw new ArgumentException("elems must be one tensor or more, and none of them a scalar.", nameof(elems));
            var sizes = shapes.Select(dims => dims?[0] ?? -1).Where(size => size >= 0).Distinct().ToArray();
            return sizes.Length > 1 ? throw new ArgumentException($"The first axes of elems differ in size: {Values.Show(sizes)}.", nameof(elems))
                : sizes.DefaultIfEmpty(-1).Single();
        }

        static void RequireFunctionGraph(string refusal)
        {
            if (tf.Context.executing_eagerly() || !ops.get_default_graph().building_function)
                throw new NotSupportedException($"{refusal}.");
        }

        static Tensor[] Outlines(Tensor[] these, Tensor[] those, string refusal)
            => these.Zip(those, (one, other) => Outline(one, ShapeInference.Common(one.shape.dims, other.shape.dims), refusal)).ToArray();

        /// <summary>
        /// A result with only a dtype and a shape, which throws when it is run or differentiated. Keras calls a layer in a
        /// function's graph just to learn those, and never runs that graph.
        /// </summary>
        static Tensor Outline(Tensor like, long[] dims, string refusal)
        {
            Tensor Hidden(Tensor value, long[] sizes) => UserOps.Run("PlaceholderWithDefault", new object[] { value }, "shape", TraceGraph.ShapeOf(sizes))[0];
            var never = Hidden(ConstantTensors.Constant(0, TF_DataType.TF_BOOL), new long[0]);
            return UserOps.Run("PreventGradient", new object[] { Branches.Require(Hidden(like, dims), never, refusal) }, "message", refusal)[0];
        }
    }
}
