"""The peak of the resident memory of a process and all that it started, by sampling."""

import os
import subprocess
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_INTERVAL = 0.1


class TreeWatcher(threading.Thread):
    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self._root = pid
        self._is_done = threading.Event()
        self._peak_kib = 0

    def run(self) -> None:
        while not self._is_done.wait(_INTERVAL):
            children, sizes = defaultdict(list), {}
            for pid, parent, kib in _processes():
                children[parent].append(pid)
                sizes[pid] = kib
            tree = [self._root]
            for pid in tree:
                tree += children[pid]
            # A page that two of them share counts twice, so this errs on the high side.
            self._peak_kib = max(self._peak_kib, sum(sizes.get(pid, 0) for pid in tree))

    def finish(self) -> float:
        """The peak in MiB."""
        self._is_done.set()
        self.join()
        return self._peak_kib / 1024


def _processes() -> Iterator[tuple[int, ...]]:
    """Each one's id, its parent's, and its resident KiB."""
    if not Path("/proc/self/stat").exists():
        listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
        yield from (tuple(map(int, line.split())) for line in listing.splitlines())
        return
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError):  # it has just ended
            fields = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()
            yield int(pid), int(fields[1]), int(fields[21]) * os.sysconf("SC_PAGE_SIZE") // 1024
