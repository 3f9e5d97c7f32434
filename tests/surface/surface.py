"""The public C# surface of each library, and the checked files that hold the released one."""

import re
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from gradgap import paths
from gradgap.csharp.runtime import project_sources
from gradgap.errors import GradGapError
from gradgap.sources.dotnet import Dotnet
from gradgap.text import write_text

LIBRARIES = [paths.LIBRARY, paths.LIBRARY.with_name("GradGap.Keras")]
UPDATE = ".venv/bin/python -m tests.surface"


def file_of(library: Path) -> Path:
    return Path(__file__).with_name(f"{library.name}.txt")


def checked(library: Path) -> list[str]:
    return file_of(library).read_text("utf-8").splitlines()


def build_reader(dotnet: Dotnet, folder: Path) -> Path:
    assert dotnet.compiler is not None
    roslyn = [dotnet.compiler.with_name(f"Microsoft.CodeAnalysis{part}.dll") for part in ("", ".CSharp")]
    source = Path(__file__).with_name("Surface.cs")
    reader = dotnet.compile([source], folder / "surface.dll", roslyn, executable=True)
    for assembly in roslyn:
        shutil.copy(assembly, folder)
    return reader


def read(dotnet: Dotnet, library: Path, reader: Path | None = None) -> list[str]:
    """A line for each public type and member, in order of name."""
    with tempfile.TemporaryDirectory() as scratch:
        sources = Path(scratch, "sources")
        for name, text in project_sources(library).items():
            write_text(sources / name, text)
        arguments = (reader or build_reader(dotnet, Path(scratch)), sources, dotnet.reference_pack)
        done = dotnet.run(map(str, arguments), what="reading the public surface", timeout=300)
    if done.returncode != 0:
        raise GradGapError(f"cannot read the public surface of {library}:\n{done.stdout}")
    return sorted(
        done.stdout.splitlines(), key=lambda line: (re.sub(r".*?\b(?=GradGap\.)", "", line, count=1), line)
    )


def breaks(before: Collection[str], after: Collection[str]) -> str:
    """Empty when nothing was removed or changed."""
    gone = "".join(f"\n  - {line}" for line in before if line not in after)
    return gone and (
        f"This breaks the public C# surface. These were removed or changed:{gone}\n"
        f"Put them back. If none was ever released, run `{UPDATE} --allow-breaks`."
    )


def additions(before: Collection[str], after: Collection[str]) -> str:
    new = "".join(f"\n  + {line}" for line in after if line not in before)
    return new and f"The public C# surface has grown:{new}\nRun `{UPDATE}` and commit what it writes."
