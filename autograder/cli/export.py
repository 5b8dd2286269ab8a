"""`autograder export`: write grades in the form that an LMS or another tool takes."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli import cli, course_option

if TYPE_CHECKING:
    from autograder.lms.match_students import ExportReport

_LMS = ("canvas", "moodle", "blackboard", "brightspace")

overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Also replace grades that were entered in the LMS."
)


@cli.command()
@click.argument("name", metavar="ASSIGNMENT")
@click.option(
    "--to",
    "target",
    required=True,
    type=click.Choice([*_LMS, "nbgrader", "otter"], case_sensitive=False),
)
@click.option(
    "--roster",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The grade file that the LMS gave you.",
)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write. For nbgrader, its course folder.",
)
@click.option("--column", default="", help="The column to fill, if its title does not say.")
@overwrite_option
@course_option
def export(
    name: str,
    target: str,
    roster: Path | None,
    out: Path,
    column: str,
    overwrite: bool,
    course_dir: Path,
) -> None:
    """Fill in an LMS's grade file and pack feedback, or write grades to nbgrader or otter."""
    from autograder.course.layout import Course

    if target in _LMS and not roster:
        raise click.UsageError(f"--to {target} needs --roster FILE: the LMS's own grade file.")
    if target not in _LMS and (roster or column):
        raise click.UsageError(f"--to {target} takes neither --roster nor --column.")
    assignment = Course(course_dir).assignment(name)
    if roster:
        from autograder.lms import grade_file

        report(grade_file.export(assignment, target, roster, out, column, overwrite))
    else:
        from autograder.interop.exporting.write_back import to_nbgrader, to_otter

        if target == "nbgrader":
            report(to_nbgrader(assignment, out, overwrite))
        else:
            report(to_otter(assignment, out))


def report(outcome: "ExportReport") -> None:
    from autograder.reports.text import visible

    for reason, students in outcome.untouched.items():
        click.echo(visible("\n  ".join([f"Left untouched ({reason}):", *students]) + "\n"))
    click.echo(visible("\n".join(outcome.said)))  # last, as the lists can fill screens
    for reason, students in outcome.untouched.items():
        click.echo(visible(f"{len(students):,} left untouched: {reason}."))
    if outcome.failed:
        raise SystemExit(1)
