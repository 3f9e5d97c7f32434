"""Convolutions, their two backward ops, and other sliding windows.

Convolutions here are undilated with channels last; dilated.py and layouts.py have the rest.
"""

from dataclasses import dataclass, field
from typing import Any

from gradgap.cases.builder import Op, Output
from gradgap.cases.draw import Draw, Shape
from gradgap.cases.rows import REAL, Scenarios, row


@dataclass(frozen=True)
class Window:
    """One entry per spatial axis in each list."""

    image: Shape
    size: Shape
    strides: Shape
    padding: str
    explicit: Shape = field(default_factory=list)  # before and after, for each axis

    def attrs(self) -> dict[str, Any]:
        attrs = {"strides": [1, *self.strides, 1], "padding": self.padding}
        if self.explicit:
            attrs["explicit_paddings"] = [0, 0, *self.explicit, 0, 0]
        return attrs

    def output(self) -> Shape:
        sizes = []
        for axis, (image, size, stride) in enumerate(zip(self.image, self.size, self.strides, strict=True)):
            reach = 0 if self.padding == "SAME" else size - 1
            sizes.append(-(-(image + sum(self.explicit[2 * axis : 2 * axis + 2]) - reach) // stride))
        return sizes


def _convolve(op: Op, d: Draw, window: Window, batch: int = 2, **extra: Any) -> Output:
    inner, outer = d.choice([(2, 3), (3, 2)])
    channels = inner * outer if op.name.startswith("Depthwise") else outer
    shapes = [batch, *window.image, inner], [*window.size, inner, outer], [batch, *window.output(), channels]
    # Small values keep the long sums, and so their rounding, of order 1.
    image, kernel, backprop = (d.of(d.array(shape) / 4) for shape in shapes)
    attrs = window.attrs() | extra
    if "BackpropInput" in op.name:
        return op(shapes[0], kernel, backprop, **attrs)
    if "BackpropFilter" in op.name:
        return op(image, shapes[1], backprop, **attrs)
    return op(image, kernel, **attrs)


@row("Conv2D Conv2DBackpropInput Conv2DBackpropFilter", REAL)
@row("DepthwiseConv2dNative DepthwiseConv2dNativeBackpropInput DepthwiseConv2dNativeBackpropFilter", REAL)
def conv_2d(op: Op, d: Draw) -> Scenarios:
    image = [d.integer(4, 5), d.integer(5, 6)]
    depthwise = op.name.startswith("Depthwise")
    strides = [2, 2] if depthwise else d.choice([[2, 1], [1, 2]])  # the depthwise kernel wants them equal
    explicit = [1, 0, d.integer(0, 1), 2]
    yield "same-strided", _convolve(op, d, Window(image, [2, 3], strides, "SAME"), data_format="NHWC")
    yield "explicit", _convolve(op, d, Window(image, [2, 3], strides, "EXPLICIT", explicit=explicit))
    yield "valid", _convolve(op, d, Window(image, [3, 2], [1, 1], "VALID"))
    yield "valid-strided", _convolve(op, d, Window(image, [2, 2], [3, 3], "VALID"))
    yield "same", _convolve(op, d, Window([3, 4], [3, 3], [1, 1], "SAME"), batch=1)
    yield "pointwise", _convolve(op, d, Window([1, 1], [1, 1], [1, 1], "VALID"), batch=1)
    if op.name == "Conv2D":  # for an empty batch the others give uninitialised memory or a wrong shape
        yield "empty", _convolve(op, d, Window([3, 3], [2, 2], [1, 1], "VALID"), batch=0)
    if not depthwise:
        yield "no-cudnn", _convolve(op, d, Window([3, 3], [2, 2], [1, 1], "VALID"), use_cudnn_on_gpu=False)


@row("Conv3D Conv3DBackpropInputV2 Conv3DBackpropFilterV2", REAL)
def conv_3d(op: Op, d: Draw) -> Scenarios:
    image = [3, d.integer(3, 4), 4]
    strides = d.choice([[1, 2, 2], [2, 1, 2], [2, 2, 1]])
    yield "same-strided", _convolve(op, d, Window(image, [2, 1, 3], strides, "SAME"), data_format="NDHWC")
    yield "valid", _convolve(op, d, Window(image, [2, 3, 2], [1, 1, 1], "VALID"))
    yield "valid-strided", _convolve(op, d, Window(image, [1, 2, 2], strides, "VALID"), batch=1)
    yield "pointwise", _convolve(op, d, Window([1, 2, 1], [1, 1, 1], [1, 1, 1], "SAME"), dilations=[1] * 5)


@row("Dilation2D", REAL, twice="raises")
def dilation(op: Op, d: Draw) -> Scenarios:
    for name, strides, rates, padding in [
        ("same-strided", [2, 1], [1, 2], "SAME"),
        ("valid", [1, 1], [1, 1], "VALID"),
        ("valid-dilated", [1, d.integer(1, 2)], [2, 1], "VALID"),
    ]:
        image, kernel = d.distinct([2, d.integer(4, 5), 5, 2]), d.x([2, 3, 2])
        yield name, op(image, kernel, strides=[1, *strides, 1], rates=[1, *rates, 1], padding=padding)


@row("ExtractImagePatches")
def image_patches(op: Op, d: Draw) -> Scenarios:
    for name, size, strides, rates, padding in [
        ("same-dilated", [2, 3], [2, 1], [1, 2], "SAME"),
        ("valid", d.choice([[3, 2], [2, 3]]), [1, 2], [1, 1], "VALID"),
        ("valid-dilated", [2, 2], [1, 1], [3, 2], "VALID"),
        ("pointwise", [1, 1], [2, 3], [1, 1], "SAME"),
    ]:
        attrs = {"ksizes": [1, *size, 1], "strides": [1, *strides, 1], "rates": [1, *rates, 1]}
        yield name, op(d.x([2, 4, d.integer(5, 6), 3]), padding=padding, **attrs)


@row("ExtractVolumePatches", REAL)
def volume_patches(op: Op, d: Draw) -> Scenarios:
    for name, size, strides, padding in [
        ("same-strided", [2, 1, 3], [1, 2, 2], "SAME"),
        ("valid", [d.integer(1, 2), 3, 2], [1, 1, 2], "VALID"),
        ("pointwise", [1, 1, 1], [2, 1, 1], "VALID"),
    ]:
        volume = d.x([2, 3, 4, d.integer(4, 5), d.integer(1, 2)])
        yield name, op(volume, ksizes=[1, *size, 1], strides=[1, *strides, 1], padding=padding)
