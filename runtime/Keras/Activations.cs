using System;
using System.Collections.Generic;
using Tensorflow;
using Tensorflow.Keras;
using static GradGap.Keras.Op;
using static Tensorflow.KerasApi;

namespace GradGap.Keras
{
    /// <summary>Python's activations, by the names that layers and saved models use.</summary>
    internal static class Activations
    {
        public static void Install()
        {
            var known = (Dictionary<string, Activation>)Internals.ActivationsByName.GetValue(null);
            var functions = new Dictionary<string, Func<Tensor, Tensor>>
            {
                ["elu"] = x => Run("Elu", x),
                ["exponential"] = x => Run("Exp", x),
                ["gelu"] = x => Like(0.5, x) * x * (Like(1, x) + Run("Erf", x / Like(Math.Sqrt(2), x))),
                ["hard_sigmoid"] = x => Clip(x * Like(0.2, x) + Like(0.5, x), 0, 1),
                ["leaky_relu"] = x => With("LeakyRelu", new[] { x }, "alpha", 0.2),
                ["log_softmax"] = x => Run("LogSoftmax", x),
                ["selu"] = x => Run("Selu", x),
                ["sigmoid"] = x => FromLogits("Sigmoid", x, forAnyLoss: true),
                ["silu"] = x => x * Run("Sigmoid", x),
                ["softmax"] = x => FromLogits("Softmax", x, forAnyLoss: true),
                ["softplus"] = x => Run("Softplus", x),
                // The op of that name has no second derivative.
                ["softsign"] = x => x / (Like(1, x) + Run("Abs", x)),
                ["swish"] = x => x * Run("Sigmoid", x),
            };
            foreach (var (name, function) in functions)
            {
                // Changed in place, as keras.activations.Softmax and layers that exist already hold these objects.
                known.TryAdd(name, new Activation { Name = name });
                known[name].ActivationFunction = (x, _) => function(x);
            }
        }

        public static Activation Named(string name) => keras.activations.GetActivationFromName(name);

        /// <summary>Remembers the logits: once the output rounds to 0 or 1, a cross-entropy has a gradient only through them.</summary>
        public static Tensor FromLogits(string op, Tensor logits, bool forAnyLoss = false)
        {
            var output = Run(op, logits);
            Attached.Set(output, forAnyLoss ? Attachment.Logits : Attachment.SoftmaxLogits, logits);
            return output;
        }

        /// <summary>Python takes an activation's logits even for the other kind of cross-entropy, but not a Softmax layer's.</summary>
        public static Tensor LogitsOf(string op, Tensor output)
            => Attached.Get(output, Attachment.Logits) ?? (op == "Softmax" ? Attached.Get(output, Attachment.SoftmaxLogits) : null);

        public static Tensor Clip(Tensor x, double low, double high) => Run("Maximum", Run("Minimum", x, Like(high, x)), Like(low, x));

        public static Tensor Softmax(Tensor x, int[] axes)
        {
            if (axes.Length == 1 && (axes[0] == -1 || axes[0] == x.rank - 1))
                return FromLogits("Softmax", x);
            var powers = Run("Exp", x - Run("StopGradient", Reduce("Max", x, axes, keep: true)));
            return powers / Sum(powers, axes, keep: true);
        }

        /// <summary>Scores that a softmax turns to zero where the mask is false.</summary>
        public static Tensor Suppressed(Tensor scores, Tensor mask)
            => mask is null ? scores : scores + (Like(1, scores) - Cast(mask, scores.dtype)) * Like(-1e9, scores);
    }
}
