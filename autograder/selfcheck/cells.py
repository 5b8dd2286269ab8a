"""`autograder.check` and `autograder.check_saved`, for a notebook's cells."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from markupsafe import Markup
from rich.console import Console

from autograder.errors import AutograderError
from autograder.files.folder import read_files
from autograder.reports.feedback import notebook_fragment
from autograder.reports.terminal import print_result
from autograder.selfcheck.handout_data import NOT_A_HANDOUT, find_handout, read_handout_data
from autograder.selfcheck.live import check_elsewhere, check_kernel
from autograder.selfcheck.run import Report
from autograder.selfcheck.work import whole_folder, with_helpers


def check(*questions: str) -> None:
    """Run the public checks, or those of these questions, on what the kernel has defined now."""
    shell = _shell()
    with _errors_shown():
        handout = _handout(shell)
        _show(check_kernel(shell.user_ns, handout, handout, questions))


def check_saved(name: str) -> None:
    """Run the public checks on the saved notebook, loaded as the grader will load it.

    `name` is the file to take if the editor does not say which one is open.
    """
    shell = _shell()
    with _errors_shown():
        handout = _handout(shell)
        outline, folder = read_handout_data(handout).spec.outline, handout
        if "google.colab" in sys.modules:  # its notebooks are not on the kernel's disk
            files = {name: _notebook_from_colab()}
            where = "Checked the notebook as it is now. Hand it in with File > Download > .ipynb."
        else:
            file = _open_file(shell) or handout / name
            files, folder = read_files(file), file.parent
            saved = time.strftime("%X, %d %b", time.localtime(file.stat().st_mtime))
            where = (
                f"Checked {file.name} as saved at {saved}. If you edited it since, save it first."
            )
        if outline.is_package:
            files = whole_folder(handout, outline) | files
        report = check_elsewhere(handout, with_helpers(files, folder, outline))
        report.closing.insert(0, where)
        _show(report)


@contextmanager
def _errors_shown() -> Iterator[None]:
    """Print an error in place of raising it, so that Run All goes on."""
    try:
        yield
    except (AutograderError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)


def _shell() -> Any:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        raise AutograderError("This works in a notebook. For a script, run `autograder check`.")
    return shell


def _notebook_from_colab() -> bytes:
    from google.colab import _message

    reply = _message.blocking_request("get_ipynb", timeout_sec=60)
    if not reply:
        raise AutograderError("Colab did not send the notebook. Run this cell again.")
    return json.dumps(reply["ipynb"]).encode()


def _open_file(shell: Any) -> Path | None:
    """VS Code and Jupyter each say which notebook the kernel belongs to."""
    told = map(shell.user_ns.get, ("__vsc_ipynb_file__", "__session__"))
    paths = [Path(str(path)) for path in (*told, os.environ.get("JPY_SESSION_NAME")) if path]
    paths += [Path(path.name) for path in paths]
    return next((p.resolve() for p in paths if p.suffix == ".ipynb" and p.is_file()), None)


def _handout(shell: Any) -> Path:
    handout = find_handout(Path.cwd(), _open_file(shell) or Path.cwd())
    if handout is None:
        raise AutograderError(NOT_A_HANDOUT)
    return handout


def _show(report: Report) -> None:
    from IPython.display import display

    console = Console(force_jupyter=False, force_terminal=False, color_system=None)
    with console.capture() as text:
        print_result("", report.result, points=False, console=console)
    closing = " ".join(report.closing)
    html = notebook_fragment(report.result) + str(Markup("<p>{}</p>").format(closing))
    display({"text/html": html, "text/plain": f"{text.get().strip()}\n{closing}"}, raw=True)
