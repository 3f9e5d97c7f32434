"""Sparse tensors as indices, values and a shape."""

import numpy as np

from gradgap.cases.builder import Input, Op, Program, const, i64
from gradgap.cases.draw import POSITIVE, Draw, Shape
from gradgap.cases.rows import F32, NO_HALF, REAL, Scenarios, flags, row


def sparse(d: Draw, shape: Shape, count: int | None = None, index: str = "int64") -> list[Input]:
    points = d.coordinates(shape, count)
    return [const(np.reshape(points, [-1, len(shape)]), index), d.x([len(points)]), const(shape, index)]


@row("SparseAdd", NO_HALF)
def add(op: Op, d: Draw) -> Scenarios:
    for name, shape, count, threshold in [
        ("matrix", d.shape(2), None, 0.0),
        ("threshold", d.shape(3), None, 0.75),
        ("vector", [6], None, 0.0),
        ("one-empty", d.shape(2), 0, 0.0),
    ]:
        yield name, op(*sparse(d, shape), *sparse(d, shape, count), const(threshold, d.real_dtype)).out(1)


@row("SparseTensorDenseAdd")
def add_dense(op: Op, d: Draw) -> Scenarios:
    for name, rank, count, index in [
        ("matrix", 2, None, "int64"),
        ("rank3-int32", 3, None, "int32"),
        ("vector", 1, None, "int64"),
        ("rank5", 5, 7, "int64"),
        ("empty", 2, 0, "int64"),
    ]:
        shape = d.shape(rank)
        yield name, op(*sparse(d, shape, count, index), d.x(shape))


@row("SparseDenseCwiseMul SparseDenseCwiseDiv", REAL)
def scale(op: Op, d: Draw) -> Scenarios:
    a, b, c = shape = d.shape(3)
    for name, dense in {"broadcast": [b, 1], "same-shape": shape, "row": [c], "unit-axes": [a, 1, 1]}.items():
        yield name, op(*sparse(d, shape), d.x(dense, POSITIVE))


@row("SparseDenseCwiseAdd", F32, twice="no")
def not_implemented(op: Op, d: Draw) -> Scenarios:
    shape = d.shape(2)
    yield "not-implemented", Program(op(*sparse(d, shape), d.x(shape)), expects_error=True)


@row("SparseReduceSum")
def reduce_sum(op: Op, d: Draw) -> Scenarios:
    yield "one-axis", op(*sparse(d, d.shape(3)), [d.integer(0, 2)])
    yield "keep_dims", op(*sparse(d, d.shape(3)), [0, -1], keep_dims=True)
    yield "all-axes", op(*sparse(d, d.shape(2)), [0, 1])
    yield "scalar-axis", op(*sparse(d, d.shape(2)), -1, keep_dims=False)
    yield "empty", op(*sparse(d, d.shape(2), 0), [1])


@row("SparseReorder")
def reorder(op: Op, d: Draw) -> Scenarios:
    for name, shape in {"matrix": [3, 4], "rank3": d.shape(3), "vector": [8]}.items():
        points = d.coordinates(shape)
        shuffled = [points[index] for index in d.permutation(len(points))]
        yield name, op(i64(shuffled), d.x([len(points)]), i64(shape)).out(1)
    yield "ordered", op(*sparse(d, d.shape(2))).out(1)
    yield "empty", op(*sparse(d, d.shape(2), 0)).out(1)


@row("SparseSlice", twice="raises")
def slice_(op: Op, d: Draw) -> Scenarios:
    yield "matrix", op(*sparse(d, [4, 5]), i64([1, d.integer(0, 2)]), i64([3, 3])).out(1)
    yield "past-the-end", op(*sparse(d, d.shape(3)), i64([0, 1, 0]), i64([9, 9, 2])).out(1)
    yield "vector", op(*sparse(d, [7]), i64([2]), i64([4])).out(1)


@row("SparseSoftmax", REAL, twice="no")  # second order raises NotImplementedError, from SparseDenseCwiseAdd
def softmax(op: Op, d: Draw) -> Scenarios:
    yield "matrix", op(*sparse(d, [3, 5]))
    yield "rank3", op(*sparse(d, d.shape(3)))
    yield "empty-rows", op(*sparse(d, [5, 4], 6))


@row("SparseTensorDenseMatMul", rich=4)
def mat_mul(op: Op, d: Draw) -> Scenarios:
    m, k, n = d.shape(3)
    for name, attrs in flags("adjoint_a", "adjoint_b"):
        a = sparse(d, [k, m] if attrs["adjoint_a"] else [m, k])
        yield name, op(*a, d.x([n, k] if attrs["adjoint_b"] else [k, n]), **attrs)
    indices, values, _ = sparse(d, [m, k], index="int32")
    yield "defaults-int32", op(indices, values, i64([m, k]), d.x([k, n]))
    yield "empty", op(*sparse(d, [m, k], 0), d.x([k, n]))


@row("SparseFillEmptyRows", twice="raises")
def fill_empty_rows(op: Op, d: Draw) -> Scenarios:
    yield "matrix", op(*sparse(d, [6, 3], 4), d.x([])).out(1)
    yield "rank3", op(*sparse(d, [5, 2, 2], 3), d.x([])).out(1)
    yield "unordered", op(i64([[3, 1], [0, 1], [3, 0]]), d.x([3]), i64([4, 2]), d.x([])).out(1)
    yield "all-rows-used", op(*sparse(d, [2, 3], 5), d.x([])).out(1)
    yield "all-rows-empty", op(*sparse(d, [2, 3], 0), d.x([])).out(1)


@row("SparseToDense")
def to_dense(op: Op, d: Draw) -> Scenarios:
    for name, rank, index in [("matrix", 2, "int32"), ("rank3-int64", 3, "int64"), ("vector", 1, "int32")]:
        indices, values, shape = sparse(d, [size + 1 for size in d.shape(rank)], index=index)
        yield name, op(indices, shape, values, d.x([]))
    yield "unordered", op([[1, 2], [0, 1]], [2, 3], d.x([2]), d.x([]), validate_indices=False)
