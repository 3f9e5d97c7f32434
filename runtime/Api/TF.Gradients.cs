using System;
using Tensorflow;

namespace GradGap
{
    public static partial class TF
    {
        /// <inheritdoc cref="GradGap.GradientTape(bool, bool)"/>
        public static GradientTape GradientTape(bool persistent = false, bool watch_accessed_variables = true)
            => Started(new GradientTape(persistent, watch_accessed_variables));

        /// <inheritdoc cref="Autodiff.custom_gradient(Func{Tensor, ValueTuple{Tensor, Func{Tensor, Tensor}}})"/>
        public static Func<Tensor, Tensor> custom_gradient(Func<Tensor, (Tensor, Func<Tensor, Tensor>)> f) => Autodiff.custom_gradient(Given(f));

        /// <summary>A custom gradient for a function of two tensors.</summary>
        public static Func<Tensor, Tensor, Tensor> custom_gradient(Func<Tensor, Tensor, (Tensor, Func<Tensor, (Tensor, Tensor)>)> f)
            => Autodiff.custom_gradient(Given(f));

        /// <summary>A custom gradient for a function from several tensors to several.</summary>
        public static Func<Tensor[], Tensor[]> custom_gradient(Func<Tensor[], (Tensor[], Func<Tensor[], Tensor[]>)> f)
            => Autodiff.custom_gradient(Given(f));

        /// <summary>A custom gradient for a function that reads trainable variables, which its gradient function gets too.</summary>
        public static Func<Tensor[], Tensor[]> custom_gradient(Func<Tensor[], (Tensor[], Func<Tensor[], IVariableV1[], (Tensor[], Tensor[])>)> f)
            => Autodiff.custom_gradient(Given(f));

        /// <inheritdoc cref="Autodiff.recompute_grad(Func{Tensor, Tensor})"/>
        public static Func<Tensor, Tensor> recompute_grad(Func<Tensor, Tensor> f) => Autodiff.recompute_grad(Given(f));

        /// <inheritdoc cref="Autodiff.recompute_grad(Func{Tensor, Tensor})"/>
        public static Func<Tensor, Tensor, Tensor> recompute_grad(Func<Tensor, Tensor, Tensor> f) => Autodiff.recompute_grad(Given(f));

        /// <inheritdoc cref="Autodiff.recompute_grad(Func{Tensor, Tensor})"/>
        public static Func<Tensor[], Tensor[]> recompute_grad(Func<Tensor[], Tensor[]> f) => Autodiff.recompute_grad(Given(f));

        static T Given<T>(T f) where T : Delegate => Started(f) ?? throw new ArgumentNullException(nameof(f));
    }
}
