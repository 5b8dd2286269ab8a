"""`serve`: the web app."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli import cli, course_option
from autograder.errors import AutograderError

if TYPE_CHECKING:
    from autograder.course.layout import Course

url_option = click.option("--url", help="The web app's address. Default: where it was last served.")


def web_course(course_dir: Path) -> "Course":
    """The course, for a command that needs the web app's packages."""
    from autograder.course.layout import Course

    if not all(map(find_spec, ("flask", "pylti1p3", "waitress"))):
        raise AutograderError(
            "This needs the `web` extra. In the autograder's source folder: pip install '.[web]'"
        )
    return Course(course_dir)


@cli.command()
@course_option
@click.option("--url", help="The https:// address at which browsers reach it, through a proxy.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="Default: 8000.")
@click.option("--jobs", type=click.IntRange(1), help="Judges per assignment. Default: one a core.")
def serve(course_dir: Path, url: str | None, host: str, port: int, jobs: int | None) -> None:
    """Run the web app: marking on a laptop, or submissions from an LMS."""
    course = web_course(course_dir)
    from autograder.web import server

    server.serve(course, host, port, url, jobs, click.echo)
