"""Runs cases on Python's TensorFlow in a child process, as a kernel can abort."""

import sys
from collections.abc import Sequence
from typing import Any

from gradgap.model.case import Case
from gradgap.parity.outcome import Gradient, Reference
from gradgap.workers import calls, onednn
from gradgap.workers.worker import Worker


class NoReference(Exception):
    """Python could not run the case."""


class PythonSide:
    def __init__(self, imports: Sequence[str], timeout: float) -> None:
        command = [sys.executable, "-P", "-m", __name__, *imports]
        self.worker = Worker("Python's TensorFlow", command, timeout)

    def reference(self, case: Case, *, examined: bool = False) -> Reference:
        reference: Reference = self._call("examined" if examined else "expected", case)
        return reference

    def finite_differences(self, case: Case, reference: Reference) -> tuple[Gradient, ...]:
        gradients: tuple[Gradient, ...] = self._call("finite_differences", case, reference.incoming)
        return gradients

    def _call(self, function: str, case: Case, *arguments: Any) -> Any:
        try:
            return calls.call(self.worker, function, (case, *arguments), onednn.needed_by(case))
        except calls.Raised as error:
            raise NoReference(*error.args) from None


def _serve(imports: Sequence[str]) -> None:
    from gradgap.sources.current import read_installed

    read_installed(imports)
    from gradgap.parity.finite_differences import finite_differences
    from gradgap.parity.oracles import examined, expected

    calls.serve(expected, examined, finite_differences)


if __name__ == "__main__":
    _serve(sys.argv[1:])
