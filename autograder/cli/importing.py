"""`autograder import`: adopt assignments that were written for nbgrader or otter."""

import re
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli import cli
from autograder.errors import AutograderError

if TYPE_CHECKING:
    from autograder.interop.importing.imported import Imported

_course_option = click.option(
    "--course",
    "course_dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    metavar="DIR",
    help="The course to add to, which is started if need be. Default: the current folder.",
)


@cli.group("import")
def adopt() -> None:
    """Adopt assignments written for nbgrader or otter."""


@adopt.command()
@click.argument("folder", metavar="DIR", type=click.Path(True, file_okay=False, path_type=Path))
@click.argument("names", metavar="[ASSIGNMENT]...", nargs=-1)
@_course_option
def nbgrader(folder: Path, names: tuple[str, ...], course_dir: Path) -> None:
    """Adopt the assignments in DIR/source. Importing again updates them."""
    _require("nbgrader", "nbgrader")
    from functools import partial

    from autograder.errors import unknown
    from autograder.interop.importing.from_nbgrader import NbgraderCourse

    course = NbgraderCourse(folder)
    sources = {source.name: source for source in course.folders}
    for name in set(names) - sources.keys():
        raise AutograderError(unknown("assignment", name, sources))
    readers = {name: partial(course.read, sources[name]) for name in names or sources}
    _adopt_all(course_dir, "nbgrader", readers)


@adopt.command()
@click.argument("bundle", metavar="ZIP", type=click.Path(True, path_type=Path))
@click.option("--name", help="What to call the assignment. Default: taken from the file's name.")
@click.option(
    "--notebook",
    type=click.Path(True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The master, the solution or the students' notebook, if it is not beside the zip.",
)
@_course_option
def otter(bundle: Path, name: str | None, notebook: Path | None, course_dir: Path) -> None:
    """Adopt an autograder zip, its unpacked folder, or a notebook that carries its tests."""
    _require("otter", "otter-grader")
    from autograder.interop.importing.from_otter import read_otter

    name = name or re.sub(r"-autograder_.*", "", bundle.resolve().stem)
    _adopt_all(course_dir, "otter", {name: lambda: read_otter(bundle, notebook)})


def _require(module: str, package: str) -> None:
    if not find_spec(module):
        raise AutograderError(f"Importing from {module} needs it. Run `pip install {package}`.")


def _adopt_all(root: Path, tool: str, readers: Mapping[str, Callable[[], "Imported"]]) -> None:
    from autograder.interop.importing.adopt import adopt
    from autograder.reports.text import plural

    count = 0
    for name, read in readers.items():
        try:
            assignment, notes = adopt(root.resolve(), name, tool, read())
        except AutograderError as error:
            click.echo(f"Skipped {name}: {str(error).rstrip('.')}.")
            continue
        count += 1
        questions = assignment.questions.values()
        by_staff = sum(question.marked_by == "staff" for question in questions)
        summary = f"{assignment.max_score:g} points in {plural(len(questions), 'question')}"
        if by_staff:
            summary += f", {by_staff} marked by staff"
        click.echo(f"Imported {assignment.name}: {summary}")
        for note in notes:
            click.echo(f"  {note}")
    if not count:
        raise AutograderError("Nothing was imported.")
    click.echo(f"Next: autograder grade ASSIGNMENT PATH --out DIR --course {root}")
