"""The image functions that move pixels."""

from gradgap.api.cases.builder import Calls, Draw, Fn, cases, const, each, fixed

_METHODS = ("bilinear", "nearest", "bicubic", "area", "lanczos3", "lanczos5", "gaussian", "mitchellcubic")


@cases("image.resize", "float32 uint8 float64 float16 int32")
def resize(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4, 2]), [5, 3], method=each("bilinear", "nearest"))
    yield f(d.x([5, 4, 2]), [3, 6], method=each(*_METHODS), antialias=each(False, True))
    yield f(d.x([1, 4, 6, 1]), const([3, 3]), method=each("bilinear", "lanczos3"), preserve_aspect_ratio=True)
    yield f(d.x([5, 3, 1]), each((8, 7), [const(4), 9]), preserve_aspect_ratio=each(True, False))
    yield f(d.x([3, 4, 1]), [3, 4])
    yield f(d.x([0, 3, 4, 1]), [2, 2])
    yield f([[[1], [2]], [[3], [4]]], [3, 3])
    yield f(each(d.x([3, 4]), d.x([1, 1, 3, 4, 1])), [2, 2]).rejects("images")
    yield f(d.x([3, 4, 1]), each(2, [2], [2, 2, 2]), preserve_aspect_ratio=each(False, True)).rejects("size")
    yield f(d.x([3, 4, 1]), each([2.5, 2.0], [0, 2], const([2, 2], "int64"))).rejects("size")
    yield f(d.x([3, 4, 1]), [2, 2], method="linear").rejects("method")


@cases("image.resize_with_pad", "float32 uint8")
def resize_with_pad(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4, 1]), 6, 5)
    yield f(d.x([5, 3, 2]), const(4), 6, method=each("nearest", "bicubic"), antialias=each(False, True))
    yield f(d.x([3, 4, 1]), 0, 5).rejects("target_height")
    yield f(d.x([3, 4]), 4, 5).rejects("image")
    yield f(d.x([3, 4, 1]), 4, 5, method="linear").rejects("method")


@cases("image.resize_with_crop_or_pad", "float32 uint8 float64")
def resize_with_crop_or_pad(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 5, 2, 1]), 2, 5)
    yield f(d.x([4, 4, 2]), each(1, 4, const(7)), each(3, const(6)))
    yield f(d.x([3, 4, 1]), 2, each(0, const(-1))).rejects("target_width")
    yield f(each(d.x([3, 4]), d.x([0, 4, 1])), 2, 2).rejects("image")


@cases("image.pad_to_bounding_box", "float32 uint8 float64")
def pad_to_bounding_box(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 2, 3, 2]), 1, 2, 4, 5)
    yield f(d.x([2, 3, 1]), each(0, const(2)), 0, 4, each(3, const(4)))
    yield f(d.x([2, 3, 1]), each(-1, const(-1)), 0, 4, 4).rejects("offset_height")
    yield f(d.x([2, 3, 1]), 0, 2, 4, 4).rejects("target_width")
    yield f(each(d.x([2, 3]), d.x([2, 3, 0])), 0, 0, 4, 4).rejects("image")


@cases("image.crop_to_bounding_box", "float32 uint8 float64")
def crop_to_bounding_box(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 4, 5, 2]), 1, 2, 2, 3)
    yield f(d.x([4, 3, 1]), each(0, const(2)), 0, 2, each(3, const(1)))
    yield f(d.x([4, 3, 1]), 0, each(-1, const(-1)), 2, 2).rejects("offset_width")
    yield f(d.x([4, 3, 1]), 1, 0, each(0, -1, 4), 2).rejects("target_height")
    yield f(each(d.x([4, 3]), d.x([4, 3, 0])), 0, 0, 2, 2).rejects("image")


@cases("image.central_crop", "float32 uint8")
def central_crop(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 5, 8, 1]), 0.5)
    # In float32, 0.6 and 0.8 would give other sizes.
    yield f(d.x([10, 5, 1]), each(0.6, 0.8, 1, 1.0, fixed(const(0.6)), fixed(const(1.0))))
    yield f(d.x([4, 4, 1]), each(0.0, 1.5, fixed(const(1.5)))).rejects("central_fraction")
    yield f(each(d.x([4, 4]), d.x([4, 0, 1])), 0.5).rejects("image")


