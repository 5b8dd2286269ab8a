"""Runs the public checks on what an IPython kernel holds now, saved or not.

The answers' values are copied to another process and checked there. No cell is run again, so a
check is quick and repeats no experiment, and an endless loop costs the kernel nothing.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import msgspec

from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.loading import kernel_state
from autograder.loading.program import KERNEL_STATE
from autograder.sandbox.client import python_command
from autograder.selfcheck.handout_data import read_handout_data
from autograder.selfcheck.run import Report, self_check
from autograder.selfcheck.work import whole_folder, with_helpers


class _Request(msgspec.Struct):
    """What a kernel sends to the process that runs its checks."""

    handout: str
    files: Files
    questions: list[str]


def check_kernel(
    namespace: dict[str, Any], handout: Path, folder: Path, questions: Sequence[str]
) -> Report:
    """Check these variables. `folder` holds the student's own modules and data."""
    outline = read_handout_data(handout).spec.outline
    if outline.is_package:  # its answers are in files, which the kernel may hold an old copy of
        files = whole_folder(folder, outline)
        files = {name: data for name, data in files.items() if not name.endswith(".ipynb")}
    else:
        state, sources = kernel_state.capture(namespace, [*outline.names, *outline.written])
        sources.append("".join(f"import {name}\n" for name in _modules_in(folder)))
        cells = [{"cell_type": "code", "source": source} for source in sources]
        files = {kernel_state.NOTEBOOK: json.dumps({"cells": cells}).encode()}
        files = with_helpers(files, folder, outline) | {KERNEL_STATE: state}
    report = check_elsewhere(handout, files, questions)
    report.result.file = ""
    return report


def _modules_in(folder: Path) -> Iterator[str]:
    """The modules that the kernel has imported from this folder."""
    for path in folder.iterdir():
        if path.stem in sys.modules and (path.suffix == ".py" or path.is_dir()):
            yield path.stem


def check_elsewhere(handout: Path, files: Files, questions: Sequence[str] = ()) -> Report:
    """Run `self_check` in a process of its own."""
    done = subprocess.run(
        python_command(__name__),
        input=msgspec.msgpack.encode(_Request(str(handout), files, list(questions))),
        env=os.environ | {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"},
        capture_output=True,
    )
    if done.returncode:
        raise AutograderError(done.stderr.decode("utf-8", "replace").strip())
    return msgspec.msgpack.decode(done.stdout, type=Report)


def main() -> None:
    request = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=_Request)
    try:
        with redirect_stdout(sys.stderr):  # what the tests themselves print
            handout_data = read_handout_data(Path(request.handout))
            report = self_check(handout_data, request.files, request.questions)
    except AutograderError as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(msgspec.msgpack.encode(report))
