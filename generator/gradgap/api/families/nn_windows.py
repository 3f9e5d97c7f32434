"""What convolutions and pools share: strides, sizes of windows, padding and dilation."""

from collections.abc import Callable
from typing import Any

from gradgap.api.table import absent, equivalent, shared
from gradgap.compiler import ir
from gradgap.compiler.public.lists import for_range
from gradgap.compiler.signature import INT, INT_PAIRS, INTS, NONE, TEXT, Sight
from gradgap.compiler.trace.numbers import number_node
from gradgap.compiler.trace.sequences import Items
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.sources.tf_private import tf

STEPS = NONE | INT | INTS  # one for all spatial axes, one for each, or one for every axis
PADDING = TEXT | INT_PAIRS
LAYOUT = NONE | TEXT

absent("it takes a Python function", "tf.nn.with_space_to_batch")


def has_channels_first(data_format: Any) -> bool:
    return data_format is not None and data_format.startswith("NC")


def _node(number: Any) -> ir.Node:
    return number_node(number) or ir.integer(number)


def _if_length(items: Any, length: Any, then: Any, otherwise: Any) -> Items:
    matches = ir.primitive("==", "bool", items.count_node, _node(length))
    return Items(ir.select(matches, then.node, otherwise.node))


@equivalent("ops.nn_ops._get_sequence")
def for_every_axis(value: Any, n: int, channel_index: int, name: str = "") -> Any:
    """Python forks on the length of each list. A wrong length stays wrong here, and the op refuses it."""

    def framed(spatial: Any) -> Any:
        before, after = ([1, 1], []) if channel_index == 1 else ([1], [1])
        return before + spatial + after

    if not isinstance(value, list):
        return framed([1 if value is None else value] * n)
    if not is_symbol(value):
        return value if len(value) == n + 2 else framed(value * n if len(value) == 1 else value)
    repeated = Items(ir.primitive("repeat", value.node.type, value.node, _node(n)))
    return _if_length(value, n + 2, value, framed(_if_length(value, 1, repeated, value)))


@equivalent("ops.nn_ops.convert_padding")
def padding_attributes(padding: Any, expected_length: int = 4) -> tuple[Any, Any]:
    """Python checks each pair, which the argument's form and the op do here."""
    if isinstance(padding, str):
        return padding, []
    if not is_symbol(padding) and len(padding) != expected_length:
        raise ValueError(f"padding must have {expected_length} pairs")
    return "EXPLICIT", padding if is_symbol(padding) else [side for pair in padding for side in pair]


def are_ones(values: Any) -> bool:
    return values is None or bool(values == [1] * len(values))


@shared(first=INT, rates=INTS, sees=Sight.NOTHING)
def _sizes(x: Any, first: Any, rates: Any) -> Any:
    """One at a time, since a graph then knows them even if it does not know the batch's."""
    return tf.stack(for_range(len(rates), lambda axis: tf.shape(x)[first + axis]))


def margins(padding: Any, filters: Any, rates: Any, channels_first: bool = False) -> Any:
    """What a dilated filter needs before and after each spatial axis."""
    if not isinstance(padding, str):
        pairs = tf.reshape(tf.constant(padding_attributes(padding)[1], tf.int32), [4, 2])
        return pairs[2:] if channels_first else pairs[1:-1]
    return _named_margins(padding, filters, rates)


@shared(padding=TEXT, rates=INTS, sees=Sight.NOTHING)
def _named_margins(padding: Any, filters: Any, rates: Any) -> Any:
    if padding == "VALID":
        return tf.zeros([len(rates), 2], tf.int32)
    if padding != "SAME":
        raise ValueError("padding must be SAME or VALID")
    reach = (_sizes(filters, 0, rates) - 1) * tf.constant(rates, tf.int32)
    return tf.stack([reach // 2, reach - reach // 2], axis=1)


@shared(rates=INTS, sees=Sight.NOTHING)
def _interleaved(x: Any, rates: Any, around: Any) -> Any:
    paddings, crops = tf.required_space_to_batch_paddings(_sizes(x, 1, rates), rates, around)
    return tf.raw_ops.SpaceToBatchND(input=x, block_shape=rates, paddings=paddings), crops


def dilated(slide: Callable[[Any], Any], x: Any, rates: Any, around: Any, channels_first: bool) -> Any:
    """Runs a window without padding over every rate-th element. Most kernels for the CPU cannot dilate."""
    if channels_first:
        rates, around = [1] + rates, tf.raw_ops.Pad(input=around, paddings=[[1, 0], [0, 0]])  # noqa: RUF005
    blocks, crops = _interleaved(x, rates, around)
    return tf.raw_ops.BatchToSpaceND(input=slide(blocks), block_shape=rates, crops=crops)
