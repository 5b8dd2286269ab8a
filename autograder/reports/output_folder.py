"""The output folder of `grade`: grades.csv, results.json, report.html and feedback/."""

import csv
import hashlib
import os
import re
import shutil
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import msgspec

from autograder import __version__
from autograder.course.layout import Assignment, files_under
from autograder.errors import AutograderError
from autograder.files.tables import safe_cell
from autograder.reports.class_report import ClassReport, scores_in_order
from autograder.reports.feedback import feedback_page
from autograder.reports.feedback_plan import number, visible
from autograder.reports.pages import SIGNATURE
from autograder.result import Result

INDEX = ".pages.json"  # what each page was made from, so that a rerun skips the unchanged ones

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
    """Streams into a folder of its own; `out` changes only when the `with` block succeeds."""

    def __init__(self, assignment: Assignment, out: Path) -> None:
        self.assignment, self.out = assignment, Path(out)
        self.summary = ClassReport(assignment)
        self._taken: set[str] = set()
        self._index: dict[str, str] = {}
        config = assignment.config
        settings = (__version__, assignment.title, config.release_details, assignment.questions)
        self._settings = hashlib.sha256(msgspec.json.encode((assignment.name, settings)))
        for path in files_under(Path(__file__).parent):
            self._settings.update(path.read_bytes())
        self._whole_class = self._settings.copy()

    def __enter__(self) -> "Reports":
        with self._writing(), ExitStack() as stack:
            (self.out / "feedback").mkdir(parents=True, exist_ok=True)
            _sweep(self.out)
            self._draft = f"{self.out}/.draft-{os.getpid()}-{os.urandom(4).hex()}"
            stack.callback(shutil.rmtree, self._draft, ignore_errors=True)
            os.makedirs(f"{self._draft}/feedback")
            self._earlier: dict[str, str] = {}
            with suppress(OSError, msgspec.DecodeError):
                index = (self.out / INDEX).read_bytes()
                stamps = msgspec.json.decode(index, type=dict[str, str])
                present = _listing(self.out) | {"report.html"}  # as this disk spells them
                self._earlier = {page: stamps[page] for page in present & stamps.keys()}
            self._json = stack.enter_context(open(f"{self._draft}/results.json", "wb", 1 << 18))
            self._csv = stack.enter_context(
                open(f"{self._draft}/grades.csv", "w", encoding="utf-8", newline="")
            )
            self._rows = csv.writer(self._csv)
            questions = map(safe_cell, self.assignment.questions)
            self._rows.writerow(["student", "status", "score", "max_score", *questions])
            head = msgspec.json.encode({"format": 1, "assignment": self.assignment.name})
            self._json.write(head[:-1] + b',"students":[')
            self._cleanup = stack.pop_all()
        return self

    def add(
        self,
        result: Result,
        name: str = "",
        remarks: Sequence[str] = (),
        facts: Mapping[str, object] | None = None,
    ) -> None:
        """`remarks` are sentences for the student; `facts` are more fields for results.json."""
        separator = b",\n" if self._taken else b"\n"
        page = f"feedback/{page_name(result.student, self._taken)}"
        extras = {"name": name, "remarks": remarks, "feedback": page, **(facts or {})}
        record = msgspec.json.encode(msgspec.structs.asdict(result) | extras)
        digest = self._settings.copy()
        digest.update(record)
        self._whole_class.update(digest.digest())
        scores = [result.score, result.max_score, *scores_in_order(self.assignment, result)]
        student = safe_cell(visible(result.student))
        with self._writing():
            self._json.write(separator + record)
            self._rows.writerow([student, result.status, *(number(s, 6) for s in scores)])
            self._page(
                page,
                digest.hexdigest(),
                lambda: feedback_page(self.assignment, result, name, remarks),
            )
        self.summary.add(result, name, quote(page))

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._writing(), self._cleanup:
            if failure is None:
                self._publish()

    def _page(self, page: str, digest: str, render: Callable[[], str]) -> None:
        """Draft the page, unless the one in `out` came from the same result and is untouched."""

        def stamp(status: os.stat_result) -> str:
            return f"{digest[:24]} {status.st_size} {status.st_mtime_ns}"

        if earlier := self._earlier.pop(page, None):
            with suppress(FileNotFoundError):
                if earlier == stamp(os.stat(f"{self.out}/{page}")):
                    self._index[page] = earlier
                    return
        with open(f"{self._draft}/{page}", "wb") as file:
            file.write(render().encode())
        self._index[page] = stamp(os.stat(file.name))

    def _publish(self) -> None:
        self._page("report.html", self._whole_class.hexdigest(), self.summary.page)
        self._json.write(b"\n]}\n")
        for file in (self._json, self._csv):
            file.flush()
            os.fsync(file.fileno())
            file.close()
        Path(self._draft, INDEX).write_bytes(msgspec.json.encode(self._index))
        for page in _listing(self.out) - self._index.keys():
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
