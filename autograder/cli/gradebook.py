"""Reading the gradebook, and recording marks, overrides and extensions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli import cli, course_option
from autograder.cli.grade import roster_option

if TYPE_CHECKING:
    from autograder.course.layout import Assignment
    from autograder.gradebook.database import Gradebook
    from autograder.gradebook.model import Kind

_assignment = click.argument("name", metavar="ASSIGNMENT")
_student = click.argument("student", required=False)
_from = click.option(
    "--from",
    "sheet",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take many from a spreadsheet: CSV or xlsx.",
)


@contextmanager
def _open(course_dir: Path, name: str) -> Iterator[tuple["Gradebook", "Assignment"]]:
    from autograder.course.layout import Course
    from autograder.gradebook.database import Gradebook

    assignment = Course(course_dir).assignment(name)
    with Gradebook(assignment.course) as book:
        yield book, assignment


def _echo(text: str) -> None:
    from autograder.reports.feedback_plan import visible

    click.echo(visible(text))


@cli.command()
@_assignment
@click.option("--moved", is_flag=True, help="List only who moved in their last regrade, and why.")
@course_option
def results(name: str, moved: bool, course_dir: Path) -> None:
    """List every student's grade."""
    from autograder.gradebook import grades, listing, regrade_changes

    with _open(course_dir, name) as (book, assignment):
        everyone = grades.read(book, assignment)
        if moved:
            found = (regrade_changes.describe(book, assignment, grade) for grade in everyone)
            _echo("\n".join(filter(None, found)) or "Nobody moved.")
        else:
            _echo("\n".join(listing.table(assignment, everyone)))


@cli.command()
@_assignment
@click.argument("student")
@click.option("--attempt", type=int, metavar="N", help="Its raw result, in place of the grade.")
@click.option(
    "--files",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the attempt's files into this new folder.",
)
@course_option
def show(name: str, student: str, attempt: int | None, files: Path, course_dir: Path) -> None:
    """Show one student's result, hidden details included, and their history."""
    from autograder.gradebook import attempts, grades, listing, student_ids
    from autograder.reports.terminal import print_result

    with _open(course_dir, name) as (book, assignment):
        student = student_ids.identifier(book, assignment)(student)
        grade = grades.read_one(book, assignment, student)
        chosen = grade.numbered(attempt)
        if attempt and chosen and chosen.result:
            print_result(f"{assignment.title}, attempt {attempt}", chosen.result, grade.name)
        else:
            print_result(assignment.title, grade.result, grade.name, grade.remarks)
        _echo("\n".join(["", *listing.history(book, assignment, grade)]))
        if files and chosen:
            attempts.unpack(book, chosen, files)
            _echo(f"\nThe files are in {files}.")


@cli.command()
@_assignment
@_student
@click.argument("question", required=False)
@click.argument("score", required=False)
@click.option("--comment", default="", help="For the student.")
@click.option(
    "--sheet",
    "blank",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the unmarked answers to this CSV file, to fill in.",
)
@_from
@course_option
def mark(name: str, course_dir: Path, sheet: Path | None, blank: Path | None, **typed: str) -> None:
    """Mark a written question. The score `none` withdraws a mark."""
    if not blank:
        _record("mark", course_dir, name, sheet, **typed)
        return
    from autograder.gradebook import sheets

    if sheet or any(typed.values()):
        raise click.UsageError("--sheet goes alone.")
    with _open(course_dir, name) as (book, assignment):
        count = sheets.write_answers(book, assignment, blank)
    _echo(f"Answers to mark: {count:,}. Fill in {blank}, then run:")
    _echo(f"  autograder mark {name} --from {blank}")


@cli.command()
@_assignment
@_student
@click.argument("score", required=False)
@click.option("--question", default="", help="Default: the total, with no late penalty.")
@click.option("--reason", "comment", default="", help="Required. Only staff see it.")
@_from
@course_option
def override(name: str, course_dir: Path, sheet: Path | None, **typed: str) -> None:
    """Replace a student's score. The score `none` withdraws an override."""
    _record("override", course_dir, name, sheet, **typed)


@cli.command()
@_assignment
@_student
@click.argument("until", required=False)
@click.option("--reason", "comment", default="", help="Only staff see it.")
@_from
@course_option
def extend(name: str, course_dir: Path, sheet: Path | None, **typed: str) -> None:
    """Move a student's deadline. UNTIL is "2027-03-06 17:00", "2 days" or `none`."""
    _record("extension", course_dir, name, sheet, **typed)


@cli.command()
@_assignment
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@roster_option
@course_option
def discard(name: str, path: Path, roster: Path | None, course_dir: Path) -> None:
    """Undo grading the wrong download: its attempts no longer count."""
    from autograder.gradebook import attempts
    from autograder.lms.downloads import find_submissions

    with _open(course_dir, name) as (book, assignment):
        submissions = find_submissions(path, assignment, roster).submissions
        count = attempts.discard(book, assignment, submissions)
    _echo(
        f"Set aside {count:,} of {len(submissions):,} submissions. `grade` would bring them back."
    )


def _record(kind: "Kind", course_dir: Path, name: str, sheet: Path | None, **typed: str) -> None:
    from autograder.gradebook import grades, listing, sheets, staff_decisions, student_ids

    complete = typed["student"] and (typed.get("score") or typed.get("until"))
    if any(typed.values()) if sheet else not complete:
        raise click.UsageError("Give either all of the arguments, or --from FILE alone.")
    with _open(course_dir, name) as (book, assignment):
        if sheet:
            made = sheets.read(book, assignment, kind, sheet)
        else:
            made = [sheets.entry(kind, typed, student_ids.identifier(book, assignment))]
        theirs: dict[str, list] = {}
        for each in made:
            theirs.setdefault(each.student, []).append(each)
        before = grades.read(book, assignment, theirs)
        undone = [line for old in before for line in listing.replaced(old, theirs[old.student])]
        changed = staff_decisions.add(book, assignment, made, staff_decisions.login())
        if made:
            table = listing.table(assignment, grades.read(book, assignment, theirs))
            _echo("\n".join([*table, *undone]))
    _echo(f"Recorded {changed:,}; {len(made) - changed:,} unchanged.")
    if changed:
        _echo("To update the grade files and feedback pages, run `grade` again.")
