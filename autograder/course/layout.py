"""Where a course keeps each assignment's files."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from autograder.course import fingerprint
from autograder.course.config import AssignmentConfig, QuestionConfig, read_config
from autograder.course.grading_files import (
    files_under,
    shared_test_files,
    with_named_entries,
    words_in,
)
from autograder.errors import AutograderError, unknown
from autograder.result import Question, Result, Status, max_total


class Course:
    """A course folder, and its grading.yml."""

    def __init__(self, root: Path | str = ".") -> None:
        self.root = Path(root).resolve()
        self.config = read_config(self.root / "grading.yml")

    def assignment(self, name: str) -> "Assignment":
        if name not in self.config.assignments:
            raise AutograderError(unknown("assignment", name, self.config.assignments))
        return Assignment(self, name, self.config.assignments[name])

    @property
    def assignments(self) -> list["Assignment"]:
        return [self.assignment(name) for name in self.config.assignments]


@dataclass(frozen=True)
class Assignment:
    """One assignment's settings, and the paths of its files."""

    course: Course
    name: str
    config: AssignmentConfig

    @property
    def title(self) -> str:
        return self.config.title or self.name.replace("_", " ").capitalize()

    @cached_property
    def questions(self) -> dict[str, QuestionConfig]:
        return {
            name: entry if isinstance(entry, QuestionConfig) else QuestionConfig(entry)
            for name, entry in self.config.questions.items()
        }

    @property
    def max_score(self) -> float:
        return round(sum(question.points for question in self.questions.values()), 6)

    @property
    def public_dir(self) -> Path:
        return self.course.root / "assignments" / self.name

    @property
    def solution_dir(self) -> Path:
        return self.course.root / "solutions" / self.name

    @property
    def hidden_dir(self) -> Path:
        return self.course.root / "tests" / "hidden" / self.name

    @property
    def reference(self) -> Path:
        return self.solution_dir / f"{self.name}.py"

    def variants(self, kind: str) -> list[Path]:
        """The files in `alternatives` or `mistakes`."""
        return sorted((self.solution_dir / kind).glob("[!_.]*.py"))

    def given_files(self) -> dict[str, Path]:
        """The author's data files and helper modules, which student code finds beside itself."""
        generated = self._generated() | {"conftest.py"}
        is_package = (self.solution_dir / self.name).is_dir() and not self.config.imported_from
        given = {}
        for path in files_under(self.public_dir):
            name = path.relative_to(self.public_dir).as_posix()
            is_stub = is_package and name.startswith(f"{self.name}/")
            if not (name in generated or is_stub or path.match("test_*.py")):
                given[name] = path
        return given

    def _generated(self) -> set[str]:
        return {f"{self.name}.py", f"{self.name}.ipynb", "README.md"}

    def grading_files(self) -> list[Path]:
        """The files, besides grading.yml, that grading needs on another machine.

        Those are the assignment's own, shared modules, and whatever they name under tests/.
        """
        root = self.course.root
        unread = {self.public_dir / name for name in self._generated()}
        unread.add(self.solution_dir / "equivalent.yml")
        files = [*files_under(self.public_dir), *files_under(self.solution_dir)]
        files = [path for path in files if path not in unread]
        suite = files_under(self.hidden_dir, follow_links=True)
        for pattern in ("conftest.py", "tests/conftest.py", "tests/hidden/*.py"):
            suite += root.glob(pattern)
        return sorted({*files, *with_named_entries(suite, shared_test_files(root / "tests"))})

    def version(self) -> str:
        """Changes whenever a raw result could: with the suite, reference, data, settings or seed,
        and with this package, Python or the course's packages."""
        config, course = self.config, self.course.config
        files = self.grading_files()
        packages = words_in(files).union(name.partition(".")[0] for name in config.preload)
        facts = [
            (fingerprint.of_package(), fingerprint.of_environment(packages)),
            (course.seed, course.encodings, self.questions, config.limits),
            (config.preload, config.forbidden_imports, config.examples, config.look_at),
        ]
        # A suite can also come upon a file that it never names, as by listing a folder. Only
        # other assignments' folders are left out, so that writing one regrades no other.
        others = {self.hidden_dir.parent / name for name in course.assignments}
        for entry, inside in shared_test_files(self.course.root / "tests").items():
            if entry not in others:
                files += inside
        digest = hashlib.sha256(msgspec.json.encode(facts))
        for path in sorted(set(files)):
            digest.update(os.fsencode(path.relative_to(self.course.root).as_posix()))
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def ungraded(self, student: str, status: Status, reason: str) -> Result:
        """The result for work that was missing, unreadable or hit by a grader fault."""
        return ungraded(self.questions, student, status, reason)


def ungraded(
    questions: dict[str, QuestionConfig], student: str, status: Status, reason: str
) -> Result:
    score = None if status == "grader_fault" else 0.0
    blank = [
        Question(name, score, q.points, title=q.title, marked_by_staff=q.marked_by == "staff")
        for name, q in questions.items()
    ]
    return Result(student, status, score, max_total(blank), blank, reason)
