"""Spreadsheets as people save them: CSV, TSV or xlsx, in any of the usual dialects."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

from autograder.errors import AutograderError
from autograder.files.text import ENCODINGS, decode

MAX_BYTES = 100_000_000  # unpacked
MAX_CELLS = 10_000_000
HEADER_WITHIN = 50  # rows

_BOMS = {codecs.BOM_UTF8: "utf_8", codecs.BOM_UTF16_LE: "utf_16le", codecs.BOM_UTF16_BE: "utf_16be"}


@dataclass
class Table:
    """A spreadsheet's headings and rows.

    Every cell is text, as typed. Rows are numbered from 1, as a spreadsheet shows them.
    """

    path: Path
    cells: list[list[str]]  # the whole sheet, with titles and empty rows
    header_at: int
    records: list[str] | None = None  # each row's own text; None for xlsx
    separator: str = ","
    encoding: str = "utf_8"
    bom: bytes = codecs.BOM_UTF8

    @cached_property
    def header(self) -> list[str]:
        return [_tidy(cell) for cell in self.cells[self.header_at]]

    def column(self, *names: str) -> int | None:
        """The first of these headings that exists, whatever its case, spaces and punctuation."""
        headings = [fold(cell) for cell in self.header]
        return next((headings.index(fold(n)) for n in names if fold(n) in headings), None)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The number and trimmed cells of each row of data, padded to the header's width."""
        for number, row in enumerate(self.cells[self.header_at + 1 :], self.header_at + 2):
            cells = [_tidy(cell) for cell in row]
            if any(cells) and cells != self.header:
                yield number, cells + [""] * (len(self.header) - len(cells))

    def saved_with(
        self, changes: Mapping[int, Mapping[int, str]], columns: Sequence[int] | None = None
    ) -> bytes:
        """The file with {row number: {column: text}} changed, and only `columns` if they are given.

        Every other byte is kept. A workbook comes back as CSV, which is what an LMS takes. A
        character that the encoding lacks is written as in HTML, which is how comments are shown.
        """
        records = list(
            self.records or (",".join(map(self._quoted, r)) + "\r\n" for r in self.cells)
        )
        separator = re.escape(self.separator)
        field = re.compile(f'{separator}((?: *"(?:[^"]|"")*+"?)?[^{separator}]*)')
        for number, record in enumerate(records, 1):
            cells = changes.get(number, {})
            if not cells and columns is None:
                continue
            body = record.rstrip("\r\n")
            fields = field.findall(self.separator + body)
            fields += [""] * (max(cells, default=0) + 1 - len(fields))
            for column, text in cells.items():
                fields[column] = self._quoted(text, fields[column].startswith('"'))
            if columns is not None:
                fields = [fields[column] for column in columns if column < len(fields)]
            records[number - 1] = self.separator.join(fields) + record[len(body) :]
        return self.bom + "".join(records).encode(self.encoding, "xmlcharrefreplace")

    def _quoted(self, text: str, always: bool = False) -> str:
        needed = always or any(mark in text for mark in f'{self.separator}"\r\n')
        return '"' + text.replace('"', '""') + '"' if needed else text


def _tidy(cell: str) -> str:
    return cell.strip() if cell.isascii() else normalize("NFC", cell).strip("\ufeff\u200b").strip()


def fold(text: str) -> str:
    """The text's letters and digits in lower case, for comparing names loosely."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", text).casefold())


def plain_id(text: str) -> str:
    """An id without Brightspace's `#`, or what spreadsheets add to a number: `="007"`, `1003.0`."""
    return re.sub(r"""^[#']|^="|"$|(?<=\d)[.,]0+$""", "", text)


def safe_cell(text: str) -> str:
    """Keep a spreadsheet from running `text` as a formula."""
    return f"'{text}" if re.match(r"[\t\r\n]|\s*[-=+@]", text) else text


