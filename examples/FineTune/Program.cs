// Fine-tunes a pretrained sentence encoder with a new head, so that the product of each pair of sentences comes close to its score.
// Stop it at any point and run it again: it goes on from its last checkpoint.
// Arguments: the folder that export.py wrote, and a folder for the checkpoints and the finished model.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Text.Json;
using Tensorflow;
using Tensorflow.Framework.Models;
using static Tensorflow.Binding;

var encoder = GradGap.TrainableModel.load(args[0]);
var pairs = JsonDocument.Parse(File.ReadAllText(Path.Combine(args[0], "pairs.json"))).RootElement;

Tensor Rows(string name)
{
    var rows = pairs.GetProperty(name).Deserialize<int[][]>();
    return tf.reshape(tf.constant(rows.SelectMany(row => row).ToArray()), new Shape(rows.Length, -1));
}

// Without dropout, so that Python can follow the same path.
Tensor Encode(Tensor ids, Tensor mask)
    => encoder.call(new Dictionary<string, Tensor> { ["input_ids"] = ids, ["attention_mask"] = mask }, training: false)[0];

var (ids, mask) = (Rows("input_ids"), Rows("attention_mask"));
var scores = tf.constant(pairs.GetProperty("scores").Deserialize<float[]>());

var head = tf.Variable(tf.linalg.eye((int)Encode(ids, mask).shape[1], dtype: tf.float32), name: "head");
Tensor Embed(Tensor ids, Tensor mask) => tf.matmul(Encode(ids, mask), head.AsTensor());

var weights = encoder.trainable_variables.Append(head).ToArray();
var optimizer = new Tensorflow.Keras.Optimizers.SGD(0.003f, momentum: 0.5f);
var step = new StrongBox<int>();
var checkpoint = new GradGap.Checkpoint(("encoder", encoder), ("head", head), ("optimizer", optimizer), ("step", step));
var manager = new GradGap.CheckpointManager(checkpoint, Path.Combine(args[1], "checkpoints"), max_to_keep: 2);
manager.restore_or_initialize();

while (step.Value < 10)
{
    using (var tape = new GradGap.GradientTape())
    {
        var halves = tf.split(Embed(ids, mask), 2, 0);
        var loss = tf.reduce_mean(tf.square(tf.reduce_sum(halves[0] * halves[1], axis: 1) - scores));
        // The encoder has a pooling layer that the embedding does not use.
        optimizer.apply_gradients(tape.gradient(loss, weights).Zip(weights).Where(pair => pair.First is not null));
        Console.WriteLine($"step {step.Value} loss {(float)loss}");
    }
    if (++step.Value % 2 == 0)
        manager.save();
}

GradGap.SavedModel.export(
    Path.Combine(args[1], "model"), inputs => new[] { Embed(inputs[0], inputs[1]) },
    new TensorSpec((-1, -1), tf.int32, "input_ids"), new TensorSpec((-1, -1), tf.int32, "attention_mask"));
