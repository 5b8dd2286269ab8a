"""`serve`, and `lti` to register the LMSs that may launch it."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli import cli, course_option
from autograder.errors import AutograderError

if TYPE_CHECKING:
    from autograder.course.layout import Course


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


@cli.group()
def lti() -> None:
    """Register the LMSs that may launch the web app."""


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
    from autograder.web.platforms import Platform, Registry, endpoints, origin

    origins = tuple(map(origin, addresses))
    found = endpoints(kind, addresses[0]) | {key: v.strip() for key, v in given.items() if v}
    if lacking := [k for k in ("issuer", "login_url", "keys_url", "token_url") if k not in found]:
        raise AutograderError(f"Also give --{', --'.join(lacking).replace('_', '-')}.")
    ids = tuple(each.strip() for each in deployments)
    platform = Platform(client_id=client_id.strip(), deployment_ids=ids, addresses=origins, **found)
    Registry(course.root).add(platform)
    click.echo(f"Registered {origins[0]}. A running server takes it up at once.")


@lti.command("list")
@click.option("--url", default="https://YOUR-SERVER", help="The same as for `serve`.")
@course_option
def list_platforms(course_dir: Path, url: str) -> None:
    """Show the addresses that an LMS asks for, and the LMSs registered so far."""
    course = web_course(course_dir)
    from autograder.web.platforms import Registry

    for label, page in {
        "Canvas: JSON URL": "canvas.json",
        "Tool, redirection and content selection URL": "launch",
        "Initiate login URL": "login",
        "Public keyset URL": "keys",
    }.items():
        click.echo(f"{label:<45}{url.rstrip('/')}/lti/{page}")
    lines = [
        f"{p.addresses[0]}  client id {p.client_id}  deployments {', '.join(p.deployment_ids)}"
        for p in Registry(course.root).platforms()
    ]
    click.echo("\n" + "\n".join(lines or ["No LMS is registered yet."]))


@lti.command()
@click.argument("client_id")
@course_option
def remove(client_id: str, course_dir: Path) -> None:
    """Stop taking launches from an LMS. Its students' work stays in the gradebook."""
    course = web_course(course_dir)
    from autograder.web.platforms import Registry

    Registry(course.root).remove(client_id)
    click.echo("Removed.")
