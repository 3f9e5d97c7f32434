"""Dilated and grouped convolutions. Their reference is parity/decomposition.py."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gradgap.cases.builder import Op, Output, Program
from gradgap.cases.draw import Draw, Shape
from gradgap.cases.rows import F32, REAL, Scenarios, row


@dataclass(frozen=True)
class Layer:
    """One entry per spatial axis in each list."""

    size: Shape
    rates: Shape
    strides: Shape
    padding: str
    groups: int = 1
    inner: int = 2  # the input channels of a group
    batch: int = 2
    channels_first: bool = False

    def arrange(self, batch: Any, spatial: list[Any], channels: Any) -> list[Any]:
        return [batch, channels, *spatial] if self.channels_first else [batch, *spatial, channels]


def _convolve(op: Op, d: Draw, layer: Layer) -> Output:
    spans = [(size - 1) * rate + 1 for size, rate in zip(layer.size, layer.rates, strict=True)]
    image = [span + d.integer(1, 3) for span in spans]
    pads = [[d.integer(1, 5), d.integer(0, 2)] if layer.padding == "EXPLICIT" else [0, 0] for _ in spans]
    output = [
        -(-(size + sum(pad) - (0 if layer.padding == "SAME" else span - 1)) // stride)
        for size, pad, span, stride in zip(image, pads, spans, layer.strides, strict=True)
    ]
    outer = layer.groups * d.choice([1, 3]) if layer.inner > 1 else layer.groups * 2
    channels = layer.inner * outer if op.name.startswith("Depthwise") else outer
    shapes = (
        layer.arrange(layer.batch, image, layer.groups * layer.inner),
        [*layer.size, layer.inner, outer],
        layer.arrange(layer.batch, output, channels),
    )
    x, kernel, backprop = (d.of(d.array(shape) / 4) for shape in shapes)
    attrs = {
        "strides": layer.arrange(1, layer.strides, 1),
        "dilations": layer.arrange(1, layer.rates, 1),
        "padding": layer.padding,
        "data_format": "".join(layer.arrange("N", list("DHW"[-len(spans) :]), "C")),
    }
    if layer.padding == "EXPLICIT":
        attrs["explicit_paddings"] = [each for pair in layer.arrange([0, 0], pads, [0, 0]) for each in pair]
    if "BackpropInput" in op.name:
        return op(shapes[0], kernel, backprop, **attrs)
    return op(x, shapes[1], backprop, **attrs) if "BackpropFilter" in op.name else op(x, kernel, **attrs)


def _scenarios(op: Op, d: Draw, layers: Iterator[tuple[str, Layer]]) -> Scenarios:
    return ((name, _convolve(op, d, layer)) for name, layer in layers)


def _unequal(d: Draw) -> Shape:
    return d.choice([[2, 3], [3, 2]])


def _layers(d: Draw) -> Iterator[tuple[str, Layer]]:
    yield "grouped-dilated-strided", Layer([2, 3], _unequal(d), _unequal(d), "SAME", groups=3)
    yield "dilated-same", Layer([2, 3], [3, 2], [1, 1], "SAME")
    yield "dilated-valid-strided", Layer([3, 2], _unequal(d), _unequal(d), "VALID")
    yield "grouped-same", Layer([3, 2], [1, 1], [1, 1], "SAME", groups=2, inner=3)
    yield "grouped-valid-strided", Layer([2, 2], [1, 1], [3, 2], "VALID", groups=3, batch=1)
    yield "grouped-pointwise", Layer([1, 1], [1, 1], [1, 1], "VALID", groups=2)
    yield "group-per-channel", Layer([2, 3], [2, 1], [1, 1], "SAME", groups=3, inner=1)
    yield "dilated-1d", Layer([1, 3], [1, d.integer(2, 4)], [1, 1], "SAME", groups=2)


@row("Conv2D", REAL)
def any_cpu(op: Op, d: Draw) -> Scenarios:
    yield from _scenarios(op, d, _layers(d))
    yield "dilated-explicit", _convolve(op, d, Layer([2, 3], _unequal(d), [2, 1], "EXPLICIT"))
    yield "grouped-explicit", _convolve(op, d, Layer([2, 2], [1, 1], [1, 2], "EXPLICIT", groups=2))
    yield "grouped-empty", _convolve(op, d, Layer([2, 2], [2, 1], [1, 1], "SAME", groups=2, batch=0))


@row("Conv2D", F32, needs_onednn=True)
def channels_first(op: Op, d: Draw) -> Scenarios:
    for padding in ("SAME", "EXPLICIT"):
        layer = Layer([2, 3], _unequal(d), _unequal(d), padding, groups=3, channels_first=True)
        yield f"channels-first-grouped-{padding.lower()}", _convolve(op, d, layer)


@row("Conv2DBackpropInput Conv2DBackpropFilter", F32, needs_onednn=True)
def transposed(op: Op, d: Draw) -> Scenarios:
    return _scenarios(op, d, _layers(d))


@row("Conv3D Conv3DBackpropInputV2 Conv3DBackpropFilterV2", F32, needs_onednn=True)
def volumes(op: Op, d: Draw) -> Scenarios:
    """No CPU kernel takes groups."""
    yield "dilated-same-strided", _convolve(op, d, Layer([2, 2, 2], [1, *_unequal(d)], [2, 1, 2], "SAME"))
    yield "dilated-valid", _convolve(op, d, Layer([2, 1, 3], [3, 1, 2], [1, 1, 1], "VALID"))
    layer = Layer([2, 2, 2], [2, *_unequal(d)], [1, 2, 1], "VALID", channels_first=True)
    yield "channels-first-dilated", _convolve(op, d, layer)


@row("DepthwiseConv2dNative", F32, needs_onednn=True)
def depthwise(op: Op, d: Draw) -> Scenarios:
    yield "dilated-same", _convolve(op, d, Layer([2, 3], _unequal(d), [1, 1], "SAME", inner=3))
    yield "dilated-valid-strided", _convolve(op, d, Layer([3, 2], _unequal(d), [2, 2], "VALID"))
    yield "dilated-explicit", _convolve(op, d, Layer([2, 2], _unequal(d), [1, 1], "EXPLICIT"))
    yield "dilated-one-channel", _convolve(op, d, Layer([2, 2], [2, 2], [2, 2], "SAME", inner=1))
    for name, rates in (("channels-first", [1, 1]), ("channels-first-dilated", _unequal(d))):
        yield name, _convolve(op, d, Layer([2, 3], rates, [1, 1], "SAME", channels_first=True))


@row("DepthwiseConv2dNativeBackpropInput DepthwiseConv2dNativeBackpropFilter", F32, twice="no")
def ignored_dilations(op: Op, d: Draw) -> Scenarios:
    output = _convolve(op, d, Layer([2, 3], _unequal(d), [1, 1], "SAME"))
    yield "dilations-ignored", Program(output, expects_error=True)
