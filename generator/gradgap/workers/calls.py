"""Calls a Python function in a worker, with pickled arguments and results."""

import base64
import json
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gradgap.workers.worker import ENVIRONMENT, REPLY_MARK, Worker


class Raised(Exception):
    """The function raised."""


def call(worker: Worker, function: str, arguments: Sequence[Any], environment: Mapping[str, str]) -> Any:
    request = {ENVIRONMENT: environment, "call": _encode((function, arguments))}
    succeeded, result = _decode(worker.ask(json.dumps(request)))
    if not succeeded:
        raise Raised(result)
    return result


def serve(*functions: Callable[..., Any]) -> None:
    """The child's side, until its input ends."""
    by_name = {each.__name__: each for each in functions}
    print(f"\n{REPLY_MARK}ready", flush=True)
    for line in sys.stdin:
        function, arguments = _decode(json.loads(line)["call"])
        try:
            reply = (True, by_name[function](*arguments))
        except Exception as error:
            reply = (False, f"{type(error).__name__}: {error}")
        print(f"\n{REPLY_MARK}{_encode(reply)}", flush=True)


def _encode(value: Any) -> str:
    return base64.b64encode(pickle.dumps(value)).decode()


def _decode(line: str) -> Any:
    return pickle.loads(base64.b64decode(line))
