"""Runs exported models in the real binding."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from gradgap import paths
from gradgap.parity.dotnet_side import Setup, build_program, read_sources, without_api
from gradgap.parity.wire import unpack
from gradgap.sources.binding import Binding
from gradgap.sources.dotnet import Dotnet
from gradgap.sources.native import native_library
from gradgap.workers.worker import Worker, WorkerLost
from tests.models.agreement import TOLERANCE, errors
from tests.models.export import Exported

MODES = ("tape", "graph")
_SECONDS = 600


@dataclass(frozen=True)
class Result:
    failure: str = ""
    loss: float = float("nan")
    errors: dict[str, float] = field(default_factory=dict)

    @property
    def wrong(self) -> dict[str, float]:
        return {name: error for name, error in self.errors.items() if error > TOLERANCE}


class BindingSide:
    def __init__(self, dotnet: Dotnet, binding: Binding, setup: Setup) -> None:
        runner = {"ModelRunner.cs": Path(__file__).with_name("ModelRunner.cs").read_text("utf-8")}
        program = build_program(dotnet, binding, {**without_api(read_sources(paths.LIBRARY)), **runner})
        command = list(map(str, (dotnet.executable, program, native_library(), setup)))
        self._worker = Worker(
            "TensorFlow.NET", command, _SECONDS, {"TF_CPP_MIN_LOG_LEVEL": "3", **dotnet.env()}
        )

    def run(self, model: Exported, mode: str, skew: str | None = None) -> Result:
        """`skew` names an op whose gradient is made 1% too large."""
        try:
            reply = json.loads(self._worker.ask(json.dumps({**model.request, "mode": mode, "skew": skew})))
        except WorkerLost as loss:
            return Result(str(loss))
        if "error" in reply:
            return Result(reply["error"])
        return Result("", reply["loss"], errors(model.gradients, list(map(unpack, reply["gradients"]))))

    def close(self) -> None:
        self._worker.close()
