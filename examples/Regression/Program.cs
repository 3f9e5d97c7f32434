// Fits a curve with a small ELU network under a log-cosh loss. With --stock it skips Repair(), and stops
// at the first step: TensorFlow.NET has no gradient for Elu.
using System;
using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;

if (!args.Contains("--stock"))
    GradGap.Gradients.Repair();

// Not random, so that Python can start from the same place.
static Tensor Noise(int seed, params int[] shape) => tf.reshape(
    tf.constant(Enumerable.Range(0, shape.Aggregate((a, b) => a * b)).Select(i => (float)Math.Sin(seed + i * i)).ToArray()), shape);

var x = Noise(1, 64, 2) * 2f;
var y = tf.reduce_sum(tf.sin(x), axis: 1, keepdims: true);
var (hidden, bias, output) = (tf.Variable(Noise(2, 2, 16)), tf.Variable(Noise(3, 16)), tf.Variable(Noise(4, 16, 1) * 0.25f));
var weights = new[] { hidden, bias, output };

for (var step = 0; step < 50; step++)
{
    using var tape = tf.GradientTape();
    var error = tf.matmul(tf.nn.elu(tf.matmul(x, hidden) + bias.AsTensor()), output) - y;
    var loss = tf.reduce_mean(error + tf.math.softplus(error * -2f) - MathF.Log(2));
    foreach (var (weight, gradient) in weights.Zip(tape.gradient(loss, weights)))
        weight.assign_sub(gradient * 0.05f);
    Console.WriteLine($"step {step} loss {(float)loss}");
}
