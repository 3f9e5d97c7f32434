"""`gradgap parity --api`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gradgap import generate, paths
from gradgap.api.surface import by_alias
from gradgap.api_gate import run as api_gate
from gradgap.cli.options import note, parse_ops
from gradgap.csharp.runtime import runtime_files
from gradgap.errors import require_known_ops
from gradgap.model.results import Baseline
from gradgap.parity import gate
from gradgap.parity.dotnet_side import read_sources
from gradgap.parity.run import Progress
from gradgap.sources import api_verified, records
from gradgap.sources.binding import locate_binding
from gradgap.sources.dotnet import find_dotnet


@dataclass(frozen=True)
class Request:
    binding: str | None
    functions: list[str] | None
    library: Path | None
    seeds: int
    timeout: float
    part: int
    parts: int
    records: bool


def run(request: Request, known: Baseline, update: Path | None, progress: Progress) -> gate.Gate:
    """With `update`, that baseline is rewritten first."""
    chosen = first_names(parse_ops(request.functions) or ())
    binding = locate_binding(request.binding or records.load_release().identity.version)
    library, reasons = read_sources(request.library or paths.LIBRARY), dict[str, str]()
    if chosen and request.library is None:
        library, reasons = _compiled_anew(library, chosen)
    with api_gate.Harness(find_dotnet(need_sdk=True), binding, library, request.timeout) as harness:
        offered = harness.offered()
        testable = chosen or offered
        mine = testable[request.part - 1 :: request.parts]
        results = harness.run(api_gate.table(mine, range(request.seeds)), progress)
    listed = known.verified | {function for function, _ in known.failures}
    others = {*testable, *(listed if chosen or request.part > 1 else ())} - set(mine)
    if update and results.comparisons:
        known = gate.updated(results, known, others)
        records.save_baseline(update, known)
        note(
            f"Wrote {update}: {len(known.verified)} verified functions, {len(known.failures)} known failures."
        )
    if request.records:
        api_verified.save_verified(results.verifications, results.binding.version, results.tensorflow)
    verdict = api_gate.check(results, known, others)
    absent = {each: reasons.get(each, "is not in the library") for each in mine if each not in offered}
    rest = (each for each in verdict.problems if each.op not in absent or each.kind != "nothing-compared")
    problems = (*(gate.Problem(each, "", "absent", why) for each, why in absent.items()), *rest)
    return replace(verdict, problems=problems)


def first_names(given: Sequence[str]) -> list[str]:
    names = [f"tf.{name.removeprefix('tf.')}" for name in given]
    require_known_ops(names, by_alias(), what="unknown function")
    return list(dict.fromkeys(by_alias()[name].name for name in names))


def _compiled_anew(
    library: dict[str, str], functions: Sequence[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The library with only these functions and their callees, and why any of them is absent."""
    compiled = generate.generate_api(functions)
    rest = {name: text for name, text in library.items() if not name.startswith("TF/")}
    reasons = {name: each.reason for name, each in compiled.functions.items() if each.status == "absent"}
    return {**rest, **runtime_files(["Api"]), **compiled.files}, reasons
