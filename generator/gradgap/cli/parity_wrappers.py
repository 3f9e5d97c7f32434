"""`gradgap parity --api --stock`."""

from gradgap.api.surface import by_alias
from gradgap.api_gate.run import table
from gradgap.cli.options import note, parse_ops
from gradgap.errors import GradGapError, require_known_ops
from gradgap.parity.run import Progress
from gradgap.report.diff_api import ApiDiff, build_api_diff
from gradgap.sources import records
from gradgap.sources.api_offers import load_offers
from gradgap.sources.api_users import load_users
from gradgap.sources.binding import locate_binding
from gradgap.sources.dotnet import find_dotnet
from gradgap.sources.wrapper_records import save_wrappers
from gradgap.wrapper_audit.run import audit, subjects


def run(
    spec: str | None, ops: list[str] | None, seeds: int, timeout: float, record: bool, progress: Progress
) -> ApiDiff:
    """Of the functions that were measured."""
    dotnet = find_dotnet(need_sdk=True)
    binding = locate_binding(spec or records.load_release().identity.version)
    chosen = list(subjects(dotnet, binding))
    if names := parse_ops(ops):
        names = [f"tf.{name.removeprefix('tf.')}" for name in names]
        require_known_ops(names, {*by_alias(), *(each.function for each in chosen)}, what="unknown function")
        functions = {by_alias()[name].name if name in by_alias() else name for name in names}
        chosen = [each for each in chosen if each.function in functions]
        if absent := sorted(functions - {each.function for each in chosen}):
            raise GradGapError(f"this binding has no {', '.join(absent)}, so there is nothing to audit.")
    cases = table(list(dict.fromkeys(each.reference for each in chosen)), range(seeds))
    found = audit(dotnet, binding, chosen, cases, timeout, progress).audit
    if record and save_wrappers(found):
        note("The record has changed. Regenerate the library, as its analyzer is made from it.")
    diff = build_api_diff(found, load_offers(), load_users())
    return diff.only([each.name for each in chosen], None) if names else diff
