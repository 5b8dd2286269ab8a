"""Who is in the class, from an LMS's export or a plain list, and whose work is whose."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import AutograderError
from autograder.files.tables import Table, fold, read_table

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
    row: int
    cells: list[str]
    name: str
    ids: dict[str, str]  # by role
    group: str

    def __str__(self) -> str:
        return label(next(iter(self.ids.values()), f"row {self.row}"), self.name)


@dataclass
class Roster:
    table: Table
    lms: str  # whose export it is, if anyone's
    columns: dict[str, int]  # by role
    people: list[Person]


@dataclass
class Matches:
    people: dict[str, list[Person]]
    groups: set[str]  # the keys of `people` that name a group
    roles: list[str]  # the roster's id columns, best first
    in_doubt: set[Person]  # unattributed work may be theirs


def label(student: str, name: str) -> str:
    return f"{name} ({student})" if name and name != student else student


def read_roster(path: Path, encodings: Sequence[str], expected: str = "") -> Roster:
    """`expected` names an LMS, so that Moodle's worksheet is known in any language."""
    table = read_table(path, [name for names in HEADINGS.values() for name in names], encodings)
    columns = {r: c for r, names in HEADINGS.items() if (c := table.column(*names)) is not None}
    rows = list(table.rows())
    lms = _whose(table, rows, expected)
    if lms == "canvas":
        columns = {"canvas": table.column("id") or 0} | columns
        columns.pop("id", None)
    elif lms == "moodle":
        columns = {"moodle": table.column("identifier") or 0} | columns
        columns.pop("id", None)
    elif "id" not in columns and (student := table.column("student")) is not None:
        columns = {"id": student} | columns  # as in grades.csv
    if not columns.keys() - {"group"}:
        raise AutograderError(
            f"{path} has no column that says who the students are. Head one with ID, Student ID, "
            f"Username, Email or Name; its headings are: {', '.join(table.header)[:300]}"
        )
    people: dict[object, Person] = {}
    for number, cells in rows:
        values = {role: cells[column] for role, column in columns.items()}
        ids = {r: _id(r, text) for r, text in values.items() if r not in NAMES and text}
        parts = (values.get("first", ""), values.get("last", ""))
        name = " ".join(filter(None, parts if all(parts) else (values.get("name"), *parts)))
        if (lms == "canvas" and not ids) or (lms == "moodle" and not ids.get(lms, "").isdecimal()):
            continue  # Points Possible, and the like
        for text in ids.values():
            if re.fullmatch(r"\d[.,]\d+E\+\d+", text):
                raise AutograderError(
                    f"{path}, row {number}: a spreadsheet has shortened an id to {text}. "
                    "Use the file as it was downloaded, or format that column as text."
                )
        if ids or name:  # the same ids twice are one person; the same name twice, two
            person = Person(number, cells, name, ids, values.get("group", ""))
            people.setdefault(tuple(ids.items()) or number, person)
    if not people:
        raise AutograderError(f"{path} lists no students.")
    return Roster(table, lms, columns, list(people.values()))


def _whose(table: Table, rows: list[tuple[int, list[str]]], expected: str) -> str:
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
    column = table.column("identifier") or 0
    for _, cells in rows[:3]:
        maximum = any(re.fullmatch(r"\d+[.,]\d\d", cell) for cell in cells[4:])
        english = has("identifier") and has("grade", "status")
        if (english or (maximum and expected == "moodle")) and re.fullmatch(
            r"\D{3,}\d+", cells[column]
        ):
            return "moodle"
    return ""


def _id(role: str, text: str) -> str:
    """Without Moodle's `Participant`, Brightspace's `#`, or what spreadsheets add to numbers."""
    return re.sub(r"^\D+" if role == "moodle" else r"""^[#']|^="|"$|(?<=\d)\.0$""", "", text)


def _spellings(name: str, *ids: str) -> set[str]:
    """Family name first or last, alone or beside an id."""
    words = [fold(word) for word in re.split(r"[\s,]+", name)][:8]
    lists = [words, *([fold(text), *words] for text in ids)] if name else []
    lists += [[fold(text), *words[-1:], *words[:-1]] for text in ids if name]
    return {"".join(each[cut:] + each[:cut]) for each in lists for cut in range(len(each))}


