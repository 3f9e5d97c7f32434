"""What the functions of every family call."""

from typing import Any

from gradgap.api.table import equivalent, function, helper
from gradgap.compiler.signature import Sight
from gradgap.sources.tf_private import tf

helper("ops.math_ops._truediv_python3")
function("tf.cast", sees=Sight.NOTHING)


@equivalent("ops.math_ops._ReductionDims")
def _reduction_axes(x: Any, axis: Any) -> Any:
    """Python forks on the rank, only to spare two ops."""
    return tf.raw_ops.Range(start=0, limit=tf.raw_ops.Rank(input=x), delta=1) if axis is None else axis
