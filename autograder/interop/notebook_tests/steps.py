"""What the judge and the sandbox say to each other while an imported notebook runs."""

import re
from typing import Literal

from msgspec import Struct

from autograder.files.submission import Files
from autograder.result import Verdict

GRACE = 2.0  # seconds for a loop that has no way out, or that has already used up a whole limit
NO_SHELL = "Shell commands do not run here."


class Start(Struct, array_like=True):
    """Comes before a process's first step, and has no reply."""

    otter: bool
    seed: int
    given: Files
    own: Files  # the student's


class CellStep(Struct, array_like=True):
    kind: Literal["own", "given", "test", "doctest", "function"]
    label: str
    code: str
    prelude: str = ""  # otter's seeding
    function: str = ""
    setup: str = ""
    module: str = ""  # functions with the same one share their globals, and `setup` runs once
    files: Files = {}  # there for this step only
    seconds: float = 0


class CellReply(Struct, array_like=True):
    """Untrusted: the student's code runs in the process that sends it."""

    verdict: Verdict
    detail: str = ""
    printed: str = ""
    error: str = ""  # the exception's class
    line: int = 0  # of the step's code, where it failed
    missing: str = ""  # a module that could not be found
    value: float | None = None  # that a test cell ended with
    checks: list[str] = []  # what `grader.check` was called with


def headline(detail: str) -> str:
    """The line of a reply's detail that names the error."""
    found = re.search(r"(?m)^[\w.]*(Error|Exception)\b.*", detail)
    return (found[0] if found else detail.rpartition("\n")[2])[:300].rstrip(": ")
