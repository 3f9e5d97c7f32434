"""Linear algebra: decompositions, solvers and norms."""

from math import inf, log, nan
from typing import Any

import numpy as np

from gradgap.api.families.math_products import with_axes_moved
from gradgap.api.table import function, helper, rule, shared
from gradgap.compiler.signature import (
    BOOL,
    FLOAT,
    FLOATS,
    INT,
    INTS,
    NONE,
    TENSOR,
    TENSORS,
    TEXT,
    Sight,
    choice,
)
from gradgap.compiler.trace.paths import Unsupported
from gradgap.sources.tf_private import private_member, tf

_IMPL = "ops.linalg.linalg_impl"
_FORMATS = choice("compact", "matrix", "sequence")
_SQUARINGS, _SQUARING_ROUNDS = 4, 6
# Higham (2005): the degree of the Padé approximant for each precision, and the norm that it is good for.
_SINGLE, _DOUBLE = (7, 3.925724783138660), (13, 5.371920351148152)

function("tf.linalg.eigh", returns=("e", "v"))
function("tf.linalg.lstsq", l2_regularizer=FLOAT | TENSOR, sees=Sight.RANKS)
function("tf.linalg.pinv", sees=Sight.RANKS)
helper(f"{_IMPL}._matrix_exp_pade7", sees=Sight.NOTHING)
helper(f"{_IMPL}._matrix_exp_pade13", sees=Sight.NOTHING)
helper(
    f"{_IMPL}._tridiagonal_solve_compact_format",
    transpose_rhs=BOOL,
    conjugate_rhs=BOOL,
    partial_pivoting=BOOL,
    perturb_singular=BOOL,
    sees=Sight.RANKS,
)


@shared(sees=Sight.NOTHING)
def narrowed_size(size: Any) -> Any:
    size = tf.convert_to_tensor(size)
    return tf.cast(size, tf.int32) if size.dtype == tf.int64 else size


@rule(
    "tf.eye",
    "Python's empty batch shape takes the dtype of the sizes",
    num_rows=INT | TENSOR,
    num_columns=INT | TENSOR,
    batch_shape=INTS | TENSOR,
    sees=Sight.NOTHING,
)
def _eye(num_rows: Any, num_columns: Any, batch_shape: Any, dtype: Any) -> Any:
    rows, columns, batch = (
        narrowed_size(each) if tf.is_tensor(each) else each for each in (num_rows, num_columns, batch_shape)
    )
    return tf.eye(rows, columns, batch, dtype)


def _real_or_complex(name: str, matrix: Any) -> Any:
    matrix = tf.convert_to_tensor(matrix)
    if matrix.dtype not in (tf.float32, tf.float64, tf.complex64, tf.complex128):
        raise TypeError(f"{name} must be float32, float64, complex64 or complex128")
    return matrix


@rule("tf.eig", "Python has no error of its own for another dtype", returns=("e", "v"))
def _eig(tensor: Any) -> Any:
    return tf.eig(_real_or_complex("tensor", tensor))


@rule("tf.eigvals", "Python has no error of its own for another dtype")
def _eigvals(tensor: Any) -> Any:
    return tf.eigvals(_real_or_complex("tensor", tensor))


@rule("tf.linalg.svd", "a method has one kind of result, so u and v may be null", returns=("s", "u", "v"))
def _svd(tensor: Any, full_matrices: bool, compute_uv: bool) -> Any:
    if not compute_uv:
        return _singular_values(tensor), None, None
    return tf.linalg.svd(tensor, full_matrices)


def _singular_values(matrix: Any) -> Any:
    return tf.math.real(tf.raw_ops.Svd(input=matrix, compute_uv=False)[0])


