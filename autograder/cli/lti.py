"""`lti`: the LMSs that may launch the web app, and which of their courses are let in."""

from pathlib import Path

import click

from autograder.cli import cli, course_option
from autograder.cli.serve import url_option, web_course
from autograder.errors import AutograderError

_CLASS = click.IntRange(1, 2**31 - 1)
_PAGES = {
    "Canvas: JSON URL": "canvas.json",
    "Tool, redirection and content selection URL": "launch",
    "Initiate login URL": "login",
    "Public keyset URL": "keys",
}


@cli.group()
def lti() -> None:
    """Register the LMSs that may launch the web app, and approve their courses."""


@lti.command()
@url_option
@course_option
def link(url: str | None, course_dir: Path) -> None:
    """Print an address that registers the tool when it is pasted into Moodle or Canvas.

    It works once, within a week, while `autograder serve` runs.
    """
    course = web_course(course_dir)
    from autograder.gradebook.database import Gradebook
    from autograder.web.lti import registration
    from autograder.web.lti.platforms import Registry

    address = Registry(course.root).address(url)
    with Gradebook(course) as book:
        made = registration.new_link(book, address)
    click.echo(f"Paste this into the LMS. It is good once within a week: {made}")


@lti.command()
@click.argument("kind", type=click.Choice(["canvas", "moodle", "other"], case_sensitive=False))
@click.argument("addresses", nargs=-1, required=True, metavar="ADDRESS...")
@click.option("--client-id", required=True, help="As the LMS shows it.")
@click.option("--deployment-id", "deployments", required=True, multiple=True, help="Repeatable.")
@click.option("--issuer", help="Moodle calls it the platform ID.")
@click.option("--login-url", help="The LMS's authentication request URL.")
@click.option("--keys-url", help="The LMS's public key set URL.")
@click.option("--token-url", help="The LMS's access token URL.")
@click.option("--token-audience", help="If it is not the token URL, as in Brightspace.")
@course_option
def add(
    kind: str,
    addresses: tuple[str, ...],
    client_id: str,
    deployments: tuple[str, ...],
    course_dir: Path,
    **given: str | None,
) -> None:
    """Register an LMS. ADDRESS is where people open it; list each, if it has several.

    The issuer and the URLs are filled in for Moodle and for Instructure's hosted Canvas.
    """
    course = web_course(course_dir)
    from autograder.web.lti.platforms import Platform, Registry, endpoints, origin

    origins = tuple(map(origin, addresses))
    found = endpoints(kind, addresses[0]) | {key: v.strip() for key, v in given.items() if v}
    if lacking := [k for k in ("issuer", "login_url", "keys_url", "token_url") if k not in found]:
        raise AutograderError(f"Also give --{', --'.join(lacking).replace('_', '-')}.")
    ids = tuple(each.strip() for each in deployments)
    platform = Platform(client_id=client_id.strip(), deployment_ids=ids, addresses=origins, **found)
    Registry(course.root).add(platform)
    click.echo(f"Registered {origins[0]}. A running server takes it up at once.")


@lti.command("list")
@url_option
@course_option
def list_platforms(course_dir: Path, url: str | None) -> None:
    """Show the addresses that an LMS asks for, the LMSs registered, and their courses."""
    course = web_course(course_dir)
    from autograder.gradebook.database import Gradebook
    from autograder.reports.text import visible
    from autograder.web.lti import classes
    from autograder.web.lti.platforms import Registry

    registry = Registry(course.root)
    address, platforms = registry.address(url), registry.platforms()
    for label, page in _PAGES.items():
        click.echo(f"{label:<45}{address}/lti/{page}")
    click.echo()
    if not platforms:
        click.echo("No LMS is registered yet.")
        return
    for each in platforms:
        deployments = ", ".join(each.deployment_ids) or "none yet"
        line = f"{each.addresses[0]}  client id {each.client_id}  deployments {deployments}"
        click.echo(visible(line))
    with Gradebook(course) as book:
        for found in classes.listed(book, registry):
            state = "approved" if found.approved else "WAITING for `autograder lti approve`"
            click.echo(f"\nClass {found.id}, {found.title!r}: {state}")
            click.echo(visible(f"  {found.issuer}, client id {found.client_id}"))
            click.echo(f"  staff: {', '.join(map(repr, found.staff)) or 'none has opened it'}")


@lti.command()
@click.argument("class_ids", nargs=-1, required=True, type=_CLASS, metavar="CLASS...")
@click.option("--withdraw", is_flag=True, help="Close it again, and sign its people out.")
@course_option
def approve(class_ids: tuple[int, ...], withdraw: bool, course_dir: Path) -> None:
    """Let an LMS course in, by its number in `lti list`. Its staff then see hidden details."""
    course = web_course(course_dir)
    from autograder.gradebook.database import Gradebook
    from autograder.web.lti import classes
    from autograder.web.lti.platforms import Registry

    with Gradebook(course) as book:
        for class_id in class_ids:
            if withdraw:
                click.echo(f"Closed {classes.withdraw(book, class_id)!r}. Its work stays.")
            else:
                click.echo(f"Approved {classes.approve(book, Registry(course.root), class_id)!r}.")


@lti.command()
@click.argument("student")
@course_option
def enrol(student: str, course_dir: Path) -> None:
    """Count someone as a student who was once staff in their class. Their page shows the id."""
    course = web_course(course_dir)
    from autograder.gradebook.database import Gradebook
    from autograder.web import access
    from autograder.web.lti import classes

    class_id = access.class_of(student)
    if not class_id:
        raise AutograderError(f"Expected an id such as lti-3-41, not {student!r}.")
    with Gradebook(course) as book:
        classes.count_as_student(book, class_id, int(student.rpartition("-")[2]))
    click.echo("Their uploads count once they open the assignment from the LMS again.")


@lti.command()
@click.argument("client_id")
@course_option
def remove(client_id: str, course_dir: Path) -> None:
    """Stop taking launches from an LMS. Its students' work stays in the gradebook."""
    course = web_course(course_dir)
    from autograder.web.lti.platforms import Registry

    Registry(course.root).remove(client_id)
    click.echo("Removed.")
