"""Refusing a test that would silently mean something else in the sandbox."""

import inspect
from pathlib import Path

from autograder.remote.names import is_library, is_testing_tool
from autograder.sandbox.client import Fault


class Unsupported(Fault):
    """The test asks for what cannot cross. The text gives the test's line, and the remedy."""

    def __init__(self, problem: str, place: str = "") -> None:
        super().__init__(f"{place or _line_of_the_test()}: {problem}")
        self.problem = problem


def _line_of_the_test() -> str:
    frame = inspect.currentframe()
    while frame:
        module = frame.f_globals.get("__name__", "")
        if not is_library(module) and not is_testing_tool(module):
            return f"{Path(frame.f_code.co_filename).name}, line {frame.f_lineno}"
        frame = frame.f_back
    return "The test"
