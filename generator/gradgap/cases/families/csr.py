"""CSR matrices, which are variants: each case converts into the format and back."""

import math
from collections.abc import Iterator

from gradgap.cases.builder import Op, Output, i64, raw
from gradgap.cases.draw import Draw, Shape
from gradgap.cases.families.sparse import sparse
from gradgap.cases.rows import NO_HALF, WIDE, Scenarios, flags, row


def _csr(d: Draw, shape: Shape) -> Output:
    return raw.SparseTensorToCSRSparseMatrix(*sparse(d, shape))


def _dense(d: Draw, matrix: Output) -> Output:
    return raw.CSRSparseMatrixToDense(matrix, type=d.dtype)


@row("DenseToCSRSparseMatrix SparseTensorToCSRSparseMatrix", NO_HALF)
@row("CSRSparseMatrixToDense CSRSparseMatrixToSparseTensor", NO_HALF)
def convert(op: Op, d: Draw) -> Scenarios:
    for name, rank in {"batch": 3, "matrix": 2}.items():
        shape = d.shape(rank)
        matrix = op(d.x(shape), i64(d.coordinates(shape))) if op.name.startswith("Dense") else _csr(d, shape)
        if "SparseTensor" in op.name:
            yield name, raw.CSRSparseMatrixToSparseTensor(matrix, type=d.dtype).out(1)
        else:
            yield name, _dense(d, matrix)


@row("SparseMatrixTranspose", NO_HALF)
def transpose(op: Op, d: Draw) -> Scenarios:
    yield "conjugate", _dense(d, op(_csr(d, d.shape(3)), conjugate=True, type=d.dtype))
    yield "defaults", _dense(d, op(_csr(d, d.shape(2)), type=d.dtype))


def _products(d: Draw) -> Iterator[tuple[str, Shape, Shape, dict[str, bool]]]:
    """Each operand transposed, adjoint or neither; with and without a batch by turns."""
    ways = ("adjoint", "transpose", "")
    for index, (left, right) in enumerate((left, right) for left in ways for right in ways):
        m, k, n = d.shape(3)
        batch = [] if index % 2 else [2]
        attrs = {f"{way}_{side}": True for way, side in ((left, "a"), (right, "b")) if way}
        a, b = [*batch, *([k, m] if left else [m, k])], [*batch, *([n, k] if right else [k, n])]
        yield "-".join(attrs) or "plain", a, b, attrs


# Complex numbers tell the branches of this gradient apart, so they get every scenario.
@row("SparseMatrixMatMul", WIDE)
@row("SparseMatrixMatMul", ("complex64", "complex128"))
def mat_mul(op: Op, d: Draw) -> Scenarios:
    for name, a, b, attrs in _products(d):
        yield name, op(_csr(d, a), d.x(b), **attrs)
        yield f"{name}-transpose_output", op(_csr(d, a), d.x(b), transpose_output=True, **attrs)
    for name, attrs in flags("transpose_output"):
        yield f"conjugate_output-{name}", op(_csr(d, [2, 3]), d.x([3, 4]), conjugate_output=True, **attrs)


# A second derivative adds two CSR matrices, which takes a GPU.
@row("SparseMatrixSparseMatMul", WIDE, twice="no", graph="python")
@row("SparseMatrixSparseMatMul", ("complex64", "complex128"), twice="no", graph="python")
def sparse_mat_mul(op: Op, d: Draw) -> Scenarios:
    def full(shape: Shape) -> Output:
        return raw.DenseToCSRSparseMatrix(d.x(shape), i64(d.coordinates(shape, math.prod(shape))))

    for name, a, b, attrs in _products(d):
        yield name, _dense(d, op(full(a), full(b), type=d.dtype, **attrs))
    diagonal = raw.DenseToCSRSparseMatrix(d.x([3, 3]), i64([[0, 0], [1, 1], [2, 2]]))
    yield "sparse-a", _dense(d, op(diagonal, full([3, 2]), type=d.dtype))
    yield "sparse-b", _dense(d, op(full([2, 3]), diagonal, type=d.dtype))
    yield "both-sparse", _dense(d, op(_csr(d, [3, 3]), diagonal, type=d.dtype))
