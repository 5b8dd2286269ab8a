"""`autograder check`: run a handout's public checks on a student's work."""

import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli import cli, course_option
from autograder.errors import AutograderError

if TYPE_CHECKING:
    from autograder.selfcheck.handout_data import HandoutData


@cli.command()
@click.argument("file", required=False, type=click.Path(path_type=Path, allow_dash=True))
@click.option("-q", "--question", "only", multiple=True, metavar="NAME", help="Check only this.")
@click.option("--watch", is_flag=True, help="Check again whenever a file is saved.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@course_option
def check(
    file: Path | None, only: tuple[str, ...], watch: bool, as_json: bool, course_dir: Path
) -> None:
    """Run the public checks on your work, in an unpacked handout.

    Without FILE, it takes what the grader would take from the folder. `-` reads a notebook from
    standard input. The exit status is 0 only if all public checks pass.
    """
    import msgspec

    from autograder.files.folder import read_files
    from autograder.selfcheck.run import self_check
    from autograder.selfcheck.work import whole_folder, with_helpers

    handout_data = _handout_data(course_dir, file)
    handout, outline = Path(handout_data.spec.root), handout_data.spec.outline
    if file and not file.exists() and str(file) in handout_data.spec.questions:
        file, only = None, (*only, str(file))
    piped = {"notebook.ipynb": sys.stdin.buffer.read()} if str(file) == "-" else {}
    target = handout if piped or not file else file.absolute()

    def once() -> bool:
        if piped:
            files = with_helpers(piped, handout, outline)
        elif target.is_dir():
            files = whole_folder(target, outline)
        else:
            files = with_helpers(read_files(target), target.parent, outline)
        with redirect_stdout(sys.stderr):  # what the tests themselves print
            report = self_check(handout_data, files, only)
        if as_json:
            click.echo(msgspec.json.encode(report))
        else:
            from autograder.reports.terminal import print_result

            print_result(handout_data.spec.title, report.result, points=False)
            click.echo("\n".join(["", *report.closing]))
        return report.passed

    folder = target if target.is_dir() else target.parent
    passed = _watch(folder, once) if watch else once()
    sys.exit(0 if passed else 1)


def _handout_data(folder: Path, file: Path | None) -> "HandoutData":
    from autograder.selfcheck.handout_data import NOT_A_HANDOUT, find_handout, read_handout_data

    if handout := find_handout(folder, file or folder):
        return read_handout_data(handout)
    folder = folder.resolve()
    if folder.parent.name == "assignments" and (folder.parent.parent / "grading.yml").is_file():
        from autograder.authoring.recording import record  # the author, trying the stub in place
        from autograder.course.layout import Course

        return record(Course(folder.parent.parent).assignment(folder.name))
    raise AutograderError(NOT_A_HANDOUT)


def _watch(folder: Path, once: Callable[[], bool]) -> bool:
    passed, seen = False, None
    with suppress(KeyboardInterrupt):
        while True:
            with suppress(FileNotFoundError):  # some editors save by deleting and renaming
                paths = [*folder.glob("[!.]*"), *folder.glob("[!.]*/*.py")]
                now = {p: (p.stat().st_mtime_ns, p.stat().st_size) for p in paths if p.is_file()}
                if now != seen:
                    passed, seen = False, now
                    click.clear()
                    try:
                        passed = once()
                    except AutograderError as error:
                        click.echo(f"Error: {error}", err=True)
                    click.echo(
                        f"{time.strftime('%X')} Watching for changes. Ctrl+C stops.", err=True
                    )
            time.sleep(0.2)
    return passed
