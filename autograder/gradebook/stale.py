"""Which attempts need grading. The command line and the web app both ask here."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.gradebook import grades
from autograder.gradebook.database import Gradebook, chunks
from autograder.gradebook.model import Attempt
from autograder.result import Result


def find(
    book: Gradebook,
    assignment: Assignment,
    students: Iterable[str],
    version: str,
    sandbox: bool,
    force: bool = False,
) -> Iterator[Attempt]:
    """Each of these students' attempts that has no sound result from this version of the tests.

    With `sandbox`, a result that was got without one is stale too; with `force`, every result is.
    """
    seen = set()
    for chunk in chunks(students, grades.STUDENTS_AT_ONCE):
        for work in grades.attempts_of(book, assignment, chunk).values():
            for attempt in work:
                if attempt.id not in seen and (force or not attempt.up_to_date(version, sandbox)):
                    seen.add(attempt.id)
                    yield replace(attempt, result=None)  # a class's results would fill memory


def result_without_judge(assignment: Assignment, attempt: Attempt) -> Result | None:
    """The result of an attempt whose files could not be unpacked. Any other needs a judge."""
    if attempt.problem:
        return assignment.ungraded(attempt.student, "unreadable", attempt.problem)
    return None
