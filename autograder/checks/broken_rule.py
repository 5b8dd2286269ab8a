"""The failure of a check whose rule about the code was broken."""

import pytest

from autograder.checks.code_reach import Use


class BrokenRule(pytest.fail.Exception):  # type: ignore[name-defined]
    """The student's code breaks one of a check's `rules`.

    `rule` is one sentence that any student may be told, and `use` is where it was broken.
    """

    def __init__(self, rule: str, use: Use | None = None) -> None:
        place = f" See {use.label}, line {use.line}." if use and use.label else ""
        super().__init__(rule + place)
        self.rule, self.use = rule, use
