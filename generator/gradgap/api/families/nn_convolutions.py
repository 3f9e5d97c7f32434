"""tf.nn: convolutions and their transposes."""

from collections.abc import Callable
from typing import Any

from gradgap.api.families.nn_windows import (
    LAYOUT,
    PADDING,
    STEPS,
    are_ones,
    dilated,
    for_every_axis,
    has_channels_first,
    margins,
    padding_attributes,
)
from gradgap.api.table import function, rule, shared
from gradgap.compiler.signature import BOOL, INT, INTS, TEXT, Sight, choice
from gradgap.sources.tf_private import tf

_FORKS_ON_RANK = "Python forks on each rank"
_DILATES_IN_NUMPY = "Python works out the dilation in NumPy"
_SLIDING: dict[str, Any] = {"strides": STEPS, "dilations": STEPS, "data_format": LAYOUT, "padding": TEXT}
_PADDED: dict[str, Any] = _SLIDING | {"padding": PADDING}
_DEPTHWISE: dict[str, Any] = {"strides": INTS, "dilations": INTS, "data_format": TEXT, "padding": PADDING}

function("tf.nn.conv1d_transpose", "tf.nn.conv3d_transpose", sees=Sight.NOTHING, **_SLIDING)
function("tf.nn.conv2d_transpose", sees=Sight.NOTHING, **_PADDED)
function(
    "tf.nn.depthwise_conv2d_backprop_filter",
    "tf.nn.depthwise_conv2d_backprop_input",
    sees=Sight.NOTHING,
    **_DEPTHWISE,
)
function(
    "tf.nn.dilation2d",
    "tf.nn.erosion2d",
    strides=INTS,
    padding=TEXT,
    data_format=TEXT,
    dilations=INTS,
    sees=Sight.NOTHING,
)


def _over_batch_axes(convolve: Callable[[Any], Any], x: Any, inner_rank: Any) -> Any:
    """The ops take one batch axis."""
    if x.shape.rank <= inner_rank + 1:
        return convolve(x)
    shape = tf.shape(x)
    result = convolve(tf.reshape(x, tf.concat([[-1], shape[-inner_rank:]], 0)))
    return tf.reshape(result, tf.concat([shape[:-inner_rank], tf.shape(result)[1:]], 0))


@shared(strides=INTS, padding=TEXT, pairs=INTS, layout=TEXT, dilations=INTS, sees=Sight.RANKS)
def _planar(x: Any, filters: Any, strides: Any, padding: Any, pairs: Any, layout: Any, dilations: Any) -> Any:
    attributes = {"strides": strides, "padding": padding, "data_format": layout, "dilations": dilations}
    return _over_batch_axes(
        lambda images: tf.raw_ops.Conv2D(input=images, filter=filters, explicit_paddings=pairs, **attributes),
        x,
        3,
    )


@shared(strides=INTS, padding=TEXT, layout=TEXT, dilations=INTS, sees=Sight.RANKS)
def _solid(x: Any, filters: Any, strides: Any, padding: Any, layout: Any, dilations: Any) -> Any:
    attributes = {"strides": strides, "padding": padding, "data_format": layout, "dilations": dilations}
    return _over_batch_axes(
        lambda volumes: tf.raw_ops.Conv3D(input=volumes, filter=filters, **attributes), x, 4
    )


@rule("tf.nn.conv2d", _FORKS_ON_RANK, sees=Sight.RANKS, **_PADDED)
def _conv2d(input: Any, filters: Any, strides: Any, padding: Any, data_format: Any, dilations: Any) -> Any:
    kind, pairs = padding_attributes(padding)
    channels = 1 if has_channels_first(data_format) else 3
    strides, dilations = (for_every_axis(each, 2, channels) for each in (strides, dilations))
    return _planar(
        input, filters, strides, kind, pairs, "NHWC" if data_format is None else data_format, dilations
    )