def same_name(name: str, person: Person) -> bool:
    return fold(name) in _spellings(person.name, *person.ids.values())


def _index(pairs: Iterable[tuple[str, Person]]) -> dict[str, list[Person]]:
    index: dict[str, list[Person]] = defaultdict(list)
    for key, person in pairs:
        if key and person not in index[key][-1:]:
            index[key].append(person)
    return dict(index)


def _loose(text: str) -> str:
    """Spreadsheets drop leading zeros, and people name files after their address."""
    return text.casefold().partition("@")[0].lstrip("0")


def match(people: list[Person], lms: str, work: dict[str, tuple[str, list[str]]]) -> Matches:
    """Find the owners of {student: (name, other ids)} from one download.

    Ids decide. A name does only where no id could, and only if nobody else has it.
    """
    exact = {
        role: _index((person.ids.get(role, ""), person) for person in people)
        for role in dict.fromkeys(role for person in people for role in person.ids)
    }
    roles = sorted(exact, key=lambda role: -len(exact[role].keys() & work.keys()))
    found: dict[str, list[Person]] = {}
    doubts: dict[str, list[Person]] = {}
    claimed: set[Person] = set()

    def trusted(role: str) -> bool:
        """An LMS's own number could equal someone else's student number; the names tell."""
        if lms not in OWN_IDS or lms in exact:
            return lms not in OWN_IDS or role == lms
        pairs = [(work[s][0], exact[role][s][0]) for s in work if s in exact[role]]
        agree = [same_name(name, person) for name, person in pairs[:50] if name and person.name]
        return 2 * sum(agree) > len(agree) if agree else 2 * len(pairs) > len(work)

    def claim(index: dict[str, list[Person]], keys: dict[str, str]) -> None:
        wanted = Counter(keys.values())
        for student, key in keys.items():
            owners = index.get(key, [])
            if len(owners) == wanted[key] == 1 and owners[0] not in claimed:
                found[student] = owners
                claimed.add(owners[0])
            elif owners:
                doubts[student] = owners

    def left() -> list[str]:
        return [student for student in work if student not in found]

    def numbered(student: str) -> bool:
        """False for a group's member who goes by an id from some other roster."""
        name, ids = work[student]
        holders = exact.get(lms, {}).get(student, []) if student in ids else []
        return all(same_name(name, person) for person in holders)

    sure = [role for role in roles if trusted(role)]
    groups = _index((fold(person.group), person) for person in people)
    for student, (name, _) in work.items() if groups else ():
        by_id = [person for role in sure for person in exact[role].get(student, [])]
        personal = any(not name or same_name(name, person) for person in by_id)
        if not personal and (team := groups.get(fold(name or student))):
            found[student] = team  # a group's number may equal a person's
    teams = set(found)
    for spell in (str, _loose):
        for role in roles:
            index = _index((spell(p.ids.get(role, "")), p) for p in people) if left() else {}
            if role in sure:
                claim(index, {s: spell(s) for s in left() if numbered(s)})
            most = max((len(work[student][1]) for student in left()), default=0)
            for place in range(0 if role in OWN_IDS else most):
                claim(index, {s: spell(work[s][1][place]) for s in left() if work[s][1][place:]})
    if left():
        # Where both sides use the same kind of id, one that differs is a namesake's.
        native = "username" if lms == "blackboard" else lms
        shared = {role for role in sure if role == native or exact[role].keys() & work.keys()}
        names = _index((key, p) for p in people for key in _spellings(p.name, *p.ids.values()))
        claim(names, {student: fold(student) for student in left() if not work[student][0]})
        names = {key: owners for key, owners in names.items() if shared.isdisjoint(owners[0].ids)}
        claim(names, {student: fold(work[student][0]) for student in left()})
    in_doubt = {person for student in left() for person in doubts.get(student, ())}
    if lms == "canvas" and any(student.startswith("anon_") for student in left()):
        in_doubt = set(people)
    return Matches(found, teams, roles, in_doubt.difference(*found.values()))
