"""The one reader of notebooks. It takes formats 3 and 4, and what is left of a damaged file.

nbformat is not used: it refuses or rewrites notebooks that editors really save, and a student's
install does not have it.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from autograder.errors import AutograderError

MAX_CELLS = 10_000
_MAX_DAMAGED_CELLS = 50
_DECODER = json.JSONDecoder(strict=False)
_OPENING = re.compile(r'\s*\{\s*"(cells|metadata|nbformat|nbformat_minor|worksheets)"\s*:')
_CELL_LIST = re.compile(r'"cells"\s*:\s*\[')
_CELL_START = re.compile(r'\{\s*"(attachments|cell_type|id|metadata|source|execution_count)"\s*:')
_LIST_END = re.compile(r"\s*\]")


class DamagedNotebook(AutograderError):
    """No cell can be read."""

    def __init__(self) -> None:
        super().__init__(
            "it is not a valid notebook (its JSON is damaged or cut short); "
            "open it in Jupyter and save it again"
        )


@dataclass
class NotebookCell:
    """One cell. Its metadata and outputs are as saved, so they may hold anything."""

    number: int  # its place among all the cells, from 1
    kind: Literal["code", "markdown", "raw"]
    source: str
    metadata: dict[str, Any] = field(default_factory=dict)
    outputs: list[Any] = field(default_factory=list)
    attachments: dict[str, Any] = field(default_factory=dict)


@dataclass
class Notebook:
    """A notebook's cells and metadata, whichever format it was saved in."""

    cells: list[NotebookCell]
    metadata: dict[str, Any] = field(default_factory=dict)
    lost_cells: bool = False  # the file is damaged, and may have held more


def opens_like_a_notebook(text: str) -> bool:
    """Whether this is a notebook's JSON, whatever the file is called."""
    return bool(_OPENING.match(text))


def read_notebook(text: str) -> Notebook:
    """Read a notebook's JSON. Raises AutograderError, worded for whoever saved it."""
    try:
        document = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return _salvage(text)
    if sheets := dig(document, list, "worksheets"):  # format 3
        entries = [entry for sheet in sheets for entry in dig(sheet, list, "cells")]
    elif isinstance(document, dict) and isinstance(document.get("cells"), list):
        entries = document["cells"]
    else:
        raise DamagedNotebook
    return Notebook(_cells(entries), dig(document, dict, "metadata"))


def dig(value: Any, kind: type, *keys: str) -> Any:
    """Follow these keys through JSON. What is missing, or is not of this kind, counts as empty."""
    for key in keys:
        if not isinstance(value, dict):
            return kind()
        value = value.get(key)
    if isinstance(value, kind):
        return value
    return kind()


def _salvage(text: str) -> Notebook:
    """Read each cell that is whole, in a file that is cut off or has stray text in it."""
    opening = _CELL_LIST.search(text)
    if not opening:
        raise DamagedNotebook
    entries, position, damaged = [], opening.end(), 0
    while damaged < _MAX_DAMAGED_CELLS and (start := _CELL_START.search(text, position)):
        try:
            entry, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
            damaged += 1
            continue
        if "cell_type" in entry:
            entries.append(entry)
            if not damaged and _LIST_END.match(text, position):
                return Notebook(_cells(entries))
    if not entries:
        raise DamagedNotebook
    return Notebook(_cells(entries), lost_cells=True)


def _cells(entries: list[Any]) -> list[NotebookCell]:
    if len(entries) > MAX_CELLS:
        raise AutograderError(f"it has more than {MAX_CELLS:,} cells")
    cells = []
    for number, entry in enumerate(entries, 1):
        cell = NotebookCell(number, "code", _source(entry))
        cell.metadata = dig(entry, dict, "metadata")
        cell.outputs = dig(entry, list, "outputs")
        cell.attachments = dig(entry, dict, "attachments")
        kind = dig(entry, str, "cell_type")
        if kind in ("markdown", "heading"):
            cell.kind = "markdown"
        elif kind not in ("code", ""):
            cell.kind = "raw"
        cells.append(cell)
    return cells


def _source(entry: Any) -> str:
    """A cell's text, with plain line ends and nothing that UTF-8 cannot hold."""
    text = ""
    for key in ("source", "input"):  # format 3 calls it `input`
        text = text or dig(entry, str, key) or "".join(map(str, dig(entry, list, key)))
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return text.encode("utf-8", "replace").decode("utf-8")
