"""The image functions that change the values of pixels."""

from typing import Any

import numpy as np

from gradgap.api.cases.builder import Calls, Draw, Fn, Input, cases, const, dt, each, fixed

_INTEGERS = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64")


def pixels(d: Draw, *shape: int) -> Input:
    return d.x(list(shape), (0, 255) if d.dtype == "uint8" else (0.1, 0.9))


@cases("image.convert_image_dtype", _INTEGERS)
def from_integers(f: Fn, d: Draw) -> Calls:
    most = int(np.iinfo(d.dtype).max)
    image = d.of(np.array([0, 1, most // 3, most], d.dtype))
    yield f(image, each(dt.float32, dt.uint8, dt.int32))
    yield f(image, each(dt.float16, dt.float64, dt.int8, dt.uint16, dt.int64, dt.uint64))
    yield f(const([-32768, -3, 200, 32767], "int16"), each(dt.uint8, dt.uint16, dt.int32), saturate=True)
    yield f(image, each(dt.bool, dt.complex64)).rejects("dtype")
    yield f(const([True]), dt.float32).rejects("image")


@cases("image.convert_image_dtype", "float32 float64 float16")
def from_reals(f: Fn, d: Draw) -> Calls:
    yield f(pixels(d, 2, 2, 3), each(dt.uint8, dt.float32))
    yield f(
        pixels(d, 4), each(dt.float64, dt.int8, dt.uint16, dt.int16, dt.int32, dt.uint32, dt.int64, dt.uint64)
    )
    yield f(d.of([-0.5, 0.0, 0.5, 1.0, 1.5]), each(dt.uint8, dt.int16, dt.int32), saturate=True)
    yield f(each([0.25, 1.0], 0.5), dt.uint8)


@cases("image.adjust_brightness", "float32 uint8 float64 float16")
def brightness(f: Fn, d: Draw) -> Calls:
    yield f(pixels(d, 2, 2, 3), 0.3)
    yield f(pixels(d, 2, 1, 2, 3), each(-1, const(0.1), [0.1, 0.2, 0.3]))
    yield f(const([True]), 0.1).rejects("image")


@cases("image.adjust_contrast", "float32 uint8 float64")
def contrast(f: Fn, d: Draw) -> Calls:
    yield f(pixels(d, 2, 2, 3), 1.7)
    yield f(pixels(d, 2, 1, 2, 1), each(2, fixed(const(0.5))))
    yield f(pixels(d, 2, 2), 2.0).rejects("images")
    yield f(pixels(d, 2, 2, 1), [1.0, 2.0]).rejects("contrast_factor")


@cases("image.adjust_gamma", "float32 uint8 float64 float16")
def gamma(f: Fn, d: Draw) -> Calls:
    yield f(pixels(d, 2, 2, 3), 0.7, 1.2)
    yield f(pixels(d, 2, 3))
    yield f(pixels(d, 2, 3), gamma=each(2, const(0.5)), gain=each(2, const(0.5)))
    yield f(pixels(d, 2, 3), gamma=each(-1.0, const(-1.0))).rejects("gamma")


@cases("image.adjust_hue image.adjust_saturation", "float32 uint8 float64")
def hue_and_saturation(f: Fn, d: Draw) -> Calls:
    yield f(pixels(d, 2, 2, 3), 0.3)
    yield f(pixels(d, 2, 1, 2, 3), each(1, fixed(const(0.6))))
    yield f(each(pixels(d, 2, 3), pixels(d, 2, 2, 1)), 0.3).rejects("image")
    if f.name.endswith("hue"):
        yield f(pixels(d, 2, 2, 3), each(1.5, -2, fixed(const(-1.5)))).rejects("delta")


@cases("image.adjust_jpeg_quality", "uint8 float32")
def jpeg_quality(f: Fn, d: Draw) -> Calls:
    yield f(pixels(d, 4, 5, 3), 75)
    yield f(pixels(d, 4, 5, 1), const(20))
    yield f(pixels(d, 4, 5, 3), 101).rejects("jpeg_quality")
    yield f(each(pixels(d, 1, 4, 5, 3), pixels(d, 4, 5, 2)), 75).rejects("image")


@cases("image.per_image_standardization", "float32 uint8 float64")
def standardization(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 2, 3, 2]))
    yield f(each(d.x([2, 3, 1]), d.x([2, 1, 2, 2, 1]), d.x([2, 2, 1], (0.4, 0.5))))
    yield f(const(np.full([2, 2, 1], 7), "uint8"))
    yield f(each(d.x([2, 3]), d.x([2, 0, 1]))).rejects("image")


@cases("image.rgb_to_grayscale", "float32 uint8 float64")
@cases("image.rgb_to_hsv image.hsv_to_rgb", "float32 float64")
@cases("image.rgb_to_yiq image.yiq_to_rgb image.rgb_to_yuv image.yuv_to_rgb", "float32 float64")
def colour_spaces(f: Fn, d: Draw) -> Calls:
    yield f(pixels(d, 2, 2, 3))
    yield f(each(pixels(d, 3), pixels(d, 2, 1, 2, 3), [[0.2, 0.5, 0.7]]))
    yield f(pixels(d, 2, 2, 4)).rejects("images")
    if not f.name.endswith("grayscale"):
        yield f(pixels(d.to("uint8"), 2, 2, 3)).rejects("images")


@cases("image.grayscale_to_rgb", "float32 uint8")
def from_grayscale(f: Fn, d: Draw) -> Calls:
    yield f(each(pixels(d, 2, 3, 1), pixels(d, 2, 1, 2, 1)))
    yield f(each(pixels(d, 2, 2, 3), pixels(d, 1))).rejects("images")


def _ranges(f: Fn) -> tuple[dict[str, Any], list[tuple[dict[str, Any], str]]]:
    """Good arguments, and bad ones with the name of the culprit."""
    if f.name.endswith(("brightness", "hue")):
        too_large = [({"max_delta": 0.6}, "max_delta")] if f.name.endswith("hue") else []
        return {"max_delta": 0.3}, [({"max_delta": -0.1}, "max_delta"), *too_large]
    if f.name.endswith("quality"):
        low, high = "min_jpeg_quality", "max_jpeg_quality"
        return {low: 20, high: 90}, [({low: 50, high: 50}, low), ({low: 50, high: 101}, high)]
    return {"lower": 0.5, "upper": 2}, [
        ({"lower": 1, "upper": 1}, "upper"),
        ({"lower": -1, "upper": 1}, "lower"),
    ]


_JITTERS = ("brightness", "contrast", "hue", "saturation", "jpeg_quality")


@cases([f"image.random_{kind}" for kind in _JITTERS], "float32 uint8")
def jitters(f: Fn, d: Draw) -> Calls:
    good, bad = _ranges(f)
    yield f(pixels(d, 1, 2, 3), **good).random()
    yield f(pixels(d, 2, 1, 3), **good, seed=5).random()
    for arguments, culprit in bad:
        yield f(pixels(d, 2, 2, 3), **arguments).rejects(culprit)


@cases([f"image.stateless_random_{kind}" for kind in _JITTERS], "float32 uint8")
def stateless_jitters(f: Fn, d: Draw) -> Calls:
    good, bad = _ranges(f)
    yield f(pixels(d, 2, 2, 3), **good, seed=d.ints([2], 0, 99))
    yield f(pixels(d, *([] if "jpeg" in f.name else [2]), 2, 1, 3), **good, seed=(1, 2))
    yield f(pixels(d, 2, 2, 3), **good, seed=1).rejects("seed")
    for arguments, culprit in bad:
        yield f(pixels(d, 2, 2, 3), **arguments, seed=[1, 2]).rejects(culprit)
