"""Bounds the judge's own memory during a check.

A few bytes from the sandbox can stand for gigabytes here: a sparse matrix that the test makes
dense, or an array that it broadcasts. That must fail the check, and not exhaust the machine.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from autograder.checks.run_check import CheckRun

_FOR_THE_TEST_MB = 1024  # besides `limits.memory_mb`


@contextmanager
def limit_own_memory(run: CheckRun) -> Iterator[None]:
    """A student's run has twice the room in which the reference's passed."""
    if not run.process.child().confined or threading.current_thread() != threading.main_thread():
        yield
        return
    import resource  # not on Windows

    room = (_FOR_THE_TEST_MB + run.process.sandbox.setup.memory_mb) << 20
    allowed = _bytes_in_use() + (room if run.recorded_reference.record else 2 * room)
    usual, most = resource.getrlimit(resource.RLIMIT_DATA)
    if usual == resource.RLIM_INFINITY or allowed < usual:
        resource.setrlimit(resource.RLIMIT_DATA, (allowed, most))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (usual, most))


def _bytes_in_use() -> int:
    return int(os.pread(_memory_status(), 200, 0).split()[5]) * os.sysconf("SC_PAGE_SIZE")


@cache
def _memory_status() -> int:
    """It stays open, since opening it takes longer than a small check."""
    return os.open("/proc/self/statm", os.O_RDONLY)
