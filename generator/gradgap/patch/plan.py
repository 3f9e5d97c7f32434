"""Decides what happens to each op, and makes the edits in memory."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from gradgap.compiler.library import Gradient
from gradgap.errors import GradGapError
from gradgap.generate import generate
from gradgap.model.op_def import CONTROL_FLOW
from gradgap.model.registry import TensorFlowRegistry
from gradgap.model.results import Treatment
from gradgap.patch import gradients, legacy
from gradgap.patch.checkout import Change, Checkout
from gradgap.patch.context import without_context
from gradgap.patch.evidence import Evidence
from gradgap.patch.gradients import Registration
from gradgap.patch.plain_ops import using_plain_ops
from gradgap.patch.rehome import rehome
from gradgap.patch.samples import Sample, choose_samples
from gradgap.patch.shake import shake
from gradgap.patch.support import add_support
from gradgap.patch.unit_tests import add_tests, needed_by_tests

# The library calls the binding's own gradient for these inside a loop. A patch would have removed it.
_NEEDS_THE_BUILT_IN = {"Enter"}


class Action(Enum):
    ADD = auto()
    REPLACE = auto()
    DONE_BEFORE = auto()  # by an earlier patch


@dataclass(frozen=True)
class Patched:
    gradient: Gradient
    action: Action
    place: Registration
    callers: list[str]
    test_class: str
    samples: list[Sample]


@dataclass(frozen=True)
class Plan:
    tensorflow: str
    patched: list[Patched]
    changes: list[Change]
    notes: list[str]
    lacking: frozenset[str] = (
        frozenset()
    )  # other ops that the tests need and the checkout has no gradient for
    uses_support: bool = False
    uses_runner: bool = False  # and not only ExecuteOp


def make_plan(
    checkout: Checkout, ops: Sequence[str], tensorflow: TensorFlowRegistry, evidence: Evidence, replace: bool
) -> Plan:
    present = {op: gradients.find(checkout, op) for op in ops}
    reasons = {op: _reason_to_leave(checkout, op, old, evidence) for op, old in present.items() if old}
    wanted = [op for op in ops if replace or not reasons.get(op)]
    notes = [f"{reasons[op]}, so it stays. --replace replaces it." for op in ops if op not in wanted]
    if not wanted:
        return Plan(tensorflow.version, [], [], notes)

    generation = generate(tensorflow, ops=wanted)
    by_op = {gradient.op: gradient for gradient in generation.library.gradients}
    _require_patchable([by_op[op] for op in wanted])
    patched = []
    for op in wanted:
        old, new = present[op], gradients.compiled(checkout, by_op[op], generation.library)
        is_same = old is not None and gradients.is_same(old, new.method)
        if old and old.is_compiled and (is_same or not replace):
            action = Action.DONE_BEFORE
            if not is_same:
                notes.append(f"{op} was patched and differs now, so it stays. --replace rewrites it.")
        else:
            action = Action.REPLACE if old else Action.ADD
            gradients.place(checkout, op, new)
        place = gradients.find(checkout, op)
        assert place is not None
        gradients.make_scanned(checkout, place)
        samples = choose_samples(tensorflow.op_defs.get(op), evidence.findings(op))
        test_class = add_tests(checkout, op, samples, tensorflow)
        patched.append(
            Patched(by_op[op], action, place, gradients.callers(checkout, place), test_class, samples)
        )

    shared = {path: text for path, text in generation.files.items() if not path.startswith("Gradients")}
    if legacy.runner_class(checkout) != legacy.SEAM:  # Seam runs every op, and is there already
        shared = using_plain_ops(shared, tensorflow.op_defs)
    helpers = legacy.fit(rehome(without_context(shared)), checkout)
    roots = [
        f"{gradients.reached_code(each.place)} {needed_by_tests(checkout, each.test_class)}"
        for each in patched
    ]
    support = shake(helpers, roots)
    if differing := add_support(checkout, support):
        notes.append(f"These helpers were there in another form, and stay: {', '.join(differing)}.")
    needed = {other for each in patched for sample in each.samples for other in sample.needs}
    lacking = frozenset(op for op in needed if gradients.find(checkout, op) is None)
    uses_runner = any(re.search(r"\b(?:OpRunner|Seam)\.Run\b", text) for text in support.values())
    return Plan(tensorflow.version, patched, checkout.changes(), notes, lacking, bool(support), uses_runner)


def _reason_to_leave(checkout: Checkout, op: str, old: Registration, evidence: Evidence) -> str:
    if old.is_compiled or evidence.is_faulty(op) or not gradients.is_scanned(checkout, old.owner):
        return ""
    has = f"{op} has a gradient already, {old.owner.name}.{old.method.name}"
    if evidence.ran(op):
        return f"{has}. It matches Python on the build given"
    if op in evidence.audit.audited:
        return f"{has}. The audit of {evidence.audit.binding.version} found no fault in it"
    return f"{has}. No audit has tried it"


def _require_patchable(compiled: Sequence[Gradient]) -> None:
    for gradient in compiled:
        if gradient.op in CONTROL_FLOW:
            raise GradGapError(
                f"cannot patch {gradient.op}: its gradient is the library's differentiator of functions, "
                "which is too large for a patch. Reference GradGap instead."
            )
        if gradient.summary.treatment is Treatment.STUB:
            raise GradGapError(
                f"cannot patch {gradient.op}: gradgap has only a stub for it, as {gradient.summary.reason}."
            )
        if gradient.op in _NEEDS_THE_BUILT_IN:
            raise GradGapError(
                f"cannot patch {gradient.op}: the compiled gradient is only right outside a loop, "
                "and graph-mode loops need the binding's own."
            )
