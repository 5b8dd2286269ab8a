"""Code that a student pasted into the LMS's text box, which comes as a web page."""

import ast
import re
import warnings
from html.parser import HTMLParser
from typing import Literal

from autograder.errors import AutograderError
from autograder.files.archive import Node
from autograder.files.folder import contents, may_hold_code, opened
from autograder.files.text import decode

_PAGES = ("onlinetext.html", "text.html", "link.html")  # Moodle's, and Canvas's two
_MAX_BYTES = 1_000_000
_DEFINITION = re.compile(r"^[ \t]*(def \w+ ?\(|class \w+ ?[(:])", re.MULTILINE)
_LINES = {"p", "div", "li", "pre", "tr"}
_UNSEEN = {"title", "style", "script", "h1"}  # Canvas heads the page with the student's name


def add_pasted_code(nodes: list[Node]) -> Literal["", "code", "unclear"]:
    """Add the code in a typed page to `nodes`, as a script. Returns `Origin.typed`."""
    try:
        files = list(opened(nodes))
        page = next((file for file in files if file.name in _PAGES and file.read), None)
        if not page:
            return ""
        text = _text_of(decode(contents(page))[0]) if page.size() <= _MAX_BYTES else ""
    except (AutograderError, OSError):
        return ""  # reading the submission will say what is wrong
    has_file, intact = any(map(may_hold_code, files)), _is_python(text)
    if _DEFINITION.search(text) and (intact or not has_file):
        script = text.encode()
        nodes.append(Node("onlinetext.py", lambda: script, size=lambda: len(script)))
        return "code" if intact else "unclear"
    return "" if has_file else "unclear"


def _is_python(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _text_of(page: str) -> str:
    """The page's code blocks if it has any, else all of its text."""
    reader = _PageReader()
    reader.feed(page)
    reader.close()
    return "".join(reader.preformatted or reader.text).replace("\xa0", " ")


class _PageReader(HTMLParser):
    """Gathers the text of an HTML page, and separately its preformatted text."""

    def __init__(self) -> None:
        super().__init__()
        self.text: list[str] = []
        self.preformatted: list[str] = []
        self._open: set[str] = set()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._open.add(tag)
        if tag == "br":
            self.handle_data("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag in _LINES:
            self.handle_data("\n")
        self._open.discard(tag)

    def handle_data(self, data: str) -> None:
        if self._open.isdisjoint(_UNSEEN):
            self.text.append(data)
        if "pre" in self._open:
            self.preformatted.append(data)
