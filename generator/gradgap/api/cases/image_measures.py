"""The image functions that measure."""

from gradgap.api.cases.builder import Calls, Draw, Fn, Input, cases, const, each
from gradgap.api.cases.image_colour import pixels


def _alike(d: Draw, *shape: int) -> tuple[Input, Input, float]:
    """Two images that correlate at every scale, and their range."""
    peak = 255 if d.dtype == "uint8" else 1.0
    first = d.rng.uniform(0.1, 0.9, shape)
    return d.of(first * peak), d.of((0.8 * first + d.rng.uniform(0, 0.1, shape)) * peak), peak


@cases("image.psnr", "float32 uint8 float64")
def psnr(f: Fn, d: Draw) -> Calls:
    yield f(*_alike(d, 2, 2, 3, 1))
    yield f(pixels(d, 2, 3, 2), each(pixels(d, 2, 3, 2), pixels(d, 2, 2, 3, 2)), max_val=each(2, const(1.5)))
    yield f(pixels(d, 2, 3, 2), each(pixels(d, 2, 3, 1), pixels(d, 3, 2)), 1.0).rejects("a", "b")
    yield f(pixels(d, 2, 2, 3, 1), pixels(d, 3, 2, 3, 1), 1.0).rejects("a", "b")


@cases("image.ssim", "float32 uint8 float64")
def ssim(f: Fn, d: Draw) -> Calls:
    yield f(*_alike(d, 2, 4, 5, 2), filter_size=3)
    yield f(*_alike(d, 11, 12, 1))
    yield f(
        *_alike(d, 4, 4, 1),
        filter_size=2,
        filter_sigma=0.8,
        k1=0.05,
        k2=0.1,
        return_index_map=each(True, False),
    )
    yield f(pixels(d, 2, 1, 3, 3, 1), pixels(d, 2, 3, 3, 1), const(1.5), filter_size=3)
    yield f(*_alike(d, 10, 12, 1)).rejects("filter_size")
    yield f(pixels(d, 4, 4, 1), each(pixels(d, 4, 4, 2), pixels(d, 4, 4)), 1.0, filter_size=3).rejects(
        "img1", "img2"
    )


@cases("image.ssim_multiscale", "float32 uint8")
def ssim_multiscale(f: Fn, d: Draw) -> Calls:
    yield f(*_alike(d, 2, 5, 6, 1), power_factors=(0.4, 0.6), filter_size=3)
    yield f(*_alike(d, 17, 18, 1), filter_size=2)
    yield f(
        *_alike(d, 5, 5, 2),
        each([1], const([0.2, 0.3, 0.5])),
        filter_size=2,
        filter_sigma=0.8,
        k1=0.05,
        k2=0.1,
    )
    yield f(*_alike(d, 12, 12, 1)).rejects("filter_size")
    yield f(*_alike(d, 4, 4, 1), power_factors=[], filter_size=2).rejects("power_factors")
    yield f(*_alike(d, 2, 2, 1), power_factors=[0.1] * 7, filter_size=1).not_compiled()


@cases("image.total_variation", "float32 float64 int32")
def total_variation(f: Fn, d: Draw) -> Calls:
    yield f(each(d.distinct([3, 2, 2]), d.distinct([2, 2, 3, 1])))
    yield f(d.x([2, 3])).rejects("images")


@cases("image.image_gradients", "float32 float64 int32")
@cases("image.sobel_edges", "float32 float64")
def edges(f: Fn, d: Draw) -> Calls:
    yield f(d.x([2, 3, 4, 2]))
    yield f(d.x([1, 2, 2, 1]))
    yield f(d.x([3, 4, 2])).rejects("image")
