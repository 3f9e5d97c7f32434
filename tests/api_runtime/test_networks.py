"""What the gate cannot see of tf.nn. Networks.cs has the same cases."""

import pytest
import tensorflow as tf

nn = tf.nn

LAYERS = {
    "conv2d": lambda x: nn.conv2d(x, tf.ones((3, 3, 3, 2)), 2, "SAME"),
    "conv2d of two batch axes": lambda x: nn.conv2d(x[:, None], tf.ones((3, 3, 3, 2)), 2, "SAME"),
    "conv1d of two batch axes": lambda x: nn.conv1d(x, tf.ones((3, 3, 2)), 2, "SAME"),
    "dilated convolution": lambda x: nn.convolution(x, tf.ones((3, 2, 3, 2)), padding="SAME", dilations=3),
    "dilated depthwise_conv2d": lambda x: nn.depthwise_conv2d(
        x, tf.ones((2, 2, 3, 2)), (1, 1, 1, 1), "VALID", dilations=(2, 3)
    ),
    "dilated pool": lambda x: nn.pool(x, (2, 2), "MAX", dilations=(2, 3)),
    "conv2d_transpose": lambda x: nn.conv2d_transpose(
        x, tf.ones((3, 3, 2, 3)), (tf.shape(x)[0], 12, 16, 2), 2
    ),
    "atrous_conv2d_transpose": lambda x: nn.atrous_conv2d_transpose(
        x, tf.ones((3, 3, 2, 3)), (tf.shape(x)[0], 6, 8, 2), 2, "SAME"
    ),
    "softmax": lambda x: nn.softmax(x, 1),
    "dropout": lambda x: nn.dropout(x, 0.5),
    "dropout of channels": lambda x: nn.dropout(x, 0.5, (1, 1, 3)),
    "softmax_cross_entropy_with_logits": lambda x: nn.softmax_cross_entropy_with_logits(x, x),
    "sparse_softmax_cross_entropy_with_logits": lambda x: nn.sparse_softmax_cross_entropy_with_logits(
        tf.argmax(x, -1), x
    ),
    "sufficient_statistics": lambda x: nn.sufficient_statistics(x, (0, 1))[1],
}


@pytest.mark.parametrize("name", LAYERS)
def test_the_next_layer_knows_the_sizes_when_only_the_batch_is_unknown(call, name):
    with tf.Graph().as_default():
        shape = LAYERS[name](tf.compat.v1.placeholder(tf.float32, (None, 6, 8, 3))).shape
    assert call("Networks.StaticShape", name) == [-1 if size is None else size for size in shape]
