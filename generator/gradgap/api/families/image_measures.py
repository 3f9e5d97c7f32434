"""The image functions that measure: differences between images, and within one."""

from typing import Any

from gradgap.api.families.image_checks import IMPL
from gradgap.api.table import function, helper, rule, shared
from gradgap.compiler.signature import FLOAT, TENSOR, Sight
from gradgap.compiler.trace.paths import Unsupported
from gradgap.sources.tf_private import private_member, tf

_MOST_SCALES = 6
_WINDOW: dict[str, Any] = {"filter_sigma": FLOAT, "k1": FLOAT, "k2": FLOAT}

helper(f"{IMPL}._ssim_per_channel", sees=Sight.NOTHING, max_val=TENSOR, **_WINDOW)
function("tf.image.ssim", sees=Sight.RANKS, **_WINDOW)
function("tf.image.psnr", "tf.image.total_variation", sees=Sight.RANKS)
function("tf.image.image_gradients", returns=("dy", "dx"), sees=Sight.RANKS)
function("tf.image.sobel_edges", sees=Sight.NOTHING)


@shared(sees=Sight.NOTHING)
def _halved(images: Any) -> Any:
    """An odd size first repeats its last row or column."""
    shape = tf.shape(images)
    batch = tf.reshape(images, tf.concat([[-1], shape[-3:]], 0))
    even = tf.raw_ops.MirrorPad(
        input=batch, paddings=[[0, 0], [0, shape[-3] % 2], [0, shape[-2] % 2], [0, 0]], mode="SYMMETRIC"
    )
    small = tf.raw_ops.AvgPool(value=even, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
    return tf.reshape(small, tf.concat([shape[:-3], tf.shape(small)[1:]], 0))


@rule("tf.image.ssim_multiscale", "the paths of Python's scales multiply", sees=Sight.SIZES, **_WINDOW)
def _ssim_multiscale(img1: Any, img2: Any, max_val: Any, power_factors: Any, **window: Any) -> Any:
    if power_factors.shape.rank != 1 or power_factors.shape[0] == 0:
        raise ValueError("power_factors must be a list of at least one number")
    if power_factors.shape[0] > _MOST_SCALES:
        raise Unsupported("it was not compiled for so many scales")
    private_member(f"{IMPL}._verify_compatible_image_shapes")(img1, img2)
    values = img1, img2, tf.cast(max_val, img1.dtype)
    first, second, peak = (tf.image.convert_image_dtype(each, tf.float32) for each in values)
    compare, contrasts = private_member(f"{IMPL}._ssim_per_channel"), []
    for _ in range(power_factors.shape[0].pin() - 1):
        contrasts.append(compare(first, second, peak, **window)[1])
        first, second = _halved(first), _halved(second)
    scales = tf.nn.relu(tf.stack([*contrasts, compare(first, second, peak, **window)[0]], axis=-1))
    return tf.reduce_mean(tf.reduce_prod(scales ** tf.convert_to_tensor(power_factors, tf.float32), -1), -1)
