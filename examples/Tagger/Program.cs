// Tags short sequences of tokens: embeddings, self-attention and a sigmoid cross-entropy. With --stock it
// skips Repair(), and stops at the first step with "Invalid tape state.". Register() would not be enough.
using System;
using System.Linq;
using Tensorflow;
using static Tensorflow.Binding;

if (!args.Contains("--stock"))
    GradGap.Gradients.Repair();

// Not random, so that Python can start from the same place.
static Tensor Noise(int seed, params int[] shape) => tf.reshape(
    tf.constant(Enumerable.Range(0, shape.Aggregate((a, b) => a * b)).Select(i => (float)Math.Sin(seed + i * i)).ToArray()), shape);

// 32 sequences of 4 tokens out of 10. Tag t says whether token t is in the sequence.
var tokens = tf.cast((Noise(1, 32, 4) + 1f) * 4.99f, tf.int32);
var tags = tf.reduce_max(tf.one_hot(tokens, 10), axis: 1);
var (embedding, output) = (tf.Variable(Noise(2, 10, 8) * 0.5f), tf.Variable(Noise(3, 8, 10) * 0.5f));
var weights = new[] { embedding, output };

for (var step = 0; step < 50; step++)
{
    using var tape = tf.GradientTape();
    var embedded = tf.gather(embedding, tokens);
    var attention = tf.nn.softmax(tf.batch_matmul(embedded, embedded, adj_y: true) * 0.25f);
    var pooled = tf.reduce_mean(tf.batch_matmul(attention, embedded), axis: 1);
    var loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(tags, tf.matmul(pooled, output)));
    foreach (var (weight, gradient) in weights.Zip(tape.gradient(loss, weights)))
        weight.assign_sub(gradient * 5f);
    Console.WriteLine($"step {step} loss {(float)loss}");
}
