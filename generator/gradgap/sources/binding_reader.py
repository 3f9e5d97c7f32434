"""Reads an assembly in a child process, so that a bad one cannot take gradgap down."""

import hashlib
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from gradgap.errors import GradGapError
from gradgap.sources import binding_child
from gradgap.sources.dotnet import find_dotnet
from gradgap.text import decode


@dataclass(frozen=True)
class Contents:
    assembly_version: str
    sha256: str
    dependencies: tuple[Path, ...]
    functions: frozenset[str]
    markers: frozenset[str]


def read_assembly(dll: Path, timeout: float = 120) -> Contents:
    with dll.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    dotnet = find_dotnet(need_sdk=False)
    with tempfile.TemporaryDirectory(prefix="gradgap-") as scratch:
        # The answer comes in a file: the assembly may print anything.
        config, reply = Path(scratch, "reader.runtimeconfig.json"), Path(scratch, "answer.json")
        config.write_text(dotnet.runtime_config(), encoding="utf-8")
        # -P keeps the script's folder, with its own tensorflow.py, off the module path.
        command = [sys.executable, "-P", binding_child.__file__, dll.absolute(), dotnet.root, config, reply]
        try:
            done = subprocess.run(
                list(map(str, command)),
                cwd=scratch,
                env=dotnet.env(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout,
            )
        except subprocess.TimeoutExpired as error:
            raise GradGapError(f"{dll} did not finish loading in {timeout:g} seconds.") from error
        if done.returncode != 0 or not reply.exists():
            said = decode(done.stderr).strip().partition("\n")[0]
            raise GradGapError(
                f"{dll} ended the process that was reading it (exit code {done.returncode}). {said}".strip()
            )
        answer = json.loads(reply.read_text(encoding="utf-8"))
    if "error" in answer:
        raise GradGapError(f"{dll} {answer['error']}")
    return Contents(
        assembly_version=answer["assembly_version"],
        sha256=sha256,
        dependencies=tuple(dll.with_name(name) for name in answer["dependencies"]),
        functions=frozenset(op for op, has_function in answer["has_function"].items() if has_function),
        markers=frozenset(op for op, has_function in answer["has_function"].items() if not has_function),
    )
