"""tf.nn: moments, and normalization by them or by a norm."""

from typing import Any

from gradgap.api.table import function, rule
from gradgap.compiler.signature import BOOL, FLOAT, INT, INTS, NONE, TENSOR, Sight, choice, unopened
from gradgap.sources.tf_private import tf

_AXES = NONE | INT | INTS
_MOMENTS = ("mean", "variance")

function("tf.nn.l2_normalize", sees=Sight.NOTHING)
function("tf.nn.batch_normalization", offset=TENSOR | NONE, scale=TENSOR | NONE, sees=Sight.NOTHING)
function(
    "tf.nn.batch_norm_with_global_normalization",
    beta=TENSOR | NONE,
    gamma=TENSOR | NONE,
    scale_after_normalization=BOOL,
    sees=Sight.NOTHING,
)
function("tf.nn.weighted_moments", axes=_AXES, returns=_MOMENTS, sees=Sight.NOTHING)
function("tf.nn.normalize_moments", shift=TENSOR | NONE, returns=_MOMENTS, sees=Sight.NOTHING)


@rule(
    "tf.nn.moments",
    "Python holds the mean constant in the variance, which is harmless only at first order",
    corrects="at second order",
    axes=unopened(_AXES),
    returns=_MOMENTS,
    sees=Sight.NOTHING,
)
def _moments(x: Any, axes: Any, shift: Any, keepdims: bool) -> Any:
    x = tf.convert_to_tensor(x)
    is_half = x.dtype == tf.float16
    precise = tf.cast(x, tf.float32) if is_half else x
    mean = tf.reduce_mean(precise, axes, keepdims=True)
    moments = [mean, tf.reduce_mean(tf.math.squared_difference(precise, mean), axes, keepdims=True)]
    moments = moments if keepdims else [tf.squeeze(each, axes) for each in moments]
    return [tf.cast(each, tf.float16) for each in moments] if is_half else moments


@rule(
    "tf.nn.sufficient_statistics",
    "Python puts the axes in a set",
    axes=INTS,
    returns=("counts", "mean_ss", "variance_ss", "shift"),
    sees=Sight.NOTHING,
)
def _sufficient_statistics(x: Any, axes: Any, shift: Any, keepdims: bool) -> Any:
    x, axes = tf.convert_to_tensor(x), tf.unique(tf.constant(axes, tf.int32))[0]
    shift = None if shift is None else tf.convert_to_tensor(shift)
    shifted = x if shift is None else x - shift
    squares = tf.square(x) if shift is None else tf.math.squared_difference(x, shift)
    count = tf.reduce_prod(tf.gather(tf.shape(x, tf.int64), axes % tf.rank(x)))
    return (
        tf.cast(count, x.dtype),
        *(tf.reduce_sum(each, axes, keepdims) for each in (shifted, squares)),
        shift,
    )


@rule(
    "tf.linalg.normalize",
    "Python calls the older twin of tf.norm",
    ord=unopened(choice("euclidean", "fro") | FLOAT),
    axis=unopened(INT | INTS),
    returns=("normalized", "norm"),
    sees=Sight.NOTHING,
)
def _normalize(tensor: Any, ord: Any, axis: Any) -> Any:
    tensor = tf.convert_to_tensor(tensor)
    norm = tf.cast(tf.norm(tensor, ord, axis, keepdims=True), tensor.dtype)
    return tensor / norm, norm