@rule(
    "tf.nn.conv1d",
    _FORKS_ON_RANK,
    stride=STEPS,
    padding=TEXT,
    data_format=LAYOUT,
    dilations=STEPS,
    sees=Sight.RANKS,
)
def _conv1d(input: Any, filters: Any, stride: Any, padding: Any, data_format: Any, dilations: Any) -> Any:
    if data_format not in (None, "NWC", "NHWC", "NCW", "NCHW"):
        raise ValueError("data_format must be NWC or NCW")
    layout, channels, height = ("NCHW", 1, -2) if data_format in ("NCW", "NCHW") else ("NHWC", 2, -3)
    stride, dilations = ([1] + for_every_axis(each, 1, channels) for each in (stride, dilations))  # noqa: RUF005
    rows = _planar(
        tf.expand_dims(input, height), tf.expand_dims(filters, 0), stride, padding, [], layout, dilations
    )
    return tf.squeeze(rows, [height])


@rule(
    "tf.nn.conv3d",
    _FORKS_ON_RANK,
    strides=INTS,
    padding=TEXT,
    data_format=LAYOUT,
    dilations=INTS,
    sees=Sight.RANKS,
)
def _conv3d(input: Any, filters: Any, strides: Any, padding: Any, data_format: Any, dilations: Any) -> Any:
    layout = "NDHWC" if data_format is None else data_format
    return _solid(input, filters, strides, padding, layout, [1] * 5 if dilations is None else dilations)


@shared(strides=INTS, padding=TEXT, layout=LAYOUT, channels_first=BOOL, sees=Sight.RANKS)
def _undilated(x: Any, filters: Any, strides: Any, padding: Any, layout: Any, channels_first: bool) -> Any:
    if filters.shape.rank == 3:
        return tf.nn.conv1d(x, filters, strides, padding, layout)
    if filters.shape.rank == 4:
        return tf.nn.conv2d(x, filters, strides, padding, layout)
    if filters.shape.rank == 5:
        return tf.nn.conv3d(
            x, filters, for_every_axis(strides, 3, 1 if channels_first else 4), padding, layout
        )
    raise ValueError("filters must have rank 3, 4 or 5")


@shared(padding=TEXT, layout=LAYOUT, dilations=INTS, sees=Sight.RANKS)
def _dilated(x: Any, filters: Any, padding: Any, layout: Any, dilations: Any) -> Any:
    n, is_first = filters.shape.rank - 2, has_channels_first(layout)
    rates = for_every_axis(dilations, n, 1)[2:] if is_first else for_every_axis(dilations, n, -1)[1:-1]
    if len(rates) != n:
        raise ValueError("dilations must have one rate, or one for each spatial axis of filters")

    def slide(blocks: Any) -> Any:
        return _undilated(blocks, filters, [1], "VALID", layout, is_first)

    around = margins(padding, filters, rates)
    return _over_batch_axes(lambda batch: dilated(slide, batch, rates, around, is_first), x, n + 1)


@rule("tf.nn.convolution", _DILATES_IN_NUMPY, sees=Sight.RANKS, **_SLIDING)
def _convolution(
    input: Any, filters: Any, strides: Any, padding: Any, data_format: Any, dilations: Any
) -> Any:
    strides, dilations = (
        each if isinstance(each, list) else [1 if each is None else each] for each in (strides, dilations)
    )
    return _listed_convolution(input, filters, strides, padding, data_format, dilations)


@shared(strides=INTS, padding=TEXT, layout=LAYOUT, dilations=INTS, sees=Sight.RANKS)
def _listed_convolution(x: Any, filters: Any, strides: Any, padding: Any, layout: Any, dilations: Any) -> Any:
    n = filters.shape.rank - 2
    for name, steps in (("strides", strides), ("dilations", dilations)):
        if len(for_every_axis(steps, n, -1)) != n + 2:
            raise ValueError(f"{name} must have one number, or one for each spatial axis of filters")
    if are_ones(dilations):
        return _undilated(x, filters, strides, padding, layout, has_channels_first(layout))
    if not are_ones(strides):
        raise ValueError("strides must be 1 where dilations are not")
    return _dilated(x, filters, padding, layout, dilations)


