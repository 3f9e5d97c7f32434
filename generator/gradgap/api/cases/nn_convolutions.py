"""tf.nn: convolutions and their transposes. The CPU runs channels-first ones only with oneDNN."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, each

_EXPLICIT = [[0, 0], [1, 2], [0, 1], [0, 0]]
_ONES = [1, 1, 1, 1]


def _padding() -> object:
    return each("SAME", "VALID")


@cases("nn.conv1d", "float32 float64")
def conv1d(f: Fn, d: Draw) -> Calls:
    x, filters = d.x([2, 6, 2]), d.x([3, 2, 3])
    yield f(x, filters, 1, "SAME")
    yield f(x, filters, stride=each(2, [2], [1, 2, 1]), padding="VALID")
    yield f(d.x([2, 2, 5, 2]), filters, 2, "SAME", data_format="NHWC")
    yield f(x, filters, 1, "SAME", dilations=2).differentiates()
    yield f(x, filters, [1, 2], "SAME").rejects("stride")
    yield f(x, filters, 1, "CAUSAL").rejects("padding")
    yield f(x, filters, 1, "SAME", "WNC").rejects("data_format")


@cases("nn.conv2d", "float32 float64 float16 int32")
def conv2d(f: Fn, d: Draw) -> Calls:
    x, filters = d.x([2, 5, 4, 2]), d.x([3, 2, 2, 3])
    yield f(x, filters, 1, "SAME")
    yield f(x, filters, strides=each(2, [2], (2, 1), [1, 1, 2, 1]), padding=_padding())
    yield f(x, filters, 2, _EXPLICIT)
    yield f(x, filters, None, "VALID", data_format=None, dilations=1)
    yield f(x, filters, 1, "SAME", dilations=each(2, [2, 1])).differentiates()
    yield f(d.x([2, 2, 3, 3, 2]), filters, 1, "SAME")
    yield f(d.x([0, 5, 4, 2]), filters, 1, "SAME").differentiates()
    yield f(x, filters, each(0, [1, 1, 1], [2, 1, 1, 1]), "SAME").rejects("strides")
    yield f(x, filters, 1, each("same", "EXPLICIT", [[1, 1], [1, 1]], [1, 1])).rejects("padding")
    yield f(
        x, each(d.x([3, 2, 3, 3]), d.x([3, 2, 2]), d.x([3, 2, 2, 3], dtype="float64")), 1, "SAME"
    ).rejects("filters")
    yield f(d.x([5, 4, 2]), filters, 1, "SAME").rejects("input")


@cases("nn.conv3d", "float32 float64")
def conv3d(f: Fn, d: Draw) -> Calls:
    x, filters = d.x([2, 3, 4, 3, 2]), d.x([2, 2, 1, 2, 2])
    yield f(x, filters, [1, 1, 2, 1, 1], _padding())
    yield f(d.x([2, 1, 2, 3, 2, 2]), filters, [1] * 5, "SAME", dilations=[1] * 5)
    yield f(x, filters, each(1, [1, 1, 1]), "SAME").rejects("strides")


@cases("nn.convolution", "float32 float64")
def convolution(f: Fn, d: Draw) -> Calls:
    line, taps, image, filters = d.x([2, 7, 2]), d.x([3, 2, 2]), d.x([2, 6, 5, 2]), d.x([2, 3, 2, 2])
    volume, solid = d.x([1, 4, 3, 4, 2]), d.x([2, 1, 2, 2, 1])
    yield f(image, filters)
    yield f(image, filters, each(2, [2, 1], [1, 1, 2, 1]), "SAME")
    yield f(image, filters, padding=_padding(), dilations=each(2, [3, 1]))
    yield f(image, filters, [1, 1], "SAME", "NHWC", each([1, 1], [1, 1, 2, 1]))
    yield f(line, taps, 2, "SAME", "NWC")
    yield f(line, taps, padding="SAME", dilations=each([2], 12))
    yield f(volume, solid, [2, 1, 1], "SAME")
    yield f(volume, solid, dilations=[2, 1, 3], data_format="NDHWC")
    yield f(d.x([2, 2, 7, 2]), taps, padding="SAME", dilations=each(None, 2))
    yield f(image, filters, 2, dilations=2).rejects("strides", "dilations")
    yield f(image, filters, dilations=each(0, [1, 1, 1], [2, 2, 2])).rejects("dilations")
    yield f(image, filters, [1, 1, 1], dilations=each(None, 2)).rejects("strides")
    yield f(image, filters, padding="FULL", dilations=each(None, 2)).rejects("padding")
    yield f(image, d.x([2, 2])).rejects("filters")


@cases("nn.atrous_conv2d", "float32 float64")
def atrous(f: Fn, d: Draw) -> Calls:
    x, filters = d.x([2, 6, 5, 2]), d.x([2, 3, 2, 2])
    yield f(x, filters, 2, "SAME")
    yield f(x, filters, rate=each(1, [3, 2]), padding="VALID")
    yield f(x, filters, each(0, _ONES), "SAME").rejects("rate")
    yield f(x, d.x([2, 2, 2]), 2, "SAME").rejects("filters")


@cases("nn.conv1d_transpose nn.conv_transpose", "float32 float64")
def transpose1d(f: Fn, d: Draw) -> Calls:
    x, filters = d.x([2, 3, 2]), d.x([3, 4, 2])
    yield f(x, filters, [2, 6, 4], 2)
    yield f(x, filters, each(const([2, 7, 4]), [const(2), 8, 4]), strides=[2], padding="VALID")
    yield f(x, filters, [2, 9, 4], 2).rejects("output_shape")
    yield f(x, filters, [2, 6, 4], 2, data_format="WNC").rejects("data_format")


@cases("nn.conv2d_transpose nn.conv_transpose", "float32 float64")
def transpose2d(f: Fn, d: Draw) -> Calls:
    x, filters = d.x([2, 3, 2, 2]), d.x([3, 2, 3, 2])
    yield f(x, filters, [2, 6, 4, 3], 2)
    yield f(x, filters, each(const([2, 7, 3, 3]), [const(2), 8, 3, 3]), each([2, 1], [1, 2, 1, 1]), "VALID")
    yield f(x, filters, [2, 2, 2, 3], strides=1, padding=_EXPLICIT, data_format="NHWC", dilations=1)
    yield f(x, filters, each([2, 9, 4, 3], [2, 6, 4, 2], [6]), 2).rejects("output_shape")
    yield f(x, filters, [2, 6, 4, 3], [2, 2, 2]).rejects("strides")


@cases("nn.conv3d_transpose nn.conv_transpose", "float32 float64")
def transpose3d(f: Fn, d: Draw) -> Calls:
    x, filters = d.x([1, 2, 2, 3, 2]), d.x([2, 1, 2, 3, 2])
    yield f(x, filters, [1, 4, 3, 6, 3], 2)
    yield f(x, filters, const([1, 4, 2, 4, 3]), [2, 1, 1], "VALID")
    yield f(x, filters, [1, 4, 3, 9, 3], 2).rejects("output_shape")
    yield f(
        x, filters, [1, 4, 3, 6, 3], 2, [[0, 0]] * 5 if f.name == "tf.nn.conv_transpose" else "FULL"
    ).rejects("padding")


@cases("nn.atrous_conv2d_transpose", "float32 float64")
def atrous_transpose(f: Fn, d: Draw) -> Calls:
    x, filters = d.x([2, 5, 4, 2]), d.x([3, 2, 3, 2])
    yield f(x, filters, [2, 5, 4, 3], 2, "SAME")
    yield f(x, filters, const([2, 5, 4, 3]), each(1, 3, 12), "SAME")
    yield f(x, filters, [const(2), 9, 6, 3], rate=2, padding="VALID")
    yield f(x, filters, [2, 5, 4, 3], 0, "SAME").rejects("rate")
    yield f(x, filters, each([2, 5, 4], [2, 5, 4, 2], [2, 9, 9, 3]), 2, "SAME").rejects("output_shape")


@cases("nn.depthwise_conv2d", "float32 float64")
def depthwise(f: Fn, d: Draw) -> Calls:
    x, filters = d.x([2, 5, 6, 2]), d.x([2, 3, 2, 2])
    yield f(x, filters, _ONES, "SAME")
    yield f(x, filters, [1, 2, 2, 1], each("VALID", _EXPLICIT), "NHWC", [1, 1])
    yield f(x, filters, _ONES, each("SAME", "VALID", _EXPLICIT), dilations=[3, 2])
    yield f(x, filters, each(1, [1, 1], [1, 2, 1, 1]), "SAME").rejects("strides")
    yield f(x, filters, _ONES, "SAME", dilations=each(2, _ONES, [0, 1])).rejects("dilations")
    yield f(x, d.x([2, 3, 3, 2]), _ONES, "SAME").rejects("filter")


@cases("nn.separable_conv2d", "float32 float64")
def separable(f: Fn, d: Draw) -> Calls:
    x, depthwise, pointwise = d.x([2, 5, 4, 2]), d.x([2, 3, 2, 2]), d.x([1, 1, 4, 3])
    yield f(x, depthwise, pointwise, _ONES, "SAME")
    yield f(x, depthwise, pointwise, [1, 2, 2, 1], each("VALID", _EXPLICIT), data_format="NHWC")
    yield f(x, depthwise, pointwise, _ONES, "SAME", dilations=[2, 2])
    yield f(x, depthwise, each(d.x([2, 1, 4, 3]), d.x([4, 3])), _ONES, "SAME").rejects("pointwise_filter")


@cases("nn.depthwise_conv2d_backprop_input nn.depthwise_conv2d_backprop_filter", "float32 float64")
def depthwise_backprop(f: Fn, d: Draw) -> Calls:
    image, kernel = [2, 4, 3, 2], [2, 2, 2, 2]
    given = (image, d.x(kernel)) if f.name.endswith("input") else (d.x(image), kernel)
    yield f(*given, d.x([2, 4, 3, 4]), _ONES, "SAME")
    yield f(*given, d.x([2, 3, 2, 4]), [1, 2, 2, 1], _EXPLICIT)
    yield f(*given, d.x([2, 4, 3, 4]), _ONES, "VALID").rejects("out_backprop")


@cases("conv", "float32 float64")
def conv(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 5, 4, 2]), d.x([3, 2, 2, 3]), [1, 2, 1, 1], _padding()).differentiates()
    yield f(d.x([2, 3, 4, 3, 2]), d.x([2, 2, 1, 2, 2]), [1] * 5, "SAME").differentiates()
    yield f(d.x([2, 5, 4, 2]), d.x([3, 2, 2, 3]), [1, 1], "SAME").rejects("strides")


@cases("nn.dilation2d nn.erosion2d", "float32 float64 int32")
def morphology(f: Fn, d: Draw) -> Calls:
    x, filters = d.x([2, 5, 4, 2]), d.x([2, 2, 2])
    yield f(x, filters, _ONES, "SAME", "NHWC", _ONES)
    yield f(x, filters, [1, 2, 1, 1], "VALID", "NHWC", [1, 1, 2, 1])
    yield f(x, filters, _ONES, "SAME", "NCHW", _ONES).rejects("data_format")
