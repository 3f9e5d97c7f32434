"""Channels-first and dilated windows. Of these, a CPU without oneDNN runs only a dilated Conv2D."""

from typing import Any

from gradgap.cases.builder import Op, Output, Program
from gradgap.cases.draw import Draw, Shape
from gradgap.cases.rows import F32, Scenarios, row

_IMAGE = [5, 6, 4]
_WINDOW = [2, 3, 1]


def _spatial_rank(op: Op) -> int:
    return 3 if "3D" in op.name else 2


def _arrange(batch: int, spatial: Shape, channels: int, channels_first: bool) -> Shape:
    return [batch, channels, *spatial] if channels_first else [batch, *spatial, channels]


def _format(rank: int, channels_first: bool) -> str:
    spatial = "DHW"[-rank:]
    return f"NC{spatial}" if channels_first else f"N{spatial}C"


def _convolve(op: Op, d: Draw, dilation: int, channels_first: bool) -> Output:
    rank = _spatial_rank(op)
    dilations = [dilation, 1, 1][:rank]
    output = [size - (span - 1) * step for size, span, step in zip(_IMAGE, _WINDOW, dilations, strict=False)]
    shapes = (
        _arrange(2, _IMAGE[:rank], 2, channels_first),
        [*_WINDOW[:rank], 2, 3],
        _arrange(2, output, 3, channels_first),
    )
    image, kernel, backprop = (d.of(d.array(shape) / 4) for shape in shapes)
    attrs: dict[str, Any] = {
        "strides": [1] * (rank + 2),
        "padding": "VALID",
        "dilations": _arrange(1, dilations, 1, channels_first),
        "data_format": _format(rank, channels_first),
    }
    if "BackpropInput" in op.name:
        return op(shapes[0], kernel, backprop, **attrs)
    return (
        op(image, shapes[1], backprop, **attrs) if "BackpropFilter" in op.name else op(image, kernel, **attrs)
    )


@row("Conv2D Conv2DBackpropInput Conv2DBackpropFilter", F32, twice="no", needs_onednn=True)
@row("Conv3D Conv3DBackpropInputV2 Conv3DBackpropFilterV2", F32, twice="no", needs_onednn=True)
def convolutions(op: Op, d: Draw) -> Scenarios:
    yield "channels-first", _convolve(op, d, 1, True)
    if op.name != "Conv2D":
        yield from dilated(op, d)


@row("Conv2D", F32, twice="no")
def dilated(op: Op, d: Draw) -> Scenarios:
    yield "dilated", _convolve(op, d, d.integer(2, 3), False)


@row("AvgPool AvgPool3D MaxPool MaxPool3D AvgPoolGrad AvgPool3DGrad", F32, twice="no", needs_onednn=True)
def pools(op: Op, d: Draw) -> Scenarios:
    rank = _spatial_rank(op)
    # No side is 1: such a window would pool the same values if it were taken as channels-last.
    shape, window = _arrange(2, _IMAGE[:rank], 3, True), _arrange(1, [2, 3, 2][:rank], 1, True)
    attrs = {
        "ksize": window,
        "strides": [1] * (rank + 2),
        "padding": "SAME",
        "data_format": _format(rank, True),
    }
    output = op(shape, d.x(shape), **attrs) if "Grad" in op.name else op(d.distinct(shape), **attrs)
    # oneDNN takes over a max pool in a graph pass, which the binding's eager ops do not go through.
    refusal = f"only supports {_format(rank, False)}" if op.name.startswith("Max") else ""
    yield "channels-first", Program(output, eager_refusal=refusal)
