"""The image functions that change the values of pixels."""

from typing import Any

from gradgap.api.table import function, rule
from gradgap.compiler import ir
from gradgap.compiler.signature import FLOAT, INT, TENSOR, Sight
from gradgap.compiler.trace.numbers import Number
from gradgap.compiler.trace.tensors import dtype_node
from gradgap.sources.tf_private import tf

_INTEGERS = (tf.uint8, tf.uint16, tf.int32, tf.int8, tf.int16, tf.uint32, tf.int64, tf.uint64)

function(
    "tf.image.adjust_brightness", "tf.image.adjust_contrast", "tf.image.adjust_saturation", sees=Sight.NOTHING
)
function("tf.image.adjust_gamma", gamma=FLOAT | TENSOR, gain=TENSOR, sees=Sight.NOTHING)
function("tf.image.per_image_standardization", "tf.image.grayscale_to_rgb", sees=Sight.NOTHING)
function("tf.image.adjust_jpeg_quality", "tf.image.rgb_to_grayscale", sees=Sight.RANKS)
function(
    "tf.image.rgb_to_yiq",
    "tf.image.yiq_to_rgb",
    "tf.image.rgb_to_yuv",
    "tf.image.yuv_to_rgb",
    sees=Sight.RANKS,
)

for _prefix, _seed in (("tf.image.random", INT), ("tf.image.stateless_random", TENSOR)):
    function(f"{_prefix}_brightness", f"{_prefix}_hue", max_delta=FLOAT, seed=_seed, sees=Sight.NOTHING)
    function(
        f"{_prefix}_contrast",
        f"{_prefix}_saturation",
        lower=FLOAT,
        upper=FLOAT,
        seed=_seed,
        sees=Sight.NOTHING,
    )
    function(
        f"{_prefix}_jpeg_quality", min_jpeg_quality=INT, max_jpeg_quality=INT, seed=_seed, sees=Sight.NOTHING
    )


def _value_bits(dtype: Any) -> Any:
    """Of an integer dtype's largest value, without a fork."""
    *others, bits = (ir.integer(int(each.max).bit_length()) for each in _INTEGERS)
    for each, own in reversed(list(zip(_INTEGERS, others, strict=False))):
        bits = ir.select(ir.one_of(dtype_node(dtype), [each.name]), own, bits)
    return int(dtype.max).bit_length() if type(dtype) is tf.DType else Number(bits)


@rule(
    "tf.image.convert_image_dtype",
    "Python's would be traced once for each pair of dtypes",
    sees=Sight.NOTHING,
)
def _convert_image_dtype(image: Any, dtype: Any, saturate: bool) -> Any:
    image, narrowed = tf.convert_to_tensor(image), tf.saturate_cast if saturate else tf.cast
    for name, each in (("image", image.dtype), ("dtype", dtype)):
        if not (each.is_floating or each.is_integer):
            raise ValueError(f"{name} must be of a real or an integer type")
    if image.dtype.is_floating and dtype.is_floating:
        return tf.cast(image, dtype)
    if image.dtype.is_floating:
        return narrowed(image * (2.0 ** _value_bits(dtype) - 0.5), dtype)
    if dtype.is_floating:
        return tf.cast(image, dtype) * (1.0 / (2.0 ** _value_bits(image.dtype) - 1.0))
    if dtype == image.dtype:
        return tf.identity(image)
    gained = _value_bits(dtype) - _value_bits(image.dtype)
    return narrowed(image // (1 << -gained), dtype) if gained < 0 else narrowed(image, dtype) * (1 << gained)


@rule(
    "tf.image.adjust_hue", "Python checks delta only in eager mode", delta=FLOAT | TENSOR, sees=Sight.NOTHING
)
def _adjust_hue(image: Any, delta: Any) -> Any:
    complaint = "delta must be from -1 to 1"
    if not isinstance(delta, float):
        tf.debugging.Assert(tf.logical_not(tf.abs(delta) > 1), [complaint])
    elif abs(delta) > 1:
        raise ValueError(complaint)
    return tf.image.adjust_hue(image, delta)
