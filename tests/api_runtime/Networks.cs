using System;
using System.Collections.Generic;
using Tensorflow;
using tf = GradGap.TF;

/// <summary>What the gate cannot see of tf.nn. test_networks.py has Python's equivalents.</summary>
static class Networks
{
    static readonly Dictionary<string, Func<Tensor, Tensor>> Layers = new()
    {
        ["conv2d"] = x => tf.nn.conv2d(x, tf.ones((3, 3, 3, 2)), 2, "SAME"),
        ["conv2d of two batch axes"] = x => tf.nn.conv2d(tf.expand_dims(x, 1), tf.ones((3, 3, 3, 2)), 2, "SAME"),
        ["conv1d of two batch axes"] = x => tf.nn.conv1d(x, tf.ones((3, 3, 2)), 2, "SAME"),
        ["dilated convolution"] = x => tf.nn.convolution(x, tf.ones((3, 2, 3, 2)), padding: "SAME", dilations: 3),
        ["dilated depthwise_conv2d"] = x => tf.nn.depthwise_conv2d(x, tf.ones((2, 2, 3, 2)), (1, 1, 1, 1), "VALID", dilations: (2, 3)),
        ["dilated pool"] = x => tf.nn.pool(x, (2, 2), "MAX", dilations: (2, 3)),
        ["conv2d_transpose"] = x => tf.nn.conv2d_transpose(x, tf.ones((3, 3, 2, 3)), (tf.shape(x)[0], 12, 16, 2), 2),
        ["atrous_conv2d_transpose"] = x => tf.nn.atrous_conv2d_transpose(x, tf.ones((3, 3, 2, 3)), (tf.shape(x)[0], 6, 8, 2), 2, "SAME"),
        ["softmax"] = x => tf.nn.softmax(x, 1),
        ["dropout"] = x => tf.nn.dropout(x, 0.5),
        ["dropout of channels"] = x => tf.nn.dropout(x, 0.5, (1, 1, 3)),
        ["softmax_cross_entropy_with_logits"] = x => tf.nn.softmax_cross_entropy_with_logits(x, x),
        ["sparse_softmax_cross_entropy_with_logits"] = x => tf.nn.sparse_softmax_cross_entropy_with_logits(tf.argmax(x, -1), x),
        ["sufficient_statistics"] = x => tf.nn.sufficient_statistics(x, (0, 1)).mean_ss,
    };

    public static object StaticShape(string name)
    {
        var graph = new Graph().as_default();
        try
        {
            return Layers[name](Binding.tf.placeholder(tf.float32, (-1, 6, 8, 3))).shape.dims;
        }
        finally
        {
            graph.Exit();
        }
    }
}
