"""Pooling and its backward ops. Channels come last, as for convolutions."""

from collections.abc import Iterator
from typing import Any

from gradgap.cases.builder import Op, precomputed, raw
from gradgap.cases.draw import Draw, Shape
from gradgap.cases.families.convolutions import Window
from gradgap.cases.rows import F32, REAL, WIDE, Scenarios, flags, row


def _pools(op: Op, d: Draw) -> Iterator[tuple[str, Shape, Shape, dict[str, Any]]]:
    """The input's shape, the output's, and the attributes."""
    rank = 3 if "3D" in op.name else 2
    image = [d.integer(4, 5), 5, 3][:rank]
    windows = {
        "same": Window(image, [2, 3, 2][:rank], [2, 1, 2][:rank], "SAME"),
        "valid": Window(image, [3, 2, 1][:rank], [1, d.integer(2, 3), 1][:rank], "VALID"),
        "disjoint": Window([4] * rank, [2] * rank, [2] * rank, "VALID"),
        "global": Window(image, image, [1] * rank, "VALID"),
    }
    if op.name == "MaxPool":  # the kernels for its second derivative take no explicit padding
        windows["explicit"] = Window(image, [2, 3], [1, 2], "EXPLICIT", explicit=[1, 0, 1, 2])
    for name, window in windows.items():
        attrs = window.attrs() | {"ksize": [1, *window.size, 1]}
        if name == "same" and "Argmax" not in op.name:
            attrs["data_format"] = "NDHWC" if rank == 3 else "NHWC"
        channels = d.integer(1, 2)
        yield name, [2, *window.image, channels], [2, *window.output(), channels], attrs


@row("AvgPool MaxPool MaxPoolV2", REAL)
@row("AvgPool3D MaxPool3D", F32)
def pool(op: Op, d: Draw) -> Scenarios:
    for name, shape, _, attrs in _pools(op, d):
        sizes = [attrs.pop("ksize"), attrs.pop("strides")] if op.name == "MaxPoolV2" else []
        yield name, op(d.distinct(shape), *sizes, **attrs)
        # MaxPool3D's kernels disagree with each other about ties.
        if name == "disjoint" and op.name in ("MaxPool", "MaxPoolV2"):
            yield "ties", op(d.among(shape, [0, 1]), *sizes, **attrs)


@row("MaxPoolWithArgmax", REAL, twice="raises")
def pool_with_argmax(op: Op, d: Draw) -> Scenarios:
    for name, shape, _, attrs in _pools(op, d):
        yield name, op(d.distinct(shape), **attrs)
        yield f"{name}-batch-in-index", op(d.distinct(shape), include_batch_in_index=True, **attrs)


@row("AvgPoolGrad", REAL)
@row("AvgPool3DGrad", F32)
def average_backward(op: Op, d: Draw) -> Scenarios:
    for name, shape, pooled, attrs in _pools(op, d):
        yield name, op(shape, d.x(pooled), **attrs)


@row("MaxPoolGrad MaxPoolGradGrad", REAL)
@row("MaxPoolGradV2", REAL, twice="raises")
@row("MaxPool3DGrad MaxPool3DGradGrad", F32)
def max_backward(op: Op, d: Draw) -> Scenarios:
    forward = raw.MaxPool3D if "3D" in op.name else raw.MaxPool
    for name, shape, pooled, attrs in _pools(op, d):
        x = d.distinct(shape)
        y = precomputed(forward(x, **attrs), watched=True)
        attrs = dict(attrs)
        sizes = [attrs.pop("ksize"), attrs.pop("strides")] if op.name.endswith("V2") else []
        yield name, op(x, y, d.x(shape if op.name.endswith("GradGrad") else pooled), *sizes, **attrs)


@row("FractionalAvgPool FractionalMaxPool", WIDE, twice="raises")
def fractional_pool(op: Op, d: Draw) -> Scenarios:
    seeded = {"deterministic": True, "seed": d.integer(1, 99), "seed2": d.integer(1, 99)}
    for name, attrs in flags("overlapping", "pseudo_random"):
        ratio = [1.0, d.number(1.25, 2), d.number(1.25, 2), 1.0]
        yield name, op(d.distinct([2, 6, d.integer(5, 7), 2]), pooling_ratio=ratio, **attrs, **seeded)
    # A whole ratio leaves nothing to chance.
    yield "defaults", op(d.distinct([1, 4, 6, 1]), pooling_ratio=[1.0, 2.0, 3.0, 1.0])
