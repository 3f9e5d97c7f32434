"""tf.nn: pooling and local response normalization."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, dt, each

_RATIOS = [1.0, 1.5, 1.4, 1.0]


@cases("nn.avg_pool1d nn.max_pool1d nn.avg_pool nn.max_pool", "float32 float64")
def pool1d(f: Fn, d: Draw) -> Calls:
    x = d.distinct([2, 7, 2])
    yield f(x, 2, 2, "SAME")
    yield f(x, ksize=[3], strides=each(None, [1, 2, 1]), padding="VALID", data_format="NWC")
    yield f(x, [2, 2], 1, "SAME").rejects("ksize")


@cases("nn.avg_pool2d nn.max_pool2d nn.avg_pool nn.max_pool", "float32 float16")
def pool2d(f: Fn, d: Draw) -> Calls:
    x = d.distinct([2, 5, 4, 2])
    yield f(x, 2, 2, "SAME")
    yield f(x, ksize=each((3, 2), [1, 2, 3, 1]), strides=[2, 1], padding=each("SAME", "VALID"))
    yield f(x, [2], [1, 1, 2, 1], "VALID", data_format=each(None, "NHWC"))
    yield f(x, [2, 2, 2], 1, "SAME").rejects("ksize")
    yield f(x, 2, 1, "same").rejects("padding")
    yield f(d.x([4, 4]), 2, 2, "SAME").rejects("input")


@cases("nn.avg_pool3d nn.max_pool3d nn.avg_pool nn.max_pool")
def pool3d(f: Fn, d: Draw) -> Calls:
    x = d.distinct([1, 3, 4, 3, 2])
    yield f(x, 2, 2, "SAME")
    yield f(x, [2, 3, 1], [1, 1, 1, 2, 1], "VALID", "NDHWC")
    yield f(x, 2, [2, 2], "SAME").rejects("strides")


@cases("nn.max_pool nn.max_pool1d")
def explicit1d(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([2, 5, 2]), 3, 2, [[0, 0], [1, 2], [0, 0]])
    yield f(d.distinct([2, 5, 2]), 3, 2, [[1, 2]]).rejects("padding")


@cases("nn.max_pool nn.max_pool2d")
def explicit2d(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([2, 5, 4, 2]), 3, 2, [[0, 0], [1, 2], [0, 1], [0, 0]])
    yield f(d.distinct([1, 2, 2, 2, 1]), 2, 2, [[0, 0]] * 5).rejects("padding")


@cases("nn.max_pool_with_argmax", "float32 float64")
def with_argmax(f: Fn, d: Draw) -> Calls:
    x = d.distinct([2, 5, 4, 2])
    yield f(x, 2, 2, "SAME", include_batch_in_index=each(False, True))
    yield f(x, [3, 2], [1, 2, 1, 1], "VALID", output_dtype=dt.int64)
    yield f(x, 2, 2, "SAME", "NCHW").rejects("data_format")


@cases("nn.pool")
def pool(f: Fn, d: Draw) -> Calls:
    line, image, volume = d.distinct([2, 7, 2]), d.distinct([2, 5, 6, 2]), d.distinct([1, 3, 4, 3, 1])
    yield f(image, [2, 3], each("AVG", "MAX"))
    yield f(image, [2, 3], each("AVG", "MAX"), [2, 2], "SAME", "NHWC", [1, 1])
    yield f(image, [2, 2], each("AVG", "MAX"), dilations=[2, 3])
    yield f(line, [3], "MAX", strides=[2], padding="SAME", data_format="NWC")
    yield f(line, [2], "AVG", strides=[1], dilations=[3])
    yield f(volume, [2, 2, 1], "AVG", dilations=each(None, [1, 2, 2]))
    yield f(image, each([2], [], 2), "MAX").rejects("window_shape")
    yield f(image, [2, 2], "SUM").rejects("pooling_type")
    yield f(image, [2, 2], "MAX", each([1, 3], [1], [0, 1])).rejects("strides")
    yield f(volume, [2, 1, 2], "MAX", [1, 2, 1]).rejects("strides")
    yield f(image, [2, 2], "MAX", [2, 2], dilations=[2, 2]).rejects("strides", "dilations")
    yield f(image, [2, 2], "MAX", padding="SAME", dilations=[2, 2]).rejects("padding", "dilations")
    yield f(line, [2], "MAX", data_format="NHWC").rejects("data_format")


@cases("nn.fractional_avg_pool nn.fractional_max_pool", "float32 float64")
def fractional(f: Fn, d: Draw) -> Calls:
    x = d.distinct([1, 6, 5, 2])
    yield f(x, [1, 2, 2.5, 1], seed=5).random()
    yield f(x, _RATIOS, pseudo_random=each(False, True), overlapping=True).random()
    yield f(x, each([1.0, 0.5, 1.5, 1.0], [1.5, 1.5], [2.0, 1.5, 1.5, 2.0])).rejects("pooling_ratio")


@cases("nn.fractional_max_pool")
def one_ratio(f: Fn, d: Draw) -> Calls:
    yield f(d.distinct([1, 6, 4, 2]), 2)
    yield f(d.distinct([1, 6, 4, 2]), each(0.5, [1.0, 1.5, 1.5, 2.0])).rejects("pooling_ratio")


@cases("nn.lrn", "float32 float16")
def local_response(f: Fn, d: Draw) -> Calls:
    yield f(d.x([1, 2, 2, 4]))
    yield f(d.x([1, 2, 2, 4]), depth_radius=1, bias=2, alpha=0.1, beta=0.75)
    yield f(d.x([2, 4])).rejects("input")
