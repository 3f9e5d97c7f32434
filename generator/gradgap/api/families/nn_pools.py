"""tf.nn: pooling."""

from typing import Any

from gradgap.api.families.nn_windows import LAYOUT, PADDING, STEPS, are_ones, dilated, has_channels_first
from gradgap.api.table import function, rule, shared
from gradgap.compiler.signature import FLOAT, FLOATS, INT, INTS, TEXT, Sight, choice, unopened
from gradgap.sources.tf_private import tf

_BY_RANK = "Python finds the op for a rank in a table"
_WINDOW = unopened(INT | INTS)
_SLIDING: dict[str, Any] = {"ksize": _WINDOW, "strides": STEPS, "data_format": LAYOUT, "padding": TEXT}
_PADDED: dict[str, Any] = _SLIDING | {"padding": PADDING}
_POOLING_TYPE = choice("AVG", "MAX")

function(
    "tf.nn.avg_pool1d",
    "tf.nn.avg_pool2d",
    "tf.nn.avg_pool3d",
    "tf.nn.max_pool3d",
    sees=Sight.NOTHING,
    **_SLIDING,
)
function("tf.nn.max_pool1d", "tf.nn.max_pool2d", sees=Sight.NOTHING, **_PADDED)
function("tf.nn.max_pool_with_argmax", ksize=_WINDOW, strides=STEPS, padding=TEXT, sees=Sight.NOTHING)
function("tf.nn.fractional_avg_pool", pooling_ratio=FLOATS, sees=Sight.NOTHING)


def _for_rank(x: Any, *pools: Any) -> Any:
    for rank, pool in enumerate(pools, 3):
        if x.shape.rank == rank:
            return pool
    raise ValueError("input must have rank 3, 4 or 5")


@rule("tf.nn.avg_pool", _BY_RANK, sees=Sight.RANKS, **_SLIDING)
def _avg_pool(input: Any, **sliding: Any) -> Any:
    return _for_rank(input, tf.nn.avg_pool1d, tf.nn.avg_pool2d, tf.nn.avg_pool3d)(input, **sliding)


@rule("tf.nn.max_pool", _BY_RANK, sees=Sight.RANKS, **_PADDED)
def _max_pool(input: Any, **sliding: Any) -> Any:
    if not isinstance(sliding["padding"], str) and input.shape.rank == 5:
        raise ValueError("padding must be SAME or VALID for an input of rank 5")
    return _for_rank(input, tf.nn.max_pool1d, tf.nn.max_pool2d, tf.nn.max_pool3d)(input, **sliding)


@shared(window=INTS, kind=_POOLING_TYPE, strides=INTS, padding=TEXT, layout=LAYOUT, sees=Sight.RANKS)
def _undilated_pool(x: Any, window: Any, kind: str, strides: Any, padding: Any, layout: Any) -> Any:
    if len(window) == 1 and layout not in (None, "NWC", "NCW"):
        raise ValueError("data_format must be NWC or NCW")
    return (tf.nn.avg_pool if kind == "AVG" else tf.nn.max_pool)(x, window, strides, padding, layout)


@rule(
    "tf.nn.pool",
    "Python checks the window and works out the dilation in NumPy",
    window_shape=INTS,
    pooling_type=TEXT,
    strides=INTS,
    data_format=TEXT,
    dilations=INTS,
    sees=Sight.RANKS,
)
def _pool(
    input: Any,
    window_shape: Any,
    pooling_type: Any,
    strides: Any,
    padding: Any,
    data_format: Any,
    dilations: Any,
) -> Any:
    n = len(window_shape)
    if not 1 <= n <= 3 or input.shape.rank != n + 2:
        raise ValueError("window_shape must have a size for each of the 1, 2 or 3 spatial axes of input")
    for name, steps in (("strides", strides), ("dilations", dilations)):
        if steps is not None and len(steps) != n:
            raise ValueError(f"{name} must be as long as window_shape")
    if are_ones(dilations):
        if strides is not None and any(strides[axis] > window_shape[axis] for axis in (0, n // 2, -1)):
            raise ValueError("strides must not exceed window_shape")
        return _undilated_pool(input, window_shape, pooling_type, strides or [1], padding, data_format)
    if padding != "VALID" or not are_ones(strides):
        raise ValueError("dilations above 1 need VALID padding and strides of 1")

    def slide(blocks: Any) -> Any:
        return _undilated_pool(blocks, window_shape, pooling_type, [1], padding, data_format)

    return dilated(slide, input, dilations, tf.zeros([n, 2], tf.int32), has_channels_first(data_format))


@rule(
    "tf.nn.fractional_max_pool",
    "Python forks on each length of pooling_ratio",
    pooling_ratio=FLOAT | FLOATS,
    sees=Sight.NOTHING,
)
def _fractional_max_pool(pooling_ratio: Any, **others: Any) -> Any:
    if not isinstance(pooling_ratio, list):
        return tf.nn.fractional_max_pool(pooling_ratio=[1.0, pooling_ratio, pooling_ratio, 1.0], **others)
    if len(pooling_ratio) != 4 or pooling_ratio[0] != 1 or pooling_ratio[3] != 1:
        raise ValueError("pooling_ratio must be one number, or four of which the first and the last are 1")
    return tf.nn.fractional_max_pool(pooling_ratio=[1.0, pooling_ratio[1], pooling_ratio[2], 1.0], **others)
