"""`gradgap diff`."""

import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from gradgap.cli.options import BindingOption, ImportOption, OpsOption, note, parse_ops
from gradgap.errors import GradGapError
from gradgap.gap import Status
from gradgap.model.registry import BindingRegistry
from gradgap.report import diff_formats
from gradgap.report.diff import build_diff
from gradgap.sources import current, records
from gradgap.sources.binding import locate_binding, read_binding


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
        list[Status] | None,
        typer.Option(
            "--status",
            metavar="STATUS",
            help=f"Only ops with this status: {', '.join(Status)}. May be repeated.",
        ),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also list the ops that are present and have no known fault.")
    ] = False,
    imports: ImportOption = None,
) -> None:
    """List the gradients that TensorFlow has and a TensorFlow.NET lacks.

    With no --binding, this reads the record of the newest release.
    """
    if release is not None and binding is not None:
        if binding != os.environ.get("GRADGAP_BINDING"):
            raise GradGapError("give either --binding or --release, not both.")
        binding = None  # an option beats the environment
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

    diff = diff.only(chosen, status)
    if output_format is Format.JSON:
        sys.stdout.write(diff_formats.as_json(diff))
    else:
        render = diff_formats.as_markdown if output_format is Format.MARKDOWN else diff_formats.as_table
        sys.stdout.write(render(diff, everything=everything or bool(chosen or status)))


def _live(spec: str) -> BindingRegistry:
    try:
        return read_binding(locate_binding(spec))
    except GradGapError as error:
        if any(spec == recorded.identity.version for recorded in records.load_bindings()):
            raise GradGapError(
                f"{error}\nTo use its record instead: gradgap diff --release {spec}"
            ) from error
        raise
