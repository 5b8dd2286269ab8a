"""An attempt's code, highlighted, for staff to read beside its results."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from autograder.errors import AutograderError
from autograder.files.folder import CODE
from autograder.files.notebook import Notebook, NotebookCell, opens_like_a_notebook, read_notebook
from autograder.files.submission import Files
from autograder.files.text import decode
from autograder.reports.text import visible

MAX_FILES = 12
MAX_CHARACTERS = 100_000  # on one page; the download has everything


class Listing(NamedTuple):
    """One file's code, highlighted."""

    path: str
    cells: list[Markup]  # a .py file is one cell
    cut: bool


def code_paths(files: Files, graded: str) -> list[str]:
    """The scripts and notebooks. The one that was graded comes first."""
    paths = (path for path in files if path.lower().endswith(CODE) or path == graded)
    return sorted(paths, key=lambda path: (path != graded, path))


def as_notebook(data: bytes, encodings: Sequence[str]) -> Notebook:
    """A script becomes one cell, and so does the reason why a file cannot be read."""
    try:
        text = decode(data, encodings)[0]
        if opens_like_a_notebook(text):
            return read_notebook(text)
    except AutograderError as error:
        text = f"# {error}"
    return Notebook([NotebookCell(1, "code", text)])


def listings(files: Files, graded: str, encodings: Sequence[str]) -> list[Listing]:
    shown, room = [], MAX_CHARACTERS
    for path in code_paths(files, graded)[:MAX_FILES]:
        cells = []
        for cell in as_notebook(files[path], encodings).cells:
            if cell.kind != "code" or not cell.source:
                continue
            if room > 0:
                cells.append(highlighted(cell.source[:room]))
            room -= max(len(cell.source), 100)
        shown.append(Listing(path, cells, room < 0))
    return shown


def highlighted(code: str) -> Markup:
    """For a <pre>. Each line is an <i>, which the stylesheet numbers."""
    html = highlight(visible(code), PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return Markup("".join(f"<i>{line}\n</i>" for line in html.rstrip("\n").split("\n")))
