"""Decompositions and solvers, on well-conditioned matrices."""

from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradgap.api.cases.builder import Call, Calls, Draw, Fn, Input, cases, const, dt, each, fixed

_ALL = "float64 float32 complex128"
_DOUBLES = "float64 complex128"  # where float32 takes the same path
_NO_CONJUGATE = "Python's gradient for complex inputs lacks a conjugate"
_PHASE = "the kernel picks each vector's phase, which the gradient takes to be free"


def _dominant(d: Draw, shape: list[int]) -> NDArray[Any]:
    """With a large diagonal whose items are far apart, as its eigenvalues and singular values then are."""
    rows, columns = shape[-2:]
    return np.asarray(0.3 * d.array(shape) + np.eye(rows, columns) * (2 + 2 * np.arange(columns)))


def _regular(d: Draw, shape: list[int]) -> Input:
    return d.of(_dominant(d, shape))


def _definite(d: Draw, shape: list[int]) -> Input:
    matrix = _dominant(d, shape)
    return d.of((matrix + matrix.conj().swapaxes(-1, -2)) / 2)


def _corrected(d: Draw, call: Call) -> Call:
    return call.wrong_derivative(_NO_CONJUGATE) if d.is_complex else call


def _first(f: Fn) -> str:
    name = f.name.rpartition(".")[2]
    return "tensor" if name.startswith(("eig", "svd")) else "matrix" if name == "logdet" else "input"


@cases("linalg.det linalg.slogdet linalg.inv linalg.sqrtm linalg.expm linalg.lu", _ALL)
def of_a_square(f: Fn, d: Draw) -> Calls:
    call = f(d.of(_dominant(d, [2, 3, 3]) / 2))
    yield _corrected(d, call) if f.name.endswith(("det", "sqrtm")) else call
    yield f([[2.0, 1.0], [0.5, 3.0]])
    yield f(fixed(d.x([0, 2, 2])))
    yield f(each(d.x([2, 3]), d.x([2]), d.ints([2, 2], 1, 9))).rejects("input")


@cases("linalg.cholesky linalg.logdet linalg.eigh linalg.eigvalsh", _DOUBLES)
def of_a_definite(f: Fn, d: Draw) -> Calls:
    call = f(_definite(d, [2, 3, 3]))
    yield call.stands(_PHASE) if d.is_complex and f.name.endswith("eigh") else call
    yield f([[2.0, 1.0], [1.0, 3.0]])
    yield f(d.x([2, 3])).rejects(_first(f))


@cases("linalg.inv", "complex128")
def inverse(f: Fn, d: Draw) -> Calls:
    yield f(_regular(d, [3, 3]), adjoint=True)
    yield f(d.of([[1, 2], [0, 0]])).rejects("input")


@cases("linalg.lu")
def pivots(f: Fn, d: Draw) -> Calls:
    yield f(d.of(_dominant(d, [3, 3])[::-1]), output_idx_type=dt.int64)


@cases("linalg.logm", "complex128 complex64")
def logarithm(f: Fn, d: Draw) -> Calls:
    yield f(_regular(d, [2, 3, 3]))
    yield f(d.x([2, 2], dtype="float32")).rejects("input")


@cases("linalg.expm", "float64 float32")
def exponential(f: Fn, d: Draw) -> Calls:
    yield f(fixed(_regular(d, [2, 5, 5])))
    yield f(d.of([1e-3 * d.array([2, 2]), [[0, 22], [-22, -1]], np.zeros([2, 2])]))
    yield f(fixed(d.of([[[1, inf], [0, 1]], [[1, 0], [0, 1]]])))
    yield f(fixed(d.x([0, 0])))


@cases("eig eigvals", _ALL)
def general_eigenvalues(f: Fn, d: Draw) -> Calls:
    # In a larger real matrix, the order of the eigenvalues may change with the least nudge.
    call = f(_regular(d, [2, 2, 2]))
    yield call.stands(_PHASE) if d.is_complex and f.name == "tf.eig" else call
    yield f(fixed(_regular(d, [3, 3])))
    yield f(d.of([[0, -1], [4, 0]])).differentiates()
    yield f(each(d.x([2, 3]), d.ints([2, 2], 1, 9))).rejects("tensor")


@cases("linalg.qr linalg.svd", _ALL)
def factors(f: Fn, d: Draw) -> Calls:
    call = f(_regular(d, [2, 3, 2]))
    # Complex singular vectors have any phase.
    yield call.differentiates(0) if d.is_complex and f.name.endswith("svd") else call
    yield f(_regular(d, [2, 3]))
    yield f(fixed(_regular(d, [3, 2])), full_matrices=True)
    yield f(d.x([3])).rejects(_first(f))


@cases("linalg.solve linalg.triangular_solve", _DOUBLES)
def solved(f: Fn, d: Draw) -> Calls:
    yield f(_regular(d, [2, 3, 3]), d.x([2, 3, 2]), adjoint=each(False, True))
    yield f(_regular(d, [2, 2]), [[0.1], [2]])
    yield f(_regular(d, [3, 3]), each(d.x([2, 1]), d.x([3]))).rejects("rhs")


@cases("linalg.triangular_solve", "float64")
def upper(f: Fn, d: Draw) -> Calls:
    yield f(_regular(d, [3, 3]), d.x([2, 3, 1]), lower=False)


@cases("linalg.cholesky_solve", _DOUBLES)
def with_a_factor(f: Fn, d: Draw) -> Calls:
    yield f(_regular(d, [2, 3, 3]), d.x([2, 3, 2]))
    yield f(_regular(d, [3, 3]), d.x([2, 2])).rejects("rhs")


