"""Rules for neural-network ops."""

from typing import Any

from gradgap.compiler.rules.table import rule
from gradgap.sources.tf_private import tf


@rule("IsotonicRegression", reason="TensorFlow's function loops over the batch in Python")
def isotonic_regression(op: Any, grad: Any, _: Any) -> Any:
    """Each value gets the mean gradient of the segment that it was pooled into."""
    segments = op.outputs[1]
    size = tf.size(segments)
    positions = tf.reshape(tf.range(size), tf.shape(segments))
    ids = segments + positions[..., :1]
    totals = tf.math.unsorted_segment_sum(grad, ids, size)
    counts = tf.math.unsorted_segment_sum(tf.ones_like(grad), ids, size)
    return tf.cast(tf.gather(totals, ids) / tf.gather(counts, ids), op.inputs[0].dtype_node)


@rule("ApproxTopK", reason="TensorFlow's function loops over the rank in Python")
def approx_top_k(op: Any, grad: Any, _: Any) -> Any:
    shape, indices = tf.shape(op.inputs[0]), op.outputs[1]
    axis = op.get_attr("reduction_dimension") % tf.rank(indices)
    outer, inner = tf.reduce_prod(shape[:axis], 0), tf.reduce_prod(shape[axis + 1 :], 0)
    picks = tf.reshape(indices, [outer, tf.shape(indices)[axis], inner])
    starts = tf.reshape(tf.range(outer) * shape[axis], [outer, 1, 1])
    positions = tf.reshape((starts + picks) * inner + tf.range(inner), tf.shape(indices))
    return tf.reshape(tf.math.unsorted_segment_sum(grad, positions, tf.size(op.inputs[0])), shape)
