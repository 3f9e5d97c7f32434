"""What the functions of every family call."""

from gradgap.api.table import function, helper
from gradgap.compiler.signature import Sight

helper("ops.math_ops._truediv_python3")
function("tf.cast", sees=Sight.NOTHING)
