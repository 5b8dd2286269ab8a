"""The generated files of assignments/NAME/: the stub, the notebook and README.md."""

from pathlib import Path

from autograder.authoring.lesson import lesson_cells
from autograder.course import own_cells
from autograder.course.layout import Assignment
from autograder.course.lesson import LessonCell
from autograder.course.outline import ANSWER_PLACEHOLDER
from autograder.course.solution import is_package
from autograder.course.stubs import stub_files
from autograder.errors import AutograderError
from autograder.files.atomic import write_atomically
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

{where}
The notebook holds this page too, and draws its figures from your code.

`autograder check` runs the public checks; add `-q QUESTION` for one question, or `--watch` to check
at every save. {hidden}"""

_FINISH = """\
## Before you hand in

**Save this notebook**, then run the last cell. It loads the saved file as the grader will, so it
notices an answer that lives only in the kernel's memory. Then hand in this notebook. The grader
runs your code from top to bottom, and skips the lesson's own checks, figures and experiments."""

_FINISH_PACKAGE = """\
## Before you hand in

**Save your files and this notebook**, then run the last cell. {where}"""


def generated_files(assignment: Assignment) -> dict[str, bytes]:
    """The content of each, by its path in assignments/NAME/."""
    if tool := assignment.config.imported_from:
        raise AutograderError(f"{assignment.name} was imported: make its handout with {tool}.")
    cells = lesson_cells(assignment)
    texts = stub_files(assignment) | {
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
    made_here = _MARK.encode() in (_content(assignment.public_dir / "README.md") or b"")
    done = []
    for path, data in stale_files(assignment).items():
        report = f"Wrote {path.relative_to(assignment.course.root)}"
        if path.exists() and not made_here:
            kept = path.replace(path.with_name(f".{path.name}.old"))  # no handout has dot files
            report += f" (yours is kept as {kept.name})"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
        done.append(report)
    return done


def _content(path: Path) -> bytes | None:
    return path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else None


def heading(assignment: Assignment) -> str:
    """The title, the points and the rules, as Markdown."""
    lines = [f"# {assignment.title}", "", "| Question | Points |", "|---|---|"]
    for name, question in assignment.questions.items():
        label, points = f"`{name}`", number(question.points)
        if question.title:
            label += ": " + question.title.replace("|", r"\|")
        if question.marked_by == "staff":
            points += ", marked by staff"
        lines.append(f"| {label} | {points} |")
    lines.append(f"| **Total** | **{number(assignment.max_score)}** |")
    if banned := assignment.config.forbidden_imports:
        lines += ["", f"Your answers may not import {_listed(banned)}."]
    return "\n".join(lines)


def _listed(names: list[str] | tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _where_to_write(assignment: Assignment) -> str:
    name = assignment.name
    if not is_package(assignment):
        return f"Write your answers in `{name}.py` or in `{name}.ipynb`, and hand in that file."
    if any(question.marked_by == "staff" for question in assignment.questions.values()):
        return (
            f"Write your code in the folder `{name}/` and your other answers in `{name}.ipynb`, "
            "and hand in both as one zip."
        )
    return f"Write your answers in the folder `{name}/`, and hand it in as a zip."


def _readme(assignment: Assignment, cells: list[LessonCell]) -> str:
    start = _START.format(install=INSTALL, where=_where_to_write(assignment), hidden=HIDDEN)
    parts = [_MARK, heading(assignment), start]
    first = next((n for n, cell in enumerate(cells) if cell.kind == "markdown"), len(cells))
    lesson = [text for cell in cells[first:] if (text := _in_readme(assignment, cell))]
    if lesson and not lesson[0].startswith("#"):
        parts.append("## The lesson")
    return "\n\n".join([*parts, *lesson]) + "\n"


def _in_readme(assignment: Assignment, cell: LessonCell) -> str:
    match cell.kind:
        case "check":
            return f"> Check: `autograder check{''.join(f' -q {name}' for name in cell.names)}`"
        case "code":
            return f"```python\n{cell.source}\n```"
        case "answer" | "written":
            file = assignment.name + (".ipynb" if is_package(assignment) else ".py")
            return f"> Your turn: {_listed(cell.names)} in `{file}`." if cell.names else ""
        case _:
            return cell.source


def notebook(assignment: Assignment, cells: list[LessonCell]) -> str:
    """The text of the handout's notebook, around these cells."""
    from nbformat import v4

    if not any(cell.kind == "check" for cell in cells):
        cells = [*cells, LessonCell("check")]
    title = f"{heading(assignment)}\n\nCheck cells run the public checks. {HIDDEN}"
    entries = [v4.new_markdown_cell(title)]
    entries += map(v4.new_code_cell, own_cells.first_cells(assignment))
    for cell in cells:
        if cell.kind == "markdown":
            entries.append(v4.new_markdown_cell(cell.source))
        elif cell.kind == "written":
            text = f"<!-- answer: {cell.names[0]} -->\n{ANSWER_PLACEHOLDER}"
            metadata = {"autograder": {"answer": cell.names[0]}}
            entries.append(v4.new_markdown_cell(text, metadata=metadata))
        elif cell.kind == "check":
            entries.append(v4.new_code_cell(own_cells.check_cell(cell.names)))
        else:
            entries.append(v4.new_code_cell(cell.source))
    finish = _FINISH
    if is_package(assignment):
        finish = _FINISH_PACKAGE.format(where=_where_to_write(assignment))
    entries += [v4.new_markdown_cell(finish), v4.new_code_cell(own_cells.last_cell(assignment))]
    for position, entry in enumerate(entries):
        entry.id = f"cell-{position}"  # in place of a random one, so that a rebuild changes nothing
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    about = {"kernelspec": kernel, "language_info": {"name": "python"}}
    return v4.writes(v4.new_notebook(cells=entries, metadata=about)) + "\n"
