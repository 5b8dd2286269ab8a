"""grading.yml: its keys, and validation that names the key and the valid choices."""

import codecs
import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec import inspect as types

from autograder.course.convert import convert
from autograder.course.policy import Policy, zone
from autograder.errors import AutograderError, unknown
from autograder.files.text import ENCODINGS
from autograder.files.yaml_file import read_yaml

Positive = Annotated[float, Meta(gt=0, le=1e6)]
Count = Annotated[int, Meta(gt=0, le=1_000_000)]
Points = Annotated[float, Meta(ge=0, le=1e6)]

RESERVED_COLUMNS = ("student", "status", "score", "max_score")  # of grades.csv


class Limits(Struct, frozen=True):
    """What student code may use: an assignment's `limits:`."""

    cpu_seconds: Positive | None = None  # per check; by default it follows the reference's time
    memory_mb: Count = 1024
    disk_mb: Count = 64


class Uploads(Struct, frozen=True):
    """What `serve` accepts from one student."""

    attempts: Count = 10
    per_hour: Count = 5
    size_mb: Positive = 20


class QuestionConfig(Struct, frozen=True):
    """One entry of an assignment's `questions:`."""

    points: Points
    title: str = ""
    marked_by: Literal["tests", "staff"] = "tests"
    answer: Literal["text", "figure"] = "text"  # what staff are shown
    depends_on: list[str] = []


class AssignmentConfig(Policy, kw_only=True, frozen=True):
    """One entry of `assignments:`. Its keys for deadlines and groups are Policy's."""

    questions: dict[str, Points | QuestionConfig]
    title: str = ""
    limits: Limits = Limits()
    preload: list[str] = []
    forbidden_imports: list[str] = []
    release_details: bool = False
    examples: bool = False  # show a failing call, on practice inputs
    look_at: bool = True  # point to the line that is at fault
    uploads: Uploads = Uploads()
    imported_from: Literal["nbgrader", "otter"] | None = None


class CourseConfig(Struct, frozen=True):
    """All of grading.yml."""

    seed: Annotated[str, Meta(min_length=1)]
    assignments: dict[str, AssignmentConfig]
    course: str = ""
    timezone: str | None = None
    encodings: list[str] = msgspec.field(default_factory=lambda: list(ENCODINGS))


def read_config(path: Path) -> CourseConfig:
    if not path.exists():
        raise AutograderError(
            f"There is no grading.yml in {path.parent}. Run this in a course folder, "
            "pass --course DIR, or start a course with `autograder init DIR`."
        )
    raw = read_yaml(path)
    try:
        config = convert(raw, types.type_info(CourseConfig))
        _cross_check(config)
    except AutograderError as error:
        raise AutograderError(f"{path}: {error}") from None
    return config


def _cross_check(config: CourseConfig) -> None:
    for encoding in config.encodings:
        try:
            codecs.lookup(encoding)
        except LookupError:
            raise AutograderError(f"encodings: Python has no encoding {encoding!r}") from None
    zone(config.timezone)
    for name, assignment in config.assignments.items():
        where = f"assignments.{name}"
        if not re.fullmatch(r"\w[\w .-]*", name):
            raise AutograderError(f"{where}: use only letters, digits, `_` and `-` in the name")
        if not assignment.questions:
            raise AutograderError(f"{where}.questions: list at least one question")
        try:
            assignment.check(config.timezone)
        except AutograderError as error:
            raise AutograderError(f"{where}.{error}") from None
        _check_questions(assignment, f"{where}.questions")


def _check_questions(assignment: AssignmentConfig, where: str) -> None:
    earlier: list[str] = []
    for key, question in assignment.questions.items():
        if key in RESERVED_COLUMNS:
            raise AutograderError(f"{where}: {key!r} is a column of grades.csv")
        if isinstance(question, QuestionConfig):
            if question.answer == "figure" and question.marked_by != "staff":
                raise AutograderError(f"{where}.{key}: a figure needs `marked_by: staff`")
            for needed in question.depends_on:
                if needed not in earlier:
                    problem = unknown("earlier question", needed, earlier)
                    raise AutograderError(f"{where}.{key}.depends_on: {problem}")
        earlier.append(key)
