"""Reads an otter bundle, or a notebook that carries its tests, through otter's own classes."""

import ast
import io
import json
import re
import sys
import tempfile
import zipfile
import zlib
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import Any

import msgspec
import nbformat
from otter.run import AutograderConfig
from otter.test_files import ExceptionTestFile, OKTestFile, test_case

from autograder.course.config import RESERVED_COLUMNS
from autograder.errors import AutograderError
from autograder.files.submission import Files, write_files
from autograder.files.text import decode
from autograder.interop.importing import otter_files
from autograder.interop.importing.imported import Imported, marked_by_staff
from autograder.interop.importing.otter_notebooks import Notebooks, as_nbformat, handout_cells
from autograder.interop.notebook_tests.suite import ImportedSuite, OtterCase, OtterTestFile

MAX_BYTES = 2 * 10**9  # unpacked
_NO_NOTEBOOK = (
    "No notebook was found, so questions that staff mark are left out, and honest work is more "
    "likely to be held. Give the master or the solution with --notebook."
)
_GUESSED = (
    "The notebook does not say what the questions that staff mark are worth, so each has 1 point. "
    "Change that in grading.yml, or give the master with --notebook."
)


def read_otter(path: Path, notebook: Path | None = None) -> Imported:
    """Read an otter assignment. Raises AutograderError if the assignment cannot be adopted."""
    path, named = path.resolve(), [notebook.resolve()] if notebook else []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if path.suffix.lower() == ".ipynb":
            return _read(path.parent, [path, *named, *_made_with(path.parent)], scratch)
        root = path
        if not path.is_dir():
            root = scratch / "bundle"
            _unzip(path, root)
        root = _without_wrappers(root)
        inside = sorted([*root.glob("*.ipynb"), *root.glob("files/*.ipynb")])
        near = _made_with(path if path.is_dir() else path.parent)
        return _read(root, [*named, *inside, *near], scratch)


