"""Reads the assignments of an nbgrader course, through nbgrader's own preprocessors."""

import copy
import io
import logging
import re
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import preprocessors, utils
from nbgrader.coursedir import CourseDirectory
from nbgrader.nbgraderformat import MetadataValidator
from traitlets.config import Config, PyFileConfigLoader

from autograder.course.config import RESERVED_COLUMNS
from autograder.errors import AutograderError
from autograder.files.text import decode
from autograder.interop.importing.imported import Imported, marked_by_staff
from autograder.interop.notebook_tests.suite import ImportedSuite, ReleasedCell, every_file, uses

_NO_TIMEOUT = 600  # seconds, for a course that turned nbgrader's limit off
_SECRET = re.compile(rb"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)")
_QUIET = logging.Logger("nbgrader", logging.CRITICAL + 1)


class NbgraderCourse:
    """The folder that holds nbgrader_config.py and source/."""

    def __init__(self, root: Path) -> None:
        self.root, self.config = root.resolve(), Config()
        if (self.root / "nbgrader_config.py").exists():
            sys.path.insert(0, str(self.root))
            try:
                with chdir(self.root), redirect_stdout(io.StringIO()):
                    self.config = PyFileConfigLoader("nbgrader_config.py", ".").load_config()
            except Exception as error:
                raise AutograderError(f"{root / 'nbgrader_config.py'} fails: {error}") from None
            finally:
                sys.path.remove(str(self.root))
        self.config.CourseDirectory.root = str(self.root)  # it often names another machine's folder
        self.layout = CourseDirectory(config=self.config, log=_QUIET)
        source = self.root / self.layout.source_directory
        self.folders = sorted(
            folder
            for folder in source.glob("[!.]*")
            if folder.is_dir() and any(folder.rglob("*.ipynb"))
        )
        if not self.folders:
            raise AutograderError(
                f"There is no {source}/ASSIGNMENT/*.ipynb. Name the course's top folder."
            )

    def read(self, folder: Path) -> Imported:
        """Read one assignment. Raises AutograderError if the assignment cannot be adopted."""
        timeout = preprocessors.Execute(config=self.config, log=_QUIET).timeout or 0
        found = Imported(ImportedSuite(), timeout if timeout > 0 else _NO_TIMEOUT)
        editable = self.config.Autograde.get("exclude_overwriting", {}).get(folder.name, [])
        kept = set(utils.find_all_files(str(folder), self.layout.ignore))
        for name, path in every_file(folder).items():
            if str(path) not in kept:
                continue
            if name in editable:
                found.solution[name] = path.read_bytes()
            elif path.suffix != ".ipynb":
                found.given[name] = path.read_bytes()
            elif path.parent == folder:
                try:
                    with chdir(self.root):
                        self._notebook(path, found)
                except Exception as error:  # nbgrader raises every kind
                    problem = re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip().partition("\n")[0]
                    raise AutograderError(f"{name}: {problem[:200] or repr(error)}") from None
        _hold_back_solutions(found)
        _name_questions(found)
        return found

    def _notebook(self, path: Path, found: Imported) -> None:
        """Add one source notebook, as nbgrader would release it."""
        notebook = _read(path)
        kernel = notebook.metadata.setdefault("kernelspec", {})
        language = kernel.get("language") or notebook.metadata.get("language_info", {}).get("name")
        language = language or ("R" if kernel.get("name") == "ir" else "python")
        if not language.lower().startswith("python"):
            raise AutograderError(f"it is in {language}, not Python")
        notebook.metadata.kernelspec = {"name": "python3", "language": "python", "display_name": ""}
        ends = preprocessors.IncludeHeaderFooter(config=self.config, log=_QUIET)
        if ends.header:  # not through nbgrader, which would refuse one in an older schema
            notebook.cells[:0] = _read(Path(ends.header)).cells
        if ends.footer:
            notebook.cells += _read(Path(ends.footer)).cells
        MetadataValidator().validate_nb(notebook)
        self._expand_autotests(notebook, path.parent)
        solution = self._apply(notebook, "ClearOutput")
        whole = self._apply(solution, "ClearSolutions")
        released = self._apply(whole, "ClearHiddenTests", "ClearMarkScheme")
        found.suite.notebooks[path.name] = list(map(_cell, whole.cells, released.cells))
        found.solution[path.name] = nbformat.v4.writes(solution).encode("utf-8", "replace")
        found.code += [cell.source for cell in solution.cells if cell.cell_type == "code"]

    def _apply(self, notebook: Any, *names: str) -> Any:
        notebook = copy.deepcopy(notebook)
        for name in names:
            getattr(preprocessors, name)(config=self.config, log=_QUIET).preprocess(notebook, {})
        return notebook

    def _expand_autotests(self, notebook: Any, folder: Path) -> None:
        expander = preprocessors.InstantiateTests(config=self.config, log=_QUIET)
        directive = re.compile(rf"(?m)^\s*#.*{re.escape(expander.autotest_delimiter)}")
        if any(c.cell_type == "code" and directive.search(c.source) for c in notebook.cells):
            with tempfile.TemporaryDirectory() as scratch:  # nbgrader runs the solution in it
                shutil.copytree(folder, scratch, dirs_exist_ok=True)
                try:
                    expander.preprocess(notebook, {"metadata": {"path": scratch}})
                except Exception as error:
                    if expander.kc:
                        expander.kc.shutdown()
                    cause = getattr(error, "evalue", "") or str(error) or repr(error)
                    raise AutograderError(
                        f"nbgrader cannot expand its AUTOTESTs: {cause}"
                    ) from None


