"""An imported assignment's tests, as they are kept in tests/hidden/NAME/tests.yml."""

import re
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml
from msgspec import Struct
from msgspec.structs import replace

from autograder.course.config import Points
from autograder.errors import AutograderError
from autograder.files.text import decode
from autograder.loading.imports import imports_of

SUITE_FILE = "tests.yml"
HELD_BACK = "files"  # beside it: files that are in the working folder only while a test runs
OPENING = 80  # characters kept of the author's prose, to know it again


class _Entry(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A part of tests.yml. Staff may edit the file, so a misspelt key is refused."""


class ReleasedCell(_Entry):
    """A cell of the notebook that students were given.

    `given` and `test` cells replace the student's copy. Staff mark what is written below a `task`.
    """

    kind: Literal["plain", "given", "answer", "test", "task"]
    id: str = ""
    question: str = ""
    points: Points = 0
    prose: bool = False
    released: str = ""
    with_hidden: str = ""  # what is run, if that is more than students were given
    length: int = 0  # of prose whose opening alone is in `released`

    @property
    def locked(self) -> bool:
        return self.kind in ("given", "test")

    def opens(self, text: str) -> bool:
        """Whether a student's cell begins as this one does."""
        return text.strip().startswith(self.released.strip())

    def shortened(self, characters: int = OPENING) -> "ReleasedCell":
        """For prose, which need only be recognised."""
        text = self.released.strip()
        return replace(self, released=text[:characters], length=len(text))


class OtterCase(_Entry):
    """One of otter's cases: a doctest, or the code that defines `function`."""

    name: str
    points: Points
    hidden: bool
    code: str
    function: str = ""
    failure_message: str = ""


class OtterTestFile(_Entry):
    """The cases of one question."""

    question: str
    cases: list[OtterCase]
    setup: str = ""  # runs once before its functions
    all_or_nothing: bool = False


class ImportedSuite(_Entry):
    """All of tests.yml."""

    needs: list[str] = []  # unused; earlier imports wrote it
    notebooks: dict[str, list[ReleasedCell]] = {}  # nbgrader's, by file name
    checks: dict[str, OtterTestFile] = {}  # otter's, by the name that `grader.check` is given
    handout: list[ReleasedCell] = []  # otter's notebook for students, if `import` was given one
    assignment_name: str = ""
    seed: int | None = None
    seed_variable: str = ""
    score_threshold: float | None = None


class Released:
    """Tells the cells that a student was given from those that they wrote or changed."""

    def __init__(self, cells: list[ReleasedCell]) -> None:
        self._texts = {(cell.released.strip(), cell.length) for cell in cells} | {("", 0)}
        self._sizes = {len(cell.released) for cell in cells if cell.length}
        self._openings = {
            cell.released.strip()
            for cell in cells
            if cell.prose and cell.kind != "answer" and not cell.length
        }

    def __contains__(self, text: str) -> bool:
        text = text.strip()
        if (text, 0) in self._texts or text[:OPENING].strip() in self._openings:
            return True
        return any((text[:size].strip(), len(text)) in self._texts for size in self._sizes)


class _Dumper(yaml.SafeDumper):
    """Writes code as a block, so that it reads as code."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        if not re.sub(r"[\t\n]", "", value).isprintable():
            return super().represent_scalar(tag, value, '"')
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)

    def analyze_scalar(self, scalar: str) -> Any:
        analysis = super().analyze_scalar(scalar)
        # PyYAML would escape the whole of any code that has a tab, or a space at a line's end.
        analysis.allow_block |= bool(re.match(r"[ \n]*\S", scalar))
        return analysis


def suite_text(suite: ImportedSuite) -> str:
    plain = msgspec.to_builtins(suite)
    return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)


def read_suite(hidden_dir: Path) -> ImportedSuite:
    path = hidden_dir / SUITE_FILE
    try:
        text = decode(path.read_bytes())[0]
        return msgspec.convert(
            yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), ImportedSuite
        )
    except FileNotFoundError:
        raise AutograderError(f"{path} is missing. Import the assignment again.") from None
    except (AutograderError, yaml.YAMLError, msgspec.ValidationError) as error:
        raise AutograderError(f"{path}: {error}") from None


def uses(code: str, file: str) -> bool:
    """Whether the code names this file, or imports it."""
    modules = {f"{part}.py" for module in imports_of(code) for part in module.split(".")}
    return Path(file).name in code or Path(file).name in modules


def every_file(folder: Path) -> dict[str, Path]:
    """With dot files, which the other tools hand out too, but without caches."""
    return {
        path.relative_to(folder).as_posix(): path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and {"__pycache__", ".ipynb_checkpoints", ".git"}.isdisjoint(path.relative_to(folder).parts)
    }
