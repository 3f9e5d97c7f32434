"""Rules for Conv3D's backward ops, whose gradients run a Conv3D."""

from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.rules.table import rule
from gradgap.compiler.trace.helpers import shared
from gradgap.sources.tf_private import tf


@shared(
    "Conv3D, with a static shape that is right. TensorFlow infers it with two dilations swapped.",
    input=ir.TENSOR,
    filter=ir.TENSOR,
    strides="list(int)",
    padding="string",
    data_format="string",
    dilations="list(int)",
)
def convolve_volume(
    input: Any, filter: Any, strides: Any, padding: Any, data_format: Any, dilations: Any
) -> Any:
    attrs = {"strides": strides, "padding": padding, "data_format": data_format}
    depth, height, width = (dilations[data_format.find(axis)] for axis in (b"D", b"H", b"W"))
    if height == width:
        return tf.raw_ops.Conv3D(input=input, filter=filter, dilations=dilations, **attrs)
    # The filter with zeros in its gaps needs no dilations.
    blocks = tf.pad(tf.expand_dims(filter, 0), [[0, depth * height * width - 1], *[[0, 0]] * 5])
    crops = [[0, depth - 1], [0, height - 1], [0, width - 1]]
    spread = tf.raw_ops.BatchToSpaceND(input=blocks, block_shape=[depth, height, width], crops=crops)
    return tf.raw_ops.Conv3D(input=input, filter=tf.squeeze(spread, [0]), **attrs)


@rule(
    "Conv3DBackpropInputV2",
    "Conv3DBackpropFilterV2",
    reason="TensorFlow's function gets a wrong shape in a graph when the last two dilations differ",
)
def conv3d_backward(op: Any, grad: Any) -> list[Any]:
    input, filter, backprop = op.inputs
    attrs = {name: op.get_attr(name) for name in ("strides", "padding", "data_format", "dilations")}
    if op.type == "Conv3DBackpropInputV2":
        filter_grad = tf.raw_ops.Conv3DBackpropFilterV2(
            input=grad, filter_sizes=tf.shape(filter), out_backprop=backprop, **attrs
        )
        return [None, filter_grad, convolve_volume(grad, filter, **attrs)]
    input_grad = tf.raw_ops.Conv3DBackpropInputV2(
        input_sizes=tf.shape(input), filter=grad, out_backprop=backprop, **attrs
    )
    return [input_grad, None, convolve_volume(input, grad, **attrs)]
