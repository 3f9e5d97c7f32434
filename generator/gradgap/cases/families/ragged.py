"""Ragged tensors as row splits and values."""

import numpy as np

from gradgap.cases.builder import Input, Op, const, i64, raw
from gradgap.cases.draw import Draw, Shape
from gradgap.cases.rows import Scenarios, row


def _ragged(d: Draw, rank: int, inner: Shape, index: str = "int64") -> tuple[tuple[Input, ...], Input]:
    """Nested splits and values. There are four outer rows, and the second row of every level is empty."""
    splits, rows = [], 4
    for _ in range(rank):
        lengths = [2, 0, *d.integers([rows - 2], 1, 3 if rank == 1 else 2)]
        splits.append(const(np.cumsum([0, *lengths]), index))
        rows = sum(lengths)
    return tuple(splits), d.x([rows, *inner])


@row("RaggedGather")
def gather(op: Op, d: Draw) -> Scenarios:
    for name, rank, inner, index, indices in [
        ("two-levels", 2, [2], "int64", const([3, 0, 3], "int32")),
        ("one-level", 1, [], "int64", i64([2, 1, 0, d.integer(0, 3)])),
        ("three-levels-int32", 3, [], "int32", const([2, 0], "int32")),
        ("matrix-indices", 1, [2], "int64", i64([[0, 2], [3, 2]])),
        ("empty", 1, [], "int64", i64([1])),
    ]:
        out_rank = rank + indices.array.ndim - 1
        yield name, op(*_ragged(d, rank, inner, index), indices, OUTPUT_RAGGED_RANK=out_rank).out(out_rank)


@row("RaggedTensorToSparse")
def to_sparse(op: Op, d: Draw) -> Scenarios:
    yield "two-levels", op(*_ragged(d, 2, [2])).out(1)
    yield "one-level", op(*_ragged(d, 1, [])).out(1)
    yield "three-levels-int32", op(*_ragged(d, 3, [], "int32")).out(1)


@row("RaggedTensorToTensor")
def to_tensor(op: Op, d: Draw) -> Scenarios:
    scenarios: list[tuple[str, int, Shape, Shape, str, int | Shape]] = [
        ("two-levels", 2, [2], [2], "int64", -1),
        ("one-level", 1, [], [], "int64", -1),
        ("cropped", 1, [], [], "int64", [3, 1]),
        ("padded-int32", 1, [2], [], "int32", [5, 4, 2]),
        ("unit-default", 1, [2, 3], [1, 3], "int64", -1),
        ("three-levels", 3, [], [], "int64", -1),
    ]
    for name, rank, inner, default, index, shape in scenarios:
        splits, values = _ragged(d, rank, inner, index)
        kinds = ["ROW_SPLITS"] * rank
        yield name, op(const(shape, index), values, d.x(default), splits, row_partition_types=kinds)
    kinds = ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]
    yield "row-ids", op(i64(-1), d.x([4, 2]), d.x([]), (i64(4), i64([0, 0, 0, 2])), row_partition_types=kinds)


@row("RaggedTensorToVariant RaggedTensorFromVariant", twice="raises")
def through_variant(op: Op, d: Draw) -> Scenarios:
    for name, rank, inner, index, batched in [
        ("batched", 2, [2], "int64", True),
        ("whole", 1, [], "int64", False),
        ("batched-one-level", 1, [2], "int64", True),
        ("batched-int32", 1, [], "int32", True),
        ("whole-three-levels", 3, [], "int64", False),
        ("dense", 0, [2], "int64", False),
    ]:
        encoded = raw.RaggedTensorToVariant(*_ragged(d, rank, inner, index), batched_input=batched)
        ranks = {"input_ragged_rank": rank - batched, "output_ragged_rank": rank}
        splits = {} if index == "int64" else {"Tsplits": index}
        yield name, raw.RaggedTensorFromVariant(encoded, Tvalues=d.dtype, **ranks, **splits).out(rank)


@row("RaggedFillEmptyRows", twice="raises")
def fill_empty_rows(op: Op, d: Draw) -> Scenarios:
    yield "gaps", op(i64([0, 0, 2, d.integer(2, 4)]), d.x([4]), i64(6), d.x([])).out(1)
    yield "all-rows-used", op(i64([0, 1, 1]), d.x([3]), i64(2), d.x([])).out(1)
    yield "all-rows-empty", op(i64([]), d.x([0]), i64(2), d.x([])).out(1)
