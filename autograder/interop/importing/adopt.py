"""Makes an assignment that was read from another tool part of a course."""

import io
import os
import re
import secrets
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

from autograder.checks.spec import spec_of
from autograder.course.config import read_config
from autograder.course.layout import Assignment, Course
from autograder.errors import AutograderError
from autograder.files.text import decode
from autograder.interop.importing.edit_yaml import with_key
from autograder.interop.notebook_tests.grader import ImportedGrader, open_imported_grader
from autograder.interop.notebook_tests.steps import NO_SHELL, headline
from autograder.interop.notebook_tests.suite import (
    HELD_BACK,
    NEVER_PRELOADED,
    SUITE_FILE,
    Imported,
    imports_of,
    suite_text,
)
from autograder.judges.local import load_cell_server
from autograder.judges.pool import Pool


def adopt(root: Path, name: str, tool: str, found: Imported) -> tuple[Assignment, list[str]]:
    """Add or update the assignment. Returns it, and what its author should know."""
    name = re.sub(r"[^\w .-]|^\W", "_", name)
    folders = [root / "assignments" / name, root / "tests/hidden" / name, root / "solutions" / name]
    public, hidden, solution = folders
    entry = _entry_of(root, name, folders)
    preload, absent = _packages(found)
    changes = {"imported_from": tool, "questions": found.questions}
    if set(preload) - set(entry.get("preload") or ()):
        changes["preload"] = preload
    if not entry:
        changes["limits"] = {"cpu_seconds": found.seconds}
    _set(root, name, changes)
    notes, text = found.notes[:], suite_text(found.suite).encode("utf-8")
    if (hidden / SUITE_FILE).exists() and (hidden / SUITE_FILE).read_bytes() != text:
        (hidden / SUITE_FILE).replace(hidden / f"{SUITE_FILE}.old")
        notes.append(f"Its tests changed. The earlier ones are in {SUITE_FILE}.old.")
    # A file that staff have held back stays held back.
    held = {n: d for n, d in found.given.items() if (hidden / HELD_BACK / n).exists()}
    held |= found.held_back
    files = {public / n: data for n, data in found.given.items() if n not in held}
    files |= {hidden / HELD_BACK / n: data for n, data in held.items()} | {
        hidden / SUITE_FILE: text
    }
    files |= {solution / n: data for n, data in found.solution.items()}
    public.mkdir(parents=True, exist_ok=True)
    for file in {*held, *found.solution}:
        (public / file).unlink(missing_ok=True)
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    if held:
        notes.append(f"Kept from students, and present only during tests: {', '.join(held)}.")
    if absent:
        notes.append(f"It imports packages that are not installed here: {', '.join(absent)}.")
    if found.solution:
        notes += _try_solution(root, name, found)
    return Course(root).assignment(name), notes


def _entry_of(root: Path, name: str, folders: list[Path]) -> dict[str, Any]:
    """What grading.yml says of it already. Refuses to write over anything but an earlier import."""
    entry: Any = None
    if (path := root / "grading.yml").exists():
        try:
            assignments = yaml.load(decode(path.read_bytes())[0], yaml.BaseLoader).get(
                "assignments"
            )
            entry = (assignments or {}).get(name)
        except (yaml.YAMLError, AttributeError):
            read_config(path)  # words the error
    if entry and not (isinstance(entry, dict) and entry.get("imported_from")):
        raise AutograderError(f"the course has an assignment of its own called {name}")
    for folder in () if entry else folders:
        if any(folder.glob("*")):
            raise AutograderError(f"{folder} holds files already; move them, or use another course")
    return entry or {}


def _set(root: Path, name: str, changes: dict[str, Any]) -> None:
    path = root / "grading.yml"
    text = f'# Secret: keep this file from students.\nseed: "{secrets.token_hex(16)}"\n'
    text = decode(path.read_bytes())[0] if path.exists() else text
    if not isinstance(yaml.compose(text, yaml.BaseLoader), yaml.MappingNode):
        read_config(path)
    for key, value in changes.items():
        text = with_key(text, ["assignments", name, key], value)
    root.mkdir(parents=True, exist_ok=True)
    draft = root / ".grading.yml"
    try:
        draft.write_bytes(text.encode("utf-8"))
        read_config(draft)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        os.replace(draft, path.resolve())
    except AutograderError as error:
        raise AutograderError(str(error).replace(str(draft), str(path))) from None
    finally:
        draft.unlink(missing_ok=True)


def _packages(found: Imported) -> tuple[list[str], list[str]]:
    """What is worth importing once for the whole class, and what is not installed."""
    files = found.given | found.held_back | found.solution
    helpers = [data.decode("latin-1") for name, data in files.items() if name.endswith(".py")]
    local = {part.removesuffix(".py") for name in files for part in name.split("/")}
    written = re.findall(r"%%(?:writefile|file) +(\w+)", "\n".join(found.code))
    preload, absent, declared = [], list[str](), bool(found.suite.needs)
    for module in sorted(imports_of("\n".join(found.code + helpers))):
        package = module.partition(".")[0]
        if not declared and package not in (*local, *written, "otter", *sys.stdlib_module_names):
            found.suite.needs = sorted({*found.suite.needs, package})
        if package in (*local, *written, *NEVER_PRELOADED):
            continue
        try:
            quiet = io.StringIO()
            with redirect_stdout(quiet), redirect_stderr(quiet):
                file = getattr(import_module(module), "__file__", None)
            if file and ("-packages" in file or package in sys.stdlib_module_names):
                preload.append(module)
        except (Exception, SystemExit):  # `from numpy import array` names no module
            absent += [package] * (package not in sys.modules and package not in absent)
    return [m for m in preload if not any(other.startswith(f"{m}.") for other in preload)], absent


def _try_solution(root: Path, name: str, found: Imported) -> list[str]:
    """Grade the author's notebooks. What only the sandbox makes fail is left to staff."""
    spec = spec_of(Course(root).assignment(name))
    with Pool(open_imported_grader, spec, 1, None, load_cell_server) as judges:
        try:
            result = judges.call(ImportedGrader.run, "", found.solution).result()[0]
        except AutograderError as error:
            return [f"Its own solution could not be graded: {error}"]
    notes = [f"Its own solution was not read: {result.reason}"] if result.reason else []
    for question in result.questions:
        failed = [check.detail for check in question.checks if check.verdict != "passed"]
        if failed and question.max_score:
            notes.append(f"Its own solution fails {question.name}: {headline(failed[-1])}")
            if NO_SHELL in failed[-1] or "PermissionError" in " ".join(failed + result.notes):
                notes.append(f"The sandbox may be the cause, so staff mark {question.name}.")
                by_staff = {"points": question.max_score, "marked_by": "staff"}
                found.questions[question.name] = by_staff
                _set(root, name, {"questions": found.questions})
    return notes + result.notes[:3] if notes else []
