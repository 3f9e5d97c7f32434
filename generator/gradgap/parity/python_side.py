"""Runs cases on Python's TensorFlow in a child process, as a kernel can abort."""

import base64
import json
import pickle
import sys
from collections.abc import Sequence
from typing import Any

from gradgap.model.case import Case
from gradgap.parity.outcome import Gradient, Reference
from gradgap.workers import onednn
from gradgap.workers.worker import ENVIRONMENT, REPLY_MARK, Worker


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
        request = {ENVIRONMENT: onednn.needed_by(case), "call": _encode((function, (case, *arguments)))}
        succeeded, result = _decode(self.worker.ask(json.dumps(request)))
        if not succeeded:
            raise NoReference(result)
        return result


def _encode(value: Any) -> str:
    return base64.b64encode(pickle.dumps(value)).decode()


def _decode(line: str) -> Any:
    return pickle.loads(base64.b64decode(line))


def _serve(imports: Sequence[str]) -> None:
    from gradgap.sources.current import read_installed

    read_installed(imports)
    from gradgap.parity.finite_differences import finite_differences
    from gradgap.parity.oracles import examined, expected

    functions: dict[str, Any] = {each.__name__: each for each in (expected, examined, finite_differences)}
    print(f"\n{REPLY_MARK}ready", flush=True)
    for line in sys.stdin:
        function, arguments = _decode(json.loads(line)["call"])
        try:
            reply = (True, functions[function](*arguments))
        except Exception as error:
            reply = (False, f"{type(error).__name__}: {error}")
        print(f"\n{REPLY_MARK}{_encode(reply)}", flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1:])
