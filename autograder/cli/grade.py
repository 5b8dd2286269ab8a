"""`autograder grade` and `regrade`."""

import math
import sys
from collections.abc import Callable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autograder.cli import cli, course_option
from autograder.errors import AutograderError

if TYPE_CHECKING:
    from autograder.course.layout import Assignment
    from autograder.gradebook.batch import Run

_MAX_LISTED = 20
_PER_JUDGE = 4  # fewer submissions than this do not repay a judge's start
_WORTH_A_RESTART = 20  # submissions for each judge that is running
_FOLDER = click.Path(file_okay=False, path_type=Path)

roster_option = click.option(
    "--roster",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The class list, so that students who sent nothing are reported as missing.",
)


def _judge_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        course_option,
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
    name: str, path: Path, out: Path, roster: Path | None, course_dir: Path, **how: Any
) -> None:
    """Grade a folder of submissions, or an LMS download.

    Everything is kept in the gradebook. Running it again grades only what changed.
    """
    from autograder.course.layout import Course
    from autograder.gradebook import stamp

    if out.resolve().is_relative_to(path.resolve()):
        raise AutograderError(f"Put --out outside {path}, or it would pass for a student's work.")
    assignment = Course(course_dir).assignment(name)
    version, sandbox = assignment.version(), not how["no_sandbox"]
    with ExitStack() as stack:
        judges = _on_demand(stack, assignment, **how)
        if not (earlier := stamp.read(out, (version, sandbox))):
            judges(_guess_count(path))  # they boot while the imports below load

        from autograder.gradebook.model import pack
        from autograder.lms.downloads import find_submissions

        download = find_submissions(path, assignment, roster)
        submissions = download.submissions
        others = download.names | dict(download.missing)
        rest = (others, download.unmatched, download.warnings)
        if earlier:
            now = stamp.of_submissions(submissions, (pack(s)[1] for s in submissions), rest)
            if now != earlier.submissions:
                judges(len(set(now[:-1]).difference(earlier.submissions)))
            elif stamp.holds(earlier, assignment, out):
                click.echo(f"{earlier.summary}Nothing has changed. {_where(out)}")
                return

        from autograder.gradebook import batch, database

        book = stack.enter_context(database.Gradebook(assignment.course))
        work = batch.Batch(book, assignment, judges, version, sandbox, track=_progress)
        intake = work.take_in(submissions, others)
        run = work.run(intake.students, out)
        unmatched = [f"Matches no student: {file}" for file in download.unmatched]
        summary = _report(run, download.warnings, unmatched, intake.warnings)
        click.echo(f"{_count(run)} {_where(out)}")
        revision = book.own_revision(assignment)
        if revision is not None and not run.summary.statuses["grader_fault"]:
            graded = stamp.of_submissions(submissions, intake.digests, rest)
            state = stamp.state(assignment, out, revision)
            stamp.write(out, stamp.Stamp((version, sandbox), graded, state, summary))


@cli.command()
@click.argument("name", metavar="ASSIGNMENT")
@click.argument("students", metavar="[STUDENT]...", nargs=-1)
@click.option("--out", type=_FOLDER, metavar="DIR", help="Also write the grade files and pages.")
@click.option("--force", is_flag=True, help="Even if nothing in the course has changed.")
@_judge_options
def regrade(
    name: str,
    students: tuple[str, ...],
    out: Path | None,
    force: bool,
    course_dir: Path,
    **how: Any,
) -> None:
    """Grade the stored submissions with today's tests, and say who moved and why."""
    from autograder.course.layout import Course

    assignment = Course(course_dir).assignment(name)
    version, sandbox = assignment.version(), not how["no_sandbox"]
    with ExitStack() as stack:
        judges = _on_demand(stack, assignment, **how)
        judges(len(students) or sys.maxsize)

        from autograder.gradebook import batch, database, grades, student_ids

        with database.Gradebook(assignment.course) as book:
            chosen = set(map(student_ids.identifier(book, assignment), students))
            everyone = grades.everyone(book, assignment)
            if not everyone:
                raise AutograderError(f"The gradebook has nothing for {name}. Run `grade` first.")
            if chosen and out:
                raise AutograderError("--out writes the whole class, so name no student with it.")
            work = batch.Batch(book, assignment, judges, version, sandbox, force, _progress)
            run = work.run(sorted(chosen) or everyone, out)
    _report(run)
    click.echo(f"{_count(run)} {_where(out)}" if out else _count(run))


def _guess_count(path: Path) -> int:
    """How many submissions it may hold, at a glance."""
    if path.is_dir():
        return len(list(islice(path.rglob("[!.]*.*"), 500)))
    return 1 if path.suffix in (".py", ".ipynb") else path.stat().st_size // 500


def _on_demand(
    stack: ExitStack, assignment: "Assignment", jobs: int | None, no_sandbox: bool, cluster: str
) -> Callable[[int], Any]:
    """Gives judges for a number of submissions: the same ones, unless those are far too few."""
    if cluster and (jobs or no_sandbox):
        raise click.UsageError("--cluster goes with neither --jobs nor --no-sandbox.")
    if no_sandbox:
        click.echo("The sandbox is off: submissions can do all that you can.", err=True)
    running: Any = None

    def judges(count: int) -> Any:
        nonlocal running
        if cluster:
            from autograder.judges.cluster import ClusterJudges

            running = running or stack.enter_context(ClusterJudges(assignment, cluster))
            return running
        from autograder.judges.local import Judges
        from autograder.judges.pool import processors

        wanted = jobs or min(processors(), math.ceil(count / _PER_JUDGE) or 1)
        if not running or (running.jobs < wanted and count > _WORTH_A_RESTART * running.jobs):
            running = stack.enter_context(Judges(assignment, wanted, not no_sandbox))
        return running

    return judges


def _progress(results: Any, total: int) -> Any:
    if not sys.stderr.isatty():
        return results
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(results, "Grading", total, console=console, transient=True, refresh_per_second=4)


def _report(run: "Run", *warnings: list[str]) -> str:
    """Print the summary and who moved. Returns the part that a rerun repeats."""
    from rich.console import Console

    from autograder.reports.feedback_plan import visible
    from autograder.reports.terminal import print_summary

    console = Console(record=True, highlight=False)
    print_summary(run.summary, console)
    for line in (line for lines in warnings for line in lines):
        console.out(visible(line), style="yellow")
    summary = console.export_text()
    if run.regraded:
        console.out(f"\nMoved in this regrade: {len(run.moves) or 'nobody'}", style="bold")
        for move in run.moves[:_MAX_LISTED]:
            console.out(visible(f"  {move}"))
        if len(run.moves) > _MAX_LISTED:
            console.out(f"  ... `autograder results {run.summary.assignment.name} --moved`")
    return summary


def _count(run: "Run") -> str:
    if not run.graded:
        return "Every result was up to date."
    return f"Graded {run.graded:,} submission{'s' * (run.graded != 1)}."


def _where(out: Path) -> str:
    return f"Results are in {out}: report.html, grades.csv, results.json and feedback/."
