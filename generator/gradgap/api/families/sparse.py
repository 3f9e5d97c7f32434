"""tf.sparse."""

from typing import Any

from gradgap.api.table import absent, equivalent, function, rule, shared
from gradgap.compiler.public.lists import for_each
from gradgap.compiler.public.sparse_lists import SparseList, all_outputs
from gradgap.compiler.signature import BOOL, INT, NONE, SPARSE, SPARSES, TENSOR, TENSORS, Sight
from gradgap.compiler.trace.numbers import Number
from gradgap.compiler.trace.paths import Unsupported
from gradgap.sources.tf_private import private_member, tf

_BLIND = Sight.NOTHING

absent("it takes a function; see SparseTensor.with_values", "tf.sparse.map_values")

function("tf.sparse.from_dense", "tf.sparse.eye", sees=_BLIND)
function(
    *("tf.sparse.expand_dims", "tf.sparse.reorder", "tf.sparse.reshape", "tf.sparse.slice"),
    *("tf.sparse.softmax", "tf.sparse.to_dense", "tf.sparse.to_indicator", "tf.sparse.transpose"),
    sp_input=SPARSE,
    sees=_BLIND,
)
function(
    "tf.sparse.fill_empty_rows",
    sp_input=SPARSE,
    sees=_BLIND,
    returns=("sp_ordered_output", "empty_row_indicator"),
)
function("tf.sparse.maximum", "tf.sparse.minimum", sp_a=SPARSE, sp_b=SPARSE, sees=_BLIND)
function("tf.sparse.add", a=SPARSE, b=SPARSE, threshold=TENSOR, sees=_BLIND)
function("tf.sparse.add", a=SPARSE, b=TENSOR, threshold=TENSOR, sees=_BLIND)
function("tf.sparse.add", a=TENSOR, b=SPARSE, threshold=TENSOR, sees=_BLIND)
function("tf.sparse.sparse_dense_matmul", sp_a=SPARSE, b=TENSOR, sees=_BLIND)
function("tf.sparse.sparse_dense_matmul", sp_a=TENSOR, b=SPARSE, sees=_BLIND)
function(
    "tf.sparse.bincount",
    values=SPARSE | TENSOR,
    weights=SPARSE | TENSOR,
    axis=NONE | INT,
    minlength=INT,
    maxlength=INT,
    sees=_BLIND,
)


@equivalent("ops.sparse_ops._make_int64_tensor")
def _as_int64(value: Any, name: str) -> Any:
    """Python forks on the dtype, only to spare an op."""
    return tf.raw_ops.Cast(x=value, DstT=tf.int64)


_LOOPS = "Python loops over a list of sparse tensors"


@rule("tf.sparse.concat", _LOOPS, axis=INT, sp_inputs=SPARSES, sees=_BLIND)
def concat(axis: Any, sp_inputs: SparseList, expand_nonconcat_dims: bool) -> Any:
    indices, values, shapes = sp_inputs.unzipped()
    if Number(values.count_node) == 1:
        return tf.SparseTensor(indices[0], values[0], shapes[0])
    if expand_nonconcat_dims:
        largest, rank = tf.reduce_max(tf.stack(shapes), 0), tf.size(shapes[0])
        is_joined = tf.equal(tf.raw_ops.Range(start=0, limit=rank, delta=1), axis % rank)
        shapes = for_each(shapes, lambda shape: tf.raw_ops.SelectV2(condition=is_joined, t=shape, e=largest))
    parts = tf.raw_ops.SparseConcat(indices=indices, values=values, shapes=shapes, concat_dim=axis)
    return tf.SparseTensor(*parts)


@rule("tf.sparse.split", _LOOPS, sp_input=SPARSE, num_split=INT, sees=_BLIND)
def split(sp_input: Any, num_split: Any, axis: Any) -> Any:
    for name, value in (("sp_input", sp_input), ("num_split", num_split), ("axis", axis)):
        if value is None:
            raise ValueError(f"{name} must be given")
    parts = {"indices": sp_input.indices, "values": sp_input.values, "shape": sp_input.dense_shape}
    outputs = all_outputs("SparseSplit", "num_split", split_dim=axis, num_split=num_split, **parts)
    return SparseList.of(outputs, num_split)


def _require_same(x: Any, y: Any, complaint: str) -> None:
    are_equal = tf.raw_ops.Equal(x=x, y=y, incompatible_shape_error=False)
    tf.debugging.Assert(tf.reduce_all(are_equal) & tf.equal(tf.size(x), tf.size(y)), [complaint])


