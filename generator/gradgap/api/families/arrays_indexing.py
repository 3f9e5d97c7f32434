"""Selecting, repeating and sorting, and the functions on diagonals and blocks."""

from typing import Any

from gradgap.api.table import absent, equivalent, function, helper, rule, shared
from gradgap.compiler import ir
from gradgap.compiler.public.arguments import loose_tensor
from gradgap.compiler.public.lists import for_range, separately
from gradgap.compiler.signature import INT, TENSOR, TENSORS, Sight, choice
from gradgap.compiler.trace.paths import decide
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.sources.tf_private import private_member, tf

absent("it takes and returns IndexedSlices, which GradGap.TF has no form for", "tf.sparse.mask")
function("tf.searchsorted", side=choice("left", "right"), sees=Sight.NOTHING)
function("tf.gather_nd", sees=Sight.NOTHING)
helper("ops.array_ops.boolean_mask", axis=INT, sees=Sight.RANKS)
helper("ops.sort_ops._descending_sort", axis=INT, sees=Sight.NOTHING)


@rule("tf.boolean_mask", "Python checks the shapes only for a constant axis", axis=INT, sees=Sight.RANKS)
def boolean_mask(tensor: Any, mask: Any, axis: int | None) -> Any:
    tensor, mask = tf.convert_to_tensor(tensor), tf.convert_to_tensor(mask)
    first = 0 if axis is None else axis
    if not tensor.shape[first : first + mask.shape.rank].is_compatible_with(mask.shape):
        raise ValueError("mask must have the sizes that tensor has from axis on")
    return tf.boolean_mask(tensor, mask, first)


@shared(batch_dims=INT, sees=Sight.RANKS)
def _gather_in_batches(params: Any, indices: Any, batch_dims: int) -> Any:
    params, indices = tf.convert_to_tensor(params), tf.convert_to_tensor(indices)
    if batch_dims < 0 or batch_dims >= params.shape.rank or batch_dims >= indices.shape.rank:
        raise ValueError("batch_dims must be at least 0, and less than the ranks of params and indices")
    batch = tf.shape(params)[:batch_dims]
    count, inner = tf.reduce_prod(batch, 0, keepdims=True), tf.shape(indices)[batch_dims:]
    params = tf.reshape(params, tf.concat([count, tf.shape(params)[batch_dims:]], 0))
    indices = tf.reshape(indices, tf.concat([count, inner], 0))
    rows = tf.cast(tf.raw_ops.Range(start=0, limit=count[0], delta=1), indices.dtype)
    rows = tf.reshape(rows, tf.concat([count, tf.ones_like(inner)], 0))
    rows = tf.broadcast_to(rows, tf.concat([count, inner[:-1], [1]], 0))
    found = tf.gather_nd(params, tf.concat([rows, indices], -1))
    return tf.reshape(found, tf.concat([batch, tf.shape(found)[1:]], 0))


@equivalent("ops.array_ops.batch_gather_nd")
def _batch_gather_nd(params: Any, indices: Any, batch_dims: int, name: Any = None) -> Any:
    """Python loops over the batch axes. Here they are merged into one."""
    return _gather_in_batches(params, indices, batch_dims)


@rule("tf.repeat", "Python forks on the sizes of several tensors", axis=INT, sees=Sight.RANKS)
def repeat(input: Any, repeats: Any, axis: int | None) -> Any:
    data, counts = tf.convert_to_tensor(input), tf.convert_to_tensor(repeats, dtype_hint=tf.int32)
    if not counts.dtype.is_integer or counts.shape.rank > 1:
        raise ValueError("repeats must be an integer or a vector of integers")
    counts = tf.cast(counts, tf.int32)
    if axis is None:
        return _repeat_along(tf.reshape(data, [-1]), counts, 0)
    return _repeat_along(tf.reshape(data, [1]) if data.shape.rank == 0 else data, counts, axis)


@shared(axis=INT, sees=Sight.RANKS)
def _repeat_along(data: Any, repeats: Any, axis: int) -> Any:
    rank, sizes = data.shape.rank, tf.shape(data)
    if not -rank <= axis < rank:
        raise ValueError("axis must be one that input has")
    axis %= rank
    if repeats.shape.rank == 0 or repeats.shape == [1]:
        count = tf.reshape(repeats, [])
        multiples = tf.concat([[1] * (axis + 1), [count], [1] * (rank - axis - 1)], 0)
        repeated, total = tf.tile(tf.expand_dims(data, axis + 1), multiples), count * sizes[axis]
    else:
        counts = tf.broadcast_to(repeats, [sizes[axis]])
        repeated = tf.gather(data, tf.where(tf.sequence_mask(counts))[:, 0], axis=axis)
        if axis == 0:
            return repeated
        total = tf.reduce_sum(counts, 0)
    return tf.reshape(repeated, tf.concat([sizes[:axis], [total], sizes[axis + 1 :]], 0))


@equivalent("ops.array_ops.repeat_with_axis")
def _repeat_with_axis(data: Any, repeats: Any, axis: int, name: Any = None) -> Any:
    """It is all that tf.repeat does."""
    return tf.repeat(data, repeats, axis)


