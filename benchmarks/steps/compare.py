"""Runs each step on both sides in turn, so that other load slows both alike."""

import functools
import json
import math
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.measuring import BINDING, Result
from gradgap.keras_gate.build import Toolchain
from gradgap.sources.binding import locate_binding
from gradgap.sources.dotnet import find_dotnet
from gradgap.sources.native import native_library
from gradgap.workers.worker import Worker

# Each step's title, and the most that its eager time may be of Python's.
STEPS = {
    "mlp": ("MLP", 0.25),
    "rnn": ("gated RNN", 0.25),
    "wide": ("wide dense layer", 1.0),
    "embedding": ("embedding", 0.5),
    "cnn": ("small CNN", 1.0),
    "lstm": ("exported LSTM", 1.0),
    "transformer": ("exported transformer", 1.0),
}
ROUNDS, SECONDS_A_ROUND, CHECKED_STEPS, LONG_RUN = 7, 0.4, 10, 2000
_TIMEOUT = 600


class Side:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def load(self, name: str, compiles: bool) -> None:
        self._worker.ask(json.dumps(["load", name, compiles]))

    def run(self, count: int) -> Any:
        """The last loss, the seconds for each step, and the process's peak MiB."""
        return json.loads(self._worker.ask(json.dumps(["run", count])))


@functools.cache
def _program() -> tuple[list[str], dict[str, str]]:
    dotnet = find_dotnet(need_sdk=True)
    sources = {path.name: path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.cs"))}
    program = Toolchain(dotnet, locate_binding(BINDING)).program(sources)
    return [str(dotnet.executable), str(program), str(native_library())], dotnet.env()


@contextmanager
def _sides() -> Iterator[tuple[Side, Side]]:
    """New processes: Python's, then ours."""
    command, env = _program()
    python = [sys.executable, str(Path(__file__).with_name("python_side.py"))]
    with (
        tempfile.TemporaryDirectory() as models,
        closing(Worker("Python", [*python, models], _TIMEOUT, env)) as theirs,
        closing(Worker("The benchmark", [*command, models], _TIMEOUT, env)) as ours,
    ):
        yield Side(theirs), Side(ours)


def _start(sides: tuple[Side, Side], name: str, compiles: bool, steps: int = CHECKED_STEPS) -> list[Any]:
    """A time means nothing unless both sides reach the same loss."""
    for side in sides:
        side.load(name, compiles)
    theirs, ours = (side.run(steps) for side in sides)
    if not math.isclose(ours["loss"], theirs["loss"], rel_tol=1e-3):
        raise RuntimeError(
            f"{name}: the loss after {steps} steps is {ours['loss']}, and Python's {theirs['loss']}."
        )
    return [theirs, ours]


def _ratio(sides: tuple[Side, Side], title: str, target: float, per: int = 1) -> Result:
    def count(side: Side) -> int:
        return max(1, round(SECONDS_A_ROUND / side.run(3)["seconds"]))

    # The first rounds let .NET's tiered compiler settle.
    for side in sides:
        for _ in range(3):
            side.run(count(side))
    counts = [count(side) for side in sides]
    rounds = [[side.run(n)["seconds"] for side, n in zip(sides, counts, strict=True)] for _ in range(ROUNDS)]
    theirs, ours = (statistics.median(times) * 1000 / per for times in zip(*rounds, strict=True))
    return Result(title, ours / theirs, target, f"{ours:.3g} ms against {theirs:.3g} ms")


def measure_steps() -> list[Result]:
    compiled, eager = [], []
    with _sides() as sides:
        for name, (title, eager_target) in STEPS.items():
            _start(sides, name, compiles=True)
            compiled.append(_ratio(sides, f"{title}, compiled, over tf.function", 1.1))
            _start(sides, name, compiles=False)
            eager.append(_ratio(sides, f"{title}, eager, over Python's eager step", eager_target))
        _start(sides, "fit", compiles=False, steps=2)
        fit = _ratio(sides, "Keras LSTM, a batch of fit over Python's", 1.0, per=50)
    mean = statistics.geometric_mean(result.value for result in compiled)
    return [Result("compiled steps over tf.function, geometric mean", mean, 0.8), *compiled, *eager, fit]


def measure_memory() -> list[Result]:
    """Python's peak under tf.function, against ours compiled and then eager."""
    results = []
    for name, (title, _) in STEPS.items():
        with _sides() as sides:
            _start(sides, name, compiles=True)
            theirs = sides[0].run(LONG_RUN)
            compiled = sides[1].run(LONG_RUN)
            sides[1].load(name, compiles=False)
            eager = sides[1].run(LONG_RUN)
        detail = f"{compiled['mib']:.0f} MiB compiled, {eager['mib']:.0f} eager, against {theirs['mib']:.0f}"
        results.append(
            Result(f"{title}, peak memory over Python's", eager["mib"] / theirs["mib"], 1.5, detail)
        )
    return results


def measure_tracing() -> list[Result]:
    """The first two calls, which hold the tracing and TensorFlow's own optimising on either side."""
    with _sides() as sides:
        _start(sides, "60", compiles=True)
        times = {
            ops: [
                statistics.median(each["seconds"] * 2 for each in runs)
                for runs in zip(
                    *(_start(sides, str(ops), compiles=True, steps=2) for _ in range(3)), strict=True
                )
            ]
            for ops in (1000, 10_000)
        }
    (theirs, ours), (_, large) = times.values()
    return [
        Result(
            "tracing 1,000 ops, over Python's", ours / theirs, 1.0, f"{ours:.2f} s against {theirs:.2f} s"
        ),
        Result("tracing 10,000 ops, over ten times 1,000", large / ours / 10, 1.25, f"{large:.2f} s"),
    ]
