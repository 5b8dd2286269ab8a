"""`autograder explain`: write one message for all who gave the same wrong answer."""

from pathlib import Path

import click

from autograder.cli import cli, course_option


@cli.command()
@click.argument("name", metavar="ASSIGNMENT")
@click.argument("group")
@click.argument("message")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also write the grade files and pages.",
)
@click.option(
    "--no-sandbox", is_flag=True, help="Run the code unconfined. Only for code you trust."
)
@course_option
@click.pass_context
def explain(
    context: click.Context,
    name: str,
    group: str,
    message: str,
    out: Path | None,
    no_sandbox: bool,
    course_dir: Path,
) -> None:
    """Give one message to all who gave the same wrong answer, now and next term.

    The class report names each GROUP. The message is kept in the course, and the class is regraded.
    """
    from autograder.cli.grade import regrade
    from autograder.course.layout import Course
    from autograder.gradebook.database import Gradebook
    from autograder.gradebook.explain import explain_group
    from autograder.reports.text import plural

    assignment = Course(course_dir).assignment(name)
    with Gradebook(assignment.course) as book:
        members = explain_group(book, assignment, group, message)
    click.echo(f"The message for {plural(len(members), 'student')} is saved in the course.")
    context.invoke(regrade, name=name, out=out, no_sandbox=no_sandbox, course_dir=course_dir)
