"""An autograder for numerical Python.

Names are imported on first use, so that each command pays only for what it runs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autograder.checks.compare import assert_close
    from autograder.course.layout import Course
    from autograder.errors import AutograderError
    from autograder.judges.local import Judges
    from autograder.remote.in_sandbox import in_sandbox
    from autograder.result import Result
    from autograder.selfcheck.cells import check, check_saved

__version__ = "0.2.0"
__all__ = [
    "AutograderError",
    "Course",
    "Judges",
    "Result",
    "assert_close",
    "check",
    "check_saved",
    "in_sandbox",
]

_HOMES = {
    "AutograderError": "errors",
    "Course": "course.layout",
    "Judges": "judges.local",
    "Result": "result",
    "assert_close": "checks.compare",
    "check": "selfcheck.cells",
    "check_saved": "selfcheck.cells",
    "in_sandbox": "remote.in_sandbox",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'autograder' has no attribute {name!r}")
    return getattr(import_module(f"autograder.{_HOMES[name]}"), name)