@rule("tf.linalg.matrix_rank", "Python takes svd's result for a lone tensor", sees=Sight.NOTHING)
def _matrix_rank(a: Any, tol: Any, validate_args: bool) -> Any:
    a = tf.convert_to_tensor(a, dtype_hint=tf.float32)
    if a.dtype not in (tf.float32, tf.float64):
        raise TypeError("a must be float32 or float64")
    values = _singular_values(a)
    if tol is None:
        epsilon = float(np.finfo(np.float32 if a.dtype == tf.float32 else np.float64).eps)
        longest_side = tf.cast(tf.reduce_max(tf.shape(a)[-2:], 0), a.dtype)
        tol = epsilon * longest_side * tf.reduce_max(values, -1, keepdims=True)
    return tf.reduce_sum(tf.cast(tf.greater(values, tol), tf.int32), -1)


@shared(ord=FLOAT, axis=INT | NONE, keepdims=BOOL)
def vector_norm(tensor: Any, ord: Any, axis: Any, keepdims: bool) -> Any:
    if not ord > 0:
        raise ValueError("ord must be positive")
    if ord == 2:
        return tf.sqrt(tf.reduce_sum(tensor * tf.math.conj(tensor), axis, keepdims))
    if ord == 1:
        return tf.reduce_sum(tf.abs(tensor), axis, keepdims)
    if ord == inf:
        return tf.reduce_max(tf.abs(tensor), axis, keepdims)
    return tf.pow(tf.reduce_sum(tf.pow(tf.abs(tensor), ord), axis, keepdims), 1 / ord)


@shared(ord=FLOAT, rows=INT, columns=INT, keepdims=BOOL, sees=Sight.RANKS)
def induced_norm(tensor: Any, ord: Any, rows: Any, columns: Any, keepdims: bool) -> Any:
    if ord in (1, inf):
        sums = tf.reduce_sum(tf.abs(tensor), rows if ord == 1 else columns, keepdims=True)
        return tf.reduce_max(sums, [rows, columns], keepdims)
    if ord != 2:
        raise ValueError("ord must be 1, 2, infinity, 'fro' or 'euclidean' for a matrix")
    largest = tf.reduce_max(_singular_values(with_axes_moved(tensor, [rows, columns], False)), -1)
    if not keepdims:
        return largest
    axes = rows % tensor.shape.rank, columns % tensor.shape.rank
    return tf.expand_dims(tf.expand_dims(largest, np.minimum(*axes)), np.maximum(*axes))


@rule(
    "tf.norm",
    "Python tests ord with NumPy, and permutes axes with tf.map_fn",
    ord=choice("euclidean", "fro") | FLOAT,
    axis=INT | INTS,
    keepdims=BOOL,
)
def _norm(tensor: Any, ord: Any, axis: Any, keepdims: bool | None) -> Any:
    tensor, keepdims, is_named = tf.convert_to_tensor(tensor), bool(keepdims), isinstance(ord, str)
    if not isinstance(axis, list):
        if is_named and ord == "fro":
            raise ValueError("ord can be 'fro' only with two axes")
        return vector_norm(tensor, 2.0 if is_named else ord, axis, keepdims)
    if len(axis) != 2 or axis[0] == axis[1]:
        raise ValueError("axis must be an integer, or two different integers")
    if is_named:
        return tf.sqrt(tf.reduce_sum(tensor * tf.math.conj(tensor), axis, keepdims))
    return induced_norm(tensor, ord, axis[0], axis[1], keepdims)


@shared(done=INT)
def squared_again(matrix: Any, times: Any, done: Any) -> Any:
    for step in range(_SQUARINGS):
        matrix = tf.where(times > done + step, tf.raw_ops.BatchMatMulV2(x=matrix, y=matrix), matrix)
    return matrix


