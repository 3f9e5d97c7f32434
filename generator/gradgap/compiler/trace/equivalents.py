"""Functions of TensorFlow's whose own Python needs a graph, or forks on the ranks of several tensors."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from gradgap.compiler.trace.constants import convert
from gradgap.sources.tf_private import tf


def dot(x: Any, y: Any) -> Any:
    """keras.backend.dot"""
    x, y = convert(x), convert(y)
    x_rank, y_rank = x.shape_symbol.rank, y.shape_symbol.rank
    if x_rank <= 2 and y_rank <= 2:
        return tf.matmul(x, y)
    if x_rank < 1 or y_rank < 2:
        raise IndexError("dot needs an axis of x and two of y")
    x_shape, y_shape, axes = tf.shape(x), tf.shape(y), tf.range(tf.rank(y))
    rows_first = tf.transpose(y, tf.concat([axes[-2:-1], axes[:-2], axes[-1:]], 0))
    product = tf.matmul(tf.reshape(x, [-1, x_shape[-1]]), tf.reshape(rows_first, [y_shape[-2], -1]))
    return tf.reshape(product, tf.concat([x_shape[:-1], y_shape[:-2], y_shape[-1:]], 0))


def repeat_with_axis(data: Any, repeats: Any, axis: Any, name: Any = None) -> Any:
    """What tf.repeat calls."""
    if not isinstance(axis, int):
        raise TypeError("the axis must be an int")
    data = convert(data)
    if data.shape_symbol.rank == 0:
        data = tf.expand_dims(data, 0)
    ends = tf.cumsum(tf.broadcast_to(tf.cast(repeats, tf.int32), [tf.shape(data)[axis]]))
    positions = tf.range(tf.reduce_sum(ends[-1:]))
    sources = tf.raw_ops.UpperBound(
        sorted_inputs=tf.expand_dims(ends, 0), values=tf.expand_dims(positions, 0)
    )
    return tf.gather(data, sources[0], axis=axis)


def switch_case(branch_index: Any, branch_fns: Any, default: Any = None, name: Any = None) -> Any:
    """As nested conds. An index that is out of range runs the default, or else the last branch."""
    numbered = isinstance(branch_fns, Mapping) or not callable(branch_fns[0])
    branches = sorted(dict(branch_fns if numbered else enumerate(branch_fns)).items())
    rest = default or branches.pop()[1]
    for index, function in reversed(branches):
        rest = partial(tf.cond, tf.equal(branch_index, index), function, rest)
    return rest()
