"""tf.nn: losses."""

from typing import Any

from gradgap.api.table import function, helper, rule
from gradgap.compiler.signature import FLOAT, INT, TENSOR, TENSORS, Sight
from gradgap.sources.tf_private import tf

function("tf.nn.softmax_cross_entropy_with_logits", "tf.nn.scale_regularization_loss", sees=Sight.NOTHING)
function("tf.nn.sigmoid_cross_entropy_with_logits", labels=TENSOR, logits=TENSOR, sees=Sight.RANKS)
function("tf.nn.log_poisson_loss", "tf.nn.compute_average_loss", sees=Sight.RANKS)
function("tf.nn.sparse_softmax_cross_entropy_with_logits")

helper("ops.losses.util.scale_losses_by_sample_weight", sees=Sight.RANKS)
helper(
    "ops.nn_impl._compute_sampled_logits",
    num_sampled=INT,
    num_classes=INT,
    sampled_values=TENSORS,
    sees=Sight.NOTHING,
)
function(
    "tf.nn.nce_loss",
    "tf.nn.sampled_softmax_loss",
    num_sampled=INT,
    num_classes=INT,
    sampled_values=TENSORS,
    sees=Sight.NOTHING,
)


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
