"""A whole notebook, with the outputs that were saved in it. It belongs in a sandboxed frame."""

import base64
import posixpath
import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import nh3
from markupsafe import Markup

from autograder.files.notebook import NotebookCell, dig
from autograder.files.submission import Files
from autograder.reports.text import clip
from autograder.web.display import code, markdown
from autograder.web.display.figures import left_out

MAX_CHARACTERS = 500_000  # of code, prose and tables on one page
MAX_OUTPUTS = 100  # of one cell
MAX_SVG = 5_000_000  # characters in all of a page's SVG pictures

_PICTURES = ("image/png", "image/jpeg", "image/gif")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Text and tables stay. Nothing that is left has an address, so nothing can be fetched.
_html_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"a", "area", "img", "map"},
    attributes={"td": {"colspan", "rowspan"}, "th": {"colspan", "rowspan"}},
)


def pictures(files: Files, path: str) -> dict[str, bytes]:
    """The files, by the address that Markdown in the file at `path` would give them."""
    folder = posixpath.dirname(path)
    return {posixpath.relpath(f"/{name}", f"/{folder}"): data for name, data in files.items()}


def attachments(cell: NotebookCell) -> dict[str, bytes]:
    """The pictures that were pasted into a Markdown cell, by their address."""
    found = {}
    for name, bundle in cell.attachments.items():
        for kind in _PICTURES:
            with suppress(ValueError):
                if data := base64.b64decode(_text(bundle, kind)):
                    found[f"attachment:{name}"] = data
    return found


def render(files: Files, path: str, encodings: Sequence[str]) -> Markup:
    """The notebook, or script, at `path`."""
    notebook, page = code.as_notebook(files[path], encodings), _Page(pictures(files, path))
    parts = []
    for cell in notebook.cells:
        parts.append(Markup('<section class="cell">{}</section>').format(page.cell(cell)))
        if page.room < 0:
            parts.append(left_out("The rest", "it is too long for this page"))
            break
    if notebook.lost_cells:
        parts.append(left_out("The rest", "the file is damaged"))
    return Markup("\n").join(parts)


class _Page:
    """Renders cells, and keeps count of the room that is left."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.room = MAX_CHARACTERS
        self._svg_room = MAX_SVG
        self._files = files
        self._prose = markdown.Markdown()

    def cell(self, cell: NotebookCell) -> Markup:
        if cell.kind == "markdown":
            return self._markdown(cell.source, ChainMap(attachments(cell), self._files))
        if cell.kind == "raw":
            return self._plain(cell.source)
        parts = [
            Markup('<pre class="source">{}</pre>').format(code.highlighted(self._fit(cell.source)))
        ]
        for output in cell.outputs[:MAX_OUTPUTS]:
            parts.append(Markup('<div class="output">{}</div>').format(self._output(output)))
        if len(cell.outputs) > MAX_OUTPUTS:
            parts.append(left_out("The rest of this cell's output", "there is too much"))
        return Markup("").join(parts)

    def _output(self, output: Any) -> Markup:
        """The richest form that can be shown without running anything."""
        data = dig(output, dict, "data")
        for kind in _PICTURES:
            if kind in data:
                return self._prose.figures.from_base64(_text(data, kind), "A figure")
        if svg := _text(data, "image/svg+xml"):
            return self._svg(svg)
        if prose := _text(data, "text/markdown") or _text(data, "text/latex"):
            return self._markdown(prose, self._files)
        page = _text(data, "text/html")
        if len(page) < self.room:
            cleaned = _html_cleaner.clean(self._fit(page))
            if nh3.clean(cleaned, tags=set()).strip():  # a widget is all script, and leaves nothing
                return Markup(cleaned)
        traceback = _text(output, "traceback", between="\n")
        return self._plain(_text(data, "text/plain") or _text(output, "text") or traceback)

    def _svg(self, svg: str) -> Markup:
        """As an <img>, in which a browser runs none of its scripts and fetches nothing for it."""
        self._svg_room -= len(svg)
        if self._svg_room < 0:
            return left_out("A figure", "it is too large for this page")
        address = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
        return Markup('<img class="figure" src="{}" alt="A figure">').format(address)

    def _markdown(self, text: str, pictures: Mapping[str, bytes]) -> Markup:
        self.room -= min(len(text), markdown.MAX_CHARACTERS)
        shown = self._prose.render(text, pictures)
        return Markup('<div class="prose">{}</div>').format(shown)

    def _plain(self, text: str) -> Markup:
        return Markup("<pre>{}</pre>").format(self._fit(clip(_COLOUR_CODE.sub("", text), 200)))

    def _fit(self, text: str) -> str:
        """As much of the text as there is room for."""
        fitting = text[: max(self.room, 0)]
        self.room -= len(text)
        return fitting


def _text(bundle: Any, key: str, between: str = "") -> str:
    """A notebook stores text as one string or as a list of lines."""
    text = dig(bundle, str, key) or between.join(map(str, dig(bundle, list, key)))
    return text.encode("utf-8", "replace").decode()
