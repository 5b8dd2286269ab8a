"""One message for all who gave the same wrong answer."""

from pathlib import Path

import msgspec
import yaml

from autograder.course.layout import Assignment
from autograder.course.outline import outline_of
from autograder.diagnosis.staff_messages import FOLDER, StaffMessage, answers_only
from autograder.errors import AutograderError
from autograder.files.atomic import write_atomically
from autograder.gradebook import attempts, grades
from autograder.gradebook.database import Gradebook

MAX_MESSAGE = 2000
_HEADING = (
    "# Written by `autograder explain`. The code is a student's: it runs only in the sandbox.\n"
)


def explain_group(book: Gradebook, assignment: Assignment, group: str, message: str) -> list[str]:
    """Save in the course a message for the group with this `behaviour`, and return its members.

    They get it when they are next graded.
    """
    group = group.strip().lower()
    message = message.replace("\r\n", "\n").strip()
    if not 0 < len(message) <= MAX_MESSAGE:
        raise AutograderError(f"Write a message, of at most {MAX_MESSAGE:,} characters.")
    members, saved = [], None
    for grade in grades.read(book, assignment):
        for question in grade.result.questions:
            if group and question.behaviour == group and grade.attempt:
                members.append(grade.student)
                if saved is None:
                    code = answers_only(attempts.files(book, grade.attempt), outline_of(assignment))
                    saved = StaffMessage(question.name, message, group, code)
    if saved is None:
        raise AutograderError(
            f"No student is in the group {group!r}. The class report gives each group's name, "
            'under "Wrong answers with no diagnosis".'
        )
    _write(assignment.solution_dir, saved)
    return members


def _write(solution_dir: Path, message: StaffMessage) -> None:
    """Save a message, in place of any that was written for the same behaviour."""
    path = solution_dir / FOLDER / f"{message.behaviour}.yml"
    fields = msgspec.structs.asdict(message)
    text = yaml.dump(fields, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
    try:
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, (_HEADING + text).encode("utf-8"))
    except OSError as error:
        raise AutograderError(f"The message cannot be saved in {path}: {error.strerror}.") from None


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block, which a person can read."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
