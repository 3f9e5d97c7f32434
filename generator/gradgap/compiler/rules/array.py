"""Rules for ops that move values about."""

from typing import Any

from gradgap.compiler.rules.table import rule
from gradgap.compiler.trace.helpers import reduced_shape, unbroadcast
from gradgap.compiler.trace.recorder import record_op
from gradgap.sources.tf_private import tf

_READS_EVERY_DTYPE = "TensorFlow's function reads the dtype of every item of a list"


@rule("Concat", "ConcatV2", reason="TensorFlow's function inspects the graph and changes method at 17 inputs")
def concat(op: Any, grad: Any) -> list[Any]:
    axis_comes_first = op.type == "Concat"
    axis = tf.cast(op.inputs[0 if axis_comes_first else -1], tf.int32)
    values = op.inputs[1:] if axis_comes_first else op.inputs[:-1]
    sizes = tf.raw_ops.Pack(values=[tf.shape(value) for value in values], axis=1)[axis]
    parts = tf.raw_ops.SplitV(value=grad, size_splits=sizes, axis=axis, num_split=op.get_attr("N"))
    return [None, *parts] if axis_comes_first else [*parts, None]


@rule("GatherV2", reason="TensorFlow's function loops over batch_dims in Python")
def gather(op: Any, grad: Any) -> list[Any]:
    params, indices, axis = op.inputs
    shape = tf.shape(params, tf.int64)
    axis = tf.cast(axis, tf.int32) % tf.rank(params)
    batch_dims = op.get_attr("batch_dims")
    if batch_dims < 0:
        batch_dims = tf.rank(indices) + batch_dims
    return [undo_gather(grad, shape, indices, axis, batch_dims), None, None]


def undo_gather(grad: Any, shape: Any, indices: Any, axis: Any, batch_dims: Any) -> Any:
    # Seen as [batch, outer, length, inner], every index picks one row of `inner` values.
    batch = tf.reduce_prod(shape[:batch_dims], 0)
    outer = tf.reduce_prod(shape[batch_dims:axis], 0)
    length = shape[axis]
    inner = tf.reduce_prod(shape[axis + 1 :], 0)
    picks = tf.reduce_prod(tf.shape(indices, tf.int64)[batch_dims:], 0)
    starts = tf.reshape(tf.range(batch * outer) * length, [batch, outer, 1])
    rows = starts + tf.reshape(tf.cast(indices, tf.int64), [batch, 1, picks])
    summed = tf.math.unsorted_segment_sum(
        tf.reshape(grad, [batch, outer, picks, inner]), rows, batch * outer * length
    )
    return tf.reshape(summed, shape)


@rule("ExtractImagePatches", "ExtractVolumePatches", reason="TensorFlow's function needs static shapes")
def extract_patches(op: Any, grad: Any) -> Any:
    shape = tf.shape(op.inputs[0])
    batch, spatial, channels = shape[0], shape[1:-1], shape[-1]
    pixels = tf.reduce_prod(spatial, 0)
    # Patches of the pixels' own numbers say where each value came from; padding gives -1.
    numbers = tf.reshape(tf.range(1, pixels + 1), tf.concat([[1], spatial, [1]], 0))
    attrs = {name: op.get_attr(name) for name in ("ksizes", "strides", "padding")}
    if op.type == "ExtractImagePatches":
        patches = tf.raw_ops.ExtractImagePatches(images=numbers, rates=op.get_attr("rates"), **attrs)
    else:
        patches = tf.raw_ops.ExtractVolumePatches(input=numbers, **attrs)
    origins = tf.reshape(patches, [-1]) - 1
    by_origin = tf.transpose(tf.reshape(grad, [batch, tf.size(origins), channels]), [1, 0, 2])
    summed = tf.math.unsorted_segment_sum(by_origin, origins, pixels)
    return tf.reshape(tf.transpose(summed, [1, 0, 2]), shape)


@rule(
    "RaggedTensorToTensor", reason="TensorFlow's function needs static ranks and loops over a list attribute"
)
def ragged_to_dense(op: Any, grad: Any) -> list[Any]:
    _, values, default_value, *partitions = op.inputs
    types = op.get_attr("row_partition_types")
    count = tf.shape(values)[0]
    outer_rank = tf.rank(grad) - tf.rank(values) + 1
    origins = tf.raw_ops.RaggedTensorToTensor(
        shape=tf.shape(grad)[:outer_rank],
        values=tf.range(count),
        default_value=-1,
        row_partition_tensors=partitions,
        row_partition_types=types,
    )
    # A segment sum skips negative ids.
    values_grad = tf.math.unsorted_segment_sum(grad, origins, count)
    padding_grad = tf.math.unsorted_segment_sum(grad, -1 - origins, 1)
    return [None, values_grad, unbroadcast(padding_grad, default_value)] + [None] * len(partitions)


@rule("XlaSharding", reason="TensorFlow's function copies an attribute into a protocol buffer")
def xla_sharding(op: Any, grad: Any) -> Any:
    attrs = {name: op.get_attr(name) for name in ("sharding", "unspecified_dims")}
    return record_op("XlaSharding", input=grad, **attrs)[-1]


@rule("OptionalFromValue", reason=_READS_EVERY_DTYPE)
def optional_from_value(op: Any, grad: Any) -> Any:
    return tf.raw_ops.OptionalGetValue(
        optional=grad,
        output_types=[tensor.dtype_node for tensor in op.inputs],
        output_shapes=[None for _ in op.inputs],
    )


@rule("CompositeTensorVariantFromComponents", reason=_READS_EVERY_DTYPE)
def composite_from_components(op: Any, grad: Any) -> Any:
    dtypes = [tensor.dtype_node for tensor in op.inputs]
    return tf.raw_ops.CompositeTensorVariantToComponents(
        encoded=grad, metadata=op.get_attr("metadata"), Tcomponents=dtypes
    )


@rule("Mean", reason="TensorFlow's function fails on int64 axes unless the shapes are static")
def mean(op: Any, grad: Any) -> list[Any]:
    x, axes = op.inputs
    shape = tf.shape(x)
    count = tf.size(x, tf.int64) // tf.maximum(tf.size(grad, tf.int64), 1)
    share = tf.raw_ops.RealDiv(x=grad, y=tf.cast(count, grad.dtype_node))
    return [tf.broadcast_to(tf.reshape(share, reduced_shape(shape, axes)), shape), None]


@rule("SpaceToBatch", "BatchToSpace", reason="TensorFlow's function hands block_size to NumPy")
def space_to_batch(op: Any, grad: Any) -> list[Any]:
    inverse = tf.batch_to_space if op.type == "SpaceToBatch" else tf.space_to_batch
    return [inverse(grad, [op.get_attr("block_size")] * 2, op.inputs[1]), None]
