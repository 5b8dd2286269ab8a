"""`autograder init`: start a course."""

import shlex
from pathlib import Path

import click

from autograder.cli import cli, course_option


@cli.command()
@click.argument(
    "folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path)
)
@course_option
def init(folder: Path | None, course_dir: Path) -> None:
    """Start a course in DIR, with one small assignment and two sample submissions."""
    from autograder.authoring.new_course import new_course

    folder = course_dir / (folder or "")
    new_course(folder)
    click.echo(
        f"Made a course in {folder}. Try it:\n\n"
        f"  cd {shlex.quote(str(folder))}\n"
        "  autograder grade smoothing submissions --out out/grades\n"
        "  autograder build smoothing --out out/handouts\n\n"
        "An assignment is solutions/NAME/NAME.py, tests/hidden/NAME/ and its entry in grading.yml."
    )
