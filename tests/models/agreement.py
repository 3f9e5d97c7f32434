"""How far a model's gradients are from Python's."""

from collections.abc import Mapping, Sequence

import numpy as np

# Half of float32's digits. Rounding stays well inside it, and a wrong formula does not.
TOLERANCE = float(np.sqrt(np.finfo(np.float32).eps))


def peak(gradient: np.ndarray) -> float:
    return float(np.abs(gradient).max())


def scales(expected: Mapping[str, np.ndarray]) -> dict[str, float]:
    """What each weight's error is measured against: the largest entry of its own gradient.

    Some gradients are zero on paper, such as that of a bias before a batch normalisation. Python gives
    rounding noise for those, so they are measured against the model's median weight.
    """
    peaks = {name: peak(gradient) for name, gradient in expected.items()}
    median = float(np.median(list(peaks.values())))
    return {name: own if own > TOLERANCE * median else median for name, own in peaks.items()}


def errors(expected: Mapping[str, np.ndarray], actual: Sequence[np.ndarray | None]) -> dict[str, float]:
    """By weight. A null, a NaN, or another shape or dtype is infinitely wrong."""
    result = {}
    for (name, scale), got in zip(scales(expected).items(), actual, strict=True):
        want = expected[name]
        is_alike = got is not None and (got.shape, got.dtype) == (want.shape, want.dtype)
        result[name] = peak(got - want) / scale if is_alike and np.isfinite(got).all() else np.inf
    return result
