using System;
using System.Diagnostics;
using System.Linq;
using Tensorflow;
using Tensorflow.NumPy;
using static Tensorflow.Binding;

namespace GradGap.Benchmarks
{
    /// <summary>A two-layer perceptron, of ops that the stock binding can differentiate too.</summary>
    sealed class Training
    {
        readonly Random _random = new(0);
        readonly Tensor _inputs, _labels, _rate = tf.constant(0.05f);
        readonly ResourceVariable[] _weights;

        public Training()
        {
            (_inputs, _labels) = (Draw(16, 8), Draw(16, 4));
            _weights = new[] { Draw(8, 16), Draw(16, 4) }.Select(each => tf.Variable(each)).ToArray();
        }

        Tensor Draw(int rows, int columns) => tf.constant(
            np.array(Enumerable.Range(0, rows * columns).Select(_ => _random.NextSingle() - 0.5f).ToArray()).reshape((rows, columns)));

        Tensor Step()
        {
            using var tape = tf.GradientTape();
            var hidden = tf.tanh(tf.matmul(_inputs, _weights[0].AsTensor()));
            var loss = tf.reduce_mean(tf.square(tf.matmul(hidden, _weights[1].AsTensor()) - _labels));
            foreach (var (weight, gradient) in _weights.Zip(tape.gradient(loss, _weights)))
                weight.assign_sub(_rate * gradient, read_value: false);
            return loss;
        }

        public object Run(int steps)
        {
            var clock = Stopwatch.StartNew();
            for (var i = 1; i < steps; i++)
                Step();
            var loss = (float)Step();
            var seconds = clock.Elapsed.TotalSeconds;
            // Garbage that is waiting for the collector is not growth.
            GC.Collect();
            GC.WaitForPendingFinalizers();
            GC.Collect(GC.MaxGeneration, GCCollectionMode.Aggressive, blocking: true, compacting: true);
            return new { loss, seconds, mib = Environment.WorkingSet / 1048576.0 };
        }
    }
}
