"""Clipping, counting and assertions."""

from typing import Any

from gradgap.api.table import function, rule, shared
from gradgap.compiler import ir
from gradgap.compiler.public.lists import for_each, for_range, present, separately
from gradgap.compiler.signature import INT, NONE, SPARSE, TENSOR, TENSORS, TEXT, Sight, choice
from gradgap.compiler.trace.numbers import Number
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.sources.tf_private import tf

function("tf.clip_by_value", "tf.clip_by_norm", "tf.math.confusion_matrix", sees=Sight.RANKS)
function("tf.histogram_fixed_width", nbins=TENSOR)
function("tf.histogram_fixed_width_bins", nbins=TENSOR, sees=Sight.RANKS)
function("tf.math.bincount", axis=choice(0, -1), sees=Sight.NOTHING)
function("tf.math.is_non_decreasing", "tf.math.is_strictly_increasing", sees=Sight.NOTHING)
function("tf.edit_distance", hypothesis=SPARSE, truth=SPARSE)
function(
    *("tf.assert_equal", "tf.assert_greater", "tf.assert_less"),
    message=TEXT,
    summarize=INT,
    sees=Sight.NOTHING,
)
function("tf.assert_rank", x=SPARSE | TENSOR, message=TEXT, sees=Sight.NOTHING)

_LOOPS = "Python loops over the list"


@rule("tf.linalg.global_norm", _LOOPS, t_list=TENSORS, sees=Sight.NOTHING)
def global_norm(t_list: Any) -> Any:
    if not is_symbol(t_list):
        return tf.linalg.global_norm(t_list)
    tensors = present(separately(t_list))
    if not tensors:
        return tf.constant(0.0)
    halves = tf.raw_ops.Pack(values=for_range(len(tensors), lambda index: tf.nn.l2_loss(tensors[index])))
    return tf.sqrt(tf.reduce_sum(halves, 0) * 2.0)


@rule(
    "tf.clip_by_global_norm",
    _LOOPS,
    t_list=TENSORS,
    returns=("list_clipped", "global_norm"),
    sees=Sight.NOTHING,
)
def clip_by_global_norm(t_list: Any, clip_norm: Any, use_norm: Any) -> Any:
    t_list = separately(t_list)
    norm = tf.linalg.global_norm(t_list) if use_norm is None else tf.convert_to_tensor(use_norm)
    limit = tf.convert_to_tensor(clip_norm, norm.dtype)
    # The last term makes every result NaN when the norm is infinite.
    scale = limit * tf.minimum(1.0 / norm, 1.0 / limit) + (norm - norm)
    return _scale_each(t_list, scale), norm


@shared(tensors=TENSORS, sees=Sight.NOTHING)
def _scale_each(tensors: Any, scale: Any) -> Any:
    """A function of its own, so that the scale is worked out before the loop."""
    if not tensors:
        return []
    return for_each(separately(tensors), lambda each: each * tf.cast(scale, each.dtype))


@rule("tf.Assert", "the exception shows the arguments, so the data need no op", data=TENSORS, summarize=INT)
def assert_(condition: Any, data: Any, summarize: int | None) -> None:
    tf.debugging.Assert(tf.reshape(tf.cast(condition, tf.bool), []), ["condition must be true"])


def _size_or_unknown(size: Any) -> Number:
    given = ir.primitive("as_int", "int", ir.primitive("argument", ir.ARGUMENT, size.node))
    return Number(ir.select(ir.primitive("is_none", "bool", size.node), ir.integer(-1), given))


@rule("tf.ensure_shape", "a size may be None", shape=TENSORS | NONE)
def ensure_shape(x: Any, shape: Any) -> Any:
    if is_symbol(shape) and shape.node.type == ir.TENSORS:
        sizes = for_range(len(shape), lambda axis: _size_or_unknown(shape[axis]))
        return tf.raw_ops.EnsureShape(input=x, shape=sizes)
    return tf.raw_ops.EnsureShape(input=x, shape=tf.TensorShape(None) if shape is None else shape)
