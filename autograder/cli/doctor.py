"""`autograder doctor`: try the sandbox on this machine."""

import sys
from pathlib import Path

import click

from autograder.cli import cli, course_option


@cli.command()
@course_option
def doctor(course_dir: Path) -> None:
    """Try the sandbox's promises on this machine."""
    from autograder.doctor.promises import examine

    broken = 0
    for promise, held in examine():
        word, colour = ("ok  ", "green") if held else ("FAIL", "red")
        click.echo(f"{click.style(word, colour)}  {promise}")
        broken += not held
    click.echo("Do not grade untrusted code here." if broken else "Every promise holds here.")
    sys.exit(1 if broken else 0)
