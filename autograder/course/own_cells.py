"""The code cells that a handout's notebook adds to the stub. Grading skips them."""

import json
from collections.abc import Sequence

from autograder.course.layout import Assignment
from autograder.course.lesson import read_lesson
from autograder.course.solution import is_package

_SET_UP = """\
# Run this first. In Colab, upload {name}.zip in the Files panel before you do.
import importlib.util, os, shutil, site

if os.path.exists("{name}.zip") and not os.path.exists("checker"):  # autograder's files
    if not os.path.exists("{name}"):
        shutil.unpack_archive("{name}.zip")
    os.chdir("{name}")
if not importlib.util.find_spec("autograder"):
    get_ipython().run_line_magic("pip", "install -q -r requirements.txt")
    site.main()
import autograder.selfcheck.unfinished

autograder.selfcheck.unfinished.carry_on()  # lets Run All go past work that is unfinished"""

_IMPORT_PACKAGE = """\
# Your files are loaded again whenever you save one.
%load_ext autoreload
%autoreload 2
import {name}"""


def first_cells(assignment: Assignment) -> list[str]:
    cells = [_SET_UP, _IMPORT_PACKAGE] if is_package(assignment) else [_SET_UP]
    return [cell.format(name=assignment.name) for cell in cells]


def check_cell(questions: Sequence[str]) -> str:
    arguments = ", ".join(json.dumps(name, ensure_ascii=False) for name in questions)
    return f"autograder.check({arguments})"


def last_cell(assignment: Assignment) -> str:
    return f'autograder.check_saved("{assignment.name}.ipynb")'


def own_cells(assignment: Assignment) -> list[str]:
    """The text of each such cell."""
    cells = [*first_cells(assignment), check_cell(()), last_cell(assignment)]
    for cell in read_lesson(assignment):
        if cell.kind == "code":
            cells.append(cell.source)
        elif cell.kind == "check":
            cells.append(check_cell(cell.names))
    return cells
