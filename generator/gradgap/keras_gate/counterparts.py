"""Builds a case in Python's Keras, where some things have another name than in the binding."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from gradgap.keras_gate.case import Both, Call, Input, KerasCase, Node, Style

_ACTIVATION_LAYERS = {
    "SELU": "selu",
    "Softplus": "softplus",
    "HardSigmoid": "hard_sigmoid",
    "Softsign": "softsign",
    "Swish": "swish",
    "Tanh": "tanh",
    "Exponential": "exponential",
}
# Only oneDNN runs these with the channels first, and not every processor has that.
_CHANNELS_LAST_ONLY = ("Conv", "DepthwiseConv", "MaxPooling", "AveragePooling")


def _focal(from_logits: bool = False, alpha: float = 0.25, gamma: float = 2, reduction: str = "none") -> Any:
    """Keras 2.15 has it under another name, and takes the mean where the binding, after Addons, sums."""

    def per_sample(truth: Any, output: Any) -> Any:
        mean = keras.losses.binary_focal_crossentropy(truth, output, True, alpha, gamma, from_logits)
        return mean * output.shape[-1]

    return keras.src.losses.LossFunctionWrapper(per_sample, reduction=reduction)


def _transposed(*args: Any, output_padding: str = "valid", **kwargs: Any) -> Any:
    return keras.layers.Conv2DTranspose(*args, padding=output_padding, **kwargs)


def _adamw(*args: Any, no_decay_params: list[str] | None = None, **kwargs: Any) -> Any:
    optimizer = keras.optimizers.AdamW(*args, **kwargs)
    optimizer.exclude_from_weight_decay(var_names=no_decay_params)
    return optimizer


_RENAMED: dict[str, Callable[..., Any]] = {
    "layers.ReLU6": lambda: keras.layers.ReLU(6),
    "layers.Conv2DTranspose": _transposed,
    "layers.preprocessing.Resizing": keras.layers.Resizing,
    "losses.SigmoidFocalCrossEntropy": _focal,
    "optimizers.AdamW": _adamw,
}


def evaluate(value: Any) -> Any:
    match value:
        case Both():
            return value.python(keras)
        case Call():
            return _call(value)
        case list():
            return list(map(evaluate, value))
        case np.ndarray():
            return value.item() if value.size == 1 else value.tolist()
        case _:
            return value


def _call(call: Call) -> Any:
    module, _, name = call.path.partition(".")
    args, kwargs = list(map(evaluate, call.args)), {key: evaluate(each) for key, each in call.kwargs.items()}
    if name in _ACTIVATION_LAYERS:
        return keras.layers.Activation(_ACTIVATION_LAYERS[name])
    make = _RENAMED.get(call.path) or getattr(getattr(keras, module), name)
    if name.startswith(_CHANNELS_LAST_ONLY) and kwargs.pop("data_format", None) == "channels_first":
        there, back = ((2, 1), (2, 1)) if "1D" in name else ((2, 3, 1), (3, 1, 2))
        return keras.Sequential(
            [keras.layers.Permute(there), make(*args, **kwargs), keras.layers.Permute(back)]
        )
    return make(*args, **kwargs)


def _input(given: Input) -> Any:
    shape = [None if axis in given.unknown else size for axis, size in enumerate(given.shape)]
    return keras.Input(shape, given.batch, dtype="string" if given.words else None)


def _apply(layer: Any, inputs: list[Any]) -> Any:
    if isinstance(layer, keras.layers.MultiHeadAttention):
        return layer(*inputs)
    if isinstance(layer, keras.layers.RNN | keras.layers.Bidirectional):
        return layer(inputs[0], initial_state=inputs[1:] or None)
    return layer(inputs if len(inputs) > 1 else inputs[0])


@contextmanager
def floats(dtype: str) -> Iterator[None]:
    """The dtype of the layers, losses and optimizers that are made or run meanwhile."""
    before = keras.backend.floatx()
    keras.backend.set_floatx(dtype)
    try:
        yield
    finally:
        keras.backend.set_floatx(before)


def build(case: KerasCase) -> Any:
    """Not yet compiled."""
    tf.keras.utils.set_random_seed(0)
    nodes = case.nodes()
    if case.style is not Style.FUNCTIONAL:
        start = [_input(case.inputs()[0])] if case.style is Style.SEQUENTIAL else []
        return keras.Sequential([*start, *(evaluate(node.what) for node in nodes[1:])])
    tensors: dict[Node, Any] = {}
    layers: dict[Call | Both, Any] = {}
    for node in nodes:
        if isinstance(node.what, Input):
            tensors[node] = _input(node.what)
        elif isinstance(node.what, int):
            tensors[node] = tensors[node.inputs[0]][node.what]
        else:
            if node.what not in layers:
                layers[node.what] = evaluate(node.what)
            tensors[node] = _apply(layers[node.what], [tensors[each] for each in node.inputs])
    return keras.Model([tensors[n] for n in nodes if isinstance(n.what, Input)], tensors[case.output])
