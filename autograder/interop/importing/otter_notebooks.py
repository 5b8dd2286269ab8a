"""What the notebooks of an otter assignment add to its tests.

The handout shows which names are libraries and which files students need, the solution shows which
tests can be confirmed, and the master gives the names and points of the questions that staff mark.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
import yaml
from otter.assign.assignment import Assignment
from otter.assign.notebook_transformer import NotebookTransformer
from otter.assign.solutions import SOLUTION_CELL_TAG, strip_solutions_and_output
from otter.assign.tests_manager import AssignmentTestsManager

from autograder.errors import AutograderError
from autograder.files.notebook import Notebook, NotebookCell, dig, read_notebook
from autograder.files.text import decode
from autograder.interop.notebook_tests.suite import ReleasedCell
from autograder.interop.notebook_tests.written_answers import OTTER_BEGIN, OTTER_END

_PROMPT = 300  # characters kept of a prompt, by which its answer is found
_MASTER_QUESTION = re.compile(
    r"\A(```otter\s*)?# *BEGIN QUESTION\n(?P<config>[^`]*)", re.IGNORECASE
)
_MASTER_CONFIG = re.compile(r"(?i)(```otter\s*)?# *ASSIGNMENT CONFIG\n(?P<config>[^`]*)")
_OLD_QUESTION = re.compile(r"(<!--|```)\s*BEGIN QUESTION\n(?P<config>.*?)(-->|```)", re.DOTALL)
_SOLUTION = re.compile(r"(?m)# ?(BEGIN )?SOLUTION( NO PROMPT)?\s*$")


@dataclass
class Notebooks:
    """The versions of an assignment's notebook that are at hand."""

    handout: Notebook | None = None
    solution: Notebook | None = None
    master: Notebook | None = None
    tests: dict[str, Any] | None = None  # that one of them carries, the hidden ones if any does
    settings: Any = None  # the master's for grading, as an AutograderConfig

    def add(self, path: Path, scratch: Path) -> None:
        """Take this notebook as whichever version it is, unless that one is known already."""
        notebook = read_file(path)
        language = dig(notebook.metadata, str, "kernelspec", "language") or "python"
        if not language.lower().startswith("python"):
            raise AutograderError(f"it is in {language}, not Python")
        carried = dig(notebook.metadata, dict, "otter", "tests")
        if any(_MASTER_QUESTION.match(cell.source) for cell in notebook.cells):
            self.master = self.master or notebook
            if not (self.solution and self.handout):
                self._derive_from_master(path, notebook, scratch)
        elif any(map(_holds_a_solution, notebook.cells)):
            if not self.solution:
                self.solution, self.tests = notebook, carried or self.tests
        elif not self.handout:
            self.handout, self.tests = notebook, self.tests or carried

    def complete(self) -> None:
        """Make the handout from the solution, if it was not found."""
        if self.solution and not self.handout:
            assignment = Assignment({"strip_solutions_from_all_cells": True})
            assignment.lang = "python"
            stripped = strip_solutions_and_output(assignment, as_nbformat(self.solution))
            self.handout = read_notebook(nbformat.v4.writes(stripped))

    def _derive_from_master(self, path: Path, master: Notebook, scratch: Path) -> None:
        """As `otter assign` would, but running no plugin and contacting nobody."""
        assignment = Assignment()
        assignment.master, assignment.result, assignment.lang = path, scratch, "python"
        transformer = NotebookTransformer(assignment, AssignmentTestsManager(assignment))
        tests = scratch / "from-master"
        tests.mkdir(exist_ok=True)
        try:
            made = transformer.transform_notebook(as_nbformat(master))
            made.write_tests(tests, include_hidden=True, force_files=True)
            made.write_transformed_nb(tests / "solution.ipynb", sanitize=False)
            made.write_transformed_nb(tests / "handout.ipynb", sanitize=True)
        except Exception as error:  # otter raises every kind
            raise AutograderError(f"otter cannot read {path.name}: {error}") from None
        self.solution = self.solution or read_file(tests / "solution.ipynb")
        self.handout = self.handout or read_file(tests / "handout.ipynb")
        self.tests = {file.stem: file.read_text("utf-8") for file in sorted(tests.glob("*.py"))}
        self.settings = assignment.generate
        if assignment.seed.variable:
            self.settings.seed = assignment.seed.autograder_value
            self.settings.seed_variable = assignment.seed.variable

    @property
    def code(self) -> list[str]:
        """That of the handout and the solution."""
        cells = [
            cell for version in (self.handout, self.solution) if version for cell in version.cells
        ]
        return [cell.source for cell in cells if cell.kind == "code"]

    @property
    def prose(self) -> str:
        """The handout's, which may be all that names a file that students are to read."""
        cells = self.handout.cells if self.handout else []
        return "\n".join(cell.source for cell in cells if cell.kind != "code")

    def listed(self, key: str) -> list[str]:
        """The master's `files`, which students get, or `autograder_files`, which they do not."""
        for cell in self.master.cells if self.master else ():
            if match := _MASTER_CONFIG.match(cell.source):
                paths = dig(_yaml_mapping(match["config"]), list, key)
                return [Path(str(path)).as_posix() for path in paths]
        return []


