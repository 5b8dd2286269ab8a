import csv
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.errors import AutograderError
from autograder.files.tables import read_table, safe_cell

ROWS = [["007", "김민준", "8,5"], ["010", "Okafor, Mira", ""]]


def read(tmp_path, data):
    (tmp_path / "sheet").write_bytes(data)
    return read_table(tmp_path / "sheet", ["id", "name"])


def saved(rows, separator=",", **options):
    csv.writer(text := io.StringIO(), delimiter=separator, **options).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("encoding", ["utf_8", "utf_8_sig", "utf_16", "cp949"])
@pytest.mark.parametrize("separator", ",;\t")
def test_dialects_titles_and_empty_rows(tmp_path, encoding, separator):
    rows = [["Class list, spring, room 4, by id"], [], [" ID", "Name ", "Score"], ROWS[0]]
    data = saved([*rows, ["", "", ""], ROWS[1][:2]], separator).encode(encoding)
    table = read(tmp_path, data)
    assert list(table.rows()) == [(4, ROWS[0]), (6, ROWS[1])]
    assert (table.column("nope", "NAME"), table.column("nope")) == (1, None)
    assert table.saved_with({}) == data


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    rows=st.lists(st.lists(st.text('a1,;"\t\n\r가'), min_size=3, max_size=3), min_size=1),
    new=st.text('b,;"\n'),
    column=st.integers(0, 2),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_changing_a_cell_changes_only_that_cell(
    tmp_path_factory, rows, new, column, separator, quoting
):
    rows = [["id", "name", "x"], *rows]
    rows[-1][column] = "old"
    table = read(tmp_path_factory.mktemp("t"), saved(rows, separator, quoting=quoting).encode())
    rows[-1][column] = new
    expected = saved(rows, separator, quoting=quoting).encode()
    assert table.saved_with({len(rows): {column: new}}) == expected


def test_a_workbook_reads_as_excel_shows_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on", "another", "sheet"])
    sheet = book.create_sheet()
    for row in (["Spring"], [], ["ID", "Name", "Score"], [7, "김민준", 8.5], [20270001.0, "B"]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(data := io.BytesIO())
    rows = list(read(tmp_path, data.getvalue()).rows())
    assert rows == [(4, ["007", "김민준", "8.5"]), (5, ["20270001", "B", ""])]


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"\n\n", "is empty"),
        (b'id,name\n1,"Ann\n2,Bo\n', "row 2 opens a quotation mark"),
        (b"\xd0\xcf\x11\xe0rest", "old or locked Excel"),
        (b"PK\x03\x04rest", "not a readable workbook"),
        ("id,name\n1,A".encode("utf_16_le"), "save it as CSV UTF-8"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, data, cause):
    with pytest.raises(AutograderError, match=cause):
        read(tmp_path, data)


def test_a_workbook_that_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("autograder.files.tables.MAX_BYTES", 10_000)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", " " * 20_000)
    with pytest.raises(AutograderError, match="when unpacked"):
        read(tmp_path, data.getvalue())


def test_formulas_stay_text():
    for formula in ("=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1"):
        assert safe_cell(formula) == f"'{formula}"
    assert safe_cell("Anne-Marie") == "Anne-Marie"
