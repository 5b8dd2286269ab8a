"""Changes that the code under test makes to its arguments, copied back into the test's values."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from autograder.remote.shared_values import assign


class Edits:
    """The test sees every edit. Each side is sent the values without the other side's edits."""

    def __init__(self) -> None:
        self.made: list[tuple[object, Any, Any, Any]] = []  # side, target, before, after

    def apply(self, side: object, target: Any, content: Any) -> None:
        try:
            before = target.copy()
            assign(target, content)
            self.made.append((side, target, before, content))
        except (ValueError, TypeError, AttributeError):
            raise AssertionError("Your code reshaped or changed an argument.") from None

    @contextmanager
    def hidden_from(self, side: object) -> Iterator[None]:
        restore = []
        for maker, target, before, after in reversed(self.made):
            untouched = not isinstance(target, np.ndarray) or target.tobytes() == after.tobytes()
            if maker is not side and untouched:
                restore.append((target, target.copy()))
                assign(target, before)
        try:
            yield
        finally:
            for target, content in reversed(restore):
                assign(target, content)

    def undo(self) -> None:
        """A fixture or a constant may outlive the check, and must not carry an edit to another."""
        for _, target, before, _ in reversed(self.made):
            if not isinstance(target, np.ndarray) or target.flags.writeable:
                assign(target, before)
        self.made.clear()
