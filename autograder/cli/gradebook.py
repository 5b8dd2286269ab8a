"""Reading the gradebook, and recording what staff decide."""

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

_REFRESH = "To update the grade files and feedback pages, run `grade` again."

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
    from autograder.reports.text import visible

    click.echo(visible(text))


@cli.command()
@click.argument("name", metavar="[ASSIGNMENT]", required=False)
@click.option("--moved", is_flag=True, help="List only who moved in their last regrade, and why.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Also write the term's table: to this .csv file, or as term.csv in this folder.",
)
@course_option
def results(name: str | None, moved: bool, out: Path | None, course_dir: Path) -> None:
    """List every student's grade in one assignment, or their scores in all of them."""
    from autograder.gradebook import grades, listing, regrade_changes

    if (name and out) or (moved and not name):
        raise click.UsageError("--moved goes with an ASSIGNMENT, and --out with none.")
    if not name:
        _term(course_dir, out)
        return
    with _open(course_dir, name) as (book, assignment):
        everyone = grades.read(book, assignment)
        if moved:
            found = (regrade_changes.describe(book, assignment, grade) for grade in everyone)
            _echo("\n".join(filter(None, found)) or "Nobody moved.")
        else:
            _echo("\n".join(listing.table(assignment, everyone)))


def _term(course_dir: Path, out: Path | None) -> None:
    from autograder.course.layout import Course
    from autograder.files.atomic import write_atomically
    from autograder.gradebook import listing, term
    from autograder.gradebook.database import Gradebook

    course = Course(course_dir)
    with Gradebook(course) as book:
        people = term.table(book, course.assignments)
    _echo("\n".join(listing.term_table(course.assignments, people)))
    if out:
        path = out if out.suffix.lower() == ".csv" else out / "term.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, term.as_csv(course.assignments, people))
        _echo(f"The table is in {path}.")


@cli.command()
@_assignment
@click.argument("students", metavar="[STUDENT]...", nargs=-1)
@click.option("--cause", default="", metavar="CODE", help="Only the holds with this cause.")
@course_option
def accept(name: str, students: tuple[str, ...], cause: str, course_dir: Path) -> None:
    """Let held results stand: those of the students named, or all with one cause."""
    from autograder.gradebook import acceptances, grades, listing, staff_decisions, student_ids

    with _open(course_dir, name) as (book, assignment):
        if not students and not cause:
            held = acceptances.by_cause(grades.read(book, assignment))
            causes = "".join(f"\n  --cause {code}: {len(who):,} held" for code, who in held.items())
            raise click.UsageError(f"Name students, or a cause.{causes or ' Nobody is held.'}")
        chosen = sorted(set(map(student_ids.identifier(book, assignment), students)))
        done = acceptances.accept(book, assignment, staff_decisions.login(), chosen or None, cause)
        if done:
            _echo("\n".join(listing.table(assignment, grades.read(book, assignment, done))))
    if done:
        _echo(f"Accepted {len(done):,}. {_REFRESH}")
    else:
        _echo("Nothing to accept: no such result is held.")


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
    from autograder.gradebook import intake
    from autograder.lms.downloads import find_submissions

    with _open(course_dir, name) as (book, assignment):
        submissions = find_submissions(path, assignment, roster).submissions
        count = intake.discard(book, assignment, submissions)
    _echo(
        f"Set aside {count:,} of {len(submissions):,} submissions. `grade` would bring them back."
    )


def _record(kind: "Kind", course_dir: Path, name: str, sheet: Path | None, **typed: str) -> None:
    from autograder.gradebook import grades, listing, sheets, staff_decisions, student_ids

    complete = typed["student"] and (typed.get("score") or typed.get("until"))
    if (sheet and any(typed.values())) or (not sheet and not complete):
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
        _echo(_REFRESH)
