"""`Judges`: grading submissions on this machine.

The graders are imported in the judges' processes only, so that a command starts them without
first loading numpy and pytest itself.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import partial
from typing import Protocol, TypeVar

from msgspec.structs import replace

from autograder.checks.spec import GradingSpec, spec_of
from autograder.course.config import QuestionConfig
from autograder.course.layout import Assignment, ungraded
from autograder.files.submission import Files
from autograder.judges.pool import JudgeFailed, Pool
from autograder.result import Result
from autograder.sandbox.client import Sandbox
from autograder.sandbox.setup import Serve

Tag = TypeVar("Tag")
First = TypeVar("First")
Second = TypeVar("Second")
_AHEAD = 256  # results held back while an earlier student's loop runs out its time


class SubmissionGrader(Protocol):
    """What a judge holds: the grader of a native assignment, or of an imported one."""

    def grade(self, student: str, files: Files) -> Result: ...

    def prepare(self) -> None:
        """Do now what would otherwise wait for the first wrong answer."""


class Judges(Pool[SubmissionGrader]):
    """Grades submissions to one assignment, in parallel. See Pool for the options."""

    def __init__(
        self,
        assignment: Assignment,
        jobs: int | None = None,
        sandbox: bool | None = True,
        background: bool = False,
    ) -> None:
        spec = spec_of(assignment)
        if assignment.config.imported_from:
            super().__init__(_open_imported, spec, jobs, sandbox, load_cell_server, background)
        else:
            super().__init__(_open_native, spec, jobs, sandbox, background=background)

    def prepare(self) -> Future[None]:
        """Have a judge do now what would otherwise wait for the first wrong answer."""
        return self.call(_prepare)

    def submit(self, student: str, files: Files) -> Future[Result]:
        """Grade one submission. If the machinery fails on it twice, it is a grader fault."""
        task = self.call(_grade, student, files)
        return or_else(task, partial(grader_fault, self.spec.questions, student))

    def search(self, files: Files, result: Result) -> Future[Result]:
        """Search a result whose `search_due` is set for faulty lines. No score can change."""
        task = self.call(_search, files, result)
        return or_else(task, lambda cause: replace(result, search_due=False))

    def grade(self, items: Iterable[tuple[Tag, str, Files]]) -> Iterator[tuple[Tag, Result]]:
        """Results in the order of `items`, which are (tag, student, files) and are read lazily."""
        return in_order(self.submit, items, 16 * self.jobs)

    def search_each(
        self, items: Iterable[tuple[Tag, Files, Result]]
    ) -> Iterator[tuple[Tag, Result]]:
        """`search` for many, in the order of `items`."""
        return in_order(self.search, items, 4 * self.jobs)


def or_else(
    task: Future[Result],
    on_failure: Callable[[str], Result],
    translate: Callable[[BaseException], BaseException] = lambda error: error,
) -> Future[Result]:
    """The task's result or, if judges kept failing on it, what `on_failure` makes of the cause.

    `translate` turns another library's errors into ours.
    """
    settled: Future[Result] = Future()
    settled.set_running_or_notify_cancel()

    def settle(_: Future[Result]) -> None:
        try:
            settled.set_result(task.result())
        except BaseException as raised:
            error = translate(raised)
            if isinstance(error, JudgeFailed):
                settled.set_result(on_failure(str(error)))
            else:
                settled.set_exception(error)

    task.add_done_callback(settle)
    return settled


def _open_native(spec: GradingSpec, sandbox: Sandbox) -> AbstractContextManager[SubmissionGrader]:
    from autograder.grading.grader import open_grader

    return open_grader(spec, sandbox)


def _open_imported(spec: GradingSpec, sandbox: Sandbox) -> AbstractContextManager[SubmissionGrader]:
    from autograder.interop.notebook_tests.grader import open_imported_grader

    return open_imported_grader(spec, sandbox)


def load_cell_server() -> Serve:
    """What the sandbox runs for an imported assignment, whose tests run inside it."""
    from autograder.interop.notebook_tests.notebook_server import serve

    return serve


def _grade(grader: SubmissionGrader, student: str, files: Files) -> Result:
    return grader.grade(student, files)


def _search(grader: SubmissionGrader, files: Files, result: Result) -> Result:
    from autograder.grading.grader import Grader

    assert isinstance(grader, Grader)  # no other says that a search is due
    return grader.search(files, result)


def _prepare(grader: SubmissionGrader) -> None:
    grader.prepare()


def grader_fault(questions: dict[str, QuestionConfig], student: str, cause: str) -> Result:
    """The result for a submission that the machinery failed on. It has no score."""
    reason = "The grader itself failed. That is not your fault, and staff have been shown it."
    result = ungraded(questions, student, "grader_fault", reason)
    result.flags = [cause]
    return result


def in_order(
    submit: Callable[[First, Second], Future[Result]],
    items: Iterable[tuple[Tag, First, Second]],
    at_once: int,
) -> Iterator[tuple[Tag, Result]]:
    """Submit the items, `at_once` at a time, and yield their results in the same order."""
    pending: deque[tuple[Tag, Future[Result]]] = deque()
    slots = threading.Semaphore(at_once)
    for tag, first, second in items:
        slots.acquire()
        future = submit(first, second)
        future.add_done_callback(lambda _: slots.release())
        pending.append((tag, future))
        while pending and (pending[0][1].done() or len(pending) > _AHEAD + at_once):
            done, future = pending.popleft()
            yield done, future.result()
    while pending:
        done, future = pending.popleft()
        yield done, future.result()
