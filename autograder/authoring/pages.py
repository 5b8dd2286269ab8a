"""The generated files of assignments/NAME/: the stub, the notebook and README.md."""

import json
from pathlib import Path

from autograder.authoring.lesson import LessonCell, lesson_cells
from autograder.course.layout import Assignment
from autograder.course.stubs import stub_source
from autograder.errors import AutograderError
from autograder.reports.feedback_plan import number
from autograder.selfcheck.handout_data import INSTALL
from autograder.selfcheck.run import HIDDEN

_MARK = "<!-- Made by `autograder build` from the solution and its lesson.md. Edit those. -->"

_START = """\
## Getting started

You need Python 3.11 or later. In this folder, run:

```sh
{install}
autograder check
```

Write your answers in `{name}.py` or in `{name}.ipynb`, and hand in that file.
The notebook holds this page too, and draws its figures from your code.

`autograder check` runs the public checks; add `-q QUESTION` for one question, or `--watch` to check
at every save. {hidden}"""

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
import autograder"""

_FINISH = """\
## Before you hand in

**Save this notebook**, then run the last cell. It loads the saved file as the grader will, so it
notices an answer that lives only in the kernel's memory. Then hand in this notebook. The grader
runs your definitions, and skips the checks, figures and experiments."""


def generated_files(assignment: Assignment) -> dict[str, bytes]:
    if tool := assignment.config.imported_from:
        raise AutograderError(f"{assignment.name} was imported: make its handout with {tool}.")
    cells = lesson_cells(assignment)
    texts = {
        f"{assignment.name}.py": stub_source(assignment),
        f"{assignment.name}.ipynb": notebook(assignment, cells),
        "README.md": _readme(assignment, cells),
    }
    return {name: text.encode("utf-8") for name, text in texts.items()}


def stale_files(assignment: Assignment) -> dict[Path, bytes]:
    """The generated files that are missing or out of date, with what they should hold."""
    wanted = {assignment.public_dir / n: data for n, data in generated_files(assignment).items()}
    return {path: data for path, data in wanted.items() if _content(path) != data}


def refresh(assignment: Assignment) -> list[str]:
    """Bring assignments/NAME/ up to date, and say what was done."""
    made_here = _MARK.encode() in _content(assignment.public_dir / "README.md")
    done = []
    for path, data in stale_files(assignment).items():
        done.append(f"Wrote {path.relative_to(assignment.course.root)}")
        if path.exists() and not made_here:  # dot files never reach a handout
            done[-1] += (
                f" (yours is kept as {path.replace(path.with_name(f'.{path.name}.old')).name})"
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return done


def _content(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""


def heading(assignment: Assignment) -> str:
    """The title, the points and the rules, as Markdown."""
    lines = [f"# {assignment.title}", "", "| Question | Points |", "|---|---|"]
    for name, question in assignment.questions.items():
        title = f": {question.title}".replace("|", r"\|") if question.title else ""
        by_staff = ", marked by staff" * (question.marked_by == "staff")
        lines.append(f"| `{name}`{title} | {number(question.points)}{by_staff} |")
    lines.append(f"| **Total** | **{number(assignment.max_score)}** |")
    if banned := assignment.config.forbidden_imports:
        lines += ["", f"Your answers may not import {_listed(banned)}."]
    return "\n".join(lines)


def _listed(names: list[str] | tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _readme(assignment: Assignment, cells: list[LessonCell]) -> str:
    name, lesson = assignment.name, []
    for cell in cells if any(cell.kind == "markdown" for cell in cells) else ():
        if cell.kind == "check":
            lesson.append(f"> Check: `autograder check{''.join(f' -q {q}' for q in cell.names)}`")
        elif cell.kind != "answer":
            lesson.append(f"```python\n{cell.source}\n```" if cell.kind == "code" else cell.source)
        elif cell.names and lesson:
            lesson.append(f"> Your turn: {_listed(cell.names)} in `{name}.py`.")
    start = _START.format(name=name, install=INSTALL, hidden=HIDDEN)
    lesson = ["## The lesson", *lesson] if lesson and not lesson[0].startswith("#") else lesson
    return "\n\n".join([_MARK, heading(assignment), start, *lesson]) + "\n"


def notebook(assignment: Assignment, cells: list[LessonCell]) -> str:
    """The handout's notebook around these cells, as nbformat 4.5."""
    if not any(cell.kind == "check" for cell in cells):
        cells = [*cells, LessonCell("check")]
    cells = [
        LessonCell(
            "markdown", f"{heading(assignment)}\n\nCheck cells run the public checks. {HIDDEN}"
        ),
        LessonCell("code", _SET_UP.format(name=assignment.name)),
        *cells,
        LessonCell("markdown", _FINISH),
        LessonCell("code", f'autograder.check_saved("{assignment.name}.ipynb")'),
    ]
    entries = []
    for position, cell in enumerate(cells):
        call = (
            f"autograder.check({', '.join(json.dumps(q, ensure_ascii=False) for q in cell.names)})"
        )
        source = call if cell.kind == "check" else cell.source
        entry = {"id": f"cell-{position}", "metadata": {}, "source": source.splitlines(True)}
        code: dict[str, object] = {"cell_type": "code", "execution_count": None, "outputs": []}
        entries.append(entry | ({"cell_type": "markdown"} if cell.kind == "markdown" else code))
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    whole = {"cells": entries, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(whole, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
