"""Batch and local response normalization."""

from collections.abc import Iterator
from typing import Any

from gradgap.cases.builder import Input, Op, Value, const, fixed, precomputed
from gradgap.cases.draw import POSITIVE, Draw, Shape
from gradgap.cases.rows import F32, Scenarios, row

_SINGLE_AND_HALF = ("float32", "float16")


def _settings(op: Op, d: Draw) -> Iterator[tuple[str, Shape, int, dict[str, Any]]]:
    """The input's shape, its number of channels, and the attributes."""
    for layout in ("NHWC", "NCHW", *(("NDHWC", "NCDHW") if op.name.endswith("V3") else ())):
        for training in (True, False):
            shape = [2, *d.shape(3)] if len(layout) == 4 else [2, 2, *d.shape(3)]
            attrs = {"epsilon": d.number(0.1, 0.5), "data_format": layout, "is_training": training}
            name = f"{layout.lower()}-{'training' if training else 'inference'}"
            yield name, shape, shape[layout.index("C")], attrs
    yield "defaults", [2, 3, 2, 4], 4, {}


def _statistics(d: Draw, channels: int) -> list[Input]:
    """Scale, offset, mean and variance, which are float32 whatever the input is."""
    return [d.x([channels], within, "float32") for within in (None, None, (-0.5, 0.5), POSITIVE)]


@row("FusedBatchNorm", F32)
@row("FusedBatchNormV2 FusedBatchNormV3", _SINGLE_AND_HALF)
def batch_norm(op: Op, d: Draw) -> Scenarios:
    for name, shape, channels, attrs in _settings(op, d):
        yield name, op(d.x(shape), *_statistics(d, channels), **attrs)
    yield "running-statistics", op(d.x([2, 2, 3, 2]), *_statistics(d, 2), exponential_avg_factor=0.25).outs(3)
    scale, offset, _, _ = _statistics(d, 3)
    yield "no-statistics", op(d.x([2, 2, 2, 3]), scale, offset, d.const([]), d.const([]))
    yield "reserve-space", op(d.x([2, 2, 2, 3]), *_statistics(d, 3)).out(3)


@row("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", F32)
def statistics(op: Op, d: Draw) -> Scenarios:
    yield "nchw-running-statistics", op(d.x([2, 3, 2, 4]), *_statistics(d, 3), data_format="NCHW").outs(3)


@row("FusedBatchNormGrad", F32)
@row(
    "FusedBatchNormGradV2 FusedBatchNormGradV3", _SINGLE_AND_HALF, rich=9
)  # half has its own branch for each layout
def batch_norm_backward(op: Op, d: Draw) -> Scenarios:
    forward = Op(op.name.replace("Grad", ""))
    for name, shape, channels, attrs in _settings(op, d):
        if name.startswith("nc") and not attrs["is_training"]:
            continue  # no CPU kernel
        x = d.x(shape)
        scale, offset, mean, variance = _statistics(d, channels)
        y = forward(x, scale, fixed(offset), fixed(mean), fixed(variance), **attrs)
        # Outside training the forward op saves nothing, and the backward op takes the statistics themselves.
        saved: list[Value] = [mean, variance]
        if attrs.get("is_training", True):
            saved = [precomputed(y.out(3)), precomputed(y.out(4))]
        if op.name.endswith("V3"):
            saved.append(const(0, "float32"))  # cuDNN's workspace
        result = op(d.x(shape), x, scale, *saved, **attrs)
        yield name, result.outs(3)
        if name == "defaults":
            yield "first-output", result


@row("LRN", _SINGLE_AND_HALF, twice="raises")
def local_response(op: Op, d: Draw) -> Scenarios:
    attrs = {"bias": d.number(1.25, 2), "alpha": d.number(0.25, 0.75), "beta": d.number(0.6, 0.9)}
    yield "attributes", op(d.x([2, 2, 3, 6]), depth_radius=d.integer(1, 2), **attrs)
    yield "defaults", op(d.x([1, 2, 2, 8]))
    yield "radius0", op(d.x([1, 2, 1, 3]), depth_radius=0, beta=1.0)
