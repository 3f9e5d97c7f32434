"""Rules for decompositions. They branch on no size, so every dimension may be unknown."""

from typing import Any

from gradgap.compiler.rules.table import rule
from gradgap.compiler.trace.helpers import require
from gradgap.sources.tf_private import tf

_NEEDS_SIZES = "TensorFlow's function needs the matrix sizes when the graph is built"


def _adjoint(x: Any) -> Any:
    return tf.linalg.matrix_transpose(x, conjugate=True)


def _divide_right(x: Any, r: Any) -> Any:
    """x times the inverse of r's adjoint, for an upper triangular r."""
    return _adjoint(tf.raw_ops.MatrixTriangularSolve(matrix=r, rhs=_adjoint(x), lower=False))


@rule("Qr", reason=_NEEDS_SIZES)
def qr(op: Any, q_grad: Any, r_grad: Any) -> Any:
    """Splits a into its leading square or tall block and the columns after it, which may be none."""
    a, (q, r) = op.inputs[0], op.outputs
    size = tf.shape(q)[-1]
    if op.get_attr("full_matrices"):
        message = "No gradient for Qr with full_matrices on a tall matrix"
        q_grad = require(q_grad, size <= tf.shape(a)[-1], message)
    r, r_grad, rest_grad = r[..., :size], r_grad[..., :size], r_grad[..., size:]
    q_grad = q_grad + tf.matmul(a[..., size:], rest_grad, adjoint_b=True)
    along_q = tf.matmul(q, q_grad, adjoint_a=True)
    along_r = tf.matmul(r, r_grad, adjoint_b=True)
    lower = tf.linalg.band_part((along_q - _adjoint(along_q)) + (along_r - _adjoint(along_r)), -1, 0)
    block = tf.matmul(q, r_grad + _divide_right(lower, r)) + _divide_right(q_grad - tf.matmul(q, along_q), r)
    if a.dtype.is_complex:
        # r's diagonal is real, which fixes the phase of each column of q.
        diagonal = tf.raw_ops.MatrixDiagPart(input=along_r - _adjoint(along_q))
        phase = tf.expand_dims(tf.math.conj(diagonal) - diagonal, -2) * 0.5
        block = block + _divide_right(q * phase, r)
    return tf.concat([block, tf.matmul(q, rest_grad)], -1)


def _reciprocal(x: Any) -> Any:
    """1/x, but 0 at 0, with TensorFlow's own damping."""
    return x * tf.math.reciprocal(x * x + 1e-20)


def _outside_span(basis: Any, grad: Any, size: Any, is_full: bool) -> Any:
    """The part of grad's first columns that leaves the span of the first columns of basis."""
    kept, kept_grad = basis[..., :size], grad[..., :size]
    outside = kept_grad - tf.matmul(kept, tf.matmul(kept, kept_grad, adjoint_a=True))
    if is_full:
        outside = outside - tf.matmul(basis[..., size:], tf.matmul(grad[..., size:], kept, adjoint_a=True))
    # A square basis has no outside, only rounding error that 1/s would magnify.
    return outside * tf.cast(tf.shape(basis)[-2] > size, basis.dtype_node)


@rule("Svd", reason=_NEEDS_SIZES)
def svd(op: Any, s_grad: Any, u_grad: Any, v_grad: Any) -> Any:
    a = op.inputs[0]
    if not op.get_attr("compute_uv"):
        _, u, v = tf.raw_ops.Svd(input=a)
        return tf.matmul(u * tf.expand_dims(s_grad, -2), v, adjoint_b=True)
    s, full_u, full_v = op.outputs
    rows, columns, size = tf.shape(a)[-2], tf.shape(a)[-1], tf.shape(s)[-1]
    is_full = op.get_attr("full_matrices")
    if is_full:
        message = "No gradient for Svd with full_matrices when rows and columns differ by more than 1"
        s_grad = require(s_grad, tf.abs(rows - columns) <= 1, message)
    squares = tf.square(s)
    differences = tf.expand_dims(squares, -2) - tf.expand_dims(squares, -1)
    gaps = tf.raw_ops.MatrixSetDiag(input=_reciprocal(differences), diagonal=tf.zeros_like(s))
    s_row, s_column = tf.expand_dims(s, -2), tf.expand_dims(s, -1)
    u, v = full_u[..., :size], full_v[..., :size]
    along_u = tf.matmul(u, u_grad[..., :size], adjoint_a=True)
    along_v = tf.matmul(v, v_grad[..., :size], adjoint_a=True)
    turn_u, turn_v = gaps * along_u, gaps * along_v
    inverse_s = _reciprocal(s)
    diagonal = s_grad
    if a.dtype.is_complex:
        # The phase of a pair of singular vectors is free; TensorFlow reads it off the longer one.
        phase = tf.raw_ops.MatrixDiagPart(input=tf.where(rows > columns, tf.math.conj(along_u), along_v))
        diagonal = diagonal + (tf.math.conj(phase) - phase) * inverse_s * 0.5
    core = (
        tf.raw_ops.MatrixDiag(diagonal=diagonal)
        + (turn_u + _adjoint(turn_u)) * s_row
        + s_column * (turn_v + _adjoint(turn_v))
    )
    left = _outside_span(full_u, u_grad, size, is_full) * tf.expand_dims(inverse_s, -2)
    right = _outside_span(full_v, v_grad, size, is_full)
    inside = tf.matmul(tf.matmul(u, core) + left, v, adjoint_b=True)
    return inside + tf.matmul(u * tf.expand_dims(inverse_s, -2), right, adjoint_b=True)


def _flipped(x: Any, transpose: bool, conjugate: bool) -> Any:
    x = tf.math.conj(x) if conjugate else x
    return tf.linalg.matrix_transpose(x) if transpose else x


@rule("SparseMatrixMatMul", reason="TensorFlow's function needs static ranks")
def sparse_matrix_mat_mul(op: Any, grad: Any) -> list[Any]:
    a, b = op.inputs
    adjoint_a, adjoint_b = op.get_attr("adjoint_a"), op.get_attr("adjoint_b")
    flips_a, flips_b = adjoint_a or op.get_attr("transpose_a"), adjoint_b or op.get_attr("transpose_b")
    grad = _flipped(grad, op.get_attr("transpose_output"), op.get_attr("conjugate_output"))
    # Only the entries that a stores get a gradient: each is one row of grad times one row of b.
    indices, _, shape = tf.raw_ops.CSRSparseMatrixToSparseTensor(sparse_matrix=a, type=b.dtype_node)
    rows, columns = indices[:, :-1], tf.concat([indices[:, :-2], indices[:, -1:]], 1)
    if flips_a:
        rows, columns = columns, rows
    products = tf.gather_nd(grad, rows) * tf.gather_nd(_flipped(b, flips_b, not adjoint_b), columns)
    values = _flipped(tf.reduce_sum(products, -1), False, adjoint_a)
    a_grad = tf.raw_ops.SparseTensorToCSRSparseMatrix(indices=indices, values=values, dense_shape=shape)
    transposed_product = tf.raw_ops.SparseMatrixMatMul(
        a=a, b=_flipped(grad, False, not adjoint_a), transpose_a=not flips_a
    )
    return [a_grad, _flipped(transposed_product, flips_b, adjoint_a == adjoint_b)]
