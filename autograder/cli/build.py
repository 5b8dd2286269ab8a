"""`autograder build`: make handouts, the generated files, and bundles for other tools."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli import cli, course_option
from autograder.errors import AutograderError

if TYPE_CHECKING:
    from autograder.course.layout import Assignment


@cli.command()
@click.argument("name", metavar="[ASSIGNMENT]", required=False)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where to write. Without it, only assignments/ is brought up to date.",
)
@click.option(
    "--for",
    "target",
    type=click.Choice(["student", "gradescope", "nbgrader", "otter"], case_sensitive=False),
    default="student",
    help="A handout (the default), or a bundle for that tool.",
)
@click.option("--check", is_flag=True, help="Write nothing; fail if assignments/ is out of date.")
@course_option
def build(name: str | None, out: Path | None, target: str, check: bool, course_dir: Path) -> None:
    """Make the stub, the notebook and the handout. By default, for every assignment."""
    from autograder.course.layout import Course

    if check and (out or target != "student"):
        raise click.UsageError("--check takes neither --out nor --for.")
    if target != "student" and not out:
        raise click.UsageError(f"--for {target} needs --out DIR.")
    course = Course(course_dir)
    native = [each for each in course.assignments if not each.config.imported_from]
    assignments = [course.assignment(name)] if name else native
    if check:
        _check(assignments)
    else:
        for assignment in assignments:
            _build(assignment, out, target)
    if not out:
        click.echo("assignments/ is up to date.")


def _check(assignments: "list[Assignment]") -> None:
    from autograder.authoring.handout import public_files
    from autograder.authoring.pages import stale_files

    stale = []
    for assignment in assignments:
        public_files(assignment)  # refuses what would give something away
        stale += [path.relative_to(assignment.course.root) for path in stale_files(assignment)]
    if stale:
        listed = "".join(f"\n  {path}" for path in stale)
        raise AutograderError(f"These files are stale. Run `autograder build`.{listed}")


def _build(assignment: "Assignment", out: Path | None, target: str) -> None:
    from autograder.authoring.handout import build_handout, missing_parts, public_files
    from autograder.authoring.pages import refresh

    if out is None:
        public_files(assignment)  # refuses what would give something away
        report = refresh(assignment)
    elif target == "student":
        archive = build_handout(assignment, out)
        report = refresh(assignment)
        report.append(f"Wrote {archive} and {archive.with_name(assignment.name)}")
        report += missing_parts(assignment)
    else:
        from autograder.interop.exporting import bundles

        report = [f"Wrote {bundles.build(target, assignment, out)}"]
    for line in report:
        click.echo(line)
