"""Who is in the class, from an LMS's export or a plain list."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.errors import AutograderError
from autograder.files.tables import Table, fold, plain_id, read_table
from autograder.gradebook.model import label
from autograder.lms import moodle_worksheet
from autograder.lms.moodle_worksheet import PARTICIPANT, Worksheet

# Headings, compared without case, spaces and punctuation. The first of each that exists is used.
IDS = {
    "id": "student id|id|student number|student no|sid|user id|identifier|학번|아이디|"
    "matrikelnummer|studentnummer|matricula|matrícula|numéro étudiant",
    "sis": "sis user id|org defined id|id number",
    "username": "username|sis login id|login id|login|netid|user|benutzername|사용자 이름",
    "github": "github username|github",
    "email": "email|email address|mail|이메일|이메일 주소|e-mail-adresse|adresse de courriel",
    "canvas": "canvas id",
    "brightspace": "brightspace id",
}
NAMES = {
    "name": "full name|name|student name|student|이름|성명|vollständiger name|nom complet|naam",
    "first": "first name|given name|vorname|prénom",
    "last": "last name|surname|family name|nachname|nom|성",
    "group": "group|team|group name|그룹|조|팀|모둠|gruppe|groupe",
}
HEADINGS = {role: names.split("|") for role, names in (IDS | NAMES).items()}
OWN_IDS = ("canvas", "moodle", "brightspace")  # numbers that mean nothing outside that LMS


@dataclass(eq=False)
class Person:
    """One student in a roster, or in the LMS's own list."""

    row: int
    cells: list[str]
    name: str
    ids: dict[str, str]  # by role
    group: str

    def __str__(self) -> str:
        return label(next(iter(self.ids.values()), f"row {self.row}"), self.name)


@dataclass
class Roster:
    """A class list, with the table that it was read from."""

    table: Table
    lms: str  # whose export it is, if anyone's
    columns: dict[str, int]  # by role
    people: list[Person]
    worksheet: Worksheet | None  # if it is Moodle's


def read_roster(path: Path, encodings: Sequence[str], expected: str = "") -> Roster:
    """`expected` names the LMS whose file this probably is."""
    table = read_table(path, [name for names in HEADINGS.values() for name in names], encodings)
    if expected == "moodle":
        table = _above_participants(table)
    worksheet = moodle_worksheet.recognise(table, expected == "moodle")
    lms = "moodle" if worksheet else _whose(table)
    columns = _columns(table, lms, worksheet)
    if not columns.keys() - {"group"}:
        raise AutograderError(
            f"{path} has no column that says who the students are. Head one with ID, Student ID, "
            f"Username, Email or Name; its headings are: {', '.join(table.header)[:300]}"
        )
    people: dict[object, Person] = {}
    for row, cells in table.rows():
        person = _person(row, cells, columns)
        _refuse_shortened_ids(path, person)
        if _is_student(person, lms):  # the same ids twice are one person; the same name twice, two
            people.setdefault(tuple(person.ids.items()) or row, person)
    if not people:
        raise AutograderError(f"{path} lists no students.")
    return Roster(table, lms, columns, list(people.values()), worksheet)


def _above_participants(table: Table) -> Table:
    """Where no heading is one that we know, the row of a group named `Team` passes for them."""
    at = table.header_at
    while at and table.cells[at] and PARTICIPANT.fullmatch(table.cells[at][0]):
        at -= 1
    return replace(table, header_at=at)


def _whose(table: Table) -> str:
    def has(*headings: str) -> bool:
        return table.column(*headings) is not None

    def heads(pattern: str) -> bool:
        return any(re.search(pattern, heading, re.IGNORECASE) for heading in table.header)

    if has("id") and has("student", "last name") and heads(r"^sis|.\(\d+\)$"):
        return "canvas"
    if has("end-of-line indicator", "org defined id") or heads(" points grade"):
        return "brightspace"
    if has("username") and heads(r"\| ?\w+$"):
        return "blackboard"
    return ""


def _columns(table: Table, lms: str, worksheet: Worksheet | None) -> dict[str, int]:
    """The column of each role that the table has, with the main id first."""
    found = {role: table.column(*names) for role, names in HEADINGS.items()}
    if worksheet:
        found = {"moodle": worksheet.identifier, **found, "id": None}
        found |= {"name": worksheet.name or found["name"], "group": worksheet.group}
        found["email"] = worksheet.email or found["email"]
    elif lms == "canvas":
        found = {"canvas": None} | found | {"canvas": table.column("id"), "id": None}
    elif found["id"] is None:
        found["id"] = table.column("student")  # as in grades.csv
    return {role: column for role, column in found.items() if column is not None}


def _person(row: int, cells: list[str], columns: dict[str, int]) -> Person:
    values = {role: cells[column] for role, column in columns.items() if cells[column]}
    ids = {role: plain_id(text) for role, text in values.items() if role not in NAMES}
    if participant := PARTICIPANT.fullmatch(ids.get("moodle", "")):
        ids["moodle"] = participant["number"]
    parts = ("first", "last") if {"first", "last"} <= values.keys() else ("name", "first", "last")
    name = " ".join(values[part] for part in parts if part in values)
    return Person(row, cells, name, ids, values.get("group", ""))


def _is_student(person: Person, lms: str) -> bool:
    """False for rows such as Canvas's Points Possible."""
    if lms == "moodle":
        return person.ids.get("moodle", "").isdecimal()
    return bool(person.ids or (person.name and lms != "canvas"))


def _refuse_shortened_ids(path: Path, person: Person) -> None:
    for text in person.ids.values():
        if re.fullmatch(r"\d[.,]\d+E\+\d+", text):
            raise AutograderError(
                f"{path}, row {person.row}: a spreadsheet has shortened an id to {text}. "
                "Use the file as it was downloaded, or format that column as text."
            )


def spellings(person: Person) -> set[str]:
    """Their name as a file's might have it: family name first or last, alone or beside an id."""
    if not person.name:
        return set()
    words = [fold(word) for word in re.split(r"[\s,]+", person.name)][:8]
    orders = [words]
    for text in person.ids.values():
        orders.append([fold(text), *words])
        orders.append([fold(text), words[-1], *words[:-1]])
    return {"".join(order[cut:] + order[:cut]) for order in orders for cut in range(len(order))}


def same_name(name: str, person: Person) -> bool:
    return fold(name) in spellings(person)
