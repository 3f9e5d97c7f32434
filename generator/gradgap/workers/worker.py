"""A child process that answers one line with one line, and may crash or hang doing so."""

import json
import os
import queue
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress

from gradgap.errors import GradGapError
from gradgap.model.results import FailureKind

REPLY_MARK = "@@"
# A JSON request with this as its first key is answered by a child that has those variables set.
ENVIRONMENT = "environment"
_START_SECONDS = 300


class WorkerLost(Exception):
    def __init__(self, kind: FailureKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Worker:
    """Starts on first use, and again after a loss. The child says one line when it is ready."""

    def __init__(
        self, name: str, command: Sequence[str], timeout: float, env: Mapping[str, str] | None = None
    ) -> None:
        self._name, self._command, self._timeout, self._env = name, command, timeout, env
        self._process: subprocess.Popen[str] | None = None
        self._replies: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._chatter: deque[str] = deque(maxlen=6)
        self._lock = threading.Lock()
        self._is_closed = False
        self._variants: dict[frozenset[tuple[str, str]], Worker] = {}

    def start(self) -> None:
        with self._lock:
            if self._is_closed:
                raise GradGapError(f"{self._name} was stopped.")
            if self._process is not None:
                return
            self._replies, self._chatter = queue.SimpleQueue(), deque(maxlen=6)
            self._process = subprocess.Popen(
                self._command,
                env=self._env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
            arguments = (self._process, self._replies, self._chatter)
            threading.Thread(target=_read, args=arguments, daemon=True).start()
        try:
            self._reply(_START_SECONDS)
        except WorkerLost as loss:
            raise GradGapError(f"could not start: {loss}") from loss

    def ask(self, request: str) -> str:
        return self._with_variables(_variables_of(request))._exchange(request)

    def _with_variables(self, variables: Mapping[str, str]) -> "Worker":
        env = os.environ if self._env is None else self._env
        with self._lock:
            if self._is_closed or variables.items() <= env.items():
                return self
            key = frozenset(variables.items())
            if key not in self._variants:
                self._variants[key] = Worker(self._name, self._command, self._timeout, {**env, **variables})
            return self._variants[key]

    def _exchange(self, request: str) -> str:
        self.start()
        self._chatter.clear()
        # A child that has died shows it by giving no reply.
        with suppress(OSError, ValueError):
            if (process := self._process) and process.stdin:
                process.stdin.write(request + "\n")
                process.stdin.flush()
        return self._reply(self._timeout)

    def _reply(self, timeout: float) -> str:
        try:
            reply = self._replies.get(timeout=timeout)
        except queue.Empty:
            self._stop()
            raise WorkerLost(FailureKind.HANGS, f"{self._name} gave no answer in {timeout:g} s") from None
        if reply is None:
            said = " ".join(self._chatter)[:600]
            raise WorkerLost(
                FailureKind.CRASHES, f"{self._name} ended with {_cause(self._stop())}. {said}".strip()
            )
        return reply

    def _stop(self) -> int | None:
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return None
        process.kill()
        with suppress(OSError):
            if process.stdin:
                process.stdin.close()
        return process.wait()

    def restart(self) -> None:
        """The next request goes to a new child."""
        self._stop()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        self._stop()
        for variant in self._variants.values():
            variant.close()


def _variables_of(request: str) -> Mapping[str, str]:
    opening = f'{{"{ENVIRONMENT}": '
    return json.JSONDecoder().raw_decode(request, len(opening))[0] if request.startswith(opening) else {}


def _read(
    process: subprocess.Popen[str], replies: queue.SimpleQueue[str | None], chatter: deque[str]
) -> None:
    if process.stdout:
        with process.stdout:
            for line in process.stdout:
                if line.startswith(REPLY_MARK):
                    replies.put(line[len(REPLY_MARK) :])
                elif line.strip() and not line.lstrip().startswith("at "):
                    chatter.append(line.strip())
    # Its own exit code says more than the signal that would kill it.
    with suppress(subprocess.TimeoutExpired):
        process.wait(5)
    replies.put(None)


def _cause(code: int | None) -> str:
    return signal.Signals(-code).name if code is not None and code < 0 else f"exit code {code}"
