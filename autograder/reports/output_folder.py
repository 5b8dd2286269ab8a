"""The output folder of `grade`: grades.csv, results.json, report.html and feedback/."""

import csv
import hashlib
import os
import re
import shutil
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import msgspec

from autograder.course.config import RESERVED_COLUMNS
from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.tables import safe_cell
from autograder.reports.class_report import ClassReport, scores_in_order
from autograder.reports.feedback import feedback_page
from autograder.reports.pages import SIGNATURE
from autograder.reports.text import number, visible
from autograder.result import Result

_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*\u202a-\u202e\u2066-\u2069]|^[. ]|^$'
    r"|^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))",  # devices on Windows
    re.IGNORECASE,
)


def page_name(student: str, taken: set[str]) -> str:
    """The student's id where every disk accepts it and tells it from `taken`, which it joins."""
    safe = _UNSAFE.sub("_", student).encode()[:200].decode(errors="ignore")
    name, salt = safe, student.encode()
    while name == safe != student or _folded(name) in taken:
        salt = hashlib.sha256(salt).digest()
        name = f"{safe}~{salt[:4].hex()}"
    taken.add(_folded(name))
    return f"{name}.html"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name.upper().casefold())


class Reports:
    """Writes the output folder. It streams into a draft, so `out` changes only on success."""

    def __init__(self, assignment: Assignment, out: Path) -> None:
        self.assignment, self.out = assignment, Path(out)
        self.summary = ClassReport(assignment)
        self._taken: set[str] = set()
        self._pages: set[str] = set()

    def __enter__(self) -> "Reports":
        with self._writing(), ExitStack() as stack:
            (self.out / "feedback").mkdir(parents=True, exist_ok=True)
            _sweep(self.out)
            self._draft = f"{self.out}/.draft-{os.getpid()}-{os.urandom(4).hex()}"
            stack.callback(shutil.rmtree, self._draft, ignore_errors=True)
            os.makedirs(f"{self._draft}/feedback")
            self._json = stack.enter_context(open(f"{self._draft}/results.json", "wb", 1 << 18))
            self._csv = stack.enter_context(
                open(f"{self._draft}/grades.csv", "w", encoding="utf-8", newline="")
            )
            self._rows = csv.writer(self._csv)
            self._rows.writerow(_header(self.assignment))
            head = msgspec.json.encode({"format": 1, "assignment": self.assignment.name})
            self._json.write(head[:-1] + b',"students":[')
            self._cleanup = stack.pop_all()
        return self

    def add(
        self,
        result: Result,
        name: str = "",
        remarks: Sequence[str] = (),
        final: bool = True,
        facts: Mapping[str, object] | None = None,
    ) -> None:
        """`remarks` are sentences for the student; `facts` are more fields for results.json."""
        separator = b",\n" if self._taken else b"\n"
        page = f"feedback/{page_name(result.student, self._taken)}"
        extras = {"name": name, "remarks": remarks, "feedback": page, "final": final}
        record = msgspec.json.encode(msgspec.structs.asdict(result) | extras | dict(facts or {}))
        scores = [result.score, result.max_score, *scores_in_order(self.assignment, result)]
        row = [safe_cell(visible(result.student)), result.status, *(number(s, 6) for s in scores)]
        with self._writing():
            self._json.write(separator + record)
            self._rows.writerow([*row, safe_cell(visible(name)), "true" if final else "false"])
            self._write(page, feedback_page(self.assignment, result, name, remarks))
        self.summary.add(result, name, quote(page))

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._writing(), self._cleanup:
            if failure is None:
                self._publish()

    def _write(self, page: str, text: str) -> None:
        with open(f"{self._draft}/{page}", "wb") as file:
            file.write(text.encode())
        self._pages.add(page)

    def _publish(self) -> None:
        self._write("report.html", self.summary.page())
        self._json.write(b"\n]}\n")
        for file in (self._json, self._csv):
            file.flush()
            os.fsync(file.fileno())
            file.close()
        for page in _listing(self.out) - self._pages:
            _remove_if_ours(self.out / page)
        # grades.csv goes last: once it is new, everything is.
        others = sorted(set(os.listdir(self._draft)) - {"feedback", "grades.csv"})
        for name in (*_listing(self._draft), *others, "grades.csv"):
            os.replace(f"{self._draft}/{name}", f"{self.out}/{name}")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            where = error.filename2 or error.filename or self.out
            raise AutograderError(
                f"Cannot write {where}: {error.strerror}. Close any program that has it open, "
                "or choose another folder with --out."
            ) from None


def _header(assignment: Assignment) -> list[str]:
    """Of grades.csv. A question may be called `name` or `final`, and then keeps that heading."""
    header = [*RESERVED_COLUMNS, *map(safe_cell, assignment.questions)]
    for heading in ("name", "final"):
        while heading in header:
            heading += "_"
        header.append(heading)
    return header


class _Entry(msgspec.Struct):
    """The part of a student's entry in results.json that is read back."""

    student: str


class _Results(msgspec.Struct):
    """The part of results.json that is read back."""

    assignment: str
    students: list[_Entry]


def students_in(out: Path, assignment: Assignment) -> set[str]:
    """Whose results for this assignment the folder holds."""
    try:
        results = msgspec.json.decode((out / "results.json").read_bytes(), type=_Results)
    except (OSError, msgspec.DecodeError):
        return set()
    if results.assignment != assignment.name:
        return set()
    return {entry.student for entry in results.students}


def _listing(folder: Path | str) -> set[str]:
    return {f"feedback/{name}" for name in os.listdir(f"{folder}/feedback")}


def _remove_if_ours(path: Path) -> None:
    """A page for somebody who is not in this run would pass for current."""
    if path.suffix == ".html" and path.is_file():
        with suppress(FileNotFoundError):
            with path.open("rb") as file:
                ours = SIGNATURE.encode() in file.read(256)
            if ours:
                path.unlink()


def _sweep(out: Path) -> None:
    """Delete the drafts of runs that were killed."""
    for draft in out.glob(".draft-*"):
        from psutil import pid_exists

        if (owner := re.match(r"\.draft-(\d{1,9})-", draft.name)) and not pid_exists(int(owner[1])):
            shutil.rmtree(draft, ignore_errors=True)
