"""Lets Run All reach the last cell of a handout in which work is unfinished.

Every editor stops at a cell that the kernel reports as failed. So a cell that only waits for an
answer says so in one line, and is reported as run. So is a cell that came with the handout, after
its traceback. Any other error stops the run as usual.
"""

import ast
import sys
import traceback
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import TracebackType
from typing import Any

from autograder.course.outline import Outline
from autograder.course.solution import bound_names, read_names
from autograder.course.stubs import WRITE_HERE
from autograder.errors import AutograderError
from autograder.selfcheck.handout_data import find_handout, read_handout_data


@cache  # the set-up cell may be run again
def carry_on() -> None:
    """Switch this on in the running kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None:
        watcher = _Watcher(shell, find_handout(Path.cwd()))
        shell.events.register("pre_run_cell", watcher.before_cell)
        shell.events.register("post_run_cell", watcher.after_cell)
        shell.set_custom_exc((Exception,), lambda _, *raised, **__: watcher.on_error(*raised))


class _Watcher:
    """Watches a notebook's cells run, and excuses errors that come of unfinished work."""

    def __init__(self, shell: Any, handout: Path | None) -> None:
        self.shell, self.handout = shell, handout
        self.cell, self.excused = "", False
        self.is_below_a_blank = False  # one that sets no name, with only given cells since
        self.waiting: dict[str, str] = {}  # a name that a cell did not get to set: what it needed

    @cached_property
    def outline(self) -> Outline:
        with suppress(AutograderError):  # the check cells say what is wrong with the handout
            if self.handout:
                return read_handout_data(self.handout).spec.outline
        return Outline("", {})

    def before_cell(self, info: Any) -> None:
        self.cell, self.excused = info.raw_cell, False
        is_blank = WRITE_HERE in self.cell.split("\n")
        if is_blank or self.is_below_a_blank:
            self.is_below_a_blank = self._came_with_the_handout()

    def after_cell(self, result: Any) -> None:
        if self.excused:
            result.error_in_exec = None
        elif self.waiting:
            for name in bound_names(self._tree()):
                self.waiting.pop(name, None)

    def on_error(self, kind: type, error: Exception, frames: TracebackType) -> None:
        needed = self._unwritten(error)
        if needed:
            print(f"This cell needs {needed}, which is not written yet.")
            self.waiting |= dict.fromkeys(bound_names(self._tree()), needed)
        else:
            self.shell.showtraceback((kind, error, frames), running_compiled_code=True)
        self.excused = bool(needed) or self._came_with_the_handout()

    def _unwritten(self, error: Exception) -> str:
        """The answer whose absence explains the error, if there is one."""
        last = traceback.extract_tb(error.__traceback__)[-1]
        if isinstance(error, NotImplementedError) and last.line == "raise NotImplementedError":
            frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
            return frame.f_code.co_qualname
        tree, values = self._tree(), self.shell.user_ns
        for name in sorted(read_names(tree)):
            if name in self.outline.names and name in values and values[name] is None:
                return name
            if name in self.waiting and name not in bound_names(tree):
                return self.waiting[name]
        return "the code above it" if self.is_below_a_blank else ""

    def _came_with_the_handout(self) -> bool:
        given = [*self.outline.own_cells, *self.outline.stubs.values()]
        return any(self.cell.strip() in text for text in given)

    def _tree(self) -> ast.Module:
        try:
            return ast.parse(self.shell.transform_cell(self.cell))
        except SyntaxError:
            return ast.Module([], [])
