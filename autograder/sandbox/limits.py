"""Watches a child's time, memory, files and threads from outside, twenty times a second.

The limits that the kernel enforces, such as that on open files, are set in confine.py.
"""

import os
import sys
import threading
from contextlib import suppress
from functools import cached_property
from time import sleep
from typing import Any, NamedTuple

from autograder.sandbox.setup import Setup

TICK = 0.05
MAX_THREADS = 64
MAX_FILES = 2000


class DiskUse(NamedTuple):
    """How much a folder holds."""

    files: int  # and folders
    size: int  # in bytes


def disk_use(folder: str, enough: int = sys.maxsize) -> DiskUse:
    """What a folder holds. The count stops soon after `enough` files."""
    files, size, folders = 0, 0, [folder]
    while folders and files <= enough:
        with suppress(FileNotFoundError):  # deleted meanwhile
            for entry in os.scandir(folders.pop()):
                files += 1
                size += entry.stat(follow_symlinks=False).st_size
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return DiskUse(files, size)


class Meter:
    """One child's use of its limits. Time is CPU time, plus any time asleep while awaited.

    Waiting for a free processor never counts, so a busy machine changes no score. Nor does what
    the child started with: `furnished` in its folder, and `resident` bytes of memory.
    """

    def __init__(
        self, pid: int, scratch: str, setup: Setup, furnished: DiskUse, resident: int | None = None
    ) -> None:
        self.pid, self.scratch = pid, scratch
        self.memory_mb, self.disk_mb = setup.memory_mb, setup.disk_mb
        self.allowed = self.spent = 0.0
        self.exchanges = 0  # odd while the judge waits for a reply
        self.exceeded = ""  # "time", or a phrase that names another limit
        self._furnished = furnished
        self._resident = self._process.memory_info().rss if resident is None else resident
        self._exchanges_seen: int | None = None  # at the last tick
        self._cpu_seen: float | None = None
        self._lock = threading.Lock()
        self._watching = True
        _watcher.add(self)

    @cached_property
    def _process(self) -> Any:
        import psutil

        return psutil.Process(self.pid)

    def allow(self, seconds: float) -> None:
        self.allowed, self.spent = seconds, 0.0

    def stop(self) -> None:
        with self._lock:  # once this returns, the process id is never used again
            self._watching = False
        _watcher.meters.discard(self)

    def cpu_seconds(self) -> float:
        """The CPU time of all the child's threads so far, as exactly as the system tells it."""
        if sys.platform == "linux":
            from time import clock_gettime

            with suppress(OSError):
                return clock_gettime(~self.pid << 3 | 2)  # clock_getcpuclockid's result
        times = self._process.cpu_times()
        return times.user + times.system

    def tick(self) -> None:
        """Measure the child, and kill it if it has passed a limit."""
        if self._exchanges_seen is None:  # most children are gone before their second tick
            self._exchanges_seen = self.exchanges
            return
        import psutil

        with self._lock, suppress(psutil.Error):
            if self._watching and not self.exceeded:
                with self._process.oneshot():
                    self.exceeded = self._measure()
                if self.exceeded:
                    self._process.kill()

    def _measure(self) -> str:
        cpu = self.cpu_seconds()
        used = 0.0 if self._cpu_seen is None else cpu - self._cpu_seen
        awaited = self.exchanges % 2 == 1 and self.exchanges == self._exchanges_seen
        self._cpu_seen, self._exchanges_seen = cpu, self.exchanges
        if awaited and used < TICK and self._is_asleep():
            self.spent += TICK
        else:
            self.spent += used
        if self.spent > self.allowed > 0:
            return "time"
        if self._process.memory_info().rss - self._resident > self.memory_mb << 20:
            return f"{self.memory_mb} MB of memory"
        if self._process.num_threads() > MAX_THREADS:
            return f"{MAX_THREADS} threads"
        return self._disk() if used else ""

    def _is_asleep(self) -> bool:
        """Whether no thread is running, or waiting for a processor. Only Linux can tell."""
        if sys.platform != "linux":
            return True
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{self.pid}/task"):
                with suppress(OSError), open(f"/proc/{self.pid}/task/{thread}/stat", "rb") as file:
                    if file.read().rpartition(b") ")[2].startswith(b"R"):
                        return False
        return True

    def _disk(self) -> str:
        most_files = self._furnished.files + MAX_FILES
        try:
            files, size = disk_use(self.scratch, most_files)
        except OSError:  # made unreadable or too deep, to hide what it holds
            return f"{self.disk_mb} MB of files"
        if files > most_files:
            return f"{MAX_FILES} files"
        with suppress(OSError):  # files deleted while still open
            for descriptor in os.scandir(f"/proc/{self.pid}/fd"):
                status = os.stat(descriptor)
                if status.st_nlink == 0:
                    size += status.st_size
        if size - self._furnished.size > self.disk_mb << 20:
            return f"{self.disk_mb} MB of files"
        return ""


class _Watcher:
    """The thread that ticks every meter of this process."""

    def __init__(self) -> None:
        self.meters: set[Meter] = set()
        self._once = threading.Lock()

    def add(self, meter: Meter) -> None:
        self.meters.add(meter)
        if self._once.acquire(blocking=False):
            threading.Thread(target=self._run, name="limits", daemon=True).start()

    def _run(self) -> None:
        while True:
            sleep(TICK)  # imported by name, since a test may patch the `time` module
            for meter in self.meters.copy():
                meter.tick()


_watcher = _Watcher()
