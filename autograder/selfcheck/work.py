"""Which of a student's files a self-check takes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from autograder.course.outline import Outline
from autograder.errors import AutograderError
from autograder.files.archive import Node
from autograder.files.folder import children, collect, on_disk
from autograder.files.submission import Files
from autograder.loading.code_file import read_code_file
from autograder.loading.imports import packages_of
from autograder.selfcheck.handout_data import FOLDER


def whole_folder(folder: Path, outline: Outline) -> Files:
    """The files that would be graded if the folder were handed in."""
    return collect(list(_own(folder, outline).values()))


def _own(folder: Path, outline: Outline) -> dict[str, Node]:
    ours = {FOLDER, *(name.partition("/")[0] for name in outline.given)}
    return {node.name: node for node in children(on_disk(folder)) if node.name not in ours}


def with_helpers(files: Files, folder: Path, outline: Outline) -> Files:
    """These files, with the modules in `folder` that they import and the data that they name."""
    beside, new = _own(folder, outline), files
    while new:
        code, found = _code_of(new, outline.encodings), Files()
        modules = packages_of(code)
        for name, node in list(beside.items()):
            is_data = not name.endswith((".py", ".ipynb", ".zip"))
            named = is_data and re.search(rf"""["'](\./)?{re.escape(name)}["'/]""", code)
            if name not in files and (named or name.removesuffix(".py") in modules):
                prefix = f"{name}/" if node.entries else ""
                found |= {prefix + n: data for n, data in collect([beside.pop(name)]).items()}
        files, new = files | found, found
    return files


def _code_of(files: Files, encodings: Sequence[str]) -> str:
    cells: list[str] = []
    for name, data in files.items():
        with suppress(AutograderError):  # the loader says what is wrong with it
            if name.lower().endswith((".py", ".ipynb")):
                cells.append(read_code_file(name, data, encodings).code)
    return "\n".join(cells)