@rule(
    "tf.meshgrid",
    "in C# nothing can follow *args, so the vectors have a parameter each, or come as one list",
    x1=TENSORS | TENSOR,
    sees=Sight.RANKS,
)
def meshgrid(
    x1: Any,
    x2: Any = None,
    x3: Any = None,
    x4: Any = None,
    x5: Any = None,
    indexing: str = "xy",
    name: Any = None,
) -> Any:
    if is_symbol(x1) and x1.node.is_primitive("as_tensors"):
        given, is_alone = x1.node.args[0], all(each is None for each in (x2, x3, x4, x5))
        if is_alone and decide(ir.primitive("holds_tensors", "bool", given)) and x1[0].shape.rank > 0:
            return _grids(separately(x1), indexing)
        x1 = loose_tensor(given)
    vectors = [x1, x2, x3, x4, x5]
    while vectors[-1] is None:
        vectors.pop()
    for position, vector in enumerate(vectors, 1):
        if vector is None:
            raise ValueError(f"x{position} must not be null when a later vector is given")
    return _grids([tf.convert_to_tensor(each) for each in vectors], indexing)


@shared(vectors=TENSORS, indexing=choice("xy", "ij"), sees=Sight.NOTHING)
def _grids(vectors: Any, indexing: str) -> Any:
    count = len(vectors)
    axes = [1, 0] + list(range(2, count)) if indexing == "xy" and count > 1 else list(range(count))  # noqa: RUF005
    sizes = for_range(count, lambda axis: tf.size(vectors[axes[axis]]))
    ones = tf.ones(tf.raw_ops.Pack(values=sizes), vectors[0].dtype)

    def grid(index: int) -> Any:
        return tf.reshape(vectors[index], [1] * axes[index] + [-1] + [1] * (count - axes[index] - 1)) * ones

    return for_range(count, grid)


_CONSTANT_AXIS = "Python reads the axis as a constant"
_DIRECTIONS = choice("ASCENDING", "DESCENDING")


def _in_reverse_order(values: Any) -> Any:
    """To negate the least integer would overflow."""
    return tf.raw_ops.Invert(x=values) if values.dtype.is_integer else -values


def _descending(values: Any, axis: int, gives_indices: bool) -> Any:
    return private_member("ops.sort_ops._descending_sort")(values, axis, gives_indices)


@rule("tf.sort", _CONSTANT_AXIS, direction=_DIRECTIONS, sees=Sight.NOTHING)
def sort(values: Any, axis: int, direction: str) -> Any:
    if direction == "DESCENDING":
        return _descending(values, axis, False)
    result = _descending(_in_reverse_order(values), axis, False)
    return tf.raw_ops.Invert(x=result) if values.dtype.is_integer else -result


@rule("tf.argsort", _CONSTANT_AXIS, direction=_DIRECTIONS, sees=Sight.NOTHING)
def argsort(values: Any, axis: int, direction: str, stable: bool) -> Any:
    return _descending(values if direction == "DESCENDING" else _in_reverse_order(values), axis, True)


_READS_PADDING = "for booleans, Python reads the padding's value"
function("tf.linalg.set_diag", k=TENSOR)


def _padding_for(matrix: Any, padding: Any) -> Any:
    return tf.cast(padding, tf.bool) if matrix.dtype == tf.bool else padding


@rule("tf.linalg.diag", _READS_PADDING, k=TENSOR, num_rows=TENSOR, num_cols=TENSOR, padding_value=TENSOR)
def diag(diagonal: Any, padding_value: Any, **others: Any) -> Any:
    padding = _padding_for(diagonal, padding_value)
    return tf.raw_ops.MatrixDiagV3(diagonal=diagonal, padding_value=padding, **others)


@rule("tf.linalg.diag_part", _READS_PADDING, k=TENSOR, padding_value=TENSOR)
def diag_part(input: Any, padding_value: Any, **others: Any) -> Any:
    return tf.raw_ops.MatrixDiagPartV3(
        input=input, padding_value=_padding_for(input, padding_value), **others
    )


@rule("tf.batch_to_space", "Python hands a lone block size to NumPy", block_shape=INT | TENSOR)
def batch_to_space(input: Any, block_shape: Any, crops: Any) -> Any:
    return tf.batch_to_space(input, [block_shape] * 2 if isinstance(block_shape, int) else block_shape, crops)


@rule(
    "tf.required_space_to_batch_paddings",
    "Python loops over the axes",
    returns=("paddings", "crops"),
    sees=Sight.RANKS,
)
def required_space_to_batch_paddings(input_shape: Any, block_shape: Any, base_paddings: Any) -> Any:
    sizes, blocks = tf.convert_to_tensor(input_shape, tf.int32), tf.convert_to_tensor(block_shape, tf.int32)
    if blocks.shape.rank != 1 or not sizes.shape.is_compatible_with(blocks.shape):
        raise ValueError("block_shape must be a vector as long as input_shape")
    before = after = zeros = tf.zeros_like(blocks)
    if base_paddings is not None:
        base = tf.convert_to_tensor(base_paddings, tf.int32)
        if not base.shape.is_compatible_with(blocks.shape.concatenate([2])):
            raise ValueError("base_paddings must have a pair for each item of block_shape")
        before, after = base[:, 0], base[:, 1]
    missing = -(sizes + before + after) % blocks
    return tf.stack([before, after + missing], 1), tf.stack([zeros, missing], 1)
