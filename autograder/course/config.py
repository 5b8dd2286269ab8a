"""grading.yml: its keys, and validation that names the key and the valid choices."""

import codecs
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import yaml
from msgspec import Meta, Struct
from msgspec import inspect as types

from autograder.course.policy import Policy, zone
from autograder.errors import AutograderError, unknown
from autograder.files.text import ENCODINGS, decode

Positive = Annotated[float, Meta(gt=0, le=1e6)]
Count = Annotated[int, Meta(gt=0, le=1_000_000)]
Points = Annotated[float, Meta(ge=0, le=1e6)]

MAX_BYTES, MAX_DEPTH = 5_000_000, 20
_STRAYS = {
    "\t": "a tab, and YAML is indented with spaces only",
    "\xa0": "a no-break space, as text pasted from a web page can",
    "```": "a Markdown fence (```), which is not part of the YAML",
}
RESERVED_COLUMNS = ("student", "status", "score", "max_score")  # of grades.csv


class Limits(Struct, frozen=True):
    cpu_seconds: Positive | None = None  # per check; by default it follows the reference's time
    memory_mb: Count = 1024
    disk_mb: Count = 64


class Uploads(Struct, frozen=True):
    """What `serve` accepts from one student."""

    attempts: Count = 10
    per_hour: Count = 5
    size_mb: Positive = 20


class QuestionConfig(Struct, frozen=True):
    points: Points
    title: str = ""
    marked_by: Literal["tests", "staff"] = "tests"
    answer: Literal["text", "figure"] = "text"  # what staff are shown
    depends_on: list[str] = []


class AssignmentConfig(Policy, kw_only=True, frozen=True):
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
    seed: Annotated[str, Meta(min_length=1)]
    assignments: dict[str, AssignmentConfig]
    course: str = ""
    timezone: str | None = None
    encodings: list[str] = msgspec.field(default_factory=lambda: list(ENCODINGS))


class _Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """Keeps every scalar as typed: YAML's own guesses turn the id 0123 into 83, `no` into False."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is repeated", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise AutograderError(f"it is larger than {MAX_BYTES // 10**6} MB")
        text, depth = decode(path.read_bytes())[0], 0
        for event in yaml.parse(text, _Loader):  # libyaml overflows its stack instead of refusing
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise AutograderError(f"it is nested more than {MAX_DEPTH} deep")
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        strays = "".join(f" The file holds {why}." for s, why in _STRAYS.items() if s in text)
        raise AutograderError(f"{path}{line}: {error.problem}.{strays}") from None
    except (AutograderError, yaml.YAMLError, OSError, RecursionError) as error:
        raise AutograderError(f"{path}: {error}") from None


def read_config(path: Path) -> CourseConfig:
    if not path.exists():
        raise AutograderError(
            f"There is no grading.yml in {path.parent}. Run this in a course folder, "
            "pass --course DIR, or start a course with `autograder init DIR`."
        )
    raw = read_yaml(path)
    try:
        config = _convert(raw, types.type_info(CourseConfig), "")
        _cross_check(config)
    except AutograderError as error:
        raise AutograderError(f"{path}: {error}") from None
    return config


def _convert(raw: Any, kind: types.Type, where: str) -> Any:
    """Build the struct bottom up, so that each error carries the full name of its key."""

    def refuse(problem: object) -> AutograderError:
        return AutograderError(f"{where.lstrip('.')}: {problem}" if where else str(problem))

    options = kind.types if isinstance(kind, types.UnionType) else (kind,)
    for option in options:
        if isinstance(option, types.DictType) and isinstance(raw, dict):
            return {k: _convert(v, option.value_type, f"{where}.{k}") for k, v in raw.items()}
        if isinstance(option, types.LiteralType) and raw not in option.values:
            raise refuse(unknown("value", raw, map(str, option.values)))
        if isinstance(option, types.StructType) and isinstance(raw, dict):
            fields = {field.encode_name: field.type for field in option.fields}
            for key in raw.keys() - fields.keys():
                raise refuse(unknown("key", key, fields))
            values = {
                key: _convert(value, fields[key], f"{where}.{key}")
                for key, value in raw.items()
                if value not in ("", "~", "null")
            }
            try:
                return msgspec.convert(values, option.cls, strict=False)
            except msgspec.ValidationError as error:
                problem, _, key = str(error).partition(" - at `$")
                where += key.rstrip("`")
                raise refuse(problem.replace("Object missing required field", "needs")) from None
        if isinstance(option, types.ListType) and isinstance(raw, str):
            return [item.strip() for item in raw.split(",")]
        if isinstance(option, types.BoolType) and isinstance(raw, str):
            words = yaml.constructor.SafeConstructor.bool_values
            if raw.lower() not in words:
                raise refuse(unknown("value", raw, ["true", "false"]))
            return words[raw.lower()]
    if isinstance(raw, str) and any(isinstance(o, types.FloatType) for o in options):
        try:
            return float(raw)
        except ValueError:
            if not any(isinstance(o, types.StrType) for o in options):
                raise refuse(f"expected a number such as 2.5, not {raw!r}") from None
    if isinstance(kind, types.StructType):
        raise refuse(f"expected the keys {', '.join(f.encode_name for f in kind.fields)}")
    if isinstance(kind, types.DictType):
        raise refuse("expected `name: value` entries")
    return raw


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
