using System;
using System.Reflection;
using Tensorflow;
// Old releases lack this interface. Where the binding has it, the nearer using below finds that first.
using IKerasApi = System.Object;

namespace GradGap
{
    using Tensorflow.Keras;

    /// <summary>
    /// Python's <c>tf</c>, for <c>using tf = GradGap.TF;</c>. The first use of a member does what <c>Gradients.Repair()</c> does.
    /// </summary>
    [OnlyOps]
    public static partial class TF
    {
        static readonly object Starting = new();
        static volatile bool _isStarted;
        static volatile IKerasApi _keras;

        /// <summary>In an index, adds an axis of size 1: <c>x[Slice.All, tf.newaxis]</c>.</summary>
        public static Slice newaxis => Started(Slice.NewAxis);

        /// <summary>The binding's data sets.</summary>
        public static tensorflow.DataOps data => Started(Binding.tf).data;

        /// <summary>The binding's Keras. If the program references GradGap.Keras, this first calls <c>Training.Repair()</c>.</summary>
        /// <exception cref="NotSupportedException">This release of TensorFlow.NET has no <c>tf.keras</c>.</exception>
        public static IKerasApi keras => _keras ??= RepairedKeras();

        /// <summary>Whether ops run at once. They do in a compiled step too, whose trace is an eager run.</summary>
        public static bool executing_eagerly() => Started(Binding.tf).Context.executing_eagerly();

        /// <summary>Does what <c>Gradients.Repair()</c> does, the first time.</summary>
        internal static void Start()
        {
            if (_isStarted)
                return;
            lock (Starting)
            {
                if (!_isStarted)
                    GradGap.GradientTape.Repair();
                _isStarted = true;
            }
        }

        static T Started<T>(T value)
        {
            Start();
            return value;
        }

        // Neither assembly can be referenced from here: a program without Keras has none of them.
        static IKerasApi RepairedKeras()
        {
            var property = Started(typeof(tensorflow)).GetProperty(nameof(keras))
                ?? throw new NotSupportedException($"TensorFlow.NET {Registry.BindingVersion} has no tf.keras. Use KerasApi.keras.");
            var training = typeof(TF).Assembly.GetType("GradGap.Training") ?? Type.GetType("GradGap.Training, GradGap.Keras");
            if (training?.GetMethod("Repair", BindingFlags.Public | BindingFlags.Static) is { } repair)
                ((Func<object>)repair.CreateDelegate(typeof(Func<object>)))();
            return ((Func<IKerasApi>)property.GetMethod.CreateDelegate(typeof(Func<IKerasApi>), Binding.tf))();
        }
    }
}