@rule("tf.linalg.expm", "Python squares in a tf.while_loop", sees=Sight.NOTHING)
def _expm(input: Any) -> Any:
    matrix, most = _real_or_complex("input", input), _SQUARINGS * _SQUARING_ROUNDS
    degree, limit = _SINGLE if matrix.dtype in (tf.float32, tf.complex64) else _DOUBLE
    sums = tf.reduce_sum(tf.abs(tf.stop_gradient(matrix)), -2, keepdims=True)
    excess = tf.maximum(tf.reduce_max(sums, -1, keepdims=True) / limit, 1)
    is_finite = tf.reduce_all(tf.math.is_finite(sums))
    times = tf.where(is_finite, tf.floor(tf.math.log(excess) / log(2)), 0)
    tf.debugging.Assert(tf.reduce_all(times <= most), ["input must have a norm below 1e8"])
    scaled = tf.where(is_finite, matrix, 0) * tf.cast(0.5**times, matrix.dtype)
    odd, even = private_member(f"{_IMPL}._matrix_exp_pade{degree}")(scaled)
    result = tf.linalg.solve(even - odd, even + odd)
    for done in range(0, most, _SQUARINGS):
        result = squared_again(result, times, done)
    return tf.where(is_finite, result, nan)


@rule("tf.linalg.lu_solve", "Python checks sizes only where they are static", sees=Sight.RANKS)
def _lu_solve(lower_upper: Any, perm: Any, rhs: Any, validate_args: bool) -> Any:
    solution = tf.linalg.lu_solve(lower_upper, perm, rhs)
    fits = tf.equal(tf.shape(lower_upper)[-1], tf.shape(rhs)[-2])
    tf.debugging.Assert(fits, ["rhs must have as many rows as lower_upper"])
    return solution


@rule("tf.linalg.lu_matrix_inverse", "lu_solve always validates its arguments here", sees=Sight.RANKS)
def _lu_matrix_inverse(lower_upper: Any, perm: Any, validate_args: bool) -> Any:
    return tf.linalg.lu_matrix_inverse(lower_upper, perm)


@rule("tf.linalg.lu_reconstruct", "Python inverts the permutations with tf.map_fn", sees=Sight.RANKS)
def _lu_reconstruct(lower_upper: Any, perm: Any, validate_args: bool) -> Any:
    lower_upper, perm = tf.convert_to_tensor(lower_upper, dtype_hint=tf.float32), tf.cast(perm, tf.int32)
    if lower_upper.shape.rank < 2:
        raise ValueError("lower_upper must have two axes or more")
    if perm.shape.rank != lower_upper.shape.rank - 1:
        raise ValueError("perm must have one axis fewer than lower_upper")
    shape = tf.shape(lower_upper)
    lower = tf.linalg.set_diag(
        tf.linalg.band_part(lower_upper, -1, 0), tf.ones(shape[:-1], lower_upper.dtype)
    )
    permuted = tf.matmul(lower, tf.linalg.band_part(lower_upper, 0, -1))
    # As one permutation of the rows of all the matrices.
    count, size = tf.reduce_prod(shape[:-1], 0), shape[-1]
    rows = tf.reshape(perm, [count]) + tf.range(count) // tf.maximum(size, 1) * size
    return tf.reshape(tf.gather(tf.reshape(permuted, [count, size]), tf.math.invert_permutation(rows)), shape)


def _three(diagonals: Any) -> list[Any]:
    if not isinstance(diagonals, list) or len(diagonals) != 3:
        raise ValueError("diagonals must be a list of three in the format 'sequence'")
    return [diagonals[index] for index in range(3)]


@shared(in_front=BOOL, sees=Sight.NOTHING)
def padded_diagonal(diagonal: Any, main: Any, in_front: bool) -> Any:
    missing = tf.shape(main)[-1] - tf.shape(diagonal)[-1]
    tf.debugging.Assert(
        (missing >= 0) & (missing <= 1), ["diagonals must be as long as the main one, or one shorter"]
    )
    zeros = tf.zeros_like(main[..., :missing])
    return tf.concat([zeros, diagonal] if in_front else [diagonal, zeros], -1)


