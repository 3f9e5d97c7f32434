"""The two gradients of any 2-D convolution, as convolutions.

A CPU's forward kernel takes dilations and groups, and its backward kernels take neither. As these
use the forward op alone, their own gradients come back here, to any order.
"""

from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.trace.helpers import INDICES, shared
from gradgap.sources.tf_private import tf

_INTS = "list(int)"
_CONVOLUTION = {
    "input": ir.TENSOR,
    "filter": ir.TENSOR,
    "grad": ir.TENSOR,
    "strides": _INTS,
    "dilations": _INTS,
    "padding": "string",
    "explicit_paddings": _INTS,
    "data_format": "string",
}


def spatial(values: Any, data_format: Any) -> list[Any]:
    """An attribute that has a value for each axis, with channels last."""
    return [1, values[data_format.find(b"H")], values[data_format.find(b"W")], 1]


@shared("An image as NHWC.", x=ir.TENSOR, data_format="string")
def to_channels_last(x: Any, data_format: Any) -> Any:
    return tf.transpose(x, [0, 2, 3, 1]) if data_format == b"NCHW" else x


@shared("An NHWC image in data_format.", x=ir.TENSOR, data_format="string")
def from_channels_last(x: Any, data_format: Any) -> Any:
    return tf.transpose(x, [0, 3, 1, 2]) if data_format == b"NCHW" else x


@shared("A slice that may reach outside x, where it is zero.", x=ir.TENSOR, start=INDICES, size=INDICES)
def padded_slice(x: Any, start: Any, size: Any) -> Any:
    before = tf.maximum(-start, 0)
    after = tf.maximum(start + size - tf.shape(x), 0)
    return tf.slice(tf.pad(x, tf.stack([before, after], 1)), start + before, size)


@shared(
    "How far past its first pixel a filter reaches, on each NHWC axis.",
    returns=INDICES,
    filter=ir.TENSOR,
    rates=_INTS,
)
def filter_reach(filter: Any, rates: Any) -> Any:
    return tf.pad(tf.shape(filter)[:2] - 1, [[1, 1]]) * rates


@shared(
    "The zeros that a convolution puts before each NHWC axis.",
    shape=INDICES,
    reach=INDICES,
    steps=_INTS,
    padding="string",
    explicit_paddings=_INTS,
    data_format="string",
)
def leading_padding(
    shape: Any, reach: Any, steps: Any, padding: Any, explicit_paddings: Any, data_format: Any
) -> Any:
    if padding == b"SAME":
        return tf.maximum(reach - (shape - 1) % steps, 0) // 2
    if padding == b"EXPLICIT":
        top = 2 * data_format.find(b"H")
        return tf.constant([0, explicit_paddings[top], explicit_paddings[top + 2], 0])
    return tf.constant([0, 0, 0, 0])


@shared("The input's gradient for any dilations and groups: grad under the mirrored filter.", **_CONVOLUTION)
def conv_input_grad(
    input: Any,
    filter: Any,
    grad: Any,
    strides: Any,
    dilations: Any,
    padding: Any,
    explicit_paddings: Any,
    data_format: Any,
) -> Any:
    steps, rates = spatial(strides, data_format), spatial(dilations, data_format)
    shape, filter_shape = tf.shape(to_channels_last(input, data_format)), tf.shape(filter)
    reach = filter_reach(filter, rates)
    before = leading_padding(shape, reach, steps, padding, explicit_paddings, data_format)

    # Zeros go where a stride skipped a position.
    image = to_channels_last(grad, data_format)
    gaps = [[0, 0], [0, 0], [0, steps[1] - 1], [0, 0], [0, steps[2] - 1], [0, 0]]
    spaced = tf.pad(tf.expand_dims(tf.expand_dims(image, 3), 2), gaps)
    spread = tf.reshape(spaced, tf.shape(image) * steps)
    window = padded_slice(spread, before - reach, tf.concat([shape[:3], filter_shape[3:]], 0) + reach)

    # Within each group, input and output channels change places.
    groups = shape[3] // filter_shape[2]
    by_group = tf.reshape(tf.reverse(filter, [0, 1]), tf.concat([filter_shape[:3], [groups, -1]], 0))
    swapped = tf.transpose(by_group, [0, 1, 4, 3, 2])
    mirrored = tf.reshape(swapped, tf.concat([filter_shape[:2], [-1], shape[3:]], 0))
    result = tf.raw_ops.Conv2D(
        input=window, filter=mirrored, strides=[1, 1, 1, 1], padding="VALID", dilations=rates
    )
    return from_channels_last(tf.reshape(result, shape), data_format)


@shared("The filter's gradient for any dilations and groups: the input under grad.", **_CONVOLUTION)
def conv_filter_grad(
    input: Any,
    filter: Any,
    grad: Any,
    strides: Any,
    dilations: Any,
    padding: Any,
    explicit_paddings: Any,
    data_format: Any,
) -> Any:
    steps, rates = spatial(strides, data_format), spatial(dilations, data_format)
    image, weights = to_channels_last(input, data_format), to_channels_last(grad, data_format)
    shape, filter_shape = tf.shape(image), tf.shape(filter)
    reach = filter_reach(filter, rates)
    before = leading_padding(shape, reach, steps, padding, explicit_paddings, data_format)

    # An empty grad becomes zeros: the kernel refuses it, and oneDNN gives it the wrong channels.
    counts = tf.maximum(tf.concat([tf.shape(weights)[:3], filter_shape[3:]], 0), 1)
    kernel = tf.transpose(padded_slice(weights, [0, 0, 0, 0], counts), [1, 2, 0, 3])
    used = tf.concat([((counts - 1) * steps + reach + 1)[:3], shape[3:]], 0)
    window = padded_slice(image, -before, used)

    # The batch and each group's channels change places, and so do strides and dilations.
    by_group = tf.reshape(window, tf.concat([used[:3], [-1], filter_shape[2:3]], 0))
    swapped = tf.transpose(by_group, [4, 1, 2, 3, 0])
    by_channel = tf.reshape(swapped, tf.concat([filter_shape[2:3], used[1:3], [-1]], 0))
    result = tf.raw_ops.Conv2D(
        input=by_channel, filter=kernel, strides=rates, padding="VALID", dilations=steps
    )
    return tf.reshape(tf.transpose(result, [1, 2, 0, 3]), filter_shape)
