"""`autograder grade` and `regrade`: grade a class, and write its output folder."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autograder.cli import cli, course_option
from autograder.errors import AutograderError

if TYPE_CHECKING:
    from autograder.gradebook.batch import Batch, Graded, Run
    from autograder.gradebook.judges_on_demand import JudgesOnDemand

_MAX_LISTED = 20
_FOLDER = click.Path(file_okay=False, path_type=Path)

roster_option = click.option(
    "--roster",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The class list, so that students who sent nothing are reported as missing.",
)


def _judge_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        course_option,
        click.option("--no-search", is_flag=True, help="Leave out the search for a faulty line."),
        click.option(
            "--cluster", metavar="ADDRESS", help="Grade on this Dask scheduler's workers."
        ),
        click.option(
            "--no-sandbox", is_flag=True, help="Run the code unconfined. Only for code you trust."
        ),
        click.option(
            "--jobs",
            type=click.IntRange(1, 1024),
            metavar="N",
            help="Submissions to grade at once. Default: up to one per core.",
        ),
    ):
        command = option(command)
    return command


@cli.command()
@click.argument("name", metavar="ASSIGNMENT")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=_FOLDER, metavar="DIR", help="Where the results go.")
@roster_option
@_judge_options
def grade(
    name: str, path: Path, out: Path, roster: Path | None, no_search: bool, **how: Any
) -> None:
    """Grade a folder of submissions, or an LMS download.

    Everything is kept in the gradebook. Running it again grades only what changed.
    """
    if out.resolve().is_relative_to(path.resolve()):
        raise AutograderError(f"Put --out outside {path}, or it would pass for a student's work.")
    with _judges(name, **how) as judges:
        if not out.exists():  # a first run surely needs them, so they boot during the imports below
            judges.start_for(path)

        from autograder.gradebook import batch, database, intake
        from autograder.lms.downloads import find_submissions

        assignment = judges.assignment
        download = find_submissions(path, assignment, roster)
        with database.Gradebook(assignment.course) as book:
            hand_ins, listed = download.submissions, download.enrolments
            taken = intake.take_in(book, assignment, hand_ins, listed, bool(roster))
            work = batch.Batch(book, judges, out, track=_progress)
            run = work.run(work.with_those_in_out(taken.students))
            unmatched = [f"Matches no student: {file}" for file in download.unmatched]
            _finish(work, run, [*download.warnings, *unmatched, *taken.warnings], no_search)


@cli.command()
@click.argument("name", metavar="ASSIGNMENT")
@click.argument("students", metavar="[STUDENT]...", nargs=-1)
@click.option("--out", type=_FOLDER, metavar="DIR", help="Also write the grade files and pages.")
@click.option("--force", is_flag=True, help="Even if nothing in the course has changed.")
@_judge_options
def regrade(
    name: str, students: tuple[str, ...], out: Path | None, force: bool, no_search: bool, **how: Any
) -> None:
    """Grade the stored submissions with today's tests, and say who moved and why."""
    if students and out:
        raise AutograderError("--out writes the whole class, so name no student with it.")
    with _judges(name, **how) as judges:
        judges.get(len(students) or sys.maxsize)

        from autograder.gradebook import batch, database, grades, student_ids

        assignment = judges.assignment
        with database.Gradebook(assignment.course) as book:
            chosen = set(map(student_ids.identifier(book, assignment), students))
            everyone = grades.everyone(book, assignment)
            if not everyone:
                raise AutograderError(f"The gradebook has nothing for {name}. Run `grade` first.")
            work = batch.Batch(book, judges, out, force, _progress)
            _finish(work, work.run(sorted(chosen) or everyone), [], no_search)


def _judges(
    name: str, course_dir: Path, jobs: int | None, no_sandbox: bool, cluster: str | None
) -> "JudgesOnDemand":
    from autograder.course.layout import Course
    from autograder.gradebook.judges_on_demand import JudgesOnDemand

    if cluster and (jobs or no_sandbox):
        raise click.UsageError("--cluster goes with neither --jobs nor --no-sandbox.")
    if no_sandbox:
        click.echo("The sandbox is off: submissions can do all that you can.", err=True)
    return JudgesOnDemand(Course(course_dir).assignment(name), jobs, not no_sandbox, cluster)


def _progress(results: Iterable["Graded"], label: str, count: int) -> Iterable["Graded"]:
    if not sys.stderr.isatty():
        return results
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(results, label, count, console=console, transient=True, refresh_per_second=4)


def _finish(work: "Batch", run: "Run", warnings: list[str], no_search: bool) -> None:
    """Print the summary and who moved. The search comes after that, as the scores need none."""
    from rich.console import Console

    from autograder.reports.terminal import print_summary
    from autograder.reports.text import plural, visible

    console = Console(highlight=False)
    print_summary(run.summary, console)
    for line in warnings:
        console.out(visible(line), style="yellow")
    if run.regraded:
        console.out(f"\nMoved in this regrade: {len(run.moves) or 'nobody'}", style="bold")
        for move in run.moves[:_MAX_LISTED]:
            console.out(visible(f"  {move}"))
        if len(run.moves) > _MAX_LISTED:
            console.out(f"  ... `autograder results {work.assignment.name} --moved`")
    said = "Every result was up to date."
    if run.graded:
        said = f"Graded {plural(run.graded, 'submission')}."
    if work.out:
        said += f" Results are in {work.out}: report.html, grades.csv, results.json and feedback/."
    click.echo(said)
    if run.to_search and not no_search:
        click.echo(
            f"The scores are done. Looking for the faulty line in "
            f"{plural(len(run.to_search), 'submission')}; --no-search leaves this out."
        )
        work.search(run)