def read_table(
    path: Path, headings: Collection[str] = (), encodings: Sequence[str] = ENCODINGS
) -> Table:
    """Read a sheet. Its header is the row with most of `headings`, else the first widest row."""
    wanted = {fold(heading) for heading in headings}
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise AutograderError(f"it is larger than {MAX_BYTES // 10**6} MB")
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            raise AutograderError("it is an old or locked Excel file; save it as .xlsx or CSV")
        if data.startswith(b"PK\3\4"):
            cells = _workbook(data, wanted)
            table = Table(path, cells, _header(cells, wanted)[1])
        else:
            table = _delimited(path, data, wanted, encodings)
    except AutograderError as error:
        raise AutograderError(f"{path}: {error}.") from None
    except OSError as error:
        raise AutograderError(f"{path}: {error.strerror}.") from None
    if not any(cell.strip() for row in table.cells for cell in row):
        raise AutograderError(f"{path} is empty.")
    return table


def _header(rows: list[list[str]], wanted: set[str]) -> tuple[tuple[int, int], int]:
    """How much the likeliest row looks like a header, and its index."""
    scores = [
        (len(wanted.intersection(map(fold, row))), sum(bool(cell.strip()) for cell in row))
        for row in rows[:HEADER_WITHIN]
    ]
    best = max(scores, default=(0, 0))
    return best, scores.index(best) if scores else 0


def _delimited(path: Path, data: bytes, wanted: set[str], encodings: Sequence[str]) -> Table:
    text, encoding = decode(data, encodings)
    if "\0" in text:
        raise AutograderError("it is not CSV in a known encoding; save it as CSV UTF-8 or .xlsx")
    lines = io.StringIO(text, newline="").readlines()
    csv.field_size_limit(MAX_BYTES)  # Moodle puts whole typed answers in a cell

    def reader(separator: str) -> Any:
        # The added line is swallowed only by a quotation mark that is never closed.
        return csv.reader([*lines, "\0"], delimiter=separator, skipinitialspace=True)

    def likeness(separator: str) -> tuple[int, int]:
        return _header(list(islice(reader(separator), HEADER_WITHIN)), wanted)[0]

    separator = max(",;\t|", key=likeness)
    if text.count(separator) + len(lines) > MAX_CELLS:
        raise AutograderError(f"it has more than {MAX_CELLS:,} cells")
    cells, records, start = [], [], 0
    for row in (rows := reader(separator)):
        cells.append(row)
        records.append("".join(lines[start : rows.line_num]))
        start = rows.line_num
    if cells.pop() != ["\0"]:
        raise AutograderError(f'row {len(records)} opens a quotation mark (") and never closes it')
    bom = next((bom for bom in _BOMS if data.startswith(bom)), b"")
    header_at = _header(cells, wanted)[1]
    return Table(path, cells, header_at, records[:-1], separator, _BOMS.get(bom, encoding), bom)


def _workbook(data: bytes, wanted: set[str]) -> list[list[str]]:
    """The first of the sheets that have most of the wanted headings."""
    from zipfile import ZipFile

    from openpyxl import load_workbook

    sheets: list[list[list[str]]] = []
    try:
        if sum(info.file_size for info in ZipFile(io.BytesIO(data)).infolist()) > MAX_BYTES:
            raise AutograderError(f"it is larger than {MAX_BYTES // 10**6} MB when unpacked")
        count = 0
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # the stated ones are often wrong
                sheets.append([])
                for row in sheet.iter_rows():
                    if (count := count + len(row) + 1) > MAX_CELLS:
                        raise AutograderError(f"it has more than {MAX_CELLS:,} cells")
                    sheets[-1].append([_shown(cell) for cell in row])
        return max(filter(None, sheets), key=lambda cells: _header(cells, wanted)[0][0], default=[])
    except AutograderError:
        raise
    except Exception:  # on damaged input, openpyxl raises errors of a dozen kinds
        raise AutograderError("it is not a readable workbook; save it as .xlsx or CSV") from None


def _shown(cell: Any) -> str:
    """A cell as Excel shows it: an id formatted as 000000 keeps its zeros."""
    value = cell.value
    if type(value) in (int, float) and value == int(value):
        digits = cell.number_format or ""
        return str(int(value)).zfill(0 if digits.strip("0") else len(digits))
    return "" if value is None else str(value)
