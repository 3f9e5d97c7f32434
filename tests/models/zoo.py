"""The eight Keras models, each with a batch and a loss."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

keras = tf.keras
layers = keras.layers
BATCH = 4
CLASSES = 5


@dataclass(frozen=True)
class Problem:
    model: keras.Model
    inputs: np.ndarray
    labels: np.ndarray
    loss_function: keras.losses.Loss

    def loss(self) -> tf.Tensor:
        outputs = self.model(tf.constant(self.inputs), training=True)
        return self.loss_function(tf.constant(self.labels), outputs)


def _normal(*shape: int) -> np.ndarray:
    return np.random.normal(size=(BATCH, *shape)).astype("float32")


def _classifier(model: keras.Model, inputs: np.ndarray) -> Problem:
    labels = np.random.randint(CLASSES, size=BATCH, dtype="int32")
    return Problem(model, inputs, labels, keras.losses.SparseCategoricalCrossentropy(from_logits=True))


def mlp() -> Problem:
    dense = [layers.Dense(16, "elu"), layers.Dense(16, "selu"), layers.Dense(3)]
    return Problem(
        keras.Sequential([keras.Input((8,)), *dense]), _normal(8), _normal(3), keras.losses.Huber()
    )


def transformer() -> Problem:
    tokens = keras.Input((6,), dtype="int32")
    x = layers.Embedding(20, 16, embeddings_initializer=keras.initializers.RandomNormal(stddev=1))(tokens)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(num_heads=2, key_dim=8)(x, x))
    # With so small an epsilon Keras does not fuse the op, so both of its forms are here.
    x = layers.LayerNormalization(epsilon=1e-6)(x + layers.Dense(16)(layers.Dense(32, "gelu")(x)))
    logits = layers.Dense(CLASSES)(layers.GlobalAveragePooling1D()(x))
    return _classifier(keras.Model(tokens, logits), np.random.randint(20, size=(BATCH, 6), dtype="int32"))


def gru() -> Problem:
    stack = [keras.Input((5, 4)), layers.GRU(8, unroll=True), layers.Dense(CLASSES)]
    return _classifier(keras.Sequential(stack), _normal(5, 4))


def conv3d() -> Problem:
    stack = [
        keras.Input((8, 8, 8, 2)),
        layers.Conv3D(4, 3, padding="same", activation="relu"),
        layers.MaxPool3D(),
        layers.Conv3D(4, 3, activation="relu"),
        layers.Flatten(),
        layers.Dense(CLASSES),
    ]
    return _classifier(keras.Sequential(stack), _normal(8, 8, 8, 2))


def unet() -> Problem:
    def conv(x: tf.Tensor, filters: int) -> tf.Tensor:
        return layers.Conv2D(filters, 3, padding="same", activation="relu")(x)

    image = keras.Input((16, 16, 3))
    top = conv(image, 4)
    middle = conv(layers.MaxPool2D()(top), 8)
    x = conv(layers.MaxPool2D()(middle), 16)
    x = conv(layers.Concatenate()([layers.UpSampling2D(interpolation="bilinear")(x), middle]), 8)
    x = conv(layers.Concatenate()([layers.Conv2DTranspose(4, 3, strides=2, padding="same")(x), top]), 4)
    model = keras.Model(image, layers.Conv2D(1, 1)(x))
    mask = (_normal(16, 16, 1) > 0).astype("float32")
    return Problem(model, _normal(16, 16, 3), mask, keras.losses.BinaryCrossentropy(from_logits=True))


def causal_conv1d() -> Problem:
    convs = [
        layers.Conv1D(6, 2, padding="causal", dilation_rate=rate, activation="tanh") for rate in (1, 2, 4)
    ]
    model = keras.Sequential([keras.Input((15, 3)), *convs, layers.Conv1D(1, 1)])
    return Problem(model, _normal(15, 3), _normal(15, 1), keras.losses.MeanSquaredError())


def _application(build: Callable[..., keras.Model], low: float, high: float) -> Problem:
    # At 64x64 the last batch normalisation still sees 16 values a channel.
    model = build(weights=None, input_shape=(64, 64, 3), classes=CLASSES, classifier_activation=None)
    for layer in model.layers:
        if isinstance(layer, layers.Dropout):
            layer.rate = 0.0
    return _classifier(model, np.random.uniform(low, high, (BATCH, 64, 64, 3)).astype("float32"))


MODELS: dict[str, Callable[[], Problem]] = {
    "MLP": mlp,
    "Transformer": transformer,
    "GRU": gru,
    "Conv3D": conv3d,
    "U-Net": unet,
    "Causal Conv1D": causal_conv1d,
    "MobileNetV2": lambda: _application(keras.applications.MobileNetV2, -1, 1),
    "EfficientNetB0": lambda: _application(keras.applications.EfficientNetB0, 0, 255),
}


def build(name: str) -> Problem:
    keras.backend.clear_session()
    keras.utils.set_random_seed(0)
    problem = MODELS[name]()
    # Biases of 0 and scales of 1 would hide a gradient that forgets them.
    for weight in problem.model.trainable_weights:
        if np.ptp(weight.numpy()) == 0:
            weight.assign_add(np.random.normal(scale=0.1, size=weight.shape).astype("float32"))
    return problem
