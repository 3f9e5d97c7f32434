"""`gradgap diff`."""

import os
import sys
from enum import StrEnum
from typing import Annotated, TypeVar

import typer

from gradgap.cli.options import BindingOption, ImportOption, OpsOption, note, parse_ops
from gradgap.errors import GradGapError, require_known_ops
from gradgap.gap import Status
from gradgap.model.registry import BindingRegistry
from gradgap.model.wrappers import Standing
from gradgap.report import diff_api_formats, diff_formats
from gradgap.report.diff import build_diff
from gradgap.report.diff_api import build_api_diff
from gradgap.sources import current, records
from gradgap.sources.api_offers import load_offers
from gradgap.sources.api_users import load_users
from gradgap.sources.binding import locate_binding, read_binding
from gradgap.sources.wrapper_records import load_wrappers

_Choice = TypeVar("_Choice", bound=StrEnum)


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    MARKDOWN = "markdown"


def command(
    binding: BindingOption = None,
    release: Annotated[
        str | None,
        typer.Option(metavar="VERSION", help="Use the record of this release; needs no .NET or network."),
    ] = None,
    output_format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TABLE,
    ops: OpsOption = None,
    status: Annotated[
        list[str] | None,
        typer.Option(
            "--status",
            metavar="STATUS",
            help=f"Only {', '.join(Status)}; with --api, {', '.join(Standing)}. May be repeated.",
        ),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also list the ops that are present and have no known fault.")
    ] = False,
    imports: ImportOption = None,
    api: Annotated[
        bool, typer.Option("--api", help="List Python's functions, not gradients; --ops names functions.")
    ] = False,
) -> None:
    """List the gradients that TensorFlow has and a TensorFlow.NET lacks.

    With no --binding, this reads the record of the newest release.
    """
    if release is not None and binding is not None:
        if binding != os.environ.get("GRADGAP_BINDING"):
            raise GradGapError("give either --binding or --release, not both.")
        binding = None  # an option beats the environment
    if api:
        if imports:
            raise GradGapError("--api goes with no --import.")
        _diff_api(binding, release, output_format, ops, _statuses(status, Standing), everything)
        return
    statuses = _statuses(status, Status)
    registry = records.load_release(release) if binding is None else _live(binding)
    version = registry.identity.version
    tensorflow = records.load_tensorflow()
    if imports or (binding is not None and current.other_version_installed(tensorflow.version)):
        tensorflow = current.read_installed(imports or ())

    baseline = records.baseline_path(version)
    diff = build_diff(
        tensorflow,
        registry,
        from_record=binding is None,
        generated=records.load_generated(),
        baseline=records.load_baseline(baseline) if baseline.exists() else None,
        audit=records.load_audits().get(version),
    )
    chosen = parse_ops(ops, {*tensorflow.gradients, *tensorflow.op_defs, *registry.keys})
    if binding is None:
        note(f"Using the record of TensorFlow.NET {version}. Give --binding to read a built one.")
    if unregistered := [op for op in chosen or () if op not in {*tensorflow.gradients, *registry.keys}]:
        note(f"Neither TensorFlow nor the binding registers a gradient for {', '.join(unregistered)}.")

    diff = diff.only(chosen, statuses)
    if output_format is Format.JSON:
        sys.stdout.write(diff_formats.as_json(diff))
    else:
        render = diff_formats.as_markdown if output_format is Format.MARKDOWN else diff_formats.as_table
        sys.stdout.write(render(diff, everything=everything or bool(chosen or status)))


def _statuses(given: list[str] | None, known: type[_Choice]) -> list[_Choice]:
    try:
        return [known(each) for each in given or ()]
    except ValueError:
        wrong = next(each for each in given or () if each not in list(known))
        choices = ", ".join(repr(each.value) for each in known)
        raise typer.BadParameter(f"{wrong!r} is not one of {choices}.", param_hint="'--status'") from None


def _diff_api(
    binding: str | None,
    release: str | None,
    output_format: Format,
    ops: list[str] | None,
    statuses: list[Standing],
    everything: bool,
) -> None:
    """Always from a record, as measuring takes minutes. A built binding only says which release it is."""
    built = None if binding is None else _live(binding).identity
    audit = load_wrappers(built.version if built else release)
    diff = build_api_diff(audit, load_offers(), load_users())
    known = {name for row in (*diff.rows, *diff.others) for name in (row.name, *row.aliases)}
    chosen = parse_ops(ops)
    if chosen:
        chosen = [name if name in known else f"tf.{name.removeprefix('tf.')}" for name in chosen]
        require_known_ops(chosen, known, what="unknown function")
    other = "another build of " if built and built.sha256 != audit.binding.sha256 else ""
    note(
        f"Using the record of {other}TensorFlow.NET {audit.binding.version}. "
        "`gradgap parity --api --stock` measures a built one."
    )
    diff = diff.only(chosen, statuses)
    if output_format is Format.JSON:
        sys.stdout.write(diff_api_formats.as_json(diff))
    else:
        sheet = diff_api_formats.sheet(diff, everything=everything or bool(chosen or statuses))
        sys.stdout.write(sheet.as_markdown() if output_format is Format.MARKDOWN else sheet.as_table())


def _live(spec: str) -> BindingRegistry:
    try:
        return read_binding(locate_binding(spec))
    except GradGapError as error:
        if any(spec == recorded.identity.version for recorded in records.load_bindings()):
            raise GradGapError(
                f"{error}\nTo use its record instead: gradgap diff --release {spec}"
            ) from error
        raise
