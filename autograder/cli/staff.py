"""`staff`: the named people who sign in to the web app by link."""

from pathlib import Path

import click

from autograder.cli import cli, course_option
from autograder.cli.serve import url_option, web_course


@cli.group()
def staff() -> None:
    """Let named staff into the web app, also while it runs."""


@staff.command()
@click.argument("name", nargs=-1, required=True, metavar="NAME")
@url_option
@course_option
def add(name: tuple[str, ...], url: str | None, course_dir: Path) -> None:
    """Print a sign-in link for NAME, who is credited with the decisions made through it.

    The link works once, within a week. Run this again for another.
    """
    course = web_course(course_dir)
    from autograder.gradebook.database import Gradebook
    from autograder.web import accounts
    from autograder.web.lti.platforms import Registry

    address = Registry(course.root).address(url)
    with Gradebook(course) as book:
        link = accounts.add(book, " ".join(name), address)
    click.echo(f"Sign-in for {' '.join(name)}, good once within a week: {link}")


@staff.command("list")
@course_option
def list_staff(course_dir: Path) -> None:
    """Show the named staff."""
    course = web_course(course_dir)
    from autograder.gradebook.database import Gradebook
    from autograder.web import accounts

    with Gradebook(course) as book:
        everyone = accounts.everyone(book)
    for person in everyone:
        state = "signed in" if person.signed_in else "not signed in"
        if person.link_unused:
            state += ", has an unused link"
        click.echo(f"{person.name}: {state}")
    if not everyone:
        click.echo("Nobody yet. Add someone with `autograder staff add NAME`.")


@staff.command()
@click.argument("name", nargs=-1, required=True, metavar="NAME")
@course_option
def remove(name: tuple[str, ...], course_dir: Path) -> None:
    """Sign NAME out at once, and cancel their link. Their decisions stay."""
    course = web_course(course_dir)
    from autograder.gradebook.database import Gradebook
    from autograder.web import accounts

    with Gradebook(course) as book:
        accounts.remove(book, " ".join(name))
    click.echo("Removed.")
