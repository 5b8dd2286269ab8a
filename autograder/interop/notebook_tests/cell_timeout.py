"""Inside the sandbox: interrupts a cell that has run too long, so that its variables survive.

This is a courtesy. The judge enforces the limit from outside, whatever happens here.
"""

import ast
import signal
import time
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import FrameType
from typing import NamedTuple

from autograder.interop.notebook_tests.messages import GRACE
from autograder.loading.statements import UNPARSABLE

_TICK = 0.25
_WAYS_OUT = ast.Break | ast.Return | ast.Raise | ast.Assert | ast.Yield | ast.YieldFrom | ast.Await


class _Loop(NamedTuple):
    """A loop in which a step was running."""

    label: str
    line: int
    has_no_way_out: bool


class CellTimeout:
    """Watches the CPU time of one step after another."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self.sources = sources  # the student's cells and files, by label
        self.why = ""  # the last step was stopped, if it was
        self.endless = False  # in a loop that could not have ended
        self._used_a_whole_limit: set[_Loop] = set()
        self._seconds = self._began = 0.0

    @contextmanager
    def lasting(self, seconds: float) -> Iterator[None]:
        """Raise KeyboardInterrupt in the block once it has used this much CPU time."""
        self.why, self.endless = "", False
        self._seconds, self._began = seconds, time.process_time()
        if not hasattr(signal, "setitimer"):
            yield
            return
        signal.signal(signal.SIGPROF, self._look)
        signal.setitimer(signal.ITIMER_PROF, min(GRACE, seconds), _TICK)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _look(self, _: int, frame: FrameType | None) -> None:
        loops = []
        for caller, line in traceback.walk_stack(frame):
            label = caller.f_code.co_filename
            if label in self.sources:
                loops += _loops_around(label, self.sources[label], line or 0)
        for loop in loops:
            if loop.has_no_way_out or loop in self._used_a_whole_limit:
                self.why = f"The loop in {loop.label}, line {loop.line} does not end."
                self.endless = loop.has_no_way_out
                raise KeyboardInterrupt
        if time.process_time() - self._began >= self._seconds:
            self._used_a_whole_limit.update(loops[:1])
            self.why = f"Your code was stopped after {self._seconds:g} seconds."
            raise KeyboardInterrupt


def _loops_around(label: str, source: str, line: int) -> list[_Loop]:
    """The `while` loops around a line, innermost first."""
    try:
        tree = ast.parse(source)
    except UNPARSABLE:
        return []
    loops, may_be_caught = [], False
    for node in ast.walk(tree):  # outermost first
        if not isinstance(node, ast.While | ast.Try | ast.With):
            continue
        if not node.lineno <= line <= (node.end_lineno or 0):
            continue
        if not isinstance(node, ast.While):
            may_be_caught = True
            continue
        can_leave = may_be_caught or any(isinstance(part, _WAYS_OUT) for part in ast.walk(node))
        loops.append(
            _Loop(label, node.lineno, isinstance(node.test, ast.Constant) and not can_leave)
        )
    return loops[::-1]
