"""An attempt's code, highlighted, for staff to read beside its results."""

from contextlib import suppress
from typing import NamedTuple

import msgspec
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.folder import CODE
from autograder.files.text import decode
from autograder.gradebook import attempts
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Attempt
from autograder.reports.feedback_plan import visible

MAX_FILES = 12
MAX_CHARACTERS = 100_000  # on one page; the download has everything


class Listing(NamedTuple):
    path: str
    cells: list[Markup]  # a .py file is one cell
    cut: bool


class _Cell(msgspec.Struct):
    cell_type: str = ""
    source: str | list[str] = ""


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def listings(book: Gradebook, assignment: Assignment, attempt: Attempt) -> list[Listing]:
    """The file that was graded comes first."""
    files, taken = attempts.files(book, attempt), attempt.result.file if attempt.result else ""
    paths = sorted((p for p in files if p.lower().endswith(CODE)), key=lambda p: (p != taken, p))
    shown, room = [], MAX_CHARACTERS
    for path in paths[:MAX_FILES]:
        cells = []
        for cell in _cells(path, files[path], assignment.course.config.encodings):
            if room > 0:
                cells.append(_highlighted(cell[:room]))
            room -= max(len(cell), 100)
        shown.append(Listing(path, cells, room < 0))
    return shown


def _cells(path: str, data: bytes, encodings: list[str]) -> list[str]:
    try:
        text = decode(data, encodings)[0]
    except AutograderError as error:
        return [f"# {error}"]
    if path.lower().endswith(".ipynb"):
        with suppress(msgspec.DecodeError, RecursionError):
            cells = msgspec.json.decode(text, type=_Notebook).cells
            return ["".join(c.source) for c in cells if c.cell_type == "code" and c.source]
    return [text]


def _highlighted(code: str) -> Markup:
    html = highlight(visible(code), PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return Markup("".join(f"<i>{line}\n</i>" for line in html.rstrip("\n").split("\n")))
