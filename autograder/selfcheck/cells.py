"""`autograder.check` and `autograder.check_saved`, for a notebook's cells.

Both run `autograder check` in another process, so an endless loop costs the kernel nothing.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import msgspec
from markupsafe import Markup
from rich.console import Console

from autograder.errors import AutograderError
from autograder.reports.feedback import notebook_fragment
from autograder.reports.terminal import print_result
from autograder.sandbox.client import python_command
from autograder.selfcheck.handout_data import find_handout
from autograder.selfcheck.live import live_notebook
from autograder.selfcheck.run import Report


def check(*questions: str) -> None:
    """Run the public checks, or those of these questions, on what the kernel has defined now."""
    shell = _shell()
    notebook = live_notebook(shell.history_manager.input_hist_raw[1:], shell.user_ns)
    if report := _run(shell, ["-", *(f"--question={name}" for name in questions)], notebook):
        verdicts = {c.verdict for question in report.result.questions for c in question.checks}
        if "error" not in verdicts:  # the rest would be about cells that have since been mended
            report.result.notes = []
        report.result.file = ""  # it came from the kernel
        _show(report)


def check_saved(name: str) -> None:
    """Run the public checks on the saved notebook, loaded as the grader will load it.

    `name` is the file to take if the editor does not say which one is open.
    """
    shell = _shell()
    if "google.colab" in sys.modules:  # its notebooks are not on the kernel's disk
        from google.colab import _message

        if not (reply := _message.blocking_request("get_ipynb", timeout_sec=60)):
            print("Colab did not send the notebook. Run this cell again.", file=sys.stderr)
            return
        report = _run(shell, ["-"], json.dumps(reply["ipynb"]).encode())
        where = "Checked the notebook as it is now. Hand it in with File > Download > .ipynb."
    else:
        file = _open_file(shell) or _handout(shell) / name
        report = _run(shell, [str(file)])
        saved = time.strftime("%X, %d %b", time.localtime(file.stat().st_mtime)) if report else ""
        where = f"Checked {file.name} as saved at {saved}. If you edited it since, save it first."
    if report:
        report.closing.insert(0, where)
        _show(report)


def _shell() -> Any:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        raise AutograderError("This works in a notebook. For a script, run `autograder check`.")
    return shell


def _open_file(shell: Any) -> Path | None:
    """VS Code and Jupyter each say which notebook the kernel belongs to."""
    told = map(shell.user_ns.get, ("__vsc_ipynb_file__", "__session__"))
    paths = [Path(str(path)) for path in (*told, os.environ.get("JPY_SESSION_NAME")) if path]
    paths += [Path(path.name) for path in paths]
    return next((p.resolve() for p in paths if p.suffix == ".ipynb" and p.is_file()), None)


def _handout(shell: Any) -> Path:
    return find_handout(Path.cwd(), _open_file(shell) or Path.cwd()) or Path.cwd()


def _run(shell: Any, arguments: list[str], notebook: bytes = b"") -> Report | None:
    done = subprocess.run(
        [*python_command("autograder.cli"), "check", "--json", *arguments],
        input=notebook,
        cwd=_handout(shell),
        env=os.environ | {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"},
        capture_output=True,
    )
    try:
        return msgspec.json.decode(done.stdout, type=Report)
    except msgspec.DecodeError:
        print(done.stderr.decode("utf-8", "replace"), file=sys.stderr)
        return None


def _show(report: Report) -> None:
    from IPython.display import display

    console = Console(force_jupyter=False, force_terminal=False, color_system=None)
    with console.capture() as text:
        print_result("", report.result, points=False, console=console)
    closing = " ".join(report.closing)
    html = notebook_fragment(report.result) + str(Markup("<p>{}</p>").format(closing))
    display({"text/html": html, "text/plain": f"{text.get().strip()}\n{closing}"}, raw=True)
