"""Runs the function that a case differentiates, at points near its inputs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradgap.cases.steps import prepare
from gradgap.model.case import Case
from gradgap.parity.outcome import Gradient
from gradgap.parity.reference import dense, forward, graph_session
from gradgap.sources.tf_private import tf

Moves = Mapping[int, NDArray[Any]]  # by position among the sources, and then the incoming gradients


@dataclass(frozen=True, eq=False)
class Evaluation:
    points: Sequence[NDArray[Any]]  # the sources, and at second order the incoming gradients
    results: Sequence[Gradient]  # the targets, or at second order the first gradients
    bits: int  # of the narrowest float on the way


def evaluate(case: Case, incoming: Sequence[NDArray[Any]], moves: Moves) -> Evaluation:
    bits: list[int] = []

    def build() -> tuple[list[Any], list[Any]]:
        return _build(case, incoming, moves, bits)

    if case.compiled:
        points, results = tf.function(build, autograph=False, jit_compile=True)()
    elif _needs_a_graph(case):
        with graph_session(case) as session:
            points, results = build()
            session.run([point.initializer for point in points if isinstance(point, tf.Variable)])
            points, arrays = session.run([points, [each for each in results if each is not None]])
            results = [None if each is None else arrays.pop(0) for each in results]
    else:
        with _functions_inlined():
            points, results = build()
    arrays = [None if each is None else np.asarray(each) for each in results]
    return Evaluation([np.asarray(point) for point in points], arrays, min(bits))


def _needs_a_graph(case: Case) -> bool:
    """Branches and loops are plain Python in eager mode, which is faster, and shares no code with a graph."""
    is_control_flow = any(step.functions for step in case.steps)
    return case.graph_only or (case.python_needs_graph and case.order == 2 and not is_control_flow)


@contextmanager
def _functions_inlined() -> Iterator[None]:
    before = tf.config.functions_run_eagerly()
    tf.config.run_functions_eagerly(True)
    try:
        yield
    finally:
        tf.config.run_functions_eagerly(before)


def _in_place_of(tensor: Any, array: NDArray[Any]) -> Any:
    is_reference = tensor.dtype != tensor.dtype.base_dtype
    return tf.raw_ops.Assign(ref=tensor, value=array) if is_reference else tf.constant(array)


def _build(
    case: Case, incoming: Sequence[NDArray[Any]], moves: Moves, bits: list[int]
) -> tuple[list[Any], list[Any]]:
    moved = {ref: moves[index] for index, ref in enumerate(case.sources) if index in moves}
    # The set-up sees a moved input too, as it computes what must be consistent with it.
    values = prepare(case, {name: moved.get(name, array) for name, array in case.inputs.items()})
    values |= {
        ref: _in_place_of(values[ref], array) for ref, array in moved.items() if ref not in case.inputs
    }
    points = sources = [values[ref] for ref in case.sources]
    if case.order == 1:
        results = targets = forward(case, values)
    else:
        with tf.GradientTape() as tape:
            tape.watch(sources)
            targets = forward(case, values, decomposed=not case.python_needs_graph)
        seeds = [
            tf.constant(moves.get(index, array).astype(target.dtype.as_numpy_dtype))
            for index, (array, target) in enumerate(zip(incoming, targets, strict=True), len(sources))
        ]
        differentiate = tf.gradients if _needs_a_graph(case) and not case.compiled else tape.gradient
        points, results = sources + seeds, dense(differentiate(targets, sources, seeds))
    dtypes = (each.dtype.base_dtype.real_dtype for each in (*sources, *targets))
    bits += [8 * dtype.size for dtype in dtypes if dtype.is_floating]
    return points, results
