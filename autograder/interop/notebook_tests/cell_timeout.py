"""Inside the sandbox: interrupts a cell that has run too long, so that its variables survive.

This is a courtesy. The judge enforces the limit from outside, whatever happens here.
"""

import ast
import linecache
import signal
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from autograder.interop.notebook_tests.steps import GRACE

_TICK = 0.25
_WAYS_OUT = ast.Break | ast.Return | ast.Raise | ast.Assert | ast.Yield | ast.YieldFrom | ast.Await


class CellTimeout:
    def __init__(self, own: set[str]) -> None:
        self.own = own  # the files and cells that the student wrote
        self.endless: set[tuple[str, int]] = set()  # loops that have used up a whole limit
        self.why = ""  # the last step was stopped, if it was

    @contextmanager
    def lasting(self, seconds: float) -> Iterator[None]:
        self.why, self.seconds, self.began = "", seconds, time.process_time()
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
        spent = time.process_time() - self.began
        loops = [
            ((file, loop.lineno), closed)
            for caller, line in traceback.walk_stack(frame)
            if (file := caller.f_code.co_filename) in self.own
            for loop, closed in _loops(file, line or 0)
        ]
        if stuck := [where for where, closed in loops if closed or where in self.endless]:
            file, line = stuck[0]
            self.why = f"The loop in {file.strip('<>')}, line {line} does not end."
        elif spent >= self.seconds:
            self.endless.update(where for where, _ in loops[:1])
            self.why = f"Your code was stopped after {self.seconds:g} seconds."
        if self.why:
            raise KeyboardInterrupt


def _loops(file: str, line: int) -> list[tuple[ast.While, bool]]:
    """The `while` loops around a line, innermost first, and whether each has no way out."""
    around = []
    with suppress(SyntaxError, ValueError, RecursionError):
        around = [
            node
            for node in ast.walk(ast.parse("".join(linecache.getlines(file))))
            if isinstance(node, ast.While | ast.Try | ast.With)
            and node.lineno <= line <= (node.end_lineno or 0)
        ]
    return [
        (
            loop,
            isinstance(loop.test, ast.Constant)
            and all(isinstance(outer, ast.While) for outer in around[:depth])  # nothing catches
            and not any(isinstance(node, _WAYS_OUT) for node in ast.walk(loop)),
        )
        for depth, loop in enumerate(around)
        if isinstance(loop, ast.While)
    ][::-1]
