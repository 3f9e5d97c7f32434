"""Rules for CSR matrices. A matrix's gradient has entries only where the matrix has."""

from typing import Any

from gradgap.compiler.rules.table import rule
from gradgap.compiler.trace.helpers import prune
from gradgap.sources.tf_private import tf

_READS_HANDLES = "TensorFlow's function reads a sparse matrix's dtype from graph-only handle data"


@rule("SparseMatrixAdd", reason=_READS_HANDLES)
def add(op: Any, grad: Any) -> Any:
    a, b, alpha, beta = op.inputs
    a_grad = tf.raw_ops.SparseMatrixMul(a=prune(grad, a, alpha.dtype_node), b=alpha)
    b_grad = tf.raw_ops.SparseMatrixMul(a=prune(grad, b, beta.dtype_node), b=beta)
    return [a_grad, b_grad, None, None]


@rule("SparseMatrixSparseMatMul", reason=_READS_HANDLES)
def sparse_mat_mul(op: Any, grad: Any) -> Any:
    dtype = op.get_attr("type")

    def turned(matrix: Any, side: str) -> Any:
        """As the op turns that operand, which is also how its gradient turns back."""
        is_adjoint = op.get_attr(f"adjoint_{side}")
        if is_adjoint or op.get_attr(f"transpose_{side}"):
            return tf.raw_ops.SparseMatrixTranspose(input=matrix, conjugate=is_adjoint, type=dtype)
        return matrix

    a, b = op.inputs
    a_grad = tf.raw_ops.SparseMatrixSparseMatMul(a=grad, b=turned(b, "b"), adjoint_b=True, type=dtype)
    b_grad = tf.raw_ops.SparseMatrixSparseMatMul(a=turned(a, "a"), b=grad, adjoint_a=True, type=dtype)
    return [prune(turned(a_grad, "a"), a, dtype), prune(turned(b_grad, "b"), b, dtype)]
