"""Runs an op's parity cases with every input watched, to see which get a gradient."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gradgap.cases import WITHOUT_CASES, cases_for
from gradgap.cases.steps import prepare
from gradgap.catalogue import observe
from gradgap.catalogue.traced_ops import trace_op
from gradgap.model.case import Case
from gradgap.model.catalogue import Evidence, Facts, Second, Verdict
from gradgap.model.op_def import INEXACT, TRAINABLE, OpDef
from gradgap.parity.reference import forward
from gradgap.sources.tensorflow import find_op_def
from gradgap.sources.tf_private import tf

_CASES_PER_DTYPE = 2  # beyond the first dtype, which gets them all


@dataclass
class _Run:
    """One forward pass, on a tape."""

    tape: Any
    sources: list[tuple[str, Any]]  # the op's own inputs, by name
    targets: list[Any]


def probe_op(op: str, gradient: Callable[..., Any] | None) -> Facts:
    op_def = find_op_def(op)
    arrivals = observe.Arrivals(arg.name for arg in (op_def.inputs if op_def else ()))
    if gradient is None:
        reason = "Python marks it as not differentiable"
        return Facts(op, Verdict.NO_GRADIENT, Evidence.REGISTRY, reason, arrivals.inputs())
    if op_def is None:
        return Facts(op, Verdict.UNKNOWN, Evidence.NONE, "no op has this name", second=Second.UNKNOWN)

    worked: list[Case] = []
    live: list[Case] = []  # with a gradient that is not zero
    errors: dict[str, Exception] = {}
    for case in _cases(op_def):
        try:
            run = _forward(case, op_def)
        except (tf.errors.OpError, TypeError, ValueError):
            continue  # no kernel for this dtype
        try:
            gradients = _backward(run, [observe.seed_for(target) for target in run.targets])
        except Exception as error:
            errors.setdefault(_dtype(case), error)
            continue
        worked.append(case)
        for (name, source), found in zip(run.sources, gradients, strict=True):
            if found is not None:
                dtype = found.dtype if source.dtype == tf.resource else source.dtype
                arrivals.add(name, dtype.name, nonzero=(nonzero := observe.is_nonzero(found)))
                live += [case] * nonzero

    if not worked and not errors:
        needs_graph = any(case.python_needs_graph for case in cases_for(op_def))
        why = "Python differentiates it only in a graph" if needs_graph else "no sample call runs"
        return trace_op(op_def, gradient, WITHOUT_CASES.get(op, why))
    if not worked:
        verdict, reason, _ = observe.refusal(next(iter(errors.values())))
        if verdict is Verdict.DISABLED:
            reason = "its gradient function always raises, with the op's message"
        return Facts(op, verdict, Evidence.RUN, reason, arrivals.inputs())

    raising = errors.keys() - set(map(_dtype, worked))
    facts = Facts(op, arrivals.verdict(), Evidence.RUN, inputs=arrivals.inputs())
    facts = replace(facts, raises_for=tuple(dtype for dtype in INEXACT if dtype in raising))
    if op == "Cast":
        facts = replace(facts, casts=observe.cast_table(lambda x, to: tf.raw_ops.Cast(x=x, DstT=to)))
    if facts.verdict is Verdict.NO_GRADIENT:
        return replace(facts, reason="its gradient function returns None")
    if facts.verdict is Verdict.ZERO:
        return facts
    # A whole program would show the second derivatives of its other ops too.
    simplest = min(live, key=lambda case: case.name.startswith("program"))
    second, reason = observe.second_derivative(lambda: _twice(simplest))
    return replace(facts, second=second, second_reason=reason)


def _dtype(case: Case) -> str:
    return case.name.rpartition("-")[2]


def _cases(op_def: OpDef) -> Iterator[Case]:
    """The table's first-order cases, and its first one again in each dtype that the table leaves out."""
    by_dtype: dict[str, list[Case]] = {}
    for case in cases_for(op_def):
        runs_op = any(step.op == op_def.name for step in case.steps[case.setup :])
        if case.order == 1 and runs_op and not case.python_needs_graph:
            by_dtype.setdefault(_dtype(case), []).append(case)
    for index, cases in enumerate(by_dtype.values()):
        yield from cases if index == 0 else cases[:_CASES_PER_DTYPE]
    allowed = {dtype for attr in op_def.attrs if "type" in attr.type for dtype in attr.allowed or INEXACT}
    if "float32" in by_dtype:
        for dtype in INEXACT:
            if dtype in allowed and dtype not in by_dtype:
                yield _retyped(by_dtype["float32"][0], dtype)


def _retyped(case: Case, dtype: str) -> Case:
    def attr(value: Any) -> Any:
        return list(map(attr, value)) if isinstance(value, list) else dtype if value == "float32" else value

    numpy_type = tf.as_dtype(dtype).as_numpy_dtype
    return replace(
        case,
        name=f"retyped-{dtype}",
        inputs={
            name: x.astype(numpy_type) if x.dtype == np.float32 else x for name, x in case.inputs.items()
        },
        steps=tuple(replace(step, attrs={k: attr(v) for k, v in step.attrs.items()}) for step in case.steps),
    )


def _forward(case: Case, op_def: OpDef) -> _Run:
    """Gives the op its own copy of each input, so that no other path can bring one a gradient."""
    values = prepare(case, case.inputs)
    index = max(i for i, step in enumerate(case.steps) if step.op == op_def.name)
    step = case.steps[index]
    sources: list[tuple[str, Any]] = []
    forward(replace(case, steps=case.steps[:index], targets=()), values)

    def own(name: str, ref: str) -> str:
        value = values[ref]
        if value.dtype.name not in TRAINABLE:
            return ref
        if isinstance(value, tf.Variable):
            sources.append((name, value.handle))
            return ref
        values[key := f"own{len(sources)}"] = tf.identity(value)
        sources.append((name, values[key]))
        return key

    inputs = tuple(
        own(arg.name, refs) if isinstance(refs, str) else tuple(own(arg.name, ref) for ref in refs)
        for arg, refs in zip(op_def.inputs, step.inputs, strict=True)
    )
    steps = (*case.steps[:index], replace(step, inputs=inputs), *case.steps[index + 1 :])
    with tf.GradientTape() as tape:
        tape.watch([source for _, source in sources])
        targets = forward(replace(case, steps=steps, setup=index), values)
    return _Run(tape, sources, targets)


def _backward(run: _Run, seeds: list[Any]) -> list[Any]:
    if not run.sources:
        return []
    return list(run.tape.gradient(run.targets, [source for _, source in run.sources], seeds))


def _twice(case: Case) -> list[Any]:
    """Differentiates from the case's own sources, since only dense gradients can be targets."""
    values = prepare(case, case.inputs)
    sources = [values[ref] for ref in case.sources]
    with tf.GradientTape() as outer:
        outer.watch(sources)
        with tf.GradientTape() as tape:
            tape.watch(sources)
            targets = forward(case, values)
        seeds = [observe.seed_for(target) for target in targets]
        outer.watch(seeds)
        found = tape.gradient(targets, sources, seeds)
        gradients = [tf.convert_to_tensor(gradient) for gradient in found if gradient is not None]
    return list(outer.gradient(gradients, [*sources, *seeds]))