@shared(diagonals=TENSORS | TENSOR, diagonals_format=_FORMATS, sees=Sight.NOTHING)
def compact_diagonals(diagonals: Any, diagonals_format: str) -> Any:
    if diagonals_format == "sequence":
        above, main, below = _three(diagonals)
        return tf.stack([padded_diagonal(above, main, False), main, padded_diagonal(below, main, True)], -2)
    diagonals = tf.convert_to_tensor(diagonals)
    if diagonals_format == "compact":
        return diagonals
    shape = tf.shape(diagonals)
    tf.debugging.Assert(tf.equal(shape[-1], shape[-2]), ["diagonals must be square in the format 'matrix'"])
    return tf.raw_ops.MatrixDiagPartV3(input=diagonals, k=[-1, 1], padding_value=0, align="LEFT_RIGHT")


@rule(
    "tf.linalg.tridiagonal_solve",
    "Python pads the diagonals only where their sizes are static",
    diagonals=TENSORS | TENSOR,
    diagonals_format=TEXT,
)
def _tridiagonal_solve(
    diagonals: Any,
    rhs: Any,
    diagonals_format: Any,
    transpose_rhs: bool,
    conjugate_rhs: bool,
    partial_pivoting: bool,
    perturb_singular: bool,
) -> Any:
    return tf.linalg.tridiagonal_solve(
        compact_diagonals(diagonals, diagonals_format),
        rhs,
        transpose_rhs=transpose_rhs,
        conjugate_rhs=conjugate_rhs,
        partial_pivoting=partial_pivoting,
        perturb_singular=perturb_singular,
    )


@rule(
    "tf.linalg.tridiagonal_matmul",
    "Python indexes the diagonals without converting them",
    diagonals=TENSORS | TENSOR,
    diagonals_format=_FORMATS,
    sees=Sight.NOTHING,
)
def _tridiagonal_matmul(diagonals: Any, rhs: Any, diagonals_format: str) -> Any:
    if diagonals_format == "sequence":
        return tf.linalg.tridiagonal_matmul(_three(diagonals), rhs, "sequence")
    return tf.linalg.tridiagonal_matmul(compact_diagonals(diagonals, diagonals_format), rhs)


@rule(
    "tf.linalg.eigh_tridiagonal",
    "Python bisects in a tf.while_loop, so this decomposes the whole matrix",
    corrects="at first order",
    select=choice("a", "i", "v"),
    select_range=INTS | FLOATS,
    tol=FLOAT,
    sees=Sight.RANKS,
)
def _eigh_tridiagonal(
    alpha: Any, beta: Any, eigvals_only: bool, select: str, select_range: Any, tol: Any
) -> Any:
    if not eigvals_only:
        raise Unsupported("it was not compiled for eigenvectors, which tf.linalg.eigh gives")
    values = tridiagonal_eigenvalues(alpha, beta)
    if select == "a":
        return values
    if select_range is None or len(select_range) != 2 or select_range[0] > select_range[1]:
        raise ValueError("select_range must be a lower and an upper bound")
    low, high = select_range[0], select_range[1]
    if select == "v":
        return tf.boolean_mask(values, (values > low) & (values <= high))
    if not isinstance(low, int):
        raise TypeError("select_range must hold integers when select is 'i'")
    return tf.gather(values, tf.range(low, high + 1))


@shared(sees=Sight.RANKS)
def tridiagonal_eigenvalues(alpha: Any, beta: Any) -> Any:
    alpha, beta = tf.convert_to_tensor(alpha), tf.convert_to_tensor(beta)
    if alpha.dtype != beta.dtype:
        raise TypeError("beta must have the dtype of alpha")
    if alpha.shape.rank != 1 or beta.shape.rank != 1:
        raise ValueError("alpha and beta must be vectors")
    tf.debugging.Assert(tf.equal(tf.size(beta), tf.size(alpha) - 1), ["beta must be one shorter than alpha"])
    below = tf.raw_ops.Pad(input=tf.raw_ops.Diag(diagonal=beta), paddings=[[1, 0], [0, 1]])
    return tf.math.real(
        tf.linalg.eigvalsh(tf.raw_ops.Diag(diagonal=alpha) + below + tf.linalg.adjoint(below))
    )