def read_file(path: Path) -> Notebook:
    try:
        notebook = read_notebook(decode(path.read_bytes())[0])
    except AutograderError as error:
        raise AutograderError(f"{path.name} cannot be read: {error}") from None
    if notebook.lost_cells:
        raise AutograderError(f"{path.name} is damaged")
    return notebook


def as_nbformat(notebook: Notebook) -> nbformat.NotebookNode:
    cells = []
    for cell in notebook.cells:
        entry: dict[str, Any] = {"cell_type": cell.kind, "source": cell.source}
        if cell.kind == "code":
            entry |= {"outputs": cell.outputs, "execution_count": None}
        cells.append(entry | {"metadata": cell.metadata})
    whole = {"cells": cells, "metadata": notebook.metadata, "nbformat": 4, "nbformat_minor": 4}
    return nbformat.from_dict(whole)


def _holds_a_solution(cell: NotebookCell) -> bool:
    tagged = SOLUTION_CELL_TAG in dig(cell.metadata, list, "tags")
    return tagged or (cell.kind == "code" and bool(_SOLUTION.search(cell.source)))


@dataclass
class _Block:
    """The cells between otter's two comments, which bracket what goes into a marker's PDF."""

    cells: list[NotebookCell]

    @property
    def text(self) -> str:
        return "\n".join(cell.source for cell in self.cells)


def handout_cells(notebooks: Notebooks) -> tuple[list[ReleasedCell], bool]:
    """The handout, with a task for each question that staff mark.

    Also says whether any such question's points had to be guessed.
    """
    if not notebooks.handout:
        return [], False
    blocks = list(_blocks(notebooks.handout))
    configs = _master_configs(notebooks.master)
    if len(configs) != len(blocks):
        configs = [_config_in(block, number) for number, block in enumerate(blocks, 1)]
    tasks = {b.cells[0].number: c for b, c in zip(blocks, configs, strict=True) if c.get("manual")}
    cells = []
    for found in notebooks.handout.cells:
        cell = ReleasedCell("plain", prose=found.kind != "code", released=found.source)
        if found.number in tasks:
            config = tasks[found.number]
            points = config.get("points")
            cell = cell.shortened(_PROMPT)
            cell.kind, cell.question = "task", str(config["name"])
            cell.points = points if isinstance(points, int | float) else 1
        elif cell.prose:
            cell = cell.shortened()
        cells.append(cell)
    return cells, any("guessed" in config for config in tasks.values())


def _blocks(handout: Notebook) -> Iterator[_Block]:
    block = None
    for cell in handout.cells:
        if cell.kind == "markdown" and OTTER_END in cell.source:
            block = None
        if cell.kind == "markdown" and OTTER_BEGIN in cell.source:
            block = _Block([])
            yield block
        if block:
            block.cells.append(cell)


def _master_configs(master: Notebook | None) -> list[dict[str, Any]]:
    """Those of the questions that have a block, in order."""
    matches = [_MASTER_QUESTION.match(cell.source) for cell in master.cells] if master else []
    configs = [_yaml_mapping(match["config"]) for match in matches if match]
    return [config for config in configs if config.get("manual") or config.get("export")]


def _config_in(block: _Block, number: int) -> dict[str, Any]:
    """Up to otter 3 it stayed in the prompt. Since then, only the prompt's wording is left."""
    old = _OLD_QUESTION.search(block.text)
    config = _yaml_mapping(old["config"]) if old else {}
    if "name" in config:
        return config
    title = re.search(r"Question +(\w+(\.\w+)*)", block.text)
    config["name"] = f"q{title[1]}".replace(".", "_") if title else f"written_{number}"
    config["manual"] = "grader.check(" not in block.text
    points = re.search(r"_Points:_ (\d+(\.\d+)?)", block.text)
    if points:
        return config | {"points": float(points[1])}
    return config | {"guessed": True}


def _yaml_mapping(text: str) -> dict[str, Any]:
    try:
        found = yaml.safe_load(text)
    except yaml.YAMLError:
        return {}
    return found if isinstance(found, dict) else {}
