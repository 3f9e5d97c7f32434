"""The image functions that move pixels: resizing, crops, pads, flips and turns."""

from collections.abc import Callable
from typing import Any

from gradgap.api.families.image_checks import IMPL, as_batch, checked_image, with_rank_of
from gradgap.api.table import equivalent, function, rule, shared
from gradgap.compiler.signature import FLOAT, INT, TENSOR, Sight, choice
from gradgap.sources.tf_private import tf

_METHODS = choice(
    "bilinear", "nearest", "bicubic", "area", "lanczos3", "lanczos5", "gaussian", "mitchellcubic"
)

function("tf.image.resize", method=_METHODS, sees=Sight.NOTHING)
function("tf.image.pad_to_bounding_box", "tf.image.crop_to_bounding_box")
function("tf.image.resize_with_pad", "tf.image.resize_with_crop_or_pad", sees=Sight.RANKS)
function("tf.image.flip_left_right", "tf.image.flip_up_down", sees=Sight.RANKS)
function("tf.image.random_flip_left_right", "tf.image.random_flip_up_down", sees=Sight.RANKS)
function(
    "tf.image.stateless_random_flip_left_right", "tf.image.stateless_random_flip_up_down", sees=Sight.RANKS
)
function("tf.image.random_crop", "tf.image.stateless_random_crop", sees=Sight.NOTHING)
function("tf.image.crop_and_resize", extrapolation_value=FLOAT, sees=Sight.NOTHING)
function("tf.image.extract_glimpse", sees=Sight.NOTHING)


@shared(sees=Sight.NOTHING)
def _fitted_size(batch: Any, size: Any) -> Any:
    """The largest within `size` that has the images' aspect ratio."""
    shape = tf.shape(batch)  # a graph can work out one known size of it, but not a slice
    current = tf.cast(tf.stack([shape[1], shape[2]]), tf.float32)
    scale = tf.reduce_min(tf.cast(tf.ensure_shape(size, [2]), tf.float32) / current)
    return tf.raw_ops.Cast(x=tf.round(scale * current), DstT=tf.int32)


@equivalent(f"{IMPL}._resize_images_common")
def _resized(
    images: Any, resizer: Callable[..., Any], size: Any, preserve_aspect_ratio: bool, **_: Any
) -> Any:
    """Python's forks on the rank and the sizes would be repeated for each method."""
    batch, size = as_batch(images), tf.convert_to_tensor(size, tf.int32)
    return with_rank_of(resizer(batch, _fitted_size(batch, size) if preserve_aspect_ratio else size), images)


@rule(
    "tf.image.central_crop",
    "Python checks the fraction, and keeps its precision, only where it can read it",
    central_fraction=FLOAT | TENSOR,
    sees=Sight.RANKS,
)
def _central_crop(image: Any, central_fraction: Any) -> Any:
    complaint = "central_fraction must be above 0 and at most 1"
    if not isinstance(central_fraction, float):
        tf.debugging.Assert((central_fraction > 0) & (central_fraction <= 1), [complaint])
    elif not 0 < central_fraction <= 1:
        raise ValueError(complaint)
    elif central_fraction == 1:
        return tf.convert_to_tensor(image)
    else:
        central_fraction = tf.convert_to_tensor(central_fraction, tf.float64)
    return tf.image.central_crop(checked_image(image), central_fraction)


@rule("tf.image.transpose", "the tracer hides the rank from a function of this name", sees=Sight.RANKS)
def _transpose(image: Any) -> Any:
    if image.shape.rank > 4:
        raise ValueError("image must have 3 or 4 dimensions")
    return tf.raw_ops.Transpose(
        x=checked_image(image), perm=[1, 0, 2] if image.shape.rank == 3 else [0, 2, 1, 3]
    )


@rule(
    "tf.image.rot90",
    "Python branches with ops even on a plain k, which hides the result's sizes from a graph",
    k=INT | TENSOR,
    sees=Sight.RANKS,
)
def _rot90(image: Any, k: Any) -> Any:
    if not isinstance(k, int):
        k = tf.ensure_shape(tf.convert_to_tensor(k, tf.int32), []) % 4
        turned = tf.cond(k >= 2, lambda: _turned(image, 2), lambda: _turned(image, 0))
        return tf.cond(tf.equal(k % 2, 1), lambda: _turned(turned, 1), lambda: turned)
    return _turned(image, k % 4)


@shared(quarters=INT, sees=Sight.RANKS)
def _turned(image: Any, quarters: Any) -> Any:
    if quarters == 1:
        return tf.image.transpose(tf.image.flip_left_right(image))
    if quarters == 2:
        return tf.image.flip_up_down(tf.image.flip_left_right(image))
    if quarters == 3:
        return tf.image.flip_left_right(tf.image.transpose(image))
    if image.shape.rank > 4:
        raise ValueError("image must have 3 or 4 dimensions")
    return checked_image(image)
