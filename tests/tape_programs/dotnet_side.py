"""Runs a program in the real binding."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path

from gradgap import paths
from gradgap.parity.dotnet_side import build_program, read_sources, without_api
from gradgap.sources.binding import Binding
from gradgap.sources.dotnet import Dotnet
from gradgap.sources.native import native_library
from gradgap.workers.worker import Worker, WorkerLost
from tests.tape_programs.program import Program

OURS, BINDINGS = "gradgap", "binding"


def build(dotnet: Dotnet, binding: Binding, library: Mapping[str, str] | None = None) -> Path:
    own = {path.name: path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.cs"))}
    return build_program(dotnet, binding, {**(library or without_api(read_sources(paths.LIBRARY))), **own})


class DotnetSide:
    """One process, for one kind of tape. Only the binding's gets a call of Repair()."""

    def __init__(self, dotnet: Dotnet, runner: Path, tape: str) -> None:
        command = list(map(str, (dotnet.executable, runner, native_library(), tape)))
        env = {"TF_CPP_MIN_LOG_LEVEL": "3", **dotnet.env()}
        self._new_worker = partial(Worker, "TensorFlow.NET", command, 120, env)
        self._worker = self._new_worker()

    def restart(self) -> None:
        self._worker.close()
        self._worker = self._new_worker()

    def run(self, program: Program) -> list[dict]:
        try:
            return json.loads(self._worker.ask(json.dumps([asdict(statement) for statement in program])))
        except WorkerLost as loss:
            return [{"error": "the process was lost", "message": str(loss)}] * len(program)

    def close(self) -> None:
        self._worker.close()