@shared(values=SPARSE, weights=SPARSE, sees=_BLIND)
def matching_weights(values: Any, weights: Any) -> Any:
    _require_same(values.dense_shape, weights.dense_shape, "weights must have the dense shape of values")
    _require_same(values.indices, weights.indices, "weights must have the indices of values")
    return weights.values


@equivalent("ops.sparse_ops.validate_sparse_weights")
def _sparse_weights(values: Any, weights: Any, dtype: Any = None) -> Any:
    """Python's assertions build their messages from the tensors' values."""
    if weights is None:
        return tf.constant([], values.dtype if dtype is None else dtype)
    if not isinstance(weights, tf.SparseTensor):
        raise ValueError("weights must be sparse when values is")
    return matching_weights(values, weights)


def _reduced(reduce: Any, sp_input: Any, axis: Any, keepdims: bool | None, output_is_sparse: bool) -> Any:
    if output_is_sparse:
        raise Unsupported("its result in C# is a dense tensor")
    every_axis = tf.raw_ops.Range(start=0, limit=tf.size(sp_input.dense_shape), delta=1)
    return reduce(sp_input, every_axis if axis is None else axis, keepdims)


_STATIC_RANK = "Python reads the rank from a static shape"


@rule("tf.sparse.reduce_sum", _STATIC_RANK, sp_input=SPARSE, keepdims=BOOL, sees=_BLIND)
def reduce_sum(**arguments: Any) -> Any:
    return _reduced(tf.sparse.reduce_sum, **arguments)


@rule("tf.sparse.reduce_max", _STATIC_RANK, sp_input=SPARSE, keepdims=BOOL, sees=_BLIND)
def reduce_max(**arguments: Any) -> Any:
    return _reduced(tf.sparse.reduce_max, **arguments)


_STATIC_CHECK = "Python checks sizes that only a run may know"


@rule("tf.sparse.retain", _STATIC_CHECK, sp_input=SPARSE, sees=_BLIND)
def retain(sp_input: Any, to_retain: Any) -> Any:
    _require_same(tf.shape(to_retain), tf.shape(sp_input.values), "to_retain must have a flag for each value")
    return tf.sparse.retain(sp_input, to_retain)


@rule("tf.sparse.reset_shape", _STATIC_CHECK, sp_input=SPARSE, sees=_BLIND)
def reset_shape(sp_input: Any, new_shape: Any) -> Any:
    if new_shape is None:
        return tf.sparse.reset_shape(sp_input)
    shape = tf.cast(new_shape, tf.int64)
    _require_same(tf.shape(shape), tf.shape(sp_input.dense_shape), "new_shape must have a size for each axis")
    tf.debugging.Assert(tf.reduce_all(sp_input.dense_shape <= shape), ["new_shape must not shrink an axis"])
    return tf.SparseTensor(sp_input.indices, sp_input.values, shape)


@shared(sees=_BLIND)
def feature(values: Any) -> Any:
    return tf.convert_to_tensor(values) if values.dtype == tf.string else tf.cast(values, tf.int64)


def _columns(inputs: Any) -> dict[str, Any]:
    if not isinstance(inputs, SparseList):
        return {"indices": [], "values": [], "shapes": [], "dense_inputs": for_each(inputs, feature)}
    indices, values, shapes = inputs.unzipped()
    return {"indices": indices, "values": for_each(values, feature), "shapes": shapes, "dense_inputs": []}


_FORKS_BY_COLUMN = "Python forks on the dtype of each column"


@rule("tf.sparse.cross", _FORKS_BY_COLUMN, inputs=SPARSES | TENSORS, sees=_BLIND)
def cross(inputs: Any, separator: Any) -> Any:
    between = tf.convert_to_tensor("_X_" if separator is None else separator, tf.string)
    return tf.SparseTensor(*tf.raw_ops.SparseCrossV2(**_columns(inputs), sep=between))


@rule("tf.sparse.cross_hashed", _FORKS_BY_COLUMN, inputs=SPARSES | TENSORS, hash_key=INT, sees=_BLIND)
def cross_hashed(inputs: Any, num_buckets: Any, hash_key: Any) -> Any:
    parts = tf.raw_ops.SparseCross(
        **_columns(inputs),
        hashed_output=True,
        num_buckets=num_buckets,
        hash_key=hash_key or private_member("ops.sparse_ops._DEFAULT_HASH_KEY"),
        out_type=tf.int64,
        internal_type=tf.int64,  # hashing has one kernel for both
    )
    return tf.SparseTensor(*parts)
