"""Makes a trial's call on Python's TensorFlow: eagerly, on the tape, or in a tf.function."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gradgap.api.surface import by_alias
from gradgap.api_gate.trial import Answer, At, Form, Slot, Trial, is_hermitian, rebuilt
from gradgap.model.api_case import DTypeName, Sparse, StaticShape
from gradgap.parity.outcome import Gradient
from gradgap.parity.reference import dense, draw_like
from gradgap.sources.tf_private import tf


def seeded(trial: Trial) -> Trial:
    """With its targets, and the gradients that come in to them. Raises if the call does."""
    results = Invocation(trial, list(map(argument, trial.slots))).results
    inexact = tuple(index for index, each in enumerate(results) if each.dtype.real_dtype.is_floating)
    targets = () if not trial.sources else inexact if trial.chosen_targets is None else trial.chosen_targets
    rng = np.random.default_rng(zlib.crc32(trial.key.encode()))

    def weight(source: Any) -> Gradient:
        drawn = draw_like(rng, source)
        return np.asarray(drawn + np.conj(np.swapaxes(drawn, -1, -2))) if is_hermitian(source) else drawn

    incoming = tuple(draw_like(rng, results[index]) for index in targets)
    weights = tuple(weight(trial.slots[index].array) for index in trial.sources)
    return replace(trial, targets=targets, incoming=incoming, weights=weights)


def answer(trial: Trial, order: int, repeats: int = 1) -> Answer:
    runs: list[list[list[Any]]] = []
    try:
        for _ in range(repeats):
            runs.append([])
            made = differentiate(trial, list(map(argument, trial.slots)), trial.incoming, order, runs[-1])
    except Exception as error:
        if not runs[0]:
            return Answer(error_type=type(error).__name__, error=str(error))
        before = answer(trial, len(runs[0]) - 1, repeats) if len(runs[0]) <= order else Answer()
        return replace(before, error_type=type(error).__name__, error=str(error), stage=len(runs[-1]))
    return Answer(made.structure, made.fields, [list(map(arrays, run)) for run in runs])


def traced(trial: Trial, order: int, hides_sizes: bool, repeats: int) -> Answer:
    """The same in a tf.function, whose signature has no sizes if they are hidden."""
    inputs = [i for i, slot in enumerate(trial.slots) if slot.is_input and slot.form is Form.TENSOR]
    values = list(map(argument, trial.slots))
    given = [*(values[index] for index in inputs), *map(tf.constant, trial.incoming)]
    calls: list[Invocation] = []

    def body(*tensors: Any) -> list[list[Any]]:
        fed = dict(zip(inputs, tensors, strict=False))
        # Made here, a constant's value is known to the trace.
        slots = [
            fed[i] if i in fed else argument(slot) if slot.form is Form.TENSOR else values[i]
            for i, slot in enumerate(trial.slots)
        ]
        run: list[list[Any]] = []
        calls.append(differentiate(trial, slots, tensors[len(inputs) :], order, run))
        return run

    specs = [tf.TensorSpec([None] * x.shape.rank if hides_sizes else x.shape, x.dtype) for x in given]
    function = tf.function(body, input_signature=specs, autograph=False)
    try:
        runs = [list(map(arrays, function(*given))) for _ in range(repeats)]
    except Exception as error:
        before = traced(trial, 0, hides_sizes, repeats) if order else Answer()
        stage = order if before.runs else 0
        return replace(before, error_type=type(error).__name__, error=str(error), stage=stage)
    return Answer(calls[0].structure, calls[0].fields, runs)


def differentiate(
    trial: Trial,
    slots: Sequence[Any],
    incoming: Sequence[Any],
    order: int,
    run: list[list[Any]],
    wider: Mapping[str, str] | None = None,
) -> "Invocation":
    """Appends the results to `run`, and then the derivatives of each order."""
    sources = [slots[index] for index in trial.sources]
    seeds = [tf.convert_to_tensor(each) for each in incoming] if order else []
    with ExitStack() as outer_scope:
        if order == 2:
            outer = outer_scope.enter_context(tf.GradientTape())
            outer.watch(sources + seeds)
        with ExitStack() as scope:
            if order:
                tape = scope.enter_context(tf.GradientTape())
                tape.watch(sources)
            made = Invocation(trial, slots, wider)
        run.append(made.results)
        if order:
            run.append(dense(tape.gradient([made.results[i] for i in trial.targets], sources, seeds)))
    if order == 2:
        used = [(g, tf.constant(w)) for g, w in zip(run[1], trial.weights, strict=True) if g is not None]
        second = outer.gradient([g for g, _ in used], sources + seeds, [w for _, w in used]) if used else None
        run.append(dense(second or [None] * len(sources + seeds)))
    return made


def argument(slot: Slot) -> Any:
    if slot.form in (Form.NDARRAY, Form.ARRAY):
        return slot.array if slot.form is Form.NDARRAY else slot.array.tolist()
    tensor = tf.constant(slot.array, tf.string if slot.array.dtype == object else None)
    return tf.Variable(tensor) if slot.form is Form.VARIABLE else tensor


def arrays(tensors: Sequence[Any]) -> list[Gradient]:
    return [
        None if each is None else np.asarray(each.numpy(), object if each.dtype == tf.string else None)
        for each in tensors
    ]


def bound(trial: Trial, slots: Sequence[Any], wider: Mapping[str, str]) -> partial[Any]:
    """The function with its arguments. `wider` names dtypes that take the place of others."""

    def value_of(value: Any) -> Any:
        if isinstance(value, At):
            return slots[value.index]
        if isinstance(value, Sparse):
            return tf.SparseTensor(value.indices, value.values, value.dense_shape)
        if isinstance(value, DTypeName):
            return getattr(tf, wider.get(value.name, value.name))
        return tf.TensorShape(value.sizes) if isinstance(value, StaticShape) else value

    kwargs = {name: rebuilt(value, value_of) for name, value in trial.kwargs.items()}
    return partial(by_alias()[trial.function].function, *rebuilt(trial.args, value_of), **kwargs)


class Invocation:
    """A call that has been made."""

    def __init__(self, trial: Trial, slots: Sequence[Any], wider: Mapping[str, str] | None = None) -> None:
        result = bound(trial, slots, wider or {})()
        self.results: list[Any] = []
        self.structure = self._flatten(result)
        self.fields: tuple[str, ...] = getattr(result, "_fields", ())

    def _flatten(self, result: Any) -> str:
        if result is None or isinstance(result, tf.Operation):
            return "None"
        if isinstance(result, list | tuple):
            return f"({', '.join(map(self._flatten, result))})"
        if isinstance(result, tf.SparseTensor):
            self.results += [result.indices, result.values, result.dense_shape]
            return "sparse"
        self.results.append(tf.convert_to_tensor(result))
        return "tensor"