@cases("image.flip_left_right image.flip_up_down image.transpose image.rot90", "float32 uint8 float64")
def flips(f: Fn, d: Draw) -> Calls:
    yield f(each(d.x([2, 3, 2]), d.x([2, 2, 3, 1])))
    yield f([[[1], [2]], [[3], [4]]])
    yield f(d.x([0, 2, 3, 1]))
    yield f(each(d.x([2, 3]), d.x([1, 1, 2, 3, 1]), d.x([2, 0, 1]))).rejects("image")


@cases("image.rot90")
def turns(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 2]), k=each(0, 2, 3, -1, 5, const(0), const(1), const(2), const(-1)))
    yield f(d.x([2, 2, 3, 1]), k=each(2, 3, d.ints([], 0, 3)))
    yield f(d.x([2, 3, 1]), k=each(1.5, [1], const(1, "int64"))).rejects("k")
    yield f(each(d.x([2, 3]), d.x([1, 1, 2, 3, 1])), k=0).rejects("image")


@cases("image.random_flip_left_right image.random_flip_up_down", "float32 uint8")
def random_flips(f: Fn, d: Draw) -> Calls:
    yield f(each(d.x([2, 2, 1]), d.x([2, 2, 2, 1]))).random()
    yield f(d.x([2, 2, 1]), seed=3).random()
    yield f(d.x([2, 3])).rejects("image")


@cases("image.stateless_random_flip_left_right image.stateless_random_flip_up_down", "float32 uint8")
def stateless_flips(f: Fn, d: Draw) -> Calls:
    yield f(d.x([6, 2, 3, 1]), d.ints([2], 0, 99))
    yield f(
        d.x([2, 3, 2]), seed=each([1, 2], (2, 3), [3, 4], d.ints([2], 0, 99, "int64"), d.ints([2], 0, 99))
    )
    yield f(d.x([2, 3]), [1, 2]).rejects("image")
    yield f(d.x([2, 3, 1]), 1).rejects("seed")


@cases("image.random_crop", "float32 uint8")
def random_crop(f: Fn, d: Draw) -> Calls:
    yield f(d.x([3, 4, 1]), [2, 2, 1]).random()
    yield f(d.x([5]), const([2]), seed=4).random()
    yield f(d.x([3, 4, 1]), each([4, 2, 1], [2, 2])).rejects("size")


@cases("image.stateless_random_crop", "float32 uint8")
def stateless_crop(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 5, 4, 2]), [2, 3, 2, 2], d.ints([2], 0, 99))
    yield f(d.x([6, 5]), each((2, 3), const([6, 5]), [const(2), 0]), seed=[1, 2])
    yield f(d.x([3, 4, 1]), each([4, 2, 1], [2, 2]), [1, 2]).rejects("size")
    yield f(d.x([3, 4]), [2, 2], [1, 2, 3]).rejects("seed")


@cases("image.crop_and_resize", "float32 uint8")
def crop_and_resize(f: Fn, d: Draw) -> Calls:
    boxes = [[0.1, 0.15, 0.8, 0.9], [0.9, -0.3, 0.2, 0.6]]
    yield f(d.x([2, 4, 5, 2]), fixed(const(boxes)), const([1, 0]), [2, 3])
    yield f(
        d.x([1, 4, 5, 1]), boxes, [0, 0], (2, 2), method=each("bilinear", "nearest"), extrapolation_value=0.5
    )
    yield f(d.x([1, 4, 5, 1]), const(boxes[:1]), [0], [2, 2])
    yield f(d.x([1, 4, 5, 1]), boxes, [0, 1], [2, 2]).rejects("box_indices")
    yield f(d.x([1, 4, 5, 1]), boxes, [0, 0], [2, 2], method="area").rejects("method")


@cases("image.extract_glimpse")
def extract_glimpse(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 6, 6, 1]), [2, 2], [[0.0, 0.0], [0.25, -0.25]])
    yield f(
        d.x([1, 4, 5, 2]),
        const([3, 2]),
        [[1, 1]],
        centered=each(True, False),
        normalized=each(True, False),
        noise="zero",
    )
    yield f(d.x([1, 4, 5, 1]), [2, 2], [[0.0, 0.0]], noise="pink").rejects("noise")
    yield f(d.x([4, 5, 1]), [2, 2], [[0.0, 0.0]]).rejects("input")
