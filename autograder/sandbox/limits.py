"""Enforces a child's limits from outside, by looking at it twenty times a second."""

import os
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from autograder.sandbox.setup import Setup

TICK = 0.05
MAX_THREADS = 64
MAX_FILES = 2000


class Meter:
    """One child's use of its limits. Time is CPU time, plus any time asleep while awaited.

    Waiting for a free processor never counts, so a busy machine changes no score.
    """

    def __init__(self, pid: int, scratch: str, setup: Setup) -> None:
        self.pid, self.scratch, self._given = pid, scratch, setup.given
        self.memory_mb, self.disk_mb = setup.memory_mb, setup.disk_mb
        self.allowed = self.spent = 0.0
        self.exchanges = 0  # odd while the judge waits for a reply
        self.exceeded = ""  # "time", or a phrase that names another limit
        self._process: Any = None
        self._seen = self._cpu = self._memory = -1.0
        self._lock = threading.Lock()
        self._watching = True
        _watcher.add(self)

    def allow(self, seconds: float) -> None:
        self.allowed, self.spent = seconds, 0.0

    def stop(self) -> None:
        with self._lock:  # once this returns, the process id is never used again
            self._watching = False
        _watcher.meters.discard(self)

    def tick(self) -> None:
        if self._seen < 0:  # most children are gone before their second tick
            self._seen = self.exchanges
            return
        import psutil

        with self._lock, suppress(psutil.Error):
            if self._watching and not self.exceeded:
                self._process = self._process or psutil.Process(self.pid)
                with self._process.oneshot():
                    self.exceeded = self._measure(psutil)
                if self.exceeded:
                    self._process.kill()

    def _measure(self, psutil: Any) -> str:
        process = self._process
        cpu, memory = sum(process.cpu_times()[:2]), process.memory_info().rss
        if self._cpu < 0:
            self._cpu, self._memory = cpu, min(memory, 256 << 20)
        used, self._cpu = cpu - self._cpu, cpu
        stalled = self.exchanges % 2 and self.exchanges == self._seen
        if sys.platform == "linux":
            stalled = stalled and process.status() != psutil.STATUS_RUNNING
        self._seen = self.exchanges
        self.spent += max(used, TICK) if stalled else used
        if self.spent > self.allowed > 0:
            return "time"
        if memory - self._memory > self.memory_mb << 20:
            return f"{self.memory_mb} MB of memory"
        if process.num_threads() > MAX_THREADS:
            return f"{MAX_THREADS} threads"
        return self._disk(psutil) if used else ""

    def _disk(self, psutil: Any) -> str:
        sizes, folders = {}, [self.scratch]
        with suppress(OSError, psutil.AccessDenied):  # files deleted while still open
            for descriptor in os.scandir(f"/proc/{self.pid}/fd"):
                status = os.stat(descriptor)
                if status.st_nlink == 0:
                    sizes[descriptor.path] = status.st_size
        while folders and len(sizes) <= MAX_FILES:
            try:
                for entry in os.scandir(folders.pop()):
                    if entry.path[len(self.scratch) + 1 :].replace(os.sep, "/") not in self._given:
                        sizes[entry.path] = entry.stat(follow_symlinks=False).st_size
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
            except FileNotFoundError:
                continue
            except OSError:  # made unreadable or too deep, to hide what it holds
                return f"{self.disk_mb} MB of files"
        if len(sizes) > MAX_FILES:
            return f"{MAX_FILES} files"
        return f"{self.disk_mb} MB of files" if sum(sizes.values()) > self.disk_mb << 20 else ""


class _Watcher:
    def __init__(self) -> None:
        self.meters: set[Meter] = set()
        self._once = threading.Lock()

    def add(self, meter: Meter) -> None:
        self.meters.add(meter)
        if self._once.acquire(blocking=False):
            threading.Thread(target=self._run, name="limits", daemon=True).start()

    def _run(self) -> None:
        while True:
            time.sleep(TICK)
            for meter in self.meters.copy():
                meter.tick()


_watcher = _Watcher()
