"""What the gate cannot see of the image functions. Images.cs has the same cases."""

import pytest
import tensorflow as tf

image = tf.image

LAYERS = {
    "resize": lambda x: image.resize(x, (4, 5), image.ResizeMethod.LANCZOS3),
    "resize in proportion": lambda x: image.resize(x, (4, 4), preserve_aspect_ratio=True),
    "resize_with_pad": lambda x: image.resize_with_pad(x, 5, 5),
    "resize_with_crop_or_pad": lambda x: image.resize_with_crop_or_pad(x, 9, 5),
    "pad_to_bounding_box": lambda x: image.pad_to_bounding_box(x, 1, 2, 9, 11),
    "crop_to_bounding_box": lambda x: image.crop_to_bounding_box(x, 1, 2, 3, 4),
    "central_crop": lambda x: image.central_crop(x, 0.5),
    "transpose": image.transpose,
    "stateless_random_flip_up_down": lambda x: image.stateless_random_flip_up_down(x, (1, 2)),
    "per_image_standardization": image.per_image_standardization,
    "rgb_to_yuv": image.rgb_to_yuv,
    "rgb_to_grayscale and back": lambda x: image.grayscale_to_rgb(image.rgb_to_grayscale(x)),
    "sobel_edges": image.sobel_edges,
    "image_gradients": lambda x: image.image_gradients(x)[0],
}


@pytest.mark.parametrize("name", LAYERS)
def test_the_next_layer_knows_the_sizes_when_only_the_batch_is_unknown(call, name):
    with tf.Graph().as_default():
        shape = LAYERS[name](tf.compat.v1.placeholder(tf.float32, (None, 6, 8, 3))).shape
    assert call("Images.StaticShape", name) == [-1 if size is None else size for size in shape]


@pytest.mark.parametrize(
    ("method", "said"),
    [("DrawOnOneImage", "images must have 4 dimensions"), ("SuppressWithoutClasses", "scores must have 3")],
)
def test_a_rank_that_ends_pythons_process_is_rejected(call, method, said):
    reply = call(f"Images.{method}")
    assert reply.startswith("Argument") and said in reply, reply


def test_the_methods_of_resizing_are_pythons(call):
    expected = [f"{name} {value}" for name, value in vars(image.ResizeMethod).items() if name.isupper()]
    assert sorted(call("Images.Methods")) == sorted(expected)
