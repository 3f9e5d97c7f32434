"""tf.nn: losses."""

from typing import Any

from gradgap.api.table import equivalent, function, helper, rule, shared
from gradgap.compiler.public.lists import separately
from gradgap.compiler.signature import BOOL, FLOAT, INT, TENSOR, TENSORS, Sight
from gradgap.sources.tf_private import tf

function("tf.nn.scale_regularization_loss", sees=Sight.NOTHING)
function("tf.nn.sigmoid_cross_entropy_with_logits", labels=TENSOR, logits=TENSOR, sees=Sight.RANKS)
function("tf.nn.log_poisson_loss", "tf.nn.compute_average_loss", sees=Sight.RANKS)
function("tf.nn.sparse_softmax_cross_entropy_with_logits")

helper("ops.losses.util.scale_losses_by_sample_weight", sees=Sight.RANKS)
function(
    "tf.nn.nce_loss",
    "tf.nn.sampled_softmax_loss",
    num_sampled=INT,
    num_classes=INT,
    sampled_values=TENSORS,
    sees=Sight.NOTHING,
)


@rule(
    "tf.nn.softmax_cross_entropy_with_logits",
    "Python tells a graph the result's shape with set_shape",
    corrects="where the labels do not add up to 1 or are broadcast",
    sees=Sight.RANKS,
)
def _softmax_cross_entropy(labels: Any, logits: Any, axis: Any) -> Any:
    logits = tf.convert_to_tensor(logits)
    is_half = logits.dtype.is_among(["float16", "bfloat16"])
    precise = tf.cast(logits, tf.float32) if is_half else logits
    labels = tf.cast(tf.convert_to_tensor(labels), precise.dtype)
    if axis != -1:
        if not 0 <= axis < logits.shape.rank:
            raise ValueError("axis must be -1, or an axis of logits counted from the first")
        order = list(range(axis)) + list(range(axis + 1, logits.shape.rank)) + [axis]
        precise, labels = (tf.raw_ops.Transpose(x=each, perm=order) for each in (precise, labels))
    rows, targets = (tf.reshape(each, [-1, tf.shape(each)[-1]]) for each in (precise, labels))
    losses = tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=rows, labels=targets)[0]
    losses = tf.reshape(losses, tf.shape(precise)[:-1])
    return tf.cast(losses, logits.dtype) if is_half else losses


@rule(
    "tf.nn.weighted_cross_entropy_with_logits",
    "Python builds a smooth function from abs and relu, whose slopes at zero do not add up to its own",
    corrects="where a logit is zero",
    pos_weight=FLOAT | TENSOR,
    sees=Sight.RANKS,
)
def _weighted_cross_entropy(labels: Any, logits: Any, pos_weight: Any) -> Any:
    labels, logits = tf.convert_to_tensor(labels), tf.convert_to_tensor(logits)
    if not labels.shape.is_compatible_with(logits.shape):
        raise ValueError("labels must have the shape of logits")
    weight = 1 + (tf.convert_to_tensor(pos_weight, labels.dtype) - 1) * labels
    return (1 - labels) * logits + weight * tf.nn.softplus(-logits)


@equivalent("ops.nn_impl._compute_sampled_logits")
def _sampled_logits(
    partition_strategy: str, subtract_log_q: bool, name: Any, seed: Any = None, **given: Any
) -> Any:
    """Python's forks on the dtype of each argument, and on the shards of the weights."""
    labels, num_true = tf.cast(given["labels"], tf.int64), given["num_true"]
    drawn = given["sampled_values"]
    if drawn is None:
        drawn = tf.random.log_uniform_candidate_sampler(
            labels, num_true, given["num_sampled"], True, given["num_classes"], seed
        )
    elif len(drawn) != 3:
        raise ValueError("sampled_values must be the three results of a candidate sampler")
    else:
        drawn = separately(drawn)
    return _logits_and_targets(
        given["weights"],
        given["biases"],
        labels,
        given["inputs"],
        num_true,
        drawn[0],
        drawn[1],
        drawn[2],
        given["remove_accidental_hits"],
    )


@shared(num_true=INT, removes_hits=BOOL, sees=Sight.RANKS)
def _logits_and_targets(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_true: Any,
    sampled: Any,
    true_counts: Any,
    sampled_counts: Any,
    removes_hits: bool,
) -> Any:
    """Of the true classes and then the sampled ones, each less the log of how often it is expected."""
    if weights.shape.rank != 2 or biases.shape.rank != 1 or inputs.shape.rank != 2:
        raise ValueError("weights and inputs must be matrices, and biases a vector")

    def rows(table: Any, classes: Any) -> Any:
        return tf.cast(tf.gather(table, classes), inputs.dtype)

    true, sampled = tf.reshape(labels, [-1, num_true]), tf.cast(sampled, tf.int64)
    true_logits = tf.linalg.matvec(rows(weights, true), inputs) + rows(biases, true)
    sampled_logits = tf.matmul(inputs, rows(weights, sampled), transpose_b=True) + rows(biases, sampled)
    if removes_hits:
        examples, positions, penalties = tf.nn.compute_accidental_hits(labels, sampled, num_true)
        hits = tf.stack([examples, tf.cast(positions, tf.int32)], 1)
        sampled_logits += tf.raw_ops.SparseToDense(
            sparse_indices=hits,
            output_shape=tf.shape(sampled_logits),
            sparse_values=tf.cast(penalties, inputs.dtype),
            default_value=0,
            validate_indices=False,
        )
    true_logits -= tf.math.log(tf.stop_gradient(true_counts))
    sampled_logits -= tf.math.log(tf.stop_gradient(sampled_counts))
    targets = [tf.ones_like(true_logits) / num_true, tf.zeros_like(sampled_logits)]
    return tf.concat([true_logits, sampled_logits], 1), tf.concat(targets, 1)
