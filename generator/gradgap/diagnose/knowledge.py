"""Every record in op_defs/, joined by op. `explain`, `scan` and `report` all answer from here."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from gradgap import paths
from gradgap.errors import GradGapError
from gradgap.model.catalogue import Catalogue, Evidence, Facts, Second, Verdict
from gradgap.model.op_def import CALLS, TRAINABLE, OpDef
from gradgap.model.registry import BindingRegistry, TensorFlowRegistry
from gradgap.model.results import Audit, Baseline, Finding, Generated, Treatment
from gradgap.model.wrappers import WrapperAudit
from gradgap.sources import records
from gradgap.sources.api_offers import Offer, load_offers
from gradgap.sources.catalogue_record import load_catalogue
from gradgap.sources.wrapper_records import audited_releases, load_wrappers


class State(StrEnum):
    FINE = "fine"
    MISSING = "missing"
    WRONG = "wrong"
    WRONG_ELSEWHERE = "wrong-elsewhere"  # only with dtypes or settings that a scanned target does not use


@dataclass(frozen=True)
class Release:
    """One op in one release of the binding."""

    version: str
    state: State
    unaudited: bool = False  # fine only in that a function is registered
    findings: tuple[Finding, ...] = ()
    note: str = ""

    @property
    def label(self) -> str:
        return f"{self.state}?" if self.unaudited else self.state.value


@dataclass(frozen=True)
class Parity:
    result: str  # verified, fails, stub, marker or unverified
    detail: str = ""


class Knowledge:
    """Each record is read when it is first needed."""

    def __init__(
        self, root: Path = paths.RECORDS, release: str | None = None, binding: BindingRegistry | None = None
    ) -> None:
        """`release` leaves the other releases out. `binding` is the one in use, recorded or not."""
        self._root = root
        recorded = records.load_bindings(root) if release is None else [records.load_release(release, root)]
        self.bindings = {each.identity.version: each for each in recorded}
        self._binding = binding

    @cached_property
    def binding(self) -> BindingRegistry:
        """The one in use; the newest unless given."""
        return self._binding or records.load_release(next(reversed(self.bindings), None), self._root)

    @cached_property
    def tensorflow(self) -> TensorFlowRegistry:
        return records.load_tensorflow(self._root)

    @cached_property
    def catalogue(self) -> Catalogue:
        version, catalogue = self.tensorflow.version, load_catalogue(self._root)
        if catalogue.tensorflow != version:
            raise GradGapError(
                f"the catalogue is from TensorFlow {catalogue.tensorflow}, but the registry beside it "
                f"is from {version}. Run `gradgap record --catalogue`."
            )
        return catalogue

    @cached_property
    def generated(self) -> dict[str, Generated]:
        generated = records.load_generated(self._root)
        # Python has no key for a call, so the record has none. What differentiates loops does calls too.
        if (loop := generated.get("While")) and loop.treatment is Treatment.RUNTIME:
            generated |= {op: Generated(op, loop.treatment, loop.reason) for op in CALLS}
        return generated

    @cached_property
    def audits(self) -> dict[str, Audit]:
        return records.load_audits(self._root)

    @cached_property
    def wrappers(self) -> WrapperAudit | None:
        """Of the newest release that has such a record."""
        releases = [each for each in audited_releases(self._root) if each in self.bindings]
        return load_wrappers(releases[-1], self._root) if releases else None

    @cached_property
    def api(self) -> dict[str, Offer]:
        return load_offers(self._root)

    def offers(self, function: str) -> bool:
        """Whether GradGap.TF has it."""
        return function in self.api and self.api[function].exists

    @cached_property
    def baselines(self) -> dict[str, Baseline]:
        files = {version: records.baseline_path(version, self._root) for version in self.bindings}
        return {version: records.load_baseline(path) for version, path in files.items() if path.exists()}

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(self.tensorflow.gradients).union(*(each.keys for each in self.bindings.values()))

    @cached_property
    def ops(self) -> frozenset[str]:
        return self.keys.union(self.tensorflow.op_defs)

    @cached_property
    def by_lower_case(self) -> dict[str, str]:
        return {op.lower(): op for op in sorted(self.ops - self.keys) + sorted(self.keys)}

    @cached_property
    def by_function_name(self) -> dict[str, str]:
        # Where ops share a function, the shortest name is the one that it was written for.
        functions = sorted(self.tensorflow.gradients.items(), key=lambda item: -len(item[0]))
        return {name.rpartition(".")[2]: op for op, name in functions if name}

    def facts(self, op: str) -> Facts:
        """Python's side of any name, registered or not."""
        if op in self.catalogue.ops:
            return self.catalogue.ops[op]
        op_def = self.tensorflow.op_defs.get(op)
        if op_def is None:
            reason = f"TensorFlow {self.tensorflow.version} has no such op; it may be custom, or newer"
            return Facts(op, Verdict.UNKNOWN, Evidence.NONE, reason)
        if op in CALLS:
            return Facts(op, Verdict.DIFFERENTIABLE, Evidence.REGISTRY, second=Second.YES)
        if not _could_carry_a_gradient(op_def):
            reason = "it does not map floats to floats, so the tape never asks for its gradient"
            return Facts(op, Verdict.NO_GRADIENT, Evidence.REGISTRY, reason)
        reason = "Python registers neither a gradient nor a marker, and raises LookupError"
        return Facts(op, Verdict.NOT_IMPLEMENTED, Evidence.REGISTRY, reason)

    def releases(self, op: str) -> tuple[Release, ...]:
        """Oldest first."""
        return tuple(self._release(op, version) for version in self.bindings)

    def _release(self, op: str, version: str) -> Release:
        binding, audit = self.bindings[version], self.audits.get(version)
        if op not in binding.keys:
            return Release(version, State.MISSING)
        audited = audit is not None and op in audit.audited
        findings = tuple(finding for finding in audit.findings if finding.op == op) if audit else ()
        if findings:
            kinds = ", ".join(dict.fromkeys(finding.kind.value for finding in findings))
            return Release(version, State.WRONG, findings=findings, note=kinds)
        if op in binding.markers and self.facts(op).verdict is Verdict.DIFFERENTIABLE:
            return Release(version, State.WRONG, note="marked as having no gradient")
        unchecked = not audited and op in binding.functions
        return Release(version, State.FINE, unchecked, note="registered, not audited" if unchecked else "")

    def lacking(self, op: str) -> list[str]:
        return [version for version, binding in self.bindings.items() if op not in binding.keys]

    def is_replaced(self, op: str) -> bool:
        """Whether Repair() replaces the built-in of `binding`. Without an audit of its own, any counts."""
        own = self.audits.get(self.binding.identity.version)
        return any(op in audit.faulty for audit in ([own] if own else self.audits.values()))

    def parity(self, op: str) -> Parity:
        """In the newest release that has a baseline."""
        library = self.generated.get(op)
        if library is not None and library.treatment is Treatment.STUB:
            return Parity("stub", library.reason)
        if self.baselines:
            version, baseline = list(self.baselines.items())[-1]
            reasons = [reason for (failing, _), reason in sorted(baseline.failures.items()) if failing == op]
            if reasons:
                return Parity("fails", f"on {version}: {'; '.join(dict.fromkeys(reasons))}")
            if op in baseline.verified and library is not None and library.correction:
                exception = f"except {library.correction}, where Python is wrong and GradGap corrects it"
                return Parity("verified", f"equals Python on {version} after Repair(), {exception}")
            if op in baseline.verified:
                return Parity("verified", f"equals Python on {version} after Repair()")
        if op in CALLS:
            return Parity("unverified", "the gate runs it only inside branches and loops")
        if self.tensorflow.gradients.get(op) is None:
            return Parity("marker", "no gradient to compare")
        return Parity("unverified", "no parity result is recorded")


def _could_carry_a_gradient(op_def: OpDef) -> bool:
    def trainable(dtype: str, attr_name: str) -> bool:
        attr = op_def.attr(attr_name)
        return any(each in TRAINABLE for each in ((attr.allowed or TRAINABLE) if attr else (dtype,)))

    return all(
        any(trainable(arg.dtype, arg.type_attr or arg.type_list_attr) for arg in args)
        for args in (op_def.inputs, op_def.outputs)
    )
