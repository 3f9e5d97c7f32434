using System;
using System.Collections.Generic;
using System.Linq;
// Old releases lack this interface. Where the binding has it, the nearer using below finds that first.
using IOptimizer = System.Object;

// In the binding's namespace, so that a program needs no further using.
namespace Tensorflow
{
    using Tensorflow.Keras.Engine;

    /// <summary>C# does not convert a list of tuples with a subclass in them, so an optimizer needs this for what <c>tf.Variable</c> makes.</summary>
    public static class VariablePairs
    {
        /// <summary>Updates each variable by its gradient.</summary>
        public static void apply_gradients(
            this IOptimizer optimizer, IEnumerable<(Tensor, GradGap.Variable)> grads_and_vars, string name = null,
            bool experimental_aggregate_gradients = true)
            => optimizer.apply_gradients(grads_and_vars.Select(pair => (pair.Item1, (IVariableV1)pair.Item2)), name, experimental_aggregate_gradients);

        // The call above comes here only where the binding has no such method.
        static void apply_gradients(this object optimizer, IEnumerable<(Tensor, IVariableV1)> pairs, string name, bool aggregates)
            => throw new NotSupportedException("This release of TensorFlow.NET needs the variables in an array or a list of ResourceVariable.");
    }
}
