"""`gradgap record`."""

from pathlib import Path
from typing import Annotated

import typer

from gradgap import paths
from gradgap.catalogue.build import build_catalogue
from gradgap.errors import GradGapError
from gradgap.sources import current, records
from gradgap.sources.binding import cached_versions, locate_binding, read_binding
from gradgap.sources.catalogue_record import save_catalogue


def command(
    bindings: Annotated[
        list[str] | None,
        typer.Option(
            "--binding",
            metavar="BINDING",
            help="A DLL, folder, .nupkg or version. May be repeated. Default: every build in the cache.",
        ),
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", show_default=False, help="Where to write. Default: op_defs/.")
    ] = paths.RECORDS,
    catalogue: Annotated[
        bool,
        typer.Option("--catalogue", help="Also run every op and function for the catalogue; half a minute."),
    ] = False,
) -> None:
    """Record the installed TensorFlow and each binding. Records of other releases stay as they are."""
    # Everything is read before anything is written, so that a bad binding changes no record.
    registries = [read_binding(locate_binding(spec)) for spec in bindings or cached_versions()]
    by_version = {registry.identity.version: registry for registry in registries}
    for registry in registries:
        if registry != by_version[registry.identity.version]:
            raise GradGapError(f"two of the bindings are release {registry.identity.version}. Give one.")
    tensorflow = current.read_installed()
    built = build_catalogue() if catalogue else None

    functions = sum(function is not None for function in tensorflow.gradients.values())
    changed = records.save_tensorflow(tensorflow, out)
    _say(f"TensorFlow {tensorflow.version}", functions, len(tensorflow.gradients) - functions, changed)
    if built is not None:
        outcome = "recorded" if save_catalogue(built, out) else "unchanged"
        print(f"Catalogue: {len(built.ops)} ops, {len(built.functions)} functions; {outcome}")
    for version, registry in by_version.items():
        changed = records.save_binding(registry, out)
        _say(f"TensorFlow.NET {version}", len(registry.functions), len(registry.markers), changed)
    for recorded in records.load_bindings(out):
        if recorded.identity.version not in by_version:
            print(f"TensorFlow.NET {recorded.identity.version}: not read; its record is kept")


def _say(what: str, functions: int, markers: int, changed: bool) -> None:
    print(f"{what}: {functions} functions, {markers} markers; {'recorded' if changed else 'unchanged'}")
