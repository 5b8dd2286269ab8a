"""From the exception that ended a test to an Outcome, in words that blame the right thing."""

import ast
import linecache
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from types import TracebackType

import pytest

from autograder.checks.broken_rule import BrokenRule
from autograder.checks.compare import Mismatch
from autograder.checks.outcome import Outcome
from autograder.remote.call_log import Call, CallFailure, CallLog
from autograder.remote.proxy import Proxy, is_module
from autograder.sandbox.client import Died

_NOT_THE_TEST = ("autograder.", "_pytest.", "pluggy.", "numpy.", "contextlib")
_MAX_EXPRESSION = 300
_FAILED_IN_A_LIBRARY = {"GradcheckError": "The gradient check failed"}


def failed_outcome(error: BaseException, log: CallLog) -> Outcome:
    """The verdict and the wording for a test that ended with this exception."""
    if isinstance(error, Died):
        return Outcome(error.verdict, str(error), error.verdict, printed=log.printed)
    outcome = Outcome("wrong", place=_place(error), printed=log.printed)
    if failure := log.failure_of(error):
        _blame_the_code(outcome, failure)
    elif isinstance(error, Mismatch):
        error.__traceback__ = error.__context__ = None  # they hold all of the test's data
        outcome.problem, outcome.mismatch = str(error), error
    elif isinstance(error, pytest.fail.Exception):
        outcome.problem = _failure_text(str(error))
        outcome.place += _without_numbers(outcome.problem)
        if isinstance(error, BrokenRule):
            outcome.error, outcome.place = error, _place(error) + error.rule
    else:
        outcome.judged_by_value, outcome.error = True, error
        if isinstance(error, AssertionError):
            outcome.problem = _assertion_text(error)
        else:
            failed = _FAILED_IN_A_LIBRARY.get(type(error).__name__)
            outcome.problem = f"{failed or 'The check could not use what came back'}: {error}"
            outcome.place += type(error).__name__
    return outcome


def unwritten_outcome(call: Call, log: CallLog) -> Outcome:
    """For a call that met a stub, which may be that of a helper."""
    frames = next((f.raised.frames for f in log.failures if f.call is call), [])
    stub = frames[-1].function[:100] if frames else "__"
    if stub == call.full_name.rpartition(".")[2] or stub.startswith("__"):
        return Outcome("not_written", f"{call.full_name} is not written yet.")
    return Outcome("not_written", f"{call.full_name} needs {stub}, which is not written yet.")


def remedy_for(error: BaseException, proxies: Iterable[Proxy], log: CallLog) -> str:
    """What an author can do about a test that ended so on the reference, holding these proxies."""
    if isinstance(error, FileNotFoundError | PermissionError):
        return (
            "The code runs in a sandbox, in a copy of the assignment's folder. It gets another "
            "file only as a `pathlib.Path` argument: not as text, through an environment variable "
            "or by `chdir`."
        )
    passed = (value for call in log.calls for value in (*call.arguments, *call.keywords.values()))
    if any(issubclass(type(value), Path) for value in passed):
        return (
            "Only new files of plain data come back from the code. Have it load any other itself, "
            "or look at the file in a function that `in_sandbox` runs: see docs/boundary.md."
        )
    if all(map(is_module, proxies)):
        return ""
    return (
        "The code's objects stay in its own process, and the test holds proxies. If the test "
        "needs a real one, measure it in a function that `in_sandbox` runs: see docs/boundary.md."
    )


def _blame_the_code(outcome: Outcome, failure: CallFailure) -> None:
    raised, call = failure.raised, failure.call
    name = raised.classes[0] if raised.classes else "an exception"
    summary = f"{name}: {raised.text[:1000]}".removesuffix(": ")
    is_missing = name == "AttributeError" and call.operation == "get" and not raised.frames
    if is_missing and not call.target._info.from_library:
        outcome.verdict, outcome.problem = "not_written", f"{call.full_name} is not defined."
        return
    outcome.place += _without_numbers(summary)
    if is_missing:  # such as `coef_`, on a model that was never fitted
        outcome.problem = f"Your {call.target._class_name} has no {call.name}."
        return
    outcome.verdict = "error"
    if raised.frames or not call.target._info.from_library:
        outcome.problem = f"Your code raised {summary}\n{raised.traceback}".strip()
    else:
        outcome.problem = f"Using your {call.target._class_name} raised {summary}"


def _without_numbers(text: str) -> str:
    return re.sub(r"[0-9]+", "0", text[:200])


def _failure_text(text: str) -> str:
    """pytest's words for `raises` and `warns`, or else the author's own."""
    classes = " or ".join(re.findall(r"<class '(?:\w+\.)*(\w+)'>", text.partition("\n")[0]))
    if text.startswith("DID NOT RAISE"):
        wanted = classes or text.removeprefix("DID NOT RAISE").strip() or "an exception"
        return f"Your code should have raised {wanted}, but it raised nothing."
    if text.startswith("DID NOT WARN") and "matching the regex" not in text:
        return f"Your code should have given a warning ({classes}), but it did not."
    return text


def _assertion_text(error: AssertionError) -> str:
    """The author's message if there is one, or else the expression and what it came to."""
    text = str(error).partition("\nassert ")[0].partition("\n +  ")[0].strip()
    if text and not text.startswith("assert "):
        return text
    values = text.removeprefix("assert ")
    expression = _asserted_expression(error.__traceback__)
    if not expression:
        return f"This should hold, but does not: {values or 'an assertion in the test'}"
    if values.partition("\n")[0] in (
        "",
        "False",
        "not True",
        "np.False_",
        "not np.True_",
        expression,
    ):
        return f"This should hold, but does not: {expression}"
    return f"This should hold, but does not: {expression}\nWith your result, that is: {values}"


def _asserted_expression(entry: TracebackType | None) -> str:
    while entry and entry.tb_next:
        entry = entry.tb_next
    if entry is None:
        return ""
    file = entry.tb_frame.f_code.co_filename
    linecache.checkcache(file)
    return _assertions("".join(linecache.getlines(file))).get(entry.tb_lineno, "")


@lru_cache(maxsize=32)
def _assertions(source: str) -> dict[int, str]:
    """What is asserted on each line of a file."""
    found = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Assert):
            expression = ast.unparse(node.test)[:_MAX_EXPRESSION]
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1):
                found[line] = expression
    return found


def _place(error: BaseException) -> str:
    """The lines of the test, and of its helpers, that were running."""
    lines = []
    entry = error.__traceback__
    while entry:
        if not entry.tb_frame.f_globals.get("__name__", "").startswith(_NOT_THE_TEST):
            lines.append(entry.tb_lineno)
        entry = entry.tb_next
    return f"{lines}"