def _unzip(path: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise AutograderError(f"it unpacks to more than {MAX_BYTES // 10**9} GB")
            archive.extractall(folder, [n for n in archive.namelist() if "__MACOSX" not in n])
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise AutograderError(f"it is not a zip file that can be read ({error})") from None


def _without_wrappers(root: Path) -> Path:
    inside = list(root.glob("[!.]*"))
    if len(inside) == 1 and inside[0].is_dir() and inside[0].name != "tests":
        return _without_wrappers(inside[0])
    return root


def _made_with(folder: Path) -> list[Path]:
    """If `otter assign` wrote this folder: the solution, the handout and the master."""
    if folder.name not in ("autograder", "student"):
        return []
    made = [*folder.parent.glob("autograder/*.ipynb"), *folder.parent.glob("student/*.ipynb")]
    masters = [folder.parent.parent / path.name for path in made]
    return [path for path in dict.fromkeys(made + masters) if path.is_file()]


def _read(root: Path, notebook_paths: list[Path], scratch: Path) -> Imported:
    config = _config(root / "otter_config.json")
    if config.lang != "python" or any(root.glob("tests/*.[Rr]")):
        raise AutograderError("it is in R, not Python")
    notebooks = Notebooks()
    for path in dict.fromkeys(notebook_paths):
        notebooks.add(path, scratch)
    notebooks.complete()
    if notebooks.settings and not (root / "otter_config.json").exists():
        config = notebooks.settings
    tests = _tests(root, notebooks)
    suite = ImportedSuite(
        assignment_name=config.assignment_name or "",
        seed=config.seed,
        seed_variable=config.seed_variable or "",
        score_threshold=config.score_threshold,
    )
    found = Imported(suite, code=notebooks.code)
    code = "\n".join([*found.code, *map(str, tests.values())])
    data = otter_files.data_files(root, code, notebooks)
    _read_tests(tests, data, scratch / "work", suite)
    secret = otter_files.held_back(data, suite, notebooks)
    found.held_back = {name: content for name, content in data.items() if name in secret}
    found.given = {name: content for name, content in data.items() if name not in secret}
    for file in suite.checks.values():
        found.code += [file.setup, *(case.code for case in file.cases)]
    points = {f.question: sum(case.points for case in f.cases) for f in suite.checks.values()}
    scale = config.points_possible / (sum(points.values()) or 1) if config.points_possible else 1
    found.questions = {name: round(value * scale, 8) for name, value in points.items()}
    _add_notebooks(notebooks, found)
    if config.plugins:
        found.notes.append("Its otter plugins are not run here.")
    if config.grade_from_log:
        found.notes.append("It was graded from otter's log. Here the notebook is run instead.")
    return found


def _tests(root: Path, notebooks: Notebooks) -> dict[str, Any]:
    """By name: the text of a file, or an OK-format dictionary."""
    files = [path for path in sorted(root.glob("tests/*.py")) if path.stem != "__init__"]
    if files:
        return {path.stem: decode(path.read_bytes())[0] for path in files}
    if notebooks.tests:
        return dict(sorted(notebooks.tests.items()))
    raise AutograderError("it has no tests/*.py, and no notebook with tests")


def _add_notebooks(notebooks: Notebooks, found: Imported) -> None:
    found.suite.handout, guessed = handout_cells(notebooks)
    for cell in found.suite.handout:
        if cell.question:
            while cell.question in found.questions or cell.question in RESERVED_COLUMNS:
                cell.question += ".written"
            found.questions[cell.question] = marked_by_staff(cell.points)
    if notebooks.solution:
        for solved in notebooks.solution.cells:
            solved.outputs = []
        text = nbformat.v4.writes(as_nbformat(notebooks.solution))
        found.solution["solution.ipynb"] = text.encode("utf-8", "replace")
    if not notebooks.handout:
        found.notes.append(_NO_NOTEBOOK)
    if guessed:
        found.notes.append(_GUESSED)


def _config(path: Path) -> AutograderConfig:
    try:
        config = AutograderConfig(json.loads(decode(path.read_bytes())[0]) if path.exists() else {})
        numbers = config.seed, config.score_threshold, config.points_possible
        msgspec.convert(numbers, tuple[int | None, float | None, float | None])
        return config
    except Exception as error:
        raise AutograderError(f"otter cannot read its {path.name}: {error}") from None


def _read_tests(tests: dict[str, Any], data: Files, folder: Path, suite: ImportedSuite) -> None:
    """A test file is a program, which may want the data files beside it."""
    folder.mkdir()
    write_files(folder, data)
    sys.path.insert(0, str(folder))
    try:
        for name, test in tests.items():
            try:
                with chdir(folder), redirect_stdout(io.StringIO()):
                    file = _case_file(test)
            except Exception as error:
                raise AutograderError(f"otter cannot read the test {name}: {error!r}") from None
            taken = [other.question for other in suite.checks.values()]
            if file.question in (*taken, *RESERVED_COLUMNS):
                file.question = f"{file.question}.{name}"
            suite.checks[name] = file
    finally:
        sys.path.remove(str(folder))


def _case_file(test: str | dict[str, Any]) -> OtterTestFile:
    names: dict[str, Any] = {}
    if isinstance(test, str):
        exec(test, names)
    else:
        names["test"] = test
    functions = [name for name, value in names.items() if isinstance(value, test_case)]
    if names.get("OK_FORMAT", not functions):  # otter 3 and earlier did not say
        file, setup = OKTestFile.from_spec(names["test"]), ""
        bodies = [("", case.body) for case in file.test_cases]
    else:
        file = ExceptionTestFile.from_string(str(test))
        setup, code = _split(str(test), functions)
        bodies = [(name, code.get(name, "")) for name in functions]
    cases = [
        OtterCase(str(c.name), c.points, bool(c.hidden), body, function, c.failure_message or "")
        for c, (function, body) in zip(file.test_cases, bodies, strict=True)
    ]
    return OtterTestFile(str(file.name), cases, setup, bool(file.all_or_nothing))


def _split(source: str, functions: list[str]) -> tuple[str, dict[str, str]]:
    """Take each case out of its file, so that a hidden one need not travel with the rest."""
    lines, code = re.split(r"\r\n?|\n", source), dict[str, str]()
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.FunctionDef) and node.name in functions and node.decorator_list:
            span = slice(node.decorator_list[0].lineno - 1, node.end_lineno)
            code.setdefault(node.name, "\n".join(lines[span]) + "\n")
            del lines[span]
    return "\n".join(lines).strip() + "\n", code
