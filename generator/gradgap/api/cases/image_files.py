"""The image functions on encoded images."""

import struct

import numpy as np

from gradgap.api.cases.builder import Calls, Draw, Fn, Input, cases, const, dt, each
from gradgap.api.cases.image_colour import pixels
from gradgap.sources.tf_private import tf


def _file(*parts: bytes) -> Input:
    return const(np.array(b"".join(parts), object), "string")


def _jpeg(d: Draw) -> Input:
    return _file(tf.io.encode_jpeg(d.rng.integers(0, 256, [8, 12, 3], np.uint8)).numpy())


def _png(d: Draw) -> Input:
    return _file(tf.io.encode_png(d.rng.integers(0, 256, [2, 3, 4], np.uint8)).numpy())


def _bmp(d: Draw) -> Input:
    """Two rows of four pixels."""
    header = struct.pack("<2sI4xIIiiHH24x", b"BM", 78, 54, 40, 4, 2, 1, 24)
    return _file(header, d.rng.bytes(24))


def _gif(d: Draw) -> Input:
    """Two frames of 2 by 3. With 128 colours a code is a byte: 128 starts a frame and 129 ends it."""
    screen = struct.pack("<6sHHB2x", b"GIF89a", 3, 2, 0xF6)
    start = struct.pack("<c4xHHxBBB", b",", 3, 2, 7, 8, 128)
    frames = [start + bytes([*d.rng.integers(0, 128, 6), 129, 0]) for _ in range(2)]
    return _file(screen, d.rng.bytes(3 * 128), *frames, b";")


@cases("image.decode_image")
def any_format(f: Fn, d: Draw) -> Calls:
    yield f(each(_jpeg(d), _png(d), _bmp(d), _gif(d)))
    yield f(_png(d), channels=3, dtype=each(dt.float32, dt.uint16, dt.float64, dt.int32))
    yield f(_gif(d), expand_animations=False)
    yield f(_png(d), channels=2).rejects("channels")


@cases("image.decode_jpeg")
def jpeg(f: Fn, d: Draw) -> Calls:
    yield f(_jpeg(d), channels=each(0, 1))
    yield f(
        _jpeg(d),
        ratio=2,
        fancy_upscaling=False,
        try_recover_truncated=True,
        acceptable_fraction=0.5,
        dct_method="INTEGER_ACCURATE",
    )
    yield f(_jpeg(d), ratio=3).rejects("ratio")


@cases("image.decode_and_crop_jpeg")
def part_of_jpeg(f: Fn, d: Draw) -> Calls:
    yield f(_jpeg(d), each([1, 2, 3, 4], const([0, 0, 2, 2])), channels=3)
    yield f(_jpeg(d), [6, 0, 4, 4]).rejects("crop_window")


@cases("image.decode_png")
def png(f: Fn, d: Draw) -> Calls:
    yield f(_png(d))
    yield f(_png(d), channels=1, dtype=dt.uint16)
    yield f(_png(d), dtype=dt.float32).rejects("dtype")


@cases("image.decode_bmp image.decode_gif")
def bmp_and_gif(f: Fn, d: Draw) -> Calls:
    yield f(_bmp(d) if f.name.endswith("bmp") else _gif(d))


@cases("image.extract_jpeg_shape")
def jpeg_shape(f: Fn, d: Draw) -> Calls:
    yield f(_jpeg(d), output_type=each(dt.int32, dt.int64))


@cases("image.decode_image image.decode_jpeg image.decode_png image.decode_bmp image.decode_gif")
@cases("image.extract_jpeg_shape")
def not_an_image(f: Fn, d: Draw) -> Calls:
    yield f("some text").rejects("contents")


@cases("image.is_jpeg")
def is_jpeg(f: Fn, d: Draw) -> Calls:
    yield f(each(_jpeg(d), _png(d), _file(b"\xff\xd8"), "text", d.x([2], dtype="string")))
    yield f(d.x([2])).rejects("contents")


@cases("image.encode_jpeg", "uint8")
def to_jpeg(f: Fn, d: Draw) -> Calls:
    yield f(pixels(d, 4, 5, 3))
    yield f(
        pixels(d, 4, 5, 1),
        format="grayscale",
        quality=50,
        progressive=True,
        optimize_size=True,
        chroma_downsampling=False,
        density_unit="cm",
        x_density=72,
        y_density=96,
        xmp_metadata="note",
    )
    yield f(each(pixels(d, 4, 5, 2), d.x([4, 5, 3], dtype="float32"))).rejects("image")


@cases("image.encode_png", "uint8 uint16")
def to_png(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4]))
    yield f(d.x([2, 2, 3, 1]), compression=9)
    yield f(each(d.x([2, 3]), d.x([2, 3, 1], dtype="float32"))).rejects("image")
