"""Compares in a child process, since a kernel can abort on a guessed input."""

import base64
import io
import pickle
import sys
from collections.abc import Sequence
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.library import Library
from gradgap.crosscheck.results import Outcome, Trial
from gradgap.model.case import Case
from gradgap.workers.worker import REPLY_MARK, Worker, WorkerLost

_SECONDS_FOR_A_SAMPLE = 60


class Child:
    def __init__(self, imports: Sequence[str]) -> None:
        command = [sys.executable, "-P", "-m", __name__, *imports]
        self.worker = Worker("TensorFlow", command, _SECONDS_FOR_A_SAMPLE)
        self._sent: Library | None = None

    def compare(self, library: Library, case: Case, in_graph: bool) -> Trial:
        news = None if library is self._sent else library
        self._sent = library
        try:
            trial: Trial = _decode(self.worker.ask(_encode((news, case, in_graph), news)))
        except WorkerLost as loss:
            self._sent = None
            shapes = " and ".join(f"{x.dtype}{list(x.shape)}" for x in case.inputs.values())
            return Trial(Outcome.CRASHES, f"inputs = {shapes}", str(loss).rstrip("."))
        return trial


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Nodes are interned on the other side too."""
        if type(value) is ir.Node:
            return ir.make, (value.kind, value.type, value.tag, *value.args)
        return NotImplemented


def _encode(value: Any, library: Library | None = None) -> str:
    programs = [gradient.program for gradient in library.gradients] if library else []
    # Arguments first, or a long chain of ops would exhaust the stack.
    nodes = [node for program in programs if program for node in ir.walk(*program.roots)]
    data = io.BytesIO()
    _Pickler(data).dump((nodes, value))
    return base64.b64encode(data.getvalue()).decode()


def _decode(line: str) -> Any:
    return pickle.loads(base64.b64decode(line))[1]


def _serve(imports: Sequence[str]) -> None:
    from gradgap.sources.current import read_installed

    read_installed(imports)
    from gradgap.crosscheck.compare import compare
    from gradgap.sources.tensorflow import gradient_functions

    functions = gradient_functions()
    print(f"\n{REPLY_MARK}ready", flush=True)
    for line in sys.stdin:
        news, case, in_graph = _decode(line)
        if news is not None:
            library: Library = news
        function = functions[library.gradients[0].op]
        assert function is not None
        print(f"\n{REPLY_MARK}{_encode(compare(function, library, case, in_graph))}", flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1:])
