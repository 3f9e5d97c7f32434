"""A third opinion that uses no gradient function: central differences in float64."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradgap.cases.steps import prepare
from gradgap.model.case import Case
from gradgap.parity.outcome import Gradient
from gradgap.parity.reference import forward
from gradgap.sources.tf_private import tf

_STEP = 1e-6
_MOST_ELEMENTS = 2000
_DOUBLE = {"f": np.float64, "c": np.complex128}


def finite_differences(case: Case, incoming: Sequence[NDArray[Any]]) -> tuple[Gradient, ...]:
    """Raises when the op has no float64 kernel. None stands for a source that is not a float."""
    inputs = {
        name: array.astype(_DOUBLE.get(array.dtype.kind, array.dtype)) for name, array in case.inputs.items()
    }
    values = prepare(case, inputs)

    def loss(source: str, array: NDArray[Any]) -> float:
        changed = tf.Variable(array) if source in case.variables else tf.constant(array)
        targets = [target.numpy() for target in forward(case, {**values, source: changed})]
        if any(target.dtype not in _DOUBLE.values() for target in targets):
            raise TypeError("the op does not compute in float64")
        return sum(float(np.vdot(seed, target).real) for seed, target in zip(incoming, targets, strict=True))

    def gradient(source: str) -> Gradient:
        point = np.asarray(values[source].numpy())
        if point.dtype.kind not in _DOUBLE:
            return None
        if point.size > _MOST_ELEMENTS:
            raise ValueError(f"an input has more than {_MOST_ELEMENTS} elements")
        result = np.zeros_like(point)
        for index in np.ndindex(point.shape):
            for direction in (1, 1j) if point.dtype.kind == "c" else (1,):
                step = np.zeros_like(point)
                step[index] = _STEP * direction
                result[index] += (
                    direction * (loss(source, point + step) - loss(source, point - step)) / (2 * _STEP)
                )
        return result

    return tuple(map(gradient, case.sources))
