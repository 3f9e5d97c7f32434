"""Compares what the two sides gave for a trial."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradgap.api_gate.trial import Answer, Run, Trial, is_inexact
from gradgap.cases import tolerance
from gradgap.model.api_case import Marks
from gradgap.model.results import FailureKind
from gradgap.parity.outcome import Gradient
from gradgap.parity.verdict import Failure, compare

SAMPLES = 300  # calls of a random function
_FALSE_ALARMS = 1e-9  # the chance that two samples of one distribution are told apart
_ORDERS = ("", "gradient for ", "second derivative for ")
_QUANTILES = (0, 0.1, 0.5, 0.9, 1)
_DOES_NOT_COMPILE = "NoOverload"


def of_refusal(marks: Marks, found: Answer) -> Failure | None:
    """A call that C# does not even compile is refused well enough."""
    wanted = "ArgumentException" if marks.rejects else "NotSupportedException"
    if not found.error_type:
        return Failure(FailureKind.DOES_NOT_THROW, f"returns a result, and must throw {wanted}")
    if found.error_type == _DOES_NOT_COMPILE:
        return None
    words = marks.rejects or ("not compiled",)
    if found.error_type == wanted and all(re.search(rf"\b{re.escape(w)}\b", found.error) for w in words):
        return None
    needed = f"must throw {wanted} that says {' and '.join(map(repr, words))}"
    return Failure(FailureKind.THROWS, f"{needed}, not {found.describe_error()}")


def of_structure(python: Answer, found: Answer) -> Failure | None:
    if python.structure != found.structure:
        return Failure(FailureKind.WRONG_SHAPE, f"Python gives {python.structure}, C# {found.structure}")
    if python.fields and tuple(python.fields) != tuple(found.fields):
        names = f"Python names its results {list(python.fields)}, C# {list(found.fields)}"
        return Failure(FailureKind.WRONG_SHAPE, names)
    return None


def of_order(trial: Trial, marks: Marks, python: Run, found: Run, order: int) -> Failure | None:
    """Order 0 is the results themselves."""
    expected, actual = python[order], found[order]
    if order == 0 and marks.canonical:
        if failure := _first_difference(trial, order, _blank(expected), _blank(actual)):
            return failure
        expected, actual = (_several(marks.canonical(*each)) for each in (expected, actual))
    return _first_difference(trial, order, expected, actual)


def _several(made: Any) -> list[NDArray[Any]]:
    return [np.asarray(each) for each in (made if isinstance(made, list | tuple) else [made])]


def _blank(arrays: Sequence[Gradient]) -> list[Gradient]:
    """Only the shapes and dtypes are left."""
    return [None if each is None else np.zeros_like(each) for each in arrays]


def _names(trial: Trial, order: int, count: int) -> list[str]:
    if order:
        return [_ORDERS[order] + name for name in trial.source_names(order)]
    return [f"result {index}" if count > 1 else "result" for index in range(count)]


def _first_difference(
    trial: Trial, order: int, expected: Sequence[Gradient], actual: Sequence[Gradient]
) -> Failure | None:
    for name, python, found in zip(_names(trial, order, len(expected)), expected, actual, strict=True):
        # A derivative is a sum, whose terms the two tapes may add in another order.
        scale = _largest(python) if order and python is not None else 1.0
        if order and (singles := _as_singles(trial, python, found)):
            python, found = singles
        if failure := compare(trial.function, name, python, found, scale):
            return failure
    return None


def _as_singles(trial: Trial, python: Gradient, found: Gradient) -> list[NDArray[Any]]:
    """Two float64 derivatives in float32, where the function's results or Python's derivative are that."""
    if python is None or found is None or not python.dtype == found.dtype == np.float64:
        return []
    with np.errstate(over="ignore"):
        singles = [python.astype(np.float32), found.astype(np.float32)]
    # The incoming gradient is drawn in double precision, so only a cast leaves float32 numbers.
    is_cast = python.any() and np.array_equal(singles[0], python)
    return singles if is_cast or any(each.dtype == np.float32 for each in trial.incoming) else []


def _largest(array: NDArray[Any]) -> float:
    sizes = np.abs(array.astype(np.complex128))
    return float(sizes.max(initial=1.0, where=np.isfinite(sizes)))


def of_distributions(
    trial: Trial, marks: Marks, python: Sequence[Run], found: Sequence[Run]
) -> Failure | None:
    """Each element, and each statistic of a whole call, must pass Kolmogorov and Smirnov's test."""
    for order in range(min(len(python[0]), len(found[0]))):
        for run in found:
            if failure := _first_difference(trial, order, _blank(python[0][order]), _blank(run[order])):
                return failure
        for index, name in enumerate(_names(trial, order, len(python[0][order]))):
            if failure := _of_samples(
                name, *([run[order][index] for run in runs] for runs in (python, found))
            ):
                return failure
    if marks.statistic is None:
        return None
    statistics = ([np.asarray(marks.statistic(*run[0])) for run in runs] for runs in (python, found))
    return _of_samples("the statistic", *statistics)


def _of_samples(name: str, python: Sequence[Gradient], found: Sequence[Gradient]) -> Failure | None:
    if python[0] is None or not python[0].size:
        return None
    slack = tolerance("", python[0].dtype.name)[0] if is_inexact(python[0]) else 1e-9
    both = _numbers(np.array([*python, *found]))
    features = list(_features(both))
    sizes = len(python), len(found)
    limit = math.sqrt(math.log(2 * len(features) / _FALSE_ALARMS) / 2 * sum(sizes) / math.prod(sizes))
    for what, column in features:
        first, second = np.sort(column[: len(python)]), np.sort(column[len(python) :])
        distance = max(_excess(first, second, slack), _excess(second, first, slack))
        if distance > limit or np.isnan(first).any() != np.isnan(second).any():
            spreads = (f"{each.mean():.4g} ± {each.std():.3g}" for each in (first, second))
            detail = "Python {}, C# {}".format(*spreads)
            return Failure(FailureKind.WRONG_VALUE, f"{name}, {what}, has another distribution: {detail}")
    return None


def _numbers(samples: NDArray[Any]) -> NDArray[Any]:
    """A row of real numbers for each call."""
    if samples.dtype == object:
        samples = np.unique(samples, return_inverse=True)[1].reshape(samples.shape)
    if samples.dtype.kind == "c":
        samples = np.stack([samples.real, samples.imag], -1)
    return samples.astype(np.float64).reshape(len(samples), -1)


def _features(samples: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    yield "in its mean", samples.mean(1)
    yield "in its standard deviation", samples.std(1)
    for quantile, column in zip(_QUANTILES, np.quantile(samples, _QUANTILES, 1), strict=True):
        yield f"at its quantile {quantile}", column
    for position, column in enumerate(samples.T):
        yield f"at element {position}", column


def _excess(first: NDArray[Any], second: NDArray[Any], slack: float) -> float:
    """How far one cumulative distribution gets above the other, where rounding does not explain it."""
    below = np.searchsorted(second, first + slack * (1 + np.abs(first)), "right") / len(second)
    return float(np.max(np.arange(1, len(first) + 1) / len(first) - below))
