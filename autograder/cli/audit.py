"""`autograder audit`: test the tests."""

import sys
import textwrap
from pathlib import Path

import click

from autograder.cli import cli, course_option


@cli.command()
@click.argument("assignment", required=False)
@click.option("--seeds", type=click.IntRange(0), default=200, help="Other seeds to try: 200.")
@click.option("--jobs", type=click.IntRange(1), help="Judges at once. Default: one per processor.")
@course_option
def audit(assignment: str | None, seeds: int, jobs: int | None, course_dir: Path) -> None:
    """Test the tests of one assignment, or of all."""
    from autograder.authoring import audit as auditing
    from autograder.course.layout import Course

    course, problems = Course(course_dir), 0
    for each in [course.assignment(assignment)] if assignment else course.assignments:
        click.secho(each.name, bold=True)
        if each.config.imported_from:
            click.echo(f"  Skipped: it was imported from {each.config.imported_from}.")
            continue
        for finding in auditing.audit(each, seeds, jobs):
            word, colour = ("FAIL", "red") if finding.problems else ("ok  ", "green")
            click.echo(f"  {click.style(word, colour)}  {finding.claim}")
            for problem in finding.problems:
                click.echo(textwrap.indent(problem.rstrip(), " " * 8) + "\n")
            problems += len(finding.problems)
    click.echo(f"Problems found: {problems}." if problems else "The audit found no problem.")
    sys.exit(1 if problems else 0)
