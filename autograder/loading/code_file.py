"""A handed-in script or notebook, as text and as statements."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source

from autograder.errors import AutograderError
from autograder.files.notebook import Notebook, opens_like_a_notebook, read_notebook
from autograder.files.text import decode
from autograder.loading.parse import parse
from autograder.loading.repair import HEADER
from autograder.loading.statements import Source, Statement
from autograder.loading.written_answers import with_backslashes_kept

CODE_FILE = re.compile(r"\.(py|ipynb)(\.txt|\.json)?$", re.IGNORECASE)
MAX_CODE = 2_000_000  # characters of code in one file; a notebook's outputs do not count
_DOCUMENTS = (b"%PDF", b"PK\x03\x04", b"{\\rtf")


@dataclass(eq=False)
class CodeFile:
    """A script or notebook that was handed in. It is parsed when first needed."""

    name: str
    texts: list[Source]  # not yet parsed: a script, or each code cell
    notebook: Notebook | None = None
    written: Sequence[str] = ()  # the variables that hold text for staff to mark

    @property
    def code(self) -> str:
        return "\n".join(source.text for source in self.texts)

    @cached_property
    def sources(self) -> list[Source]:
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if self.notebook else 0
        for source in self.texts:
            source.flags = flags
            parse(source, with_backslashes_kept(source.text, self.written))
            flags = source.flags  # a `__future__` import lasts for the cells after it
        return self.texts

    @cached_property
    def statements(self) -> list[Statement]:
        return [statement for source in self.sources for statement in source.statements]


def read_code_file(
    name: str, data: bytes, encodings: Sequence[str], written: Sequence[str] = ()
) -> CodeFile:
    """Read a script or a notebook, whichever it really is. Raises AutograderError."""
    if data.startswith(_DOCUMENTS):
        raise AutograderError("it is a PDF or a word processor's document, not Python code")
    text = _text(data, encodings)
    if not text.strip():
        raise AutograderError("it is empty")
    file = CodeFile(name, [Source(name, None, text)], written=written)
    if _is_notebook(name, text):
        file.notebook = read_notebook(text)
        cells = [cell for cell in file.notebook.cells if cell.kind == "code"]
        file.texts = [Source(name, cell.number, cell.source) for cell in cells]
    if sum(len(source.text) for source in file.texts) > MAX_CODE:
        raise AutograderError(f"it holds more than {MAX_CODE:,} characters of code")
    return file


def _text(data: bytes, encodings: Sequence[str]) -> str:
    """As Python reads it, which heeds a `coding:` line; or else as the student's editor did."""
    try:
        text = decode_source(data)
    except (SyntaxError, ValueError, LookupError):
        text = re.sub(r"\r\n?", "\n", decode(data, encodings)[0])
    return text.rstrip("\0").encode("utf-8", "replace").decode("utf-8")


def _is_notebook(name: str, text: str) -> bool:
    if opens_like_a_notebook(text):
        return True
    is_script = HEADER.search(text) and text.lstrip()[0] not in "{<"
    return name.lower().endswith(".ipynb") and not is_script
