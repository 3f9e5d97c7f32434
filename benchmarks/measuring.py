"""What the benchmarks share. Targets are ratios to `import tensorflow`, timed on the same machine."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

IMPORT_TENSORFLOW: Command = (sys.executable, "-c", "import tensorflow")
GRADGAP: Command = (sys.executable, "-m", "gradgap")


@dataclass(frozen=True)
class Result:
    name: str
    value: float
    target: float  # the most that the value may be
    detail: str = ""

    @property
    def met(self) -> bool:
        return self.value <= self.target

    def __str__(self) -> str:
        outcome = "ok" if self.met else "MISSED"
        return f"{outcome:<6} {self.name}: {self.value:.3g} (at most {self.target:g}). {self.detail}"


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float  # of the largest process, children included


@dataclass(frozen=True)
class Comparison:
    command: Cost
    baseline: Cost

    def time(self, name: str, target: float) -> Result:
        detail = f"{self.command.seconds:.2f} s against {self.baseline.seconds:.2f} s for the import"
        return Result(name, self.command.seconds / self.baseline.seconds, target, detail)

    def memory(self, name: str, target: float) -> Result:
        detail = f"{self.command.peak_mib:.0f} MiB against {self.baseline.peak_mib:.0f} MiB for the import"
        return Result(name, self.command.peak_mib / self.baseline.peak_mib, target, detail)


def cost_of(command: Command, exit_codes: Collection[int] = (0,)) -> Cost:
    """One run. A command that fails would look fast, so that raises."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in exit_codes:
            output.seek(0)
            said = output.read()[-2000:].decode(errors="replace")
            raise RuntimeError(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{said}")
    # Linux counts in KiB, macOS in bytes.
    return Cost(seconds, usage.ru_maxrss / 1024 ** (2 if sys.platform == "darwin" else 1))


def beside_import(*commands: Command, runs: int = 5, exit_codes: Collection[int] = (0,)) -> list[Comparison]:
    """Medians for each command. It takes turns with the import, so that other load slows both alike."""
    rounds = [
        [cost_of(IMPORT_TENSORFLOW), *(cost_of(command, exit_codes) for command in commands)]
        for _ in range(runs)
    ]
    baseline, *costs = map(_median, zip(*rounds, strict=True))
    return [Comparison(cost, baseline) for cost in costs]


def show(results: Iterable[Result]) -> int:
    """Prints the results and gives an exit code."""
    listed = list(results)
    print(*listed, sep="\n")
    return 0 if all(result.met for result in listed) else 1


def _median(costs: Sequence[Cost]) -> Cost:
    return Cost(statistics.median(c.seconds for c in costs), statistics.median(c.peak_mib for c in costs))
