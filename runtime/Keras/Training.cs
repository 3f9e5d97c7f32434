using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static Tensorflow.Binding;
using static Tensorflow.KerasApi;

namespace GradGap
{
    /// <summary>Makes the binding's Keras train what Python's trains.</summary>
    public static class Training
    {
        static readonly object Repairing = new();
        static bool _isRepaired;

        /// <summary>
        /// Calls <see cref="Gradients.Repair"/>, and corrects what <c>keras</c> and <c>tf.keras</c> make from now on. Call it
        /// before you make a layer. A recurrent model that was trained without it predicts differently with it.
        /// </summary>
        /// <returns>What this call changed: the result of <see cref="Gradients.Repair"/>, and parts such as "keras.layers".</returns>
        /// <exception cref="NotSupportedException">This is not a release of Tensorflow.Keras that it knows. Nothing was changed.</exception>
        public static IReadOnlyList<string> Repair()
        {
            lock (Repairing)
            {
                Keras.Internals.RequireKnownRelease();
                var changed = new List<string>(Gradients.Repair());
                if (!_isRepaired)
                    changed.AddRange(Install());
                _isRepaired = true;
                return changed;
            }
        }

        // Not inlined: in an unknown release, even loading our subclasses could fail.
        [MethodImpl(MethodImplOptions.NoInlining)]
        static string[] Install()
        {
            foreach (var api in new object[] { keras, tf.keras })
            {
                Keras.Internals.Layers.SetValue(api, new Keras.LayersApi());
                Keras.Internals.Losses.SetValue(api, new Keras.LossesApi());
                Keras.Internals.Optimizers.SetValue(api, new Keras.OptimizersApi());
                Keras.Internals.Metrics.SetValue(api, new Keras.MetricsApi());
                Keras.Internals.Models.SetValue(api, new Keras.ModelsApi());
            }
            Keras.Activations.Install();
            Keras.ResizeGradients.Install();
            Keras.StockLoad.Install();
            Keras.Corrections.Install();
            Keras.StockRecurrent.Install();
            return new[] { "keras.layers", "keras.losses", "keras.optimizers", "keras.metrics", "keras.models", "keras.activations" };
        }
    }
}
