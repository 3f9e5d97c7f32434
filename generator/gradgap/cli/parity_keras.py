"""`gradgap parity --keras`."""

from dataclasses import dataclass
from pathlib import Path

from gradgap import paths
from gradgap.cli.options import note, parse_ops
from gradgap.errors import require_known_ops
from gradgap.keras_gate import run as keras_gate
from gradgap.keras_gate.build import Toolchain
from gradgap.keras_gate.table import all_cases
from gradgap.model.results import Audit, Baseline
from gradgap.parity import gate
from gradgap.parity.run import Progress
from gradgap.sources import records
from gradgap.sources.binding import locate_binding, with_keras
from gradgap.sources.dotnet import find_dotnet


@dataclass(frozen=True)
class Request:
    binding: str | None
    subjects: list[str] | None
    is_stock: bool
    library: Path | None
    timeout: float
    part: int
    parts: int


def run(
    request: Request, known: Baseline, update: Path | None, progress: Progress
) -> tuple[gate.Gate, Audit | None]:
    """With `update`, that baseline is rewritten first."""
    cases = [case for case in all_cases() if not (request.is_stock and case.is_ours)]
    subjects = list(dict.fromkeys(case.subject for case in cases))
    chosen = parse_ops(request.subjects, set(subjects))
    require_known_ops(chosen or (), subjects, what="The Keras table has no case for")
    mine = (chosen or subjects)[request.part - 1 :: request.parts]
    listed = known.verified | {subject for subject, _ in known.failures}
    others = {*(chosen or subjects), *(listed if chosen or request.part > 1 else ())} - set(mine)

    binding = with_keras(locate_binding(request.binding or records.load_release().identity.version))
    library = request.library or paths.LIBRARY
    toolchain = Toolchain(
        find_dotnet(need_sdk=True), binding, library if (library / "GradGap").is_dir() else library.parent
    )
    cases = [case for case in cases if case.subject in mine]
    results = keras_gate.run_cases(toolchain, cases, request.is_stock, request.timeout, progress)
    if update and results.comparisons:
        known = gate.updated(results, known, others)
        records.save_baseline(update, known)
        note(
            f"Wrote {update}: {len(known.verified)} verified subjects, {len(known.failures)} known failures."
        )
    return keras_gate.check(results, known, others), keras_gate.audit(results) if request.is_stock else None
