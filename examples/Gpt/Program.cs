// A small GPT that learns to count in ones and twos, ported line by line from gpt() in tests/api_programs/programs.py.
// It needs no Repair(). With --eager the training step is not compiled.
using System;
using System.Collections.Generic;
using System.Linq;
using Tensorflow;
using tf = GradGap.TF;

const int vocabulary = 12, context = 8, width = 16, heads = 2, batch = 16;
var weights = new List<GradGap.Variable>();

GradGap.Variable Weight(Tensor start)
{
    weights.Add(tf.Variable(start));
    return weights[^1];
}

// Stateless random numbers, so that Python draws the same.
GradGap.Variable Matrix(int rows, int columns)
    => Weight(tf.random.stateless_normal((rows, columns), (0, weights.Count), stddev: 0.2));

Func<Tensor, Tensor> LayerNorm()
{
    var (gain, bias) = (Weight(tf.ones(new[] { width })), Weight(tf.zeros(new[] { width })));
    return x =>
    {
        var (mean, variance) = tf.nn.moments(x, axes: new[] { -1 }, keepdims: true);
        return (x - mean) * tf.math.rsqrt(variance + 1e-5f) * gain + bias;
    };
}

Func<Tensor, Tensor, Tensor> Block()
{
    var (norm1, qkv, output) = (LayerNorm(), Matrix(width, 3 * width), Matrix(width, width));
    var (norm2, up, down) = (LayerNorm(), Matrix(width, 4 * width), Matrix(4 * width, width));
    return (x, seed) =>
    {
        var parts = tf.reshape(tf.matmul(norm1(x), qkv), (-1, context, 3, heads, width / heads));
        var each = tf.unstack(tf.transpose(parts, (2, 0, 3, 1, 4)));
        var (q, k, v) = (each[0], each[1], each[2]);
        var scores = tf.matmul(q, k, transpose_b: true) / MathF.Sqrt(width / heads);
        var isPast = tf.linalg.band_part(tf.ones((context, context)), -1, 0) > 0f;
        var attention = tf.nn.softmax(tf.where(isPast, scores, -1e9), axis: -1);
        x += tf.matmul(tf.reshape(tf.einsum("bhts,bhsd->bthd", attention, v), tf.shape(x)), output);
        var hidden = tf.nn.gelu(tf.matmul(norm2(x), up), approximate: true);
        var kept = tf.cast(tf.random.stateless_uniform(tf.shape(x), seed) > 0.1f, tf.float32);
        return x + tf.matmul(hidden, down) * kept / 0.9f;
    };
}

var (embedding, positions) = (Matrix(vocabulary, width), Matrix(context, width));
var (blocks, finalNorm) = (new[] { Block(), Block() }, LayerNorm());
var optimizer = tf.keras.optimizers.Adam(0.01f);

Tensor Train(Tensor step)
{
    var start = tf.random.stateless_uniform((batch, 1), (1, step), 0, vocabulary, tf.int32);
    var stride = tf.random.stateless_uniform((batch, 1), (2, step), 1, 3, tf.int32);
    var text = (start + stride * tf.range(context + 1)) % vocabulary;
    Tensor loss;
    var tape = tf.GradientTape();
    using (tape)
    {
        var x = tf.nn.embedding_lookup(embedding, text[":", ":-1"]) + positions;
        for (var i = 0; i < blocks.Length; i++)
            x = blocks[i](x, tf.stack((3 + i, step)));
        var logits = tf.matmul(finalNorm(x), embedding, transpose_b: true);
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(text[":", "1:"], logits));
    }
    var (gradients, _) = tf.clip_by_global_norm(tape.gradient(loss, weights), 1.0);
    optimizer.apply_gradients(gradients.Zip(weights));
    return loss;
}

var train = args.Contains("--eager") ? Train : tf.function(Train);
for (var step = 0; step < 30; step++)
    Console.WriteLine($"step {step} loss {(float)train(tf.constant(step))}");