def _hold_back_solutions(found: Imported) -> None:
    """nbgrader releases every file, even one that holds solution markers and that no cell needs."""
    cells = [cell for cells in found.suite.notebooks.values() for cell in cells]
    released = "\n".join(cell.released for cell in cells if not cell.prose)
    for name, data in list(found.given.items()):
        if _SECRET.search(data) and not uses(released, name):
            found.held_back[name] = found.given.pop(name)


def _name_questions(found: Imported) -> None:
    """A question is named as its cell, and as its notebook too where that would clash."""
    notebooks = found.suite.notebooks.items()
    graded = [(name, cell) for name, cells in notebooks for cell in cells if cell.question]
    if not graded:
        raise AutograderError("it has no graded cell")
    copies = Counter(cell.id for _, cell in graded)
    for name, cell in graded:
        if copies[cell.id] > 1 or cell.id in RESERVED_COLUMNS:
            cell.question = f"{Path(name).stem}.{cell.id}"
        tested = cell.kind == "test"
        found.questions[cell.question] = cell.points if tested else marked_by_staff(cell.points)


def _read(path: Path) -> Any:
    """With nbformat, as nbgrader's preprocessors work on its objects."""
    notebook = nbformat.convert(nbformat.reader.reads(decode(path.read_bytes())[0]), 4)
    return MetadataValidator().upgrade_notebook_metadata(notebook)


def _cell(whole: Any, released: Any) -> ReleasedCell:
    cell = ReleasedCell("plain", prose=whole.cell_type != "code", released=released.source)
    if utils.is_task(whole):
        cell.kind = "task"
    elif utils.is_solution(whole):
        cell.kind = "answer"
    elif utils.is_locked(whole):
        cell.kind = "test" if utils.is_grade(whole) else "given"
    if cell.kind != "plain":
        cell.id = whole.metadata.nbgrader.grade_id
    if utils.is_grade(whole) or utils.is_task(whole):
        cell.question, cell.points = cell.id, whole.metadata.nbgrader.get("points", 0)
    if cell.prose and cell.kind != "answer":
        return cell.shortened()
    if cell.locked and whole.source != released.source:
        cell.with_hidden = whole.source
    return cell