@rule("tf.nn.atrous_conv2d", _DILATES_IN_NUMPY, rate=INT | INTS, padding=TEXT, sees=Sight.RANKS)
def _atrous_conv2d(value: Any, filters: Any, rate: Any, padding: Any) -> Any:
    if isinstance(rate, list) and not 1 <= len(rate) <= 2:
        raise ValueError("rate must be one number or two")
    if filters.shape.rank != 4:
        raise ValueError("filters must have rank 4")
    return tf.nn.convolution(value, filters, padding=padding, dilations=rate)


@rule(
    "tf.nn.atrous_conv2d_transpose",
    _DILATES_IN_NUMPY,
    rate=INT,
    padding=choice("SAME", "VALID"),
    sees=Sight.RANKS,
)
def _atrous_conv2d_transpose(value: Any, filters: Any, output_shape: Any, rate: Any, padding: str) -> Any:
    if rate < 1:
        raise ValueError("rate must be at least 1")
    if rate == 1:
        return tf.nn.conv2d_transpose(value, filters, output_shape, 1, padding)
    rates = [rate, rate]
    batch, height, width, channels = tf.raw_ops.Unpack(
        value=tf.convert_to_tensor(output_shape, tf.int32), num=4
    )
    sizes = tf.stack([height, width])
    paddings, crops = tf.required_space_to_batch_paddings(sizes, rates, margins(padding, filters, rates))
    block_sizes = (sizes + tf.reduce_sum(paddings, 1)) // rate
    blocks = tf.raw_ops.SpaceToBatchND(input=value, block_shape=rates, paddings=crops)
    spread = tf.nn.conv2d_transpose(
        blocks, filters, tf.concat([[batch * (rate * rate)], block_sizes, [channels]], 0), 1, "VALID"
    )
    return tf.raw_ops.BatchToSpaceND(input=spread, block_shape=rates, crops=paddings)


@rule("tf.nn.conv_transpose", "Python finds the three transposes in a table", sees=Sight.SIZES, **_PADDED)
def _conv_transpose(output_shape: Any, **others: Any) -> Any:
    rank = tf.convert_to_tensor(output_shape).shape[0]
    if rank == 4:
        return tf.nn.conv2d_transpose(output_shape=output_shape, **others)
    if rank not in (3, 5):
        raise ValueError("output_shape must have 3, 4 or 5 sizes")
    if not isinstance(others["padding"], str):
        raise ValueError("padding must be SAME or VALID, unless there are two spatial axes")
    return (tf.nn.conv1d_transpose if rank == 3 else tf.nn.conv3d_transpose)(
        output_shape=output_shape, **others
    )


@rule("tf.nn.depthwise_conv2d", _DILATES_IN_NUMPY, sees=Sight.NOTHING, **_DEPTHWISE)
def _depthwise_conv2d(
    input: Any, filter: Any, strides: Any, padding: Any, data_format: Any, dilations: Any
) -> Any:
    def slide(images: Any, kind: Any = "VALID", pairs: Any = ()) -> Any:
        return tf.raw_ops.DepthwiseConv2dNative(
            input=images,
            filter=filter,
            strides=strides,
            padding=kind,
            explicit_paddings=pairs,
            data_format=data_format,
        )

    attributes = padding_attributes(padding)
    if dilations is not None and len(dilations) != 2:
        raise ValueError("dilations must have two rates")
    if are_ones(dilations):
        return slide(input, *attributes)
    is_first = has_channels_first(data_format)
    return dilated(slide, input, dilations, margins(padding, filter, dilations, is_first), is_first)


@rule("tf.nn.separable_conv2d", _DILATES_IN_NUMPY, sees=Sight.RANKS, **_DEPTHWISE)
def _separable_conv2d(input: Any, depthwise_filter: Any, pointwise_filter: Any, **sliding: Any) -> Any:
    if not pointwise_filter.shape.is_compatible_with([1, 1, None, None]):
        raise ValueError("pointwise_filter must have the shape [1, 1, in, out]")
    channels = tf.nn.depthwise_conv2d(input, depthwise_filter, **sliding)
    return tf.nn.conv2d(channels, pointwise_filter, 1, "VALID", sliding["data_format"])
