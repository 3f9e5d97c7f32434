"""Stops a C# writer before each change that it or TensorFlow makes to the disk. steps.c is the other end.

Start the writer's process with `steps.env`, and let it write under `steps.root`. A `write` is a function
that has that process save, and returns its answer.
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from gradgap.workers.worker import WorkerLost


class Steps:
    def __init__(self, scratch):
        self.root, self._scratch, self._socket = scratch / "disk", scratch, scratch / "socket"
        self.root.mkdir()
        library = scratch / "steps.so"
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("steps.c"), "-ldl"], check=True
        )
        self.env = {
            "LD_PRELOAD": str(library),
            "STEPS_ROOT": str(self.root),
            "STEPS_SOCKET": str(self._socket),
        }

    def run(self, write, before):
        """Calls `before(pid, call, path)` while the writer waits at each step. True makes the step fail."""
        with ThreadPoolExecutor(1) as pool, socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
            self._socket.unlink(missing_ok=True)
            server.bind(str(self._socket))
            server.listen()
            server.settimeout(0.005)
            answer = pool.submit(write)
            while not answer.done():
                with suppress(TimeoutError, BrokenPipeError), server.accept()[0] as line:
                    pid, call, path = line.recv(8192).decode().split(" ", 2)
                    line.send(b"F" if before(int(pid), call, path) else b"G")
        return answer.result()

    def kills(self, write, folder):
        """What a kill at each step would leave of `folder`, as copies. Equal neighbours count once."""
        copies, seen = [], [None]

        def copy(*_):
            if (now := contents(folder)) != seen[0]:
                seen[0] = now
                copies.append(Path(tempfile.mkdtemp(dir=self._scratch)) / folder.name)
                shutil.copytree(folder, copies[-1], symlinks=True)

        self.run(write, copy)
        copy()
        return copies

    def calls(self, write):
        """The call and the path of each step."""
        found = []
        self.run(write, lambda _, *step: found.append(step))
        return found

    def kill(self, write, step):
        """Kills the writer's process at a step, counted from 0. Returns whether it got that far."""
        seen = []

        def stop(pid, *_):
            seen.append(pid)
            if len(seen) == step + 1:
                os.kill(pid, signal.SIGKILL)

        with suppress(WorkerLost):
            self.run(write, stop)
        return len(seen) > step

    def full_disks(self, write):
        """Yields the answers with a disk that is full from the first write on, then the second, and so on."""
        room = 0
        while True:
            writes = []

            def full(_, call, path, writes=writes, room=room):
                if call == "write":
                    writes.append(path)
                return call == "write" and len(writes) > room

            answer = self.run(write, full)
            if len(writes) <= room:
                return
            yield answer
            room += 1

    def rivals(self, write, rival):
        """Calls `rival`, in a process without `env`, at each step. Returns the writer's answer and its."""
        answers = []
        return self.run(write, lambda *_: answers.append(rival())), answers


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


@contextmanager
def stepping():
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    with tempfile.TemporaryDirectory() as scratch:  # a socket's path must be short
        yield Steps(Path(scratch).resolve())
