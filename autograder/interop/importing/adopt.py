"""Makes an assignment that was read from another tool part of a course."""

import re
import secrets
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from autograder.course.config import read_config
from autograder.course.layout import Assignment, Course
from autograder.errors import AutograderError
from autograder.files.atomic import replacing
from autograder.files.submission import write_files
from autograder.files.text import decode
from autograder.interop.importing.edit_yaml import with_key
from autograder.interop.importing.imported import Imported, marked_by_staff
from autograder.interop.importing.try_solution import LONGEST, try_solution
from autograder.interop.notebook_tests.suite import HELD_BACK, SUITE_FILE, suite_text
from autograder.loading.imports import packages_of

_USUAL_SECONDS = 60  # for a cell, where the course sets no limit
_MARGIN = 10  # times the solution's slowest cell, for slower answers and slower machines


def adopt(root: Path, name: str, tool: str, found: Imported) -> tuple[Assignment, list[str]]:
    """Add or update the assignment. Returns it, and what its author should know."""
    name = re.sub(r"[^\w .-]|^\W", "_", name)
    is_new = not _is_earlier_import(root, name)
    changes: dict[str, Any] = {"imported_from": tool, "questions": found.questions}
    if is_new:
        changes["limits"] = {"cpu_seconds": found.seconds or _USUAL_SECONDS}
    _set(root, name, changes)
    assignment = Course(root).assignment(name)
    notes = found.notes + _write(assignment, found)
    absent = _absent_packages(found)
    if absent:
        notes.append(f"It imports packages that are not installed here: {', '.join(absent)}.")
    try:
        trial = try_solution(assignment)
    except AutograderError as error:
        return assignment, [*notes, f"Its own solution could not be graded: {error}"]
    notes += trial.notes
    for question in trial.refused:
        notes.append(f"The sandbox may be the cause, so staff mark {question}.")
        found.questions[question] = marked_by_staff(assignment.questions[question].points)
    if trial.refused:
        _set(root, name, {"questions": found.questions})
    needed = min(round(_MARGIN * trial.slowest), _MARGIN * LONGEST)
    limit = assignment.config.limits.cpu_seconds or 0
    if needed > limit and (is_new or trial.slowest > limit / 2):
        _set(root, name, {"limits.cpu_seconds": needed})
        notes.append(f"Its slowest cell takes {trial.slowest:.0f} s, so each may take {needed} s.")
    return Course(root).assignment(name), notes


def _is_earlier_import(root: Path, name: str) -> bool:
    """Raises AutograderError if the name is taken by anything else."""
    path, entry = root / "grading.yml", None
    if path.exists():
        try:
            document = yaml.load(decode(path.read_bytes())[0], yaml.BaseLoader)
            entry = (document.get("assignments") or {}).get(name)
        except (yaml.YAMLError, AttributeError):
            read_config(path)  # words the error
    if isinstance(entry, dict) and entry.get("imported_from"):
        return True
    if entry:
        raise AutograderError(f"the course has an assignment of its own called {name}")
    for folder in (root / place / name for place in ("assignments", "tests/hidden", "solutions")):
        if any(folder.glob("*")):
            raise AutograderError(f"{folder} holds files already; move them, or use another course")
    return False


def _set(root: Path, name: str, changes: dict[str, Any]) -> None:
    """Change these keys of the assignment's entry, unless grading.yml would then be invalid."""
    path = root / "grading.yml"
    text = f'# Secret: keep this file from students.\nseed: "{secrets.token_hex(16)}"\n'
    if path.exists():
        text = decode(path.read_bytes())[0]
    if not isinstance(yaml.compose(text, yaml.BaseLoader), yaml.MappingNode):
        read_config(path)  # words the error
    for key, value in changes.items():
        text = with_key(text, ["assignments", name, *key.split(".")], value)
    root.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(text.encode("utf-8"))
        try:
            read_config(draft)
        except AutograderError as error:
            raise AutograderError(str(error).replace(str(draft), str(path))) from None


def _write(assignment: Assignment, found: Imported) -> list[str]:
    """Write the tests, the data and the solution. Returns notes for the author."""
    public, hidden, notes = assignment.public_dir, assignment.hidden_dir, []
    text, suite_file = suite_text(found.suite).encode("utf-8"), hidden / SUITE_FILE
    if suite_file.exists() and suite_file.read_bytes() != text:
        suite_file.replace(hidden / f"{SUITE_FILE}.old")
        notes.append(f"Its tests changed. The earlier ones are in {SUITE_FILE}.old.")
    # A file that is held back stays so, as staff may have moved it there.
    held = {n: data for n, data in found.given.items() if (hidden / HELD_BACK / n).exists()}
    held |= found.held_back
    public.mkdir(parents=True, exist_ok=True)
    for file in {*held, *found.solution}:
        (public / file).unlink(missing_ok=True)
    write_files(public, {name: data for name, data in found.given.items() if name not in held})
    write_files(hidden / HELD_BACK, held)
    write_files(hidden, {SUITE_FILE: text})
    write_files(assignment.solution_dir, found.solution)
    if held:
        notes.append(f"Kept from students, and present only during tests: {', '.join(held)}.")
    return notes


def _absent_packages(found: Imported) -> list[str]:
    files = found.given | found.held_back | found.solution
    helpers = [data.decode("latin-1") for name, data in files.items() if name.endswith(".py")]
    code = "\n".join(found.code + helpers)
    local = {part.removesuffix(".py") for name in files for part in name.split("/")}
    local.update(re.findall(r"%%(?:writefile|file) +(\w+)", code))
    packages = packages_of(code) - local - sys.stdlib_module_names
    return sorted(name for name in packages if name not in sys.modules and not find_spec(name))
