using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;

namespace GradGap
{
    /// <summary>
    /// Derivatives of functions, and functions with derivatives of your own. They work under <see cref="GradientTape"/>
    /// and under tf.GradientTape(), and inside each other.
    /// </summary>
    public static class Autodiff
    {
        /// <summary>Python's tf.custom_gradient.</summary>
        /// <param name="f">Returns its result, and a function from the result's gradient to the argument's, which may be null.</param>
        /// <remarks>The returned function throws a TypeError if <paramref name="f"/> reads a trainable variable.</remarks>
        public static Func<Tensor, Tensor> custom_gradient(Func<Tensor, (Tensor, Func<Tensor, Tensor>)> f)
            => x => CustomGradient.Call(new[] { x }, takesVariables: false, kept =>
            {
                var (y, gradient) = f(kept[0]);
                return (new[] { y }, (grads, _) => (new[] { gradient(grads[0]) }, Array.Empty<Tensor>()));
            })[0];

        /// <summary>A custom gradient for a function of two tensors.</summary>
        public static Func<Tensor, Tensor, Tensor> custom_gradient(Func<Tensor, Tensor, (Tensor, Func<Tensor, (Tensor, Tensor)>)> f)
            => (a, b) => CustomGradient.Call(new[] { a, b }, takesVariables: false, kept =>
            {
                var (y, gradient) = f(kept[0], kept[1]);
                return (new[] { y },
                    (grads, _) => (gradient(grads[0]) is var (first, second) ? new[] { first, second } : null, Array.Empty<Tensor>()));
            })[0];

        /// <summary>A custom gradient for a function from several tensors to several. An unused result's gradient is zeros.</summary>
        public static Func<Tensor[], Tensor[]> custom_gradient(Func<Tensor[], (Tensor[], Func<Tensor[], Tensor[]>)> f)
            => xs => CustomGradient.Call(xs, takesVariables: false, kept =>
            {
                var (ys, gradient) = f(kept);
                return (ys, (grads, _) => (gradient(grads), Array.Empty<Tensor>()));
            });

        /// <summary>
        /// A custom gradient for a function that reads trainable variables. The gradient function gets those, in the
        /// order of their first read, and returns the gradients of the arguments and of the variables.
        /// </summary>
        public static Func<Tensor[],
            Tensor[]> custom_gradient(Func<Tensor[], (Tensor[], Func<Tensor[], IVariableV1[], (Tensor[], Tensor[])>)> f)
            => xs => CustomGradient.Call(xs, takesVariables: true, kept => f(kept));

        /// <summary>
        /// Python's tf.recompute_grad: the tape keeps none of the function's intermediate tensors, and the backward pass
        /// calls it again. That call sees the same random numbers and variables, and assigns nothing a second time.
        /// </summary>
        public static Func<Tensor, Tensor> recompute_grad(Func<Tensor, Tensor> f)
            => x => Recomputation.Call(xs => new[] { f(xs[0]) }, new[] { x })[0];

        /// <inheritdoc cref="recompute_grad(Func{Tensor, Tensor})"/>
        public static Func<Tensor, Tensor, Tensor> recompute_grad(Func<Tensor, Tensor, Tensor> f)
            => (a, b) => Recomputation.Call(xs => new[] { f(xs[0], xs[1]) }, new[] { a, b })[0];

        /// <inheritdoc cref="recompute_grad(Func{Tensor, Tensor})"/>
        public static Func<Tensor[], Tensor[]> recompute_grad(Func<Tensor[], Tensor[]> f) => xs => Recomputation.Call(f, xs);

        /// <summary>The value of a function, and its derivative in one direction. That is null where the two are unconnected.</summary>
        public static (Tensor value, Tensor tangent) jvp(Func<Tensor, Tensor> f, Tensor primal, Tensor tangent)
            => First(jvp(xs => new[] { f(xs[0]) }, new[] { primal }, new[] { tangent }));

        /// <summary>The same for a function from several tensors to several.</summary>
        public static (Tensor[] values, Tensor[] tangents) jvp(Func<Tensor[], Tensor[]> f, Tensor[] primals, Tensor[] tangents)
        {
            var copies = Array.ConvertAll(primals, PlainTensors.Identity);
            return Directional.Derivative(() => f(copies), copies, Array.ConvertAll(primals, each => each.shape), tangents);
        }

        /// <summary>The same in the direction of a change to some variables.</summary>
        public static (Tensor value, Tensor tangent) jvp(Func<Tensor> f, IEnumerable<IVariableV1> variables, Tensor[] tangents)
        {
            var all = variables.ToArray();
            return First(Directional.Derivative(
                () => new[] { f() }, Array.ConvertAll(all, each => each.Handle), Array.ConvertAll(all, each => each.shape), tangents));
        }

        /// <summary>The second derivatives: the shape is the result's, then twice the argument's. Null where the first are constant.</summary>
        public static Tensor hessian(Func<Tensor, Tensor> f, Tensor x)
        {
            // The copy keeps the argument apart from the same tensor in a closure.
            var copy = PlainTensors.Identity(x);
            return Hessian(() => f(copy), copy);
        }

        /// <summary>The second derivatives by a variable.</summary>
        public static Tensor hessian(Func<Tensor> f, IVariableV1 variable) => Hessian(f, variable.Handle);

        /// <summary>Compares every derivative of a function with central differences. Use float64 where you can.</summary>
        /// <param name="f">It is called twice for each element, and must not be random.</param>
        /// <param name="x">Where to compare.</param>
        /// <param name="delta">The step. By default 1e-6 for float64, and 1e-2 for float32.</param>
        /// <param name="tolerance">The error allowed, relative to 1 plus the derivative. By default 1e-5 and 1e-2.</param>
        /// <returns>The largest such error.</returns>
        /// <exception cref="ArithmeticException">A derivative differs. The message names it and both values.</exception>
        public static double check_gradients(Func<Tensor, Tensor> f, Tensor x, double? delta = null, double? tolerance = null)
            => check_gradients(xs => f(xs[0]), new[] { x }, delta, tolerance);

        /// <summary>The same for a function of several tensors. Those that are discrete are left as they are.</summary>
        public static double check_gradients(Func<Tensor[], Tensor> f, Tensor[] xs, double? delta = null, double? tolerance = null)
            => FiniteDifferences.OfTensors(f, xs, delta, tolerance);

        /// <summary>The same for some variables, which have their values again afterwards.</summary>
        public static double check_gradients(
            Func<Tensor> f, IEnumerable<IVariableV1> variables, double? delta = null, double? tolerance = null)
            => FiniteDifferences.OfVariables(f, variables.ToArray(), delta, tolerance);

        /// <summary>
        /// Until the result is disposed, a backward pass on this thread throws a <see cref="NotFiniteNumberException"/> that
        /// names the op whose gradient first holds a NaN or an infinity. It covers both kinds of tape, and so <c>fit</c>.
        /// </summary>
        public static IDisposable check_numerics()
        {
            GradientTape.Start();
            return NumericsCheck.Start();
        }

        static (Tensor, Tensor) First((Tensor[] Values, Tensor[] Tangents) lists) => (lists.Values[0], lists.Tangents[0]);

        static Tensor Hessian(Func<Tensor> f, Tensor source)
        {
            Tensor Jacobian(Func<Tensor> of)
            {
                using var tape = new GradientTape(watch_accessed_variables: false);
                tape.watch(source);
                return of() is { } target ? tape.jacobian(target, source) : null;
            }
            return Jacobian(() => Jacobian(f));
        }
    }
}
