"""Picks the few parity cases of an op that become its unit tests."""

from collections.abc import Sequence
from dataclasses import dataclass

from gradgap.cases import cases_for, ops_with_cases
from gradgap.model.case import Case
from gradgap.model.op_def import OpDef
from gradgap.model.results import Finding
from gradgap.parity.results import EAGER

_MOST_REAL = 4
_READABLE_SIZE = 100  # elements, over all the inputs


@dataclass(frozen=True)
class Sample:
    case: Case
    mode: str = EAGER

    @property
    def needs(self) -> list[str]:
        """The other ops that the gradient passes through."""
        return sorted({step.op for step in self.case.steps[self.case.setup :]} - {self.case.op})


def choose_samples(op_def: OpDef | None, findings: Sequence[Finding]) -> list[Sample]:
    """The cases that the old gradient fails, then small ones that differ in their attributes."""
    if op_def is None or op_def.name not in ops_with_cases():
        return []
    # The stock tape has faults of its own with second derivatives and unconnected sources.
    cases = {
        case.name: case
        for case in cases_for(op_def)
        if case.order == 1 and case.calls == 1 and not case.zero_if_unconnected
    }
    if not cases:
        return []
    named = (finding.case.removesuffix("]").rpartition("[") for finding in findings)
    chosen = [Sample(cases[name], mode) for name, _, mode in named if name in cases]
    best = min(map(_drawbacks, cases.values()))
    pool = [case for case in cases.values() if _drawbacks(case) == best]
    real = [case for case in pool if not _has(case, "complex")]
    real = [case for case in real if _has(case, "float32")] or real
    varied = list({_settings(case): case for case in reversed(real)}.values())
    varied.sort(key=real.index)
    wanted = [*varied[:_MOST_REAL], *real[:2], *[case for case in pool if _has(case, "complex")][:1]]
    samples = [Sample(case, "graph" if case.graph_only else EAGER) for case in wanted]
    return list(dict.fromkeys([*samples, *chosen]))


def _drawbacks(case: Case) -> tuple[bool, int, bool, bool]:
    sizes = [array.size for array in case.inputs.values()]
    return case.expects_error, len(Sample(case).needs), 0 in sizes, sum(sizes) > _READABLE_SIZE


def _has(case: Case, dtype: str) -> bool:
    return any(array.dtype.name.startswith(dtype) for array in case.inputs.values())


def _settings(case: Case) -> str:
    return repr([sorted(step.attrs.items()) for step in case.steps])
