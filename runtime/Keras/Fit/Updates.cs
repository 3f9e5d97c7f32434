using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using Tensorflow.Keras.Engine;
using static GradGap.Keras.Op;

namespace GradGap.Keras
{
    /// <summary>What every optimizer does with a gradient before it updates: skip a null one, and clip the rest.</summary>
    internal sealed class Updates : IScratch
    {
        readonly float _clipnorm, _clipvalue;
        readonly List<IVariableV1> _skipped = new();
        int _count, _seen;

        public Updates(float clipnorm, float clipvalue)
        {
            if (!(clipnorm >= 0 && clipvalue >= 0) || (clipnorm > 0 && clipvalue > 0))
                throw new ValueError($"Give one of clipnorm and clipvalue, above 0. They are {clipnorm} and {clipvalue}.");
            (_clipnorm, _clipvalue) = (clipnorm, clipvalue);
        }

        /// <summary>At the start of each apply_gradients.</summary>
        public void Begin(IVariableV1[] weights)
        {
            (_count, _seen) = (weights.Length, 0);
            _skipped.Clear();
            if (weights.FirstOrDefault(weight => !weight.dtype.as_base_dtype().is_floating()) is { } other)
                throw new ValueError($"An optimizer takes floating-point variables, and {other.Name} is {other.dtype.as_numpy_name()}.");
        }

        /// <summary>Each in its variable's dtype, where the binding's are always float32. A null name is no slot.</summary>
        public static void AddSlots(IOptimizer optimizer, IVariableV1[] weights, params string[] names)
        {
            foreach (var name in names.Where(name => name is not null))
                foreach (var weight in weights)
                    optimizer.add_slot(weight, name, Initializers.Zeros);
        }

        /// <summary>TensorFlow's updates do not check this, and end the process.</summary>
        public static void RequireDType(Tensor gradient, TF_DataType dtype, string variable)
        {
            if (gradient.dtype != dtype)
                throw new ValueError($"The gradient of {variable} is {gradient.dtype.as_numpy_name()}, and must be {dtype.as_numpy_name()} like it.");
        }

        /// <summary>The gradient to apply, or null.</summary>
        public Tensor Take(IVariableV1 weight, Tensor gradient)
        {
            if (gradient is null)
                _skipped.Add(weight);
            else
                RequireDType(gradient, weight.dtype.as_base_dtype(), weight.Name);
            if (_skipped.Count == _count)
                throw new ValueError($"No gradients provided for any variable. {string.Join(" ", _skipped.Select(Reason))}");
            if (++_seen == _count)
                foreach (var skipped in _skipped)
                    Notices.Once(skipped, "null", () => $"{skipped.Name} has no gradient, so it is not trained. {Reason(skipped)}");
            return Clip(gradient);
        }

        public Tensor Clip(Tensor gradient)
        {
            if (gradient is null || (_clipnorm == 0 && _clipvalue == 0))
                return gradient;
            var limit = Like(_clipnorm, gradient);
            return Hooks.OnSlices(gradient, values => _clipvalue > 0
                ? Activations.Clip(values, -_clipvalue, _clipvalue)
                : values * limit / Run("Maximum", Run("Sqrt", Sum(values * values)), limit));
        }

        static string Reason(IVariableV1 weight) => Hooks.WhyNull(weight) ?? $"The gradient that was passed for {weight.Name} is null.";
    }
}
