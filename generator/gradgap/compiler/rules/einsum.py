"""The rule for Einsum, whose gradient is made of other equations."""

from typing import Any

from gradgap.compiler.ir import TENSOR
from gradgap.compiler.rules.table import rule
from gradgap.compiler.trace.helpers import shared
from gradgap.sources.tf_private import tf

_ELLIPSIS = "..."


@rule("Einsum", reason="TensorFlow's function takes the equation apart with Python sets")
def einsum(op: Any, grad: Any) -> list[Any]:
    sides = op.get_attr("equation").decode().split("->")
    operands, output = sides[0], sides[1]
    if len(op.inputs) == 1:
        return [_spread(grad, output, op.inputs[0], operands)]
    x, y = op.inputs
    x_labels, y_labels = operands.split(",")[0], operands.split(",")[1]
    return [
        einsum_operand_grad(grad, output, x, x_labels, tf.math.conj(y), y_labels),
        einsum_operand_grad(grad, output, y, y_labels, tf.math.conj(x), x_labels),
    ]


@shared(
    "The gradient of the operand x of an Einsum, given the conjugate of the other.",
    grad=TENSOR,
    output="string",
    x=TENSOR,
    labels="string",
    other=TENSOR,
    other_labels="string",
)
def einsum_operand_grad(grad: Any, output: Any, x: Any, labels: Any, other: Any, other_labels: Any) -> Any:
    output, labels, other_labels = output.decode(), labels.decode(), other_labels.decode()
    is_batched = _ELLIPSIS in output
    if is_batched and _ELLIPSIS not in labels:
        labels = labels + _ELLIPSIS
    kept = labels.keeping(output + other_labels + ".")
    equation = output + "," + other_labels + "->" + kept
    partial = tf.raw_ops.Einsum(inputs=[grad, other], equation=equation)
    if kept != labels:
        partial = _spread(partial, kept, x, labels)
    if not is_batched:
        return partial
    # The ellipsis may have been broadcast: give x the missing axes there, and sum where it has size 1.
    start, shape = labels.find(_ELLIPSIS), tf.shape(x)
    missing = tf.ones([tf.rank(partial) - tf.rank(x)], tf.int32)
    padded = tf.concat([shape[:start], missing, shape[start:]], 0)
    axes, _ = tf.raw_ops.BroadcastGradientArgs(s0=padded, s1=tf.shape(partial))
    return tf.reshape(tf.reduce_sum(partial, axes), shape)


def _spread(grad: Any, grad_labels: Any, x: Any, labels: Any) -> Any:
    """Repeats grad along the labels that only x has."""
    return tf.raw_ops.Einsum(
        inputs=[grad, tf.raw_ops.OnesLike(x=x)], equation=grad_labels + "," + labels + "->" + labels
    )
