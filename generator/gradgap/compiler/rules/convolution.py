"""Rules for convolutions whose backward kernels refuse or ignore dilations and groups on a CPU.

Conv3D and Conv2D's backward ops need none: TensorFlow's gradient runs wherever they do.
"""

from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.rules.any_conv2d import conv_filter_grad, conv_input_grad, spatial
from gradgap.compiler.rules.table import rule
from gradgap.compiler.trace.helpers import require, shared
from gradgap.compiler.trace.paths import decide
from gradgap.compiler.trace.sequences import Shape
from gradgap.sources.tf_private import tf

_UNDILATED = [1, 1, 1, 1]
_GEOMETRY = ("strides", "dilations", "padding", "explicit_paddings", "data_format")


def _geometry(op: Any) -> dict[str, Any]:
    return {name: op.get_attr(name) for name in _GEOMETRY}


def _static_size(x: Any, axis: Any) -> Any:
    return Shape(ir.primitive("static_shape", "list(int)", x.node))[axis]


@shared(
    "Whether a convolution has one group and no dilation. Where the shapes are known, no op runs.",
    returns="bool",
    input=ir.TENSOR,
    filter=ir.TENSOR,
    dilations="list(int)",
    data_format="string",
)
def is_plain_conv(input: Any, filter: Any, dilations: Any, data_format: Any) -> Any:
    _, down, across, _ = spatial(dilations, data_format)
    if down * across != 1:
        return tf.constant(False)
    channels = data_format.find(b"C")
    if decide(ir.both(*(ir.primitive("has_static_shape", "bool", x.node) for x in (input, filter)))):
        return tf.constant(_static_size(input, channels) == _static_size(filter, 2))
    return tf.raw_ops.Equal(x=tf.shape(input)[channels], y=tf.shape(filter)[2])


@rule("Conv2D", reason="TensorFlow's function throws on a CPU for dilations and groups")
def conv2d(op: Any, grad: Any) -> Any:
    input, filter = op.inputs
    geometry = _geometry(op)
    attrs = {**geometry, "use_cudnn_on_gpu": op.get_attr("use_cudnn_on_gpu")}

    def plain() -> list[Any]:
        shapes = tf.shape_n([input, filter])
        return [
            tf.raw_ops.Conv2DBackpropInput(input_sizes=shapes[0], filter=filter, out_backprop=grad, **attrs),
            tf.raw_ops.Conv2DBackpropFilter(input=input, filter_sizes=shapes[1], out_backprop=grad, **attrs),
        ]

    def general() -> list[Any]:
        return [each(input, filter, grad, **geometry) for each in (conv_input_grad, conv_filter_grad)]

    is_plain = is_plain_conv(input, filter, geometry["dilations"], geometry["data_format"])
    return tf.cond(is_plain, plain, general)


@shared(
    "grad, unless this TensorFlow's depthwise kernel ignores dilations.",
    grad=ir.TENSOR,
    dilations="list(int)",
    data_format="string",
)
def if_depthwise_dilates(grad: Any, dilations: Any, data_format: Any) -> Any:
    # A dilated 2 by 2 filter fits this image once, and an undilated one more often.
    rates = spatial(dilations, data_format)
    one = tf.cast(1, grad.dtype_node)
    probe = tf.raw_ops.DepthwiseConv2dNative(
        input=tf.fill([1, rates[1] + 1, rates[2] + 1, 1], one),
        filter=tf.fill([2, 2, 1, 1], one),
        strides=[1, 1, 1, 1],
        padding="VALID",
        dilations=rates,
    )
    fits_once = tf.raw_ops.Equal(x=tf.reduce_sum(probe, [0, 1, 2, 3]), y=tf.cast(4, grad.dtype_node))
    return require(grad, fits_once, "No gradient for DepthwiseConv2dNative: its kernel ignored the dilations")


@rule("DepthwiseConv2dNative", reason="TensorFlow's function is wrong or throws on a CPU for dilations")
def depthwise(op: Any, grad: Any) -> list[Any]:
    input, filter = op.inputs
    geometry = _geometry(op)
    if geometry["dilations"] == _UNDILATED:
        return [
            _depthwise_input(input, filter, grad, geometry),
            _depthwise_filter(input, filter, grad, geometry),
        ]
    # It is a convolution with a group for each channel.
    shape = tf.shape(filter)
    grouped = tf.reshape(filter, tf.concat([shape[:2], [1, -1]], 0))
    verified = if_depthwise_dilates(grad, geometry["dilations"], geometry["data_format"])
    return [
        conv_input_grad(input, grouped, verified, **geometry),
        tf.reshape(conv_filter_grad(input, grouped, verified, **geometry), shape),
    ]


@rule(
    "DepthwiseConv2dNativeBackpropInput",
    "DepthwiseConv2dNativeBackpropFilter",
    reason="TensorFlow's function takes dilations, which the op's CPU kernel ignores",
)
def depthwise_backward(op: Any, grad: Any) -> list[Any]:
    geometry = _geometry(op)
    if geometry["dilations"] != _UNDILATED:
        raise LookupError(f"No gradient for {op.type} with dilations: its CPU kernel ignores them.")
    input, filter, backprop = op.inputs
    if op.type.endswith("Input"):
        output = tf.raw_ops.DepthwiseConv2dNative(input=grad, filter=filter, **geometry)
        return [None, _depthwise_filter(grad, filter, backprop, geometry), output]
    output = tf.raw_ops.DepthwiseConv2dNative(input=input, filter=grad, **geometry)
    return [_depthwise_input(input, grad, backprop, geometry), None, output]


def _depthwise_input(input: Any, filter: Any, grad: Any, geometry: dict[str, Any]) -> Any:
    return tf.raw_ops.DepthwiseConv2dNativeBackpropInput(
        input_sizes=tf.shape(input), filter=filter, out_backprop=grad, **geometry
    )


def _depthwise_filter(input: Any, filter: Any, grad: Any, geometry: dict[str, Any]) -> Any:
    return tf.raw_ops.DepthwiseConv2dNativeBackpropFilter(
        input=input, filter_sizes=tf.shape(filter), out_backprop=grad, **geometry
    )
