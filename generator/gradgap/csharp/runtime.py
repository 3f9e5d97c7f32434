"""The hand-written C# that goes with generated code: copied into a library, or linked by a checkout's own."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from gradgap import paths
from gradgap.errors import GradGapError
from gradgap.text import read_text

CORE = ("Core",)
WITH_TAPE = (*CORE, "Memory", "Tape", "Functions")
ALL_LAYERS = (*WITH_TAPE, "Saving", "Ops")
API_FOLDER = "TF"  # of the generated functions
API_LAYER = "Api"  # only a whole library has it
_EVERY_FILE = "/**/*.cs"


def runtime_files(layers: Iterable[str]) -> dict[str, str]:
    """Text by its path in a library."""
    return {
        f"Runtime/{layer}/{name}": text
        for layer in sorted(layers)
        for name, text in folder_sources(paths.RUNTIME / layer).items()
    }


def can_link(out: Path) -> bool:
    """Whether `out` is this gradgap's own output_cs/, the one folder that always has runtime/ beside it."""
    return paths.resolved(out / paths.LIBRARY.name) == paths.LIBRARY


def folder_sources(folder: Path) -> dict[str, str]:
    """The C# under a folder by relative path, without what a build left there."""
    files = (path.relative_to(folder) for path in sorted(folder.rglob("*.cs")))
    return {
        file.as_posix(): read_text(folder / file) for file in files if file.parts[0] not in ("bin", "obj")
    }


def project_sources(folder: Path) -> dict[str, str]:
    """The C# that the project in a folder compiles. A linked file has the path that its copy would have."""
    sources = folder_sources(folder)
    for project in folder.glob("GradGap*.csproj"):
        try:
            items = ElementTree.fromstring(read_text(project)).iter("Compile")
        except ElementTree.ParseError as error:
            raise GradGapError(f"{project} is not a project file: {error}.") from error
        for item in (each for each in items if each.get("Include", "").endswith(_EVERY_FILE)):
            linked = folder / item.attrib["Include"].removesuffix(_EVERY_FILE)
            if not linked.is_dir():
                raise GradGapError(
                    f"{project} links {paths.resolved(linked)}, which is not there. "
                    "`gradgap generate --out DIR` writes a library that can be moved."
                )
            base = Path(item.get("LinkBase", ""))
            sources |= {(base / name).as_posix(): text for name, text in folder_sources(linked).items()}
    return sources
