"""Builds the C# runner around a library, and runs cases on the real binding with it."""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any

from gradgap import paths
from gradgap.csharp.runtime import API_FOLDER, API_LAYER, CORE, WITH_TAPE, project_sources, runtime_files
from gradgap.errors import GradGapError
from gradgap.parity.outcome import Outcome
from gradgap.parity.wire import decode_outcome
from gradgap.sources.binding import Binding
from gradgap.sources.dotnet import Dotnet
from gradgap.sources.native import native_library
from gradgap.workers.worker import Worker

_KEPT_BUILDS = 48  # more than one run of the tests makes


class Setup(StrEnum):
    STOCK = "stock"
    REGISTER = "register"
    REPAIR = "repair"


def read_sources(library: Path) -> dict[str, str]:
    """The C# of a generated library with its run time, given its folder or the one above."""
    folder = library / "GradGap" if (library / "GradGap").is_dir() else library
    if not (folder / "Gradients.cs").is_file():
        raise GradGapError(f"{library} holds no generated library. `gradgap generate` writes one.")
    return project_sources(folder)


def without_api(library: Mapping[str, str]) -> dict[str, str]:
    """For a program that does not use `GradGap.TF`, which is a third of the C# to compile."""
    folders = (f"{API_FOLDER}/", f"Runtime/{API_LAYER}/")
    return {name: text for name, text in library.items() if not name.startswith(folders)}


def build_program(dotnet: Dotnet, binding: Binding, sources: Mapping[str, str]) -> Path:
    """Compiles an executable against the binding, or finds it in the cache."""
    sources = {name: text for name, text in sources.items() if name.endswith(".cs")}
    digest = hashlib.sha256(json.dumps([sources, dotnet.runtime_version], sort_keys=True).encode())
    for assembly in binding.assemblies:
        digest.update(assembly.read_bytes())
    builds = paths.cache_dir() / "programs"
    folder = builds / digest.hexdigest()[:24]
    if not folder.is_dir():
        builds.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=builds, prefix=".") as scratch:
            staged = Path(scratch, "bin")
            files = [Path(scratch, f"{index}-{Path(name).name}") for index, name in enumerate(sources)]
            for file, text in zip(files, sources.values(), strict=True):
                file.write_text(text, encoding="utf-8")
            dotnet.compile(files, staged / "program.dll", binding.assemblies, executable=True)
            for assembly in binding.assemblies:
                shutil.copy(assembly, staged)
            # Another process may have built the same one meanwhile.
            with suppress(OSError):
                staged.rename(folder)
        _forget_old_builds(builds)
    folder.touch()
    return folder / "program.dll"


def _forget_old_builds(builds: Path) -> None:
    with suppress(OSError):
        for old in sorted(builds.glob("[!.]*"), key=lambda path: path.stat().st_mtime)[:-_KEPT_BUILDS]:
            shutil.rmtree(old, ignore_errors=True)


def runner_sources(folder: str = "") -> dict[str, str]:
    """The C# in a folder of templates/parity, with what every runner shares."""
    files = (path for each in (folder, "shared") for path in (paths.TEMPLATES / "parity" / each).glob("*.cs"))
    return {path.name: path.read_text("utf-8") for path in sorted(files)}


def build_runner(dotnet: Dotnet, binding: Binding, library: Mapping[str, str]) -> Path:
    """The runner has its own copy of the run time, so it can test a library from any release of gradgap."""
    names = {Path(name).name for name in library}
    # A library of a few gradients has no tape, and borrows ours so that a failure is the gradients'.
    borrows_tape = "TapeRepair.cs" not in names
    runtime = runtime_files(WITH_TAPE if borrows_tape else CORE)
    symbols = {"BORROWS_TAPE": borrows_tape, "HAS_TAPE": borrows_tape or "GradientTape.cs" in names}
    defines = "".join(f"#define {symbol}\n" for symbol, is_set in symbols.items() if is_set)
    own = {name: re.sub(r"\bGradGap\b(?=\.|\n)", "GradGap.Parity", text) for name, text in runtime.items()}
    own |= {name: defines + text for name, text in runner_sources().items()}
    return build_program(
        dotnet, binding, {**without_api(library), **{f"parity/{name}": own[name] for name in own}}
    )


class DotnetSide:
    def __init__(
        self, dotnet: Dotnet, runner: Path, setup: Setup, timeout: float, op_libraries: Sequence[Path] = ()
    ) -> None:
        command = [dotnet.executable, runner, native_library(), setup, *op_libraries]
        env = {"TF_CPP_MIN_LOG_LEVEL": "3", **dotnet.env()}
        self.worker = Worker("TensorFlow.NET", list(map(str, command)), timeout, env)

    def run(self, request: Mapping[str, Any], mode: str, substitute: str | None = None) -> Outcome:
        line = json.dumps({**request, "mode": mode, "substitute": substitute})
        return decode_outcome(json.loads(self.worker.ask(line)))
