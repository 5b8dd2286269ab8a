"""One message for all who gave the same wrong answer."""

from autograder.course.layout import Assignment
from autograder.course.outline import outline_of
from autograder.errors import AutograderError
from autograder.gradebook import attempts, grades
from autograder.gradebook.database import Gradebook

MAX_MESSAGE = 2000


def explain_group(book: Gradebook, assignment: Assignment, group: str, message: str) -> list[str]:
    """Save in the course a message for the group with this `behaviour`, and return its members.

    They get it when they are next graded.
    """
    from autograder.diagnosis.staff_messages import StaffMessage, answers_only, write_message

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
    write_message(assignment.solution_dir, saved)
    return members
