"""The ops on the gradient's path, joined with what the records say of the binding."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from gradgap.cases import cases_for
from gradgap.diagnose.fixes import fix_in_binding
from gradgap.diagnose.knowledge import Knowledge, State
from gradgap.diagnose.scan.analysis import Analysis
from gradgap.diagnose.scan.faults import Traits, node_traits, triggers
from gradgap.diagnose.scan.flow import Value
from gradgap.diagnose.scan.verdicts import Need
from gradgap.model.case import Case
from gradgap.model.op_def import OpDef
from gradgap.model.registry import BindingRegistry
from gradgap.model.results import Finding
from gradgap.sources.tensorflow import find_op_def
from gradgap.sources.tf_private import gradient_registry


def needs(analyses: Sequence[Analysis], knowledge: Knowledge) -> list[Need]:
    """In order of name. An op that Python has no entry for is left to the verdicts."""
    by_op: dict[str, list[Value]] = {}
    homes = {value: analysis for analysis in analyses for value in analysis.path}
    for value in homes:
        if value.node.op in gradient_registry:
            by_op.setdefault(value.node.op, []).append(value)
    return [_need(op, by_op[op], homes, knowledge) for op in sorted(by_op)]


def _need(op: str, values: list[Value], homes: Mapping[Value, Analysis], knowledge: Knowledge) -> Need:
    exposed = _Exposure(op, values)
    is_function = gradient_registry[op]["type"] is not None

    def judge(binding: BindingRegistry) -> tuple[State, str, Value]:
        if op not in binding.keys:
            return State.MISSING, "no gradient" if is_function else "no no-gradient marker", values[0]
        audit = knowledge.audits.get(binding.identity.version)
        findings = [finding for finding in audit.findings if finding.op == op] if audit else []
        if hits := [hit for finding in findings if (hit := exposed.to(finding))]:
            return State.WRONG, _failures([finding for finding, _ in hits]), hits[0][1]
        if is_function and op in binding.markers:
            return State.WRONG, "the binding marks it as having no gradient", values[0]
        return (State.WRONG_ELSEWHERE if findings else State.FINE), _failures(findings), values[0]

    state, detail, value = judge(knowledge.binding)
    releases = {version: judge(release)[0] for version, release in knowledge.bindings.items()}
    fix = fix_in_binding(op, state, knowledge)
    words = None if state is State.FINE else fix.brief
    return Need(op, state, releases, len(values), homes[value].place(value), detail, fix.covered_by, words)


def _failures(findings: Sequence[Finding]) -> str:
    return ", ".join(f"{finding.kind} ({finding.case})" for finding in findings)


class _Exposure:
    """Finds a node that a fault can touch."""

    def __init__(self, op: str, values: list[Value]) -> None:
        self.op_def, self.values = find_op_def(op) or OpDef(op), values

    @cached_property
    def _cases(self) -> list[Case]:
        return cases_for(self.op_def, optional=True)

    @cached_property
    def _uses(self) -> dict[Traits, Value]:
        return {node_traits(value, self.op_def): value for value in reversed(self.values)}

    def to(self, finding: Finding) -> tuple[Finding, Value] | None:
        """The finding with a case that is like the node, and that node."""
        for case, needed in triggers(finding, self._cases, self.op_def):
            for traits, value in self._uses.items():
                if needed <= traits:
                    return replace(finding, case=case), value
        return None
