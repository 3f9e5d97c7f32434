"""Holds a run against a baseline of what is known."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gradgap.disagreements import stale_patterns
from gradgap.model.results import Baseline
from gradgap.parity.results import Comparison, Results

NO_BASELINE = Baseline(frozenset(), {})
_ADVICE = "correct it, or say in gradgap/disagreements.py why it stands"


@dataclass(frozen=True)
class Problem:
    """One reason for the gate to fail."""

    op: str
    case: str  # empty when it is about the whole op
    kind: str
    message: str  # what happened, and what to do


@dataclass(frozen=True)
class Gate:
    results: Results
    baseline: Baseline
    problems: tuple[Problem, ...]

    def reason_known(self, comparison: Comparison) -> str | None:
        return self.baseline.failures.get((comparison.op, comparison.name))


def check(
    results: Results, baseline: Baseline, other_ops: Collection[str] = (), advice: str = _ADVICE
) -> Gate:
    """`other_ops` were left to another shard or run, so their entries are not judged."""
    problems = [
        Problem(each.op, each.name, each.failure.kind, each.failure.detail)
        for each in results.failures
        if each.failure and (each.op, each.name) not in baseline.failures
    ]
    problems += _of_second_oracle(results, advice)
    ran = {(each.op, each.name): each for each in results.comparisons}
    for op, case in sorted(baseline.failures):
        if op not in other_ops and not ((op, case) in ran and ran[op, case].failure):
            what = "passes now" if (op, case) in ran else "is no longer a case"
            problems.append(Problem(op, case, "stale-baseline", f"{what}; remove it with --update-baseline"))
    for op in sorted(baseline.verified - results.verified - set(other_ops)):
        why = (
            "see its failures"
            if op in {each.op for each in results.failures} | {each.op for each in problems}
            else "it was not compared"
        )
        problems.append(
            Problem(op, "", "no-longer-verified", f"is verified in the baseline but not here: {why}")
        )
    for op, comparisons in results.by_op.items():
        if not comparisons and op not in baseline.verified:
            problems.append(Problem(op, "", "nothing-compared", "has no case that Python can run"))
    if not results.comparisons and not problems:
        problems.append(Problem("", "", "nothing-compared", "the run compared nothing"))
    return Gate(results, baseline, tuple(problems))


def _of_second_oracle(results: Results, advice: str) -> Iterator[Problem]:
    """No baseline excuses these: they are faults of the reference, whatever the binding."""
    for op, examinations in results.examinations.items():
        for case, each in examinations.items():
            if each.failure:
                yield Problem(
                    op, f"{case}[finite-differences]", "not-the-derivative", f"{each.failure}; {advice}"
                )
        if op in results.entries_judged:
            corrected = [case for case, each in examinations.items() if each.corrects]
            standing = [case for case, each in examinations.items() if each.stands]
            for pattern in dict.fromkeys(stale_patterns(op, corrected, standing)):
                message = "no such case disagrees with Python now; remove it from gradgap/disagreements.py"
                yield Problem(op, pattern, "stale-disagreement", message)


def updated(results: Results, baseline: Baseline, other_ops: Collection[str] = ()) -> Baseline:
    """Keeps the reasons that are there. A new entry's reason is the failure itself."""
    failures = {key: reason for key, reason in baseline.failures.items() if key[0] in other_ops}
    for each in results.failures:
        if each.failure:
            observed = f"{each.failure.kind}: {each.failure.detail}"
            failures[each.op, each.name] = baseline.failures.get((each.op, each.name), observed)
    return Baseline(results.verified | baseline.verified.intersection(other_ops), failures)
