"""How the image functions check an image and read its sizes."""

from typing import Any

from gradgap.api.table import equivalent, helper, shared
from gradgap.compiler.signature import Sight
from gradgap.sources.tf_private import tf

IMPL = "ops.image_ops_impl"

helper(f"{IMPL}._AssertGrayscaleImage")


@equivalent(f"{IMPL}._CheckAtLeast3DImage")
def _require_pixels(image: Any, require_static: bool = False) -> list[Any]:
    """Python compares the sizes one by one. Every caller has checked the rank."""
    inner, complaint = image.shape[-3:], "image must have a height, a width and channels above 0"
    if not inner.is_fully_defined():
        tf.debugging.Assert(tf.reduce_all(tf.shape(image)[-3:] > 0), [complaint])
    elif inner.num_elements() == 0:
        raise ValueError(complaint)
    return []


@shared()
def checked_image(image: Any) -> Any:
    if image.shape.rank < 3:
        raise ValueError("image must have at least 3 dimensions")
    _require_pixels(image)
    return image


@equivalent(f"{IMPL}._AssertAtLeast3DImage")
def _checked(image: Any) -> Any:
    """One check for all, so that its paths do not multiply theirs."""
    return checked_image(image)


@equivalent(f"{IMPL}._CheckGrayscaleImage")
def _require_one_channel(image: Any, require_static: bool = False) -> list[Any]:
    """Python's assertions build messages from tensors."""
    complaint = "images must have at least 2 dimensions, the last of size 1"
    if image.shape.rank < 2 or not image.shape[-1:].is_compatible_with([1]):
        raise ValueError(complaint)
    if not image.shape.is_fully_defined():
        tf.debugging.Assert(tf.equal(tf.shape(image)[-1], 1), [complaint])
    return []


@equivalent(f"{IMPL}._ImageDimensions")
def _sizes(image: Any, rank: int) -> Any:
    """Python's list would fork the trace for every rank."""
    if image.shape.is_fully_defined():
        shape = image.shape.with_rank(rank)
        return [shape[axis] for axis in range(rank)]
    return tf.raw_ops.Unpack(value=tf.shape(image), num=rank)


@equivalent(f"{IMPL}._verify_compatible_image_shapes")
def _shapes_of_pair(first: Any, second: Any) -> tuple[Any, Any, list[Any]]:
    """Python loops over the leading sizes, which the ops check as they broadcast."""
    complaint = "the images must have at least 3 dimensions, and agree in the last 3"
    if first.shape.rank < 3 or second.shape.rank < 3:
        raise ValueError(complaint)
    shapes = tf.shape(first), tf.shape(second)
    tf.debugging.Assert(tf.reduce_all(tf.equal(shapes[0][-3:], shapes[1][-3:])), [complaint])
    return *shapes, []


@shared(sees=Sight.RANKS)
def as_batch(images: Any) -> Any:
    if images.shape.rank == 3:
        return tf.raw_ops.ExpandDims(input=images, axis=0)
    if images.shape.rank != 4:
        raise ValueError("images must have 3 or 4 dimensions")
    return images


@shared(sees=Sight.RANKS)
def with_rank_of(batch: Any, images: Any) -> Any:
    return tf.raw_ops.Squeeze(input=batch, axis=[0]) if images.shape.rank == 3 else batch
