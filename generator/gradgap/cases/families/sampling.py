"""Reparameterized samplers."""

from gradgap.cases.builder import Op, const
from gradgap.cases.draw import Draw, Shape
from gradgap.cases.rows import REAL, WIDE, Scenarios, row

_PHILOX = 1


@row("StatelessRandomGammaV2 StatelessRandomGammaV3", WIDE, twice="raises")  # no float16 backward
def gamma(op: Op, d: Draw) -> Scenarios:
    for name, samples, batch, index in [
        ("samples", [3], d.shape(2), "int32"),
        ("one-each-int64", [], d.shape(1), "int64"),
        ("scalar-alpha", d.shape(2), [], "int32"),
        ("empty", [0], [2], "int32"),
    ]:
        seed = d.integers([2], 1, 999)
        key = [const(seed[:1], "uint64"), const(seed, "uint64"), _PHILOX]
        state = key if op.name.endswith("V3") else [const(seed, index)]
        yield name, op(const([*samples, *batch], index), *state, d.x(batch, (0.75, 3)))


@row("RandomGamma", WIDE, twice="raises")
def stateful_gamma(op: Op, d: Draw) -> Scenarios:
    for name, samples, batch, index in [
        ("samples", [3], d.shape(2), "int32"),
        ("one-each-int64", [], d.shape(1), "int64"),
        ("scalar-alpha", d.shape(2), [], "int32"),
        ("empty", [0], [2], "int32"),
    ]:
        yield name, op(const(samples, index), d.x(batch, (0.75, 3)), seed=d.integer(1, 999), seed2=7)


@row("StatelessParameterizedTruncatedNormal", REAL)
def truncated_normal(op: Op, d: Draw) -> Scenarios:
    a, b = d.shape(2)
    scenarios: dict[str, tuple[Shape, list[Shape]]] = {
        "broadcast": ([2, a, b], [[a, 1], [b], [], [a, b]]),
        "broadcast-other-way": ([a, b], [[b], [a, 1], [a, b], [1]]),
        "same-shape": ([a], [[a]] * 4),
        "scalars-int64": ([a, b], [[]] * 4),
    }
    intervals = [(-0.3, 0.3), (0.75, 1.25), (-2.0, -1.0), (1.0, 2.0)]  # mean, deviation and both bounds
    for name, (shape, shapes) in scenarios.items():
        index = "int64" if name.endswith("int64") else "int32"
        seed = const(d.integers([2], 1, 999), index)
        yield name, op(const(shape, index), seed, *map(d.x, shapes, intervals))
