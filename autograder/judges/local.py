"""`Judges`: grading submissions on this machine.

The graders are imported in the judges' processes only, so that a command starts them without
first loading numpy and pytest itself.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

from autograder.checks.spec import GradingSpec, spec_of
from autograder.course.config import QuestionConfig
from autograder.course.layout import Assignment, ungraded
from autograder.files.submission import Files
from autograder.judges.pool import JudgeFailed, Pool
from autograder.result import Result
from autograder.sandbox.client import Sandbox
from autograder.sandbox.setup import Serve

Tag = TypeVar("Tag")
_AHEAD = 256  # results held back while an earlier student's loop runs out its time


class SubmissionGrader(Protocol):
    """What a judge holds: the grader of a native assignment, or of an imported one."""

    def grade(self, student: str, files: Files) -> Result: ...

    def prepare(self) -> None:
        """Do now what would otherwise wait for the first wrong answer."""


class Judges(Pool[SubmissionGrader]):
    """Grades submissions to one assignment, in parallel. See Pool for `sandbox`."""

    def __init__(
        self, assignment: Assignment, jobs: int | None = None, sandbox: bool | None = True
    ) -> None:
        spec = spec_of(assignment)
        if assignment.config.imported_from:
            super().__init__(_open_imported, spec, jobs, sandbox, load_cell_server)
        else:
            super().__init__(_open_native, spec, jobs, sandbox)

    def prepare(self) -> Future[None]:
        """Have a judge do now what would otherwise wait for the first wrong answer."""
        return self.call(_prepare)

    def submit(self, student: str, files: Files) -> Future[Result]:
        """Grade one submission. If the machinery fails on it twice, it is a grader fault."""
        graded: Future[Result] = Future()
        graded.set_running_or_notify_cancel()

        def settle(task: Future[Result]) -> None:
            try:
                graded.set_result(task.result())
            except JudgeFailed as failure:
                graded.set_result(grader_fault(self.spec.questions, student, str(failure)))
            except Exception as error:
                graded.set_exception(error)

        self.call(_grade, student, files).add_done_callback(settle)
        return graded

    def grade(self, items: Iterable[tuple[Tag, str, Files]]) -> Iterator[tuple[Tag, Result]]:
        """Results in the order of `items`, which are (tag, student, files) and are read lazily."""
        return in_order(self.submit, items, 16 * self.jobs)


def _open_native(spec: GradingSpec, sandbox: Sandbox) -> AbstractContextManager[SubmissionGrader]:
    from autograder.grading.grader import open_grader

    return open_grader(spec, sandbox)


def _open_imported(spec: GradingSpec, sandbox: Sandbox) -> AbstractContextManager[SubmissionGrader]:
    from autograder.interop.notebook_tests.grader import open_imported_grader

    return open_imported_grader(spec, sandbox)


def load_cell_server() -> Serve:
    """What the sandbox runs for an imported assignment, whose tests run inside it."""
    from autograder.interop.notebook_tests.cells import serve

    return serve


def _grade(grader: SubmissionGrader, student: str, files: Files) -> Result:
    return grader.grade(student, files)


def _prepare(grader: SubmissionGrader) -> None:
    grader.prepare()


def grader_fault(questions: dict[str, QuestionConfig], student: str, cause: str) -> Result:
    """The result for a submission that the machinery failed on. It has no score."""
    reason = "The grader itself failed. That is not your fault, and staff have been shown it."
    result = ungraded(questions, student, "grader_fault", reason)
    result.flags = [cause]
    return result


def in_order(
    submit: Callable[[str, Files], Future[Result]],
    items: Iterable[tuple[Tag, str, Files]],
    at_once: int,
) -> Iterator[tuple[Tag, Result]]:
    """Submit the items, `at_once` at a time, and yield their results in the same order."""
    pending: deque[tuple[Tag, Future[Result]]] = deque()
    slots = threading.Semaphore(at_once)
    for tag, student, files in items:
        slots.acquire()
        future = submit(student, files)
        future.add_done_callback(lambda _: slots.release())
        pending.append((tag, future))
        while pending and (pending[0][1].done() or len(pending) > _AHEAD + at_once):
            done, future = pending.popleft()
            yield done, future.result()
    while pending:
        done, future = pending.popleft()
        yield done, future.result()
