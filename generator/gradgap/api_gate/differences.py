"""Holds the derivatives of a call, whichever side gave them, against finite differences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradgap.api_gate.reference import argument, arrays, differentiate
from gradgap.api_gate.trial import Form, Run, Trial, is_hermitian
from gradgap.cases import tolerance
from gradgap.parity.directional import TO_DOUBLE, Differences, Differentiable
from gradgap.parity.evaluation import Evaluation, Moves
from gradgap.parity.outcome import Gradient

# Of the inner difference, where a second derivative comes from the function's values alone.
_INNER_STEP = {64: 1e-4, 32: 1e-2}


def disagreement(trial: Trial, run: Run, order: int, trusts_first: bool, null_is_zero: bool = False) -> str:
    """Why the run's derivatives of this order are not the function's; empty if they are.

    A second derivative is held against differences of Python's first, if that is to be trusted.
    """
    points = [*(trial.slots[index].array for index in trial.sources), *(trial.incoming if order == 2 else ())]
    claims = [
        np.zeros_like(point) if claim is None and null_is_zero else claim
        for claim, point in zip(run[order], points, strict=True)
    ]
    weights: Sequence[Gradient] = trial.incoming
    if order == 2:
        used = [None if g is None else w for g, w in zip(run[1], trial.weights, strict=True)]
        trial = replace(trial, weights=tuple(used))
        signs = [np.full(each.shape, sign) for sign in (1, -1) for each in trial.incoming]
        weights = used if trusts_first else signs
    rounding = max(tolerance(trial.function, each.dtype.name)[0] for each in (*points, *trial.incoming))
    hermitian = [index for index in range(len(trial.sources)) if is_hermitian(points[index])]

    def differs(bits: int) -> dict[str, str]:
        def widened(wider: Mapping[str, str]) -> partial[Evaluation]:
            return partial(_evaluate, trial, order, trusts_first, bits, wider)

        names = trial.source_names(order)
        function = Differentiable(trial.key, names, weights, rounding, widened, bits, hermitian)
        # Differences of differences are too noisy for a shorter step to tell anything.
        return Differences(replace(function, shortens=order == 1 or trusts_first)).disagreements(claims)

    with np.errstate(all="ignore"):
        found = differs(64)
        if found and _is_single_inside(trial, order if trusts_first else 1):
            found = differs(32)
    return next((f"{source}: {detail}" for source, detail in found.items()), "")


def against_the_truth(trial: Trial, run: Run, order: int, trusts_first: bool) -> str:
    """The same where Python is in doubt, so that a null derivative claims to be zero.

    Python's first derivative may be right at the point and wrong beside it. So the function's values
    alone decide, where they are precise enough.
    """
    with np.errstate(all="ignore"):
        trusts_first = trusts_first and (order == 1 or _is_single_inside(trial, 1))
    return disagreement(trial, run, order, trusts_first, null_is_zero=True)


def _is_single_inside(trial: Trial, order: int) -> bool:
    """Some functions compute in float32 whatever they are given. Then two small steps give two slopes."""
    at = partial(_evaluate, trial, order, True, 64, TO_DOUBLE)
    try:
        points = at({}).points
    except Exception:  # no kernel in double precision
        return True
    rng = np.random.default_rng(0)
    directions = [rng.uniform(0.5, 1, point.shape) for point in points]

    def slopes(step: float) -> NDArray[Any]:
        moves = ({i: np.asarray(x + h * directions[i]) for i, x in enumerate(points)} for h in (step, -step))
        above, below = (
            np.concatenate([[], *(y.ravel() for y in at(each).results if y is not None)]) for each in moves
        )
        return np.asarray((above - below) / (2 * step))

    return not np.allclose(slopes(1e-6), slopes(3.7e-7), 1e-5, 1e-5, equal_nan=True)


def _evaluate(
    trial: Trial, order: int, trusts_first: bool, most_bits: int, wider: Mapping[str, str], moves: Moves
) -> Evaluation:
    def widened(array: NDArray[Any]) -> NDArray[Any]:
        return array.astype(wider.get(array.dtype.name, array.dtype))

    def run(at: Sequence[NDArray[Any]], incoming: Sequence[NDArray[Any]] = ()) -> list[Any]:
        moved = dict(zip(trial.sources, at, strict=True))
        slots = [
            argument(replace(slot, array=moved.get(index, widened(slot.array)), form=_plain(slot.form)))
            for index, slot in enumerate(trial.slots)
        ]
        stages: list[list[Any]] = []
        differentiate(trial, slots, incoming, 1 if incoming else 0, stages, wider)
        return arrays(stages[1] if incoming else [stages[0][index] for index in trial.targets])

    points = [moves.get(i, widened(trial.slots[index].array)) for i, index in enumerate(trial.sources)]
    targets = run(points)
    bits = min(8 * each.real.dtype.itemsize for each in (*points, *targets))
    if order == 1:
        return Evaluation(points, targets, bits)
    incoming = [
        moves.get(index, array).astype(target.dtype)
        for index, (array, target) in enumerate(zip(trial.incoming, targets, strict=True), len(points))
    ]
    if trusts_first:
        return Evaluation([*points, *incoming], run(points, incoming), bits)
    step = _INNER_STEP[max(32, min(bits, most_bits))]
    ends = [
        [
            x if w is None else np.asarray(x + side * w, x.dtype)
            for x, w in zip(points, trial.weights, strict=True)
        ]
        for side in (step, -step)
    ]
    terms = [
        (np.conj(s) * y).real / (2 * step) for end in ends for s, y in zip(incoming, run(end), strict=True)
    ]
    return Evaluation([*points, *incoming], list(map(np.asarray, terms)), bits)


def _plain(form: Form) -> Form:
    return Form.TENSOR if form is Form.VARIABLE else form
