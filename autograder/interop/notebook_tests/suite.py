"""An imported assignment's tests, as they are kept in tests/hidden/NAME/tests.yml."""

import re
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml
from msgspec import Struct

from autograder.course.config import Points
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.files.text import decode

SUITE_FILE = "tests.yml"
HELD_BACK = "files"  # beside it: files that are in the working folder only while a test runs
# They start threads, which a fork would lose; or act when imported; or are stood in for.
NEVER_PRELOADED = {
    "jax", "keras", "tensorflow", "torch", "polars", "antigravity", "this", "turtle", "tkinter",
    "__future__", "__main__", "otter", "autograder", "IPython", "pip",
}  # fmt: skip

_IMPORT = re.compile(r"^[ \t>.]*(?:from +(\w[\w.]*) +)?import +\(?([\w., *]+)", re.MULTILINE)


class _Entry(Struct, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Cell(_Entry):
    """A cell of an nbgrader notebook. `given` and `test` cells replace the student's copy."""

    kind: Literal["plain", "given", "answer", "test", "task"]
    id: str = ""
    question: str = ""
    points: Points = 0
    prose: bool = False
    released: str = ""
    with_hidden: str = ""  # what is run, if that is more than students were given


class OtterCase(_Entry):
    """One of otter's cases: a doctest, or the code that defines `function`."""

    name: str
    points: Points
    hidden: bool
    code: str
    function: str = ""
    failure_message: str = ""


class OtterTestFile(_Entry):
    question: str
    cases: list[OtterCase]
    setup: str = ""  # runs once before its functions
    all_or_nothing: bool = False


class Suite(_Entry):
    needs: list[str] = []  # packages that students may count on
    notebooks: dict[str, list[Cell]] = {}  # nbgrader's, by file name
    checks: dict[str, OtterTestFile] = {}  # otter's, by the name that `grader.check` is given
    assignment_name: str = ""
    seed: int | None = None
    seed_variable: str = ""
    score_threshold: float | None = None


class Imported(Struct):
    """One assignment, read from another tool and not yet part of a course."""

    suite: Suite
    questions: dict[str, Any]  # as in grading.yml
    seconds: float
    code: list[str]  # all the author's, to see what it imports
    given: Files = {}
    held_back: Files = {}
    solution: Files = {}
    notes: list[str] = []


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


def suite_text(suite: Suite) -> str:
    plain = msgspec.to_builtins(suite)
    return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)


def read_suite(hidden_dir: Path) -> Suite:
    path = hidden_dir / SUITE_FILE
    try:
        text = decode(path.read_bytes())[0]
        return msgspec.convert(
            yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), Suite
        )
    except FileNotFoundError:
        raise AutograderError(f"{path} is missing. Import the assignment again.") from None
    except (AutograderError, yaml.YAMLError, msgspec.ValidationError) as error:
        raise AutograderError(f"{path}: {error}") from None


def imports_of(code: str) -> set[str]:
    """Every dotted name that might be a module. The code may hold magics, doctests or errors."""
    found = set()
    for package, names in _IMPORT.findall(code):
        found |= {package} | {
            f"{package}.{name.split()[0]}".lstrip(".") for name in names.split(",") if name.strip()
        }
    return found - {""}


def uses(code: str, file: str) -> bool:
    """Whether the code names this file, or imports it."""
    modules = {f"{module.rpartition('.')[2]}.py" for module in imports_of(code)}
    return Path(file).name in code or Path(file).name in modules


def every_file(folder: Path) -> dict[str, Path]:
    """With dot files, which the other tools hand out too, but without caches."""
    return {
        path.relative_to(folder).as_posix(): path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and {"__pycache__", ".ipynb_checkpoints", ".git"}.isdisjoint(path.relative_to(folder).parts)
    }
