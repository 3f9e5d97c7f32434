"""Looking up rows of a table, by dense or by sparse ids."""

from typing import Any

from gradgap.api.table import rule, shared
from gradgap.compiler.public.lists import TensorList, for_each
from gradgap.compiler.signature import BOOL, INT, NONE, SPARSE, TENSOR, TENSORS, TEXT, Sight, choice, unopened
from gradgap.compiler.trace.numbers import Number
from gradgap.sources.tf_private import private_member, tf

_TABLE = TENSORS | TENSOR
_COMBINER = NONE | choice("mean", "sqrtn", "sum")
_LOOPS_OVER_SHARDS = "Python loops over the shards of a table"


@shared(params=_TABLE, sees=Sight.NOTHING)
def whole_table(params: Any) -> Any:
    """A list holds shards, which share the rows out evenly and in order."""
    if not isinstance(params, TensorList):
        return tf.convert_to_tensor(params)
    if not params:
        raise ValueError("params must not be empty")
    count = Number(params.count_node)
    sizes = tf.stack(for_each(params, lambda shard: tf.shape(shard)[0]))
    shares = (tf.reduce_sum(sizes) + tf.raw_ops.Range(start=count - 1, limit=-1, delta=-1)) // count
    tf.debugging.Assert(
        tf.reduce_all(tf.equal(sizes, shares)),
        ["params must be shards that differ by one row at most, the longer first"],
    )
    return tf.concat(params, 0)


@rule("tf.nn.embedding_lookup", _LOOPS_OVER_SHARDS, params=_TABLE, sees=Sight.NOTHING)
def embedding_lookup(params: Any, ids: Any, max_norm: Any) -> Any:
    rows = tf.gather(whole_table(params), ids)
    return private_member("ops.embedding_ops._clip")(rows, ids, max_norm)


def _shares(weights: Any, segments: Any, combiner: str | None) -> Any:
    """No root is taken of an empty segment's zero."""
    if combiner == "sum":
        return weights
    is_root = combiner == "sqrtn"
    totals = tf.gather(tf.math.segment_sum(tf.square(weights) if is_root else weights, segments), segments)
    return tf.raw_ops.DivNoNan(x=weights, y=tf.sqrt(totals) if is_root else totals)


@shared(sp_ids=SPARSE, sp_weights=NONE | SPARSE, combiner=_COMBINER, sees=Sight.NOTHING)
def combined(rows: Any, sp_ids: Any, sp_weights: Any, combiner: str | None) -> Any:
    """There is a row for each id."""
    segments = sp_ids.indices[:, 0]
    if sp_weights is None:
        op = {"sum": "SparseSegmentSum", "sqrtn": "SparseSegmentSqrtN"}.get(
            combiner or "", "SparseSegmentMean"
        )
        each_row = tf.raw_ops.Range(start=0, limit=tf.size(segments), delta=1)
        return getattr(tf.raw_ops, op)(data=rows, indices=each_row, segment_ids=segments)
    are_alike = tf.equal(tf.shape(sp_ids.indices), tf.shape(sp_weights.indices))
    tf.debugging.Assert(tf.reduce_all(are_alike), ["sp_weights must have a weight for each id"])
    dtype = tf.float32 if rows.dtype in (tf.float16, tf.bfloat16) else rows.dtype
    shares = _shares(tf.cast(sp_weights.values, dtype), segments, combiner)
    column = tf.concat([[-1], tf.ones_like(tf.shape(rows)[1:])], 0)
    return tf.cast(
        tf.math.segment_sum(tf.cast(rows, dtype) * tf.reshape(shares, column), segments), rows.dtype
    )


@rule(
    "tf.nn.embedding_lookup_sparse",
    _LOOPS_OVER_SHARDS,
    corrects='at second order, for the combiner "sqrtn" with weights and an empty row',
    params=unopened(_TABLE),
    sp_ids=SPARSE,
    sp_weights=NONE | SPARSE,
    combiner=unopened(_COMBINER),
    max_norm=unopened(TENSOR),
    sees=Sight.NOTHING,
)
def embedding_lookup_sparse(
    params: Any, sp_ids: Any, sp_weights: Any, combiner: str | None, max_norm: Any, allow_fast_lookup: bool
) -> Any:
    rows = tf.nn.embedding_lookup(params, sp_ids.values, max_norm)
    return combined(rows, sp_ids, sp_weights, combiner)


@shared(
    sparse_ids=SPARSE,
    sparse_weights=NONE | SPARSE,
    drops_unweighted=BOOL,
    default_id=INT,
    sees=Sight.NOTHING,
)
def usable(sparse_ids: Any, sparse_weights: Any, drops_unweighted: bool, default_id: Any) -> Any:
    """The ids as a matrix with no negative id and no empty row, their weights, and which rows were empty."""
    shape = sparse_ids.dense_shape
    ids = tf.sparse.reshape(sparse_ids, tf.stack([tf.reduce_prod(shape[:-1]), shape[-1]]))
    is_kept = ids.values >= 0
    if sparse_weights is not None and drops_unweighted:
        is_kept &= sparse_weights.values > 0
    kept, is_empty = tf.sparse.fill_empty_rows(tf.sparse.retain(ids, is_kept), default_id)
    if sparse_weights is None:
        return kept, kept, is_empty
    weights = tf.sparse.retain(tf.SparseTensor(ids.indices, sparse_weights.values, ids.dense_shape), is_kept)
    return kept, tf.sparse.fill_empty_rows(weights, 1.0)[0], is_empty


@rule(
    "tf.nn.safe_embedding_lookup_sparse",
    _LOOPS_OVER_SHARDS,
    embedding_weights=unopened(_TABLE),
    sparse_ids=SPARSE,
    sparse_weights=SPARSE,
    combiner=NONE | TEXT,
    default_id=INT,
    max_norm=unopened(TENSOR),
    sees=Sight.NOTHING,
)
def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any,
    combiner: Any,
    default_id: Any,
    max_norm: Any,
    allow_fast_lookup: bool,
) -> Any:
    table, is_weighted = whole_table(embedding_weights), sparse_weights is not None
    if is_weighted:
        table = tf.convert_to_tensor(table, sparse_weights.dtype)
    filler = 0 if default_id is None else default_id
    ids, weights, is_empty = usable(sparse_ids, sparse_weights, is_weighted and combiner != "sum", filler)
    rows = tf.nn.embedding_lookup(table, ids.values, max_norm)
    rows = combined(rows, ids, weights if is_weighted else None, combiner)
    if default_id is None:
        rows = tf.raw_ops.Select(condition=is_empty, x=tf.zeros_like(rows), y=rows)
    leading = tf.cast(sparse_ids.dense_shape[:-1], tf.int32)
    return tf.reshape(rows, tf.concat([leading, tf.shape(rows)[1:]], 0))
