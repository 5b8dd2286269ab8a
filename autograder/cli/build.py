"""`autograder build`."""

from pathlib import Path

import click

from autograder.cli import cli, course_option
from autograder.errors import AutograderError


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
    from autograder.authoring.handout import build_handout, public_files
    from autograder.authoring.pages import refresh, stale_files
    from autograder.checks.spec import suite_files
    from autograder.course.layout import Course

    if check and (out or target != "student"):
        raise click.UsageError("--check takes neither --out nor --for.")
    if target != "student" and not out:
        raise click.UsageError(f"--for {target} needs --out DIR.")
    course, stale = Course(course_dir), list[Path]()
    native = [a for a in course.assignments if not a.config.imported_from]
    for assignment in [course.assignment(name)] if name else native:
        if out and target != "student":
            from autograder.interop.exporting import bundles

            click.echo(f"Wrote {bundles.build(target, assignment, out)}")
            continue
        archive = build_handout(assignment, out) if out else None
        if not archive:
            public_files(assignment)
        if check:
            stale += stale_files(assignment)
            continue
        for line in refresh(assignment):
            click.echo(line)
        if archive:
            click.echo(f"Wrote {archive} and {archive.with_name(assignment.name)}")
            if not (assignment.solution_dir / "lesson.md").is_file():
                click.echo(f"It has no lesson. That goes in solutions/{assignment.name}/lesson.md.")
            if not suite_files(str(assignment.public_dir)):
                click.echo(
                    "It has no public tests, so `check` can only tell students what is unwritten. "
                    f"They go in assignments/{assignment.name}/test_public.py."
                )
    if stale:
        listed = "".join(f"\n  {path.relative_to(course.root)}" for path in stale)
        raise AutograderError(f"These files are stale. Run `autograder build`.{listed}")
    if not out:
        click.echo("assignments/ is up to date.")
