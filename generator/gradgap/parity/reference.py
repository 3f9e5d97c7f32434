"""The Python side of parity: runs a case on TensorFlow's own tape, or through tf.gradients."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradgap.cases.steps import prepare, run_step
from gradgap.model.case import Case, Ref
from gradgap.parity.decomposition import DECOMPOSABLE, differentiable
from gradgap.parity.function_library import function_library
from gradgap.parity.outcome import Gradient, Outcome, Reference
from gradgap.sources.tensorflow import new_graph
from gradgap.sources.tf_private import tf


def run_reference(case: Case) -> Reference:
    """Raises if the forward pass does; an error in the backward pass is part of the result."""
    rng = np.random.default_rng(zlib.crc32(f"{case.op}/{case.name}".encode()))
    if case.compiled:
        return _evaluated(_under_xla(case, rng))
    if not case.python_needs_graph:
        return _evaluated(_on_tape(case, rng))
    with graph_session(case) as session:
        return _in_graph(case, rng, session)


@contextmanager
def graph_session(case: Case) -> Iterator[Any]:
    # Optimising a graph that runs once costs more than running it.
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with new_graph(v1=case.graph_only), tf.compat.v1.Session(config=config) as session:
        yield session


def _evaluated(reference: Reference) -> Reference:
    arrays = tuple(None if each is None else np.asarray(each) for each in reference.outcome.gradients)
    return replace(reference, outcome=replace(reference.outcome, gradients=arrays))


def _under_xla(case: Case, rng: np.random.Generator) -> Reference:
    traces: list[Reference] = []

    def differentiate() -> Any:
        traces.append(_on_tape(case, rng))
        return traces[-1].outcome.gradients

    gradients = tf.function(differentiate, autograph=False, jit_compile=True)()
    return replace(traces[-1], outcome=replace(traces[-1].outcome, gradients=gradients))


def _on_tape(case: Case, rng: np.random.Generator) -> Reference:
    """The gradients are still tensors."""
    values = prepare(case, case.inputs)
    sources = [values[ref] for ref in case.sources]
    unconnected = "zero" if case.zero_if_unconnected else "none"
    weights: list[NDArray[Any] | None] = []
    with tf.GradientTape() as outer:
        if case.order == 2:
            outer.watch(sources)
        with tf.GradientTape() as tape:
            tape.watch(sources)
            targets = forward(case, values, decomposed=True)
        incoming = [draw_like(rng, target) for target in targets]
        seeds = [tf.constant(array) for array in incoming]
        if case.order == 2:
            outer.watch(seeds)
        try:
            gradients = dense(tape.gradient(targets, sources, seeds, unconnected_gradients=unconnected))
        except Exception as error:
            return Reference(Outcome.from_error(error), tuple(incoming))
    if case.order == 2:
        weights = [None if gradient is None else draw_like(rng, gradient) for gradient in gradients]
        used = [(g, tf.constant(w)) for g, w in zip(gradients, weights, strict=True) if w is not None]
        try:
            gradients = dense(outer.gradient([g for g, _ in used], sources + seeds, [w for _, w in used]))
        except Exception as error:
            return Reference(Outcome.from_error(error), tuple(incoming), tuple(weights))
    return Reference(Outcome(tuple(gradients)), tuple(incoming), tuple(weights))


def _in_graph(case: Case, rng: np.random.Generator, session: Any) -> Reference:
    """Builds everything before running anything, as the gradient of a loop rewrites the loop."""
    values = prepare(case, case.inputs)
    sources = [values[ref] for ref in case.sources]
    targets = forward(case, values)
    functions = function_library(case, values)
    seeds = [_placeholder_like(target) for target in targets]
    used: list[Any] = []
    first: list[Any] = []
    failure = None
    try:
        calls = [dense(tf.gradients(targets, sources, seeds)) for _ in range(case.calls)]
        first = last = [None if each[0] is None else tf.add_n(each) for each in zip(*calls, strict=True)]
        if case.order == 2:
            used = [gradient for gradient in first if gradient is not None]
            factors = [_placeholder_like(gradient) for gradient in used]
            last = dense(tf.gradients(used, sources + seeds, factors))
    except Exception as error:
        failure = Outcome.from_error(error)

    def run(tensors: Sequence[Any], feeds: Mapping[Any, Any]) -> list[Any]:
        arrays = iter(session.run([tensor for tensor in tensors if tensor is not None], feeds))
        return [None if tensor is None else np.asarray(next(arrays)) for tensor in tensors]

    session.run([values[name].initializer for name in case.variables])
    incoming = tuple(draw_like(rng, target) for target in run(targets, {}))
    feeds = dict(zip(seeds, incoming, strict=True))
    weights: tuple[Gradient, ...] = ()
    if used:
        weights = tuple(None if each is None else draw_like(rng, each) for each in run(first, feeds))
        feeds.update(zip(factors, (weight for weight in weights if weight is not None), strict=True))
    return Reference(failure or Outcome(tuple(run(last, feeds))), incoming, weights, functions)


def _placeholder_like(tensor: Any) -> Any:
    return tf.compat.v1.placeholder(tensor.dtype.base_dtype, tensor.shape)


def forward(case: Case, values: dict[Ref, Any], *, decomposed: bool = False) -> list[Any]:
    """Runs the steps after the set-up and returns the targets.

    `decomposed` goes round the backward kernels that a CPU lacks.
    """
    for index in range(case.setup, len(case.steps)):
        step = case.steps[index]
        run_step(index, step, values)
        if decomposed and step.op in DECOMPOSABLE:
            inputs = [values[ref] for ref in tf.nest.flatten(step.inputs)]
            values[f"{index}:0"] = differentiable(step, inputs, values[f"{index}:0"])
    return [values[ref] for ref in case.targets]


def dense(gradients: Sequence[Any]) -> list[Any]:
    return [None if gradient is None else tf.convert_to_tensor(gradient) for gradient in gradients]


def draw_like(rng: np.random.Generator, tensor: Any) -> NDArray[Any]:
    """Values of both signs and away from zero, so that no term of a gradient drops out."""

    def draw() -> NDArray[Any]:
        shape = tuple(tensor.shape)
        return np.asarray(rng.uniform(0.25, 1.5, shape) * rng.choice([-1.0, 1.0], shape))

    dtype = tf.as_dtype(tensor.dtype)
    values = draw() + 1j * draw() if dtype.is_complex else draw()
    return np.asarray(values).astype(dtype.as_numpy_dtype)
