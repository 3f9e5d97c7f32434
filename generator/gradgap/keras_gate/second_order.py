"""Second derivatives by finite differences. Python's own are wrong for the normalisations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest import mock

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gradgap.keras_gate import counterparts
from gradgap.keras_gate.case import KerasCase, Labels

# Small enough not to cross a kink, and in float64 that still leaves nine digits.
_STEP = 1e-6
_RESIZE = tf.image.resize


def _direction(number: int, shape: Sequence[int]) -> NDArray[np.float64]:
    """templates/keras/Runner.cs has the same."""
    return np.reshape(np.cos(number + np.arange(np.prod(shape, dtype=int), dtype=float) ** 2), shape)


def _resize(images: Any, size: Any, **options: Any) -> Any:
    """TensorFlow resizes in float32. That is linear, so it is asked only what becomes of each pixel."""
    _, height, width, _ = images.shape
    pixels = np.eye(height * width, dtype=np.float32).reshape(-1, height, width, 1)
    spread = _RESIZE(pixels, size, **options)[..., 0]
    matrix = tf.reshape(tf.cast(spread, images.dtype), (height, width, *spread.shape[1:]))
    return tf.einsum("bhwc,hwyx->byxc", images, matrix)


@contextmanager
def _exact_resizing() -> Iterator[None]:
    def call(layer: Any, images: Any) -> Any:
        return _resize(images, (layer.height, layer.width), method=layer.interpolation)

    with (
        mock.patch.object(tf.compat.v2.image, "resize", _resize),
        mock.patch.object(keras.layers.Resizing, "call", call),
    ):
        yield


def by_differences(
    case: KerasCase,
    layers: counterparts.Layers,
    trainable: Sequence[Any],
    inputs: Sequence[NDArray[Any]],
    watched: Sequence[bool],
    labels: NDArray[Any],
) -> list[NDArray[np.float64]]:
    """How the loss's gradient changes along one direction, for each trainable weight and watched input.

    That is the gradient of a gradient penalty. It comes from a float64 twin of the model.
    """
    with counterparts.floats("float64"):
        twins, loss = counterparts.make_layers(case), counterparts.evaluate(case.loss_object)
        tensors = [tf.constant(x if x.dtype == object else x.astype(np.float64)) for x in inputs]
        # Called one by one, as laying out a model takes longer than all the rest.
        counterparts.forward(case, twins, tensors)
        twin_of = {}
        for layer, twin in zip(layers.values(), twins.values(), strict=True):
            for weight, copy in zip(layer.weights, twin.weights, strict=True):
                twin_of[id(weight)] = copy
                copy.assign(tf.cast(weight, copy.dtype))
            twin.finalize_state()
        variables = [
            tf.Variable(x) if is_watched else x for x, is_watched in zip(tensors, watched, strict=True)
        ]
        sources = [twin_of[id(weight)] for weight in trainable]
        sources += [x for x in variables if isinstance(x, tf.Variable)]
        truth = labels[..., None] if case.labels is Labels.FLAT_BINARY else labels
        start = [source.numpy() for source in sources]

        def gradients(step: float) -> list[NDArray[np.float64]]:
            for number, (source, value) in enumerate(zip(sources, start, strict=True)):
                source.assign(value + step * _direction(number, value.shape))
            for twin in twins.values():
                if getattr(twin, "stateful", False):
                    twin.reset_states()
            with tf.GradientTape() as tape, _exact_resizing():
                x = list(map(tf.convert_to_tensor, variables))
                output = counterparts.forward(case, twins, x, training=case.is_smooth_in_training)
                target = tf.reduce_sum(loss(tf.cast(truth, tf.float64), output))
            found = tape.gradient(target, sources, unconnected_gradients="zero")
            return [tf.convert_to_tensor(each).numpy() for each in found]

        pairs = zip(gradients(_STEP), gradients(-_STEP), strict=True)
        return [(after - before) / (2 * _STEP) for after, before in pairs]