@cases("linalg.banded_triangular_solve", "float64")
def banded(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 4], (1, 2)), d.x([4, 2]))
    yield f(d.x([2, 2, 3], (1, 2)), d.x([2, 3, 1]), lower=False, adjoint=each(False, True))
    yield f(d.x([2, 4]), d.x([3, 2])).rejects("rhs")


@cases("linalg.lstsq", _ALL)
def least_squares(f: Fn, d: Draw) -> Calls:
    yield f(_regular(d, [2, 3, 2]), d.x([2, 3, 1]))
    yield f(_regular(d, [2, 3]), d.x([2, 2]), l2_regularizer=each(0, 0.1, const(0.5, "float64")))
    yield f(_regular(d, [3, 2]), d.x([3, 2]), l2_regularizer=0.1)
    yield f(fixed(_regular(d, [3, 2])), fixed(d.x([3, 2])), fast=False)
    yield f(_regular(d, [3, 2]), d.x([2, 2])).rejects("rhs")
    yield f(d.x([2, 2], dtype="complex128"), d.x([2, 1], dtype="complex128"), 0.5).rejects("l2_regularizer")


@cases("linalg.pinv linalg.matrix_rank", "float64 float32", rich=2)
def by_singular_values(f: Fn, d: Draw) -> Calls:
    yield f(_regular(d, [2, 3, 2]))
    yield f(fixed(d.of([[1, 2, 3], [2, 4, 6]])), validate_args=True)
    yield f(fixed(d.of(np.diag([4, 1, 0.01]))), each(0.1, fixed(d.of(0.5))))
    yield f(each(d.x([3]), d.ints([2, 2], 1, 9))).rejects("a")


@cases("linalg.lu_reconstruct linalg.lu_matrix_inverse linalg.lu_solve", "float64")
def from_lu(f: Fn, d: Draw) -> Calls:
    rhs = [d.x([3, 2])] if f.name.endswith("solve") else []
    yield f(_regular(d, [3, 3]), const([2, 0, 1]), *rhs)
    yield f(_regular(d, [2, 3, 3]), [[1, 2, 0], [0, 2, 1]], *rhs, validate_args=True)
    yield f(_regular(d, [3, 3]), [[2, 0, 1]], *rhs).rejects("perm")
    yield f(each(d.x([3]), d.x([3, 2])), [2, 0, 1], *rhs).rejects("lower_upper")
    if rhs:
        yield f(_regular(d, [2, 2]), [1, 0], *rhs).rejects("rhs")


def _diagonals(d: Draw, batch: list[int]) -> Input:
    return d.of(d.array([*batch, 3, 4]) + np.array([[0], [5], [0]]))


@cases("linalg.tridiagonal_solve linalg.tridiagonal_matmul", _DOUBLES)
def tridiagonal(f: Fn, d: Draw) -> Calls:
    call = f(_diagonals(d, [2]), d.x([2, 4, 2]))
    yield _corrected(d, call) if f.name.endswith("solve") else call
    yield f(_regular(d, [4, 4]), d.x([4, 1]), "matrix")
    yield f([d.x([4]), d.x([4], (4, 5)), d.x([4])], d.x([4, 1]), diagonals_format="sequence")
    yield f([d.x([4]), d.x([4])], d.x([4, 1]), "sequence").rejects("diagonals")
    yield f(d.x([4, 3]), d.x([3, 1]), "matrix").rejects("diagonals")
    yield f(_diagonals(d, []), d.x([4, 1]), "band").rejects("diagonals_format")
    yield f(_diagonals(d, []), d.x([3, 1])).rejects("rhs")


@cases("linalg.tridiagonal_solve", "complex128")
def tridiagonal_options(f: Fn, d: Draw) -> Calls:
    shorter = d.x([2, 3]), d.x([2, 4], (4, 5)), d.x([2, 3])
    yield _corrected(d, f(shorter, d.x([2, 4]), "sequence", conjugate_rhs=True))
    yield _corrected(
        d, f(_diagonals(d, []), d.x([2, 4]), transpose_rhs=True, conjugate_rhs=each(False, True))
    )
    yield _corrected(d, f(_diagonals(d, []), d.x([4]), partial_pivoting=False))
    yield _corrected(d, f(_diagonals(d, []), d.x([4]), perturb_singular=True))
    yield f(_diagonals(d, []), d.x([4]), partial_pivoting=False, perturb_singular=True).rejects(
        "perturb_singular"
    )
    yield f([d.x([2]), d.x([4]), d.x([4])], d.x([4]), "sequence").rejects("diagonals")
    yield f(d.x([2, 4]), d.x([4])).rejects("diagonals")


@cases("linalg.eigh_tridiagonal", "float64 float32")
def tridiagonal_eigenvalues(f: Fn, d: Draw) -> Calls:
    alpha, beta = d.of(0.2 * d.array([3]) + [0, 3, 6]), d.x([2], (0.25, 0.5))
    yield f(alpha, beta).wrong_derivative("Python's gradient disagrees with finite differences")
    yield f(fixed(alpha), fixed(beta), select="i", select_range=(1, 2))
    yield f(fixed(alpha), fixed(beta), select="v", select_range=[1.5, 4.5], tol=1e-15)
    yield f(fixed(const([2.0])), fixed(const([])))
    yield f(alpha, beta, eigvals_only=False).not_compiled()
    yield f(alpha, d.x([3])).rejects("beta")
    yield f(alpha, beta, select="x").rejects("select")
    yield f(alpha, beta, select="i", select_range=(2, 1)).rejects("select_range")
