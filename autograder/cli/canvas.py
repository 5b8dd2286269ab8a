"""`autograder canvas pull` and `post`: work from Canvas's API, and grades back to it."""

from pathlib import Path

import click

from autograder.cli import cli, course_option
from autograder.cli.export import overwrite_option, report

dry_run_option = click.option("--dry-run", is_flag=True, help="Only say what would happen.")


@cli.group()
def canvas() -> None:
    """Pull submissions from Canvas, and post grades to it.

    URL is the address of the assignment's page. The access token comes from the environment
    variable CANVAS_TOKEN.
    """


@canvas.command()
@click.argument("url")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path))
@dry_run_option
@course_option
def pull(url: str, out: Path, dry_run: bool, course_dir: Path) -> None:
    """Download every attempt, with its time, into a folder that `grade` takes."""
    from autograder.lms import canvas

    report(canvas.pull(url, out, dry_run))


@canvas.command()
@click.argument("name", metavar="ASSIGNMENT")
@click.argument("url")
@overwrite_option
@dry_run_option
@course_option
def post(name: str, url: str, overwrite: bool, dry_run: bool, course_dir: Path) -> None:
    """Post final grades and feedback pages. Running it again sends only what changed."""
    from autograder.course.layout import Course
    from autograder.lms import canvas

    report(canvas.post(Course(course_dir).assignment(name), url, dry_run, overwrite))
