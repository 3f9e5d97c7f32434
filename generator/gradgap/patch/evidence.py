"""What is known of a checkout's gradients: from the records, or from a run on a build of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from gradgap.cases import ops_with_cases
from gradgap.model.results import Audit, Baseline, Finding
from gradgap.parity.results import Comparison, Results
from gradgap.parity.run import Subject, run_parity
from gradgap.sources import records
from gradgap.sources.binding import Binding, read_binding


@dataclass(frozen=True)
class Evidence:
    audit: Audit  # of the checkout's release, or of the newest
    release: str  # that the baseline is for
    baseline: Baseline
    recorded_tensorflow: str
    run: Results | None = None

    def findings(self, op: str) -> list[Finding]:
        return [finding for finding in self.audit.findings if finding.op == op]

    def ran(self, op: str) -> list[Comparison]:
        return self.run.by_op.get(op, []) if self.run else []

    def is_faulty(self, op: str) -> bool:
        """A run on the checkout's own build knows more than the audit of a release."""
        ran = self.ran(op)
        return any(each.failure for each in ran) if ran else op in self.audit.faulty


def gather(version: str | None, build: Binding | None, ops: Sequence[str]) -> Evidence:
    audits, release = records.load_audits(), records.load_release().identity.version
    return Evidence(
        audits.get(version or release, audits[release]),
        release,
        records.load_baseline(records.baseline_path(release)),
        records.load_tensorflow().version,
        None if build is None else _run(build, ops),
    )


def _run(build: Binding, ops: Sequence[str]) -> Results:
    subject = Subject(build, is_stock=True)
    tensorflow = subject.tensorflow()
    testable = ops_with_cases() & read_binding(build).keys
    with subject.harness(tensorflow) as harness:
        return run_parity(subject, harness, tensorflow, [op for op in ops if op in testable])
