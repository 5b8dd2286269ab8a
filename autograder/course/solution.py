"""Reads an assignment's reference solution: its files, its solution regions and its names."""

import ast
import re
from collections.abc import Container, Iterator, Set
from functools import lru_cache
from pathlib import Path

from autograder.course.layout import Assignment, files_under
from autograder.errors import AutograderError
from autograder.files.text import decode

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef

_MARKER = re.compile(r"\s*#+\s*(BEGIN|END) SOLUTION\b", re.IGNORECASE)


def is_package(assignment: Assignment) -> bool:
    """Whether the reference is the folder solutions/NAME/NAME/, in place of NAME.py."""
    return (
        assignment.solution_dir / assignment.name
    ).is_dir() and not assignment.reference.exists()


def main_file(assignment: Assignment) -> str:
    """The file that `import NAME` runs."""
    return f"{assignment.name}/__init__.py" if is_package(assignment) else f"{assignment.name}.py"


def reference_files(assignment: Assignment) -> dict[str, str]:
    """The source of each file that students get as a stub, by its path in solutions/NAME/."""
    if not is_package(assignment):
        return {main_file(assignment): reference_source(assignment)}
    folder, files = assignment.solution_dir, {main_file(assignment): ""}
    for path in files_under(folder / assignment.name):
        if path.suffix == ".py":
            files[path.relative_to(folder).as_posix()] = _read_source(path, assignment)
    return files


def reference_source(assignment: Assignment) -> str:
    """The source of a reference that is one file."""
    if is_package(assignment):
        raise AutograderError(f"{assignment.name} is a package, and this needs a single file.")
    return _read_source(assignment.reference, assignment)


def _read_source(path: Path, assignment: Assignment) -> str:
    try:
        return _checked(path.read_bytes(), tuple(assignment.course.config.encodings))
    except FileNotFoundError:
        remedy = f"For a package, make the folder {path.with_suffix('')}."
        if any(path.parent.glob("*.ipynb")):
            remedy = "Save the notebook as a script, or see `autograder import --help`."
        raise AutograderError(f"The reference solution {path} is missing. {remedy}") from None
    except SyntaxError as error:
        raise not_python(path, error) from None


def not_python(path: Path, error: SyntaxError) -> AutograderError:
    line = f", line {error.lineno}" if error.lineno else ""
    is_ipython = (error.text or "").lstrip().startswith(("%", "!"))
    remedy = ". This file is plain Python: magics go in lesson.md's code." if is_ipython else ""
    return AutograderError(f"{path}{line}: {error.msg}{remedy}")


@lru_cache(maxsize=64)
def _checked(data: bytes, encodings: tuple[str, ...]) -> str:
    source = re.sub(r"\r\n?", "\n", decode(data, encodings)[0])
    compile(source, "the reference", "exec")
    return source


def module_name(file: str) -> str:
    """`nets/models/fc.py` gives `nets.models.fc`."""
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def dotted_name(file: str, name: str) -> str:
    """How tests reach a file's name on `student`: `models.fc.Net`, or in one file just `Net`."""
    return f"{module_name(file)}.{name}".partition(".")[2]


def solution_regions(source: str, file: object) -> list[range]:
    """The line numbers of each solution region, markers included, counted from 1."""
    regions, start = [], None
    for number, line in enumerate(source.split("\n"), 1):
        marker = _MARKER.match(line)
        if not marker:
            continue
        expected = "BEGIN" if start is None else "END"
        if marker[1].upper() != expected:
            raise AutograderError(f"{file}, line {number}: expected ### {expected} SOLUTION")
        if start is None:
            start = number
        else:
            regions.append(range(start, number + 1))
            start = None
    if start is not None:
        raise AutograderError(f"{file}, line {start}: this region has no ### END SOLUTION")
    return regions


def defined_names(node: ast.stmt) -> Iterator[str]:
    """The names that a definition or a plain assignment binds."""
    if isinstance(node, Definition):
        yield node.name
    elif isinstance(node, ast.AnnAssign):
        yield from _target_names(node.target)
    elif isinstance(node, ast.Assign):
        for target in node.targets:
            yield from _target_names(target)


def _target_names(target: ast.expr) -> Iterator[str]:
    if isinstance(target, ast.Name):
        yield target.id
    elif isinstance(target, ast.Starred):
        yield from _target_names(target.value)
    elif isinstance(target, ast.Tuple | ast.List):
        for part in target.elts:
            yield from _target_names(part)


def span(node: ast.stmt) -> range:
    """A statement's line numbers, with its decorators."""
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
    return range(first, (node.end_lineno or first) + 1)


def bound_names(node: ast.AST) -> list[str]:
    """The names that a statement gives a new value, also inside its loops and branches."""
    if isinstance(node, Definition):
        return [node.name]
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return [node.id]
    if isinstance(node, ast.AugAssign | ast.comprehension | ast.Lambda):
        return []
    return [name for child in ast.iter_child_nodes(node) for name in bound_names(child)]


def read_names(node: ast.AST, skip: Container[int] = ()) -> set[str]:
    """The module's names that a statement reads, leaving out the lines in `skip`."""
    read, local = set[str](), set[str]()
    for part in ast.walk(node):
        if isinstance(part, ast.AugAssign) and part.lineno not in skip:
            read.update(_target_names(part.target))
        elif isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load):
            if part.lineno not in skip:
                read.add(part.id)
        elif isinstance(part, ast.arg):
            local.add(part.arg)
        elif isinstance(part, ast.For | ast.comprehension):
            local.update(_target_names(part.target))
        elif isinstance(part, Function):
            local.update(name for inner in part.body for name in bound_names(inner))
    return read - local


def lines_that_make(names: Set[str], source: str) -> set[int]:
    """The lines that make these answers: each one's definition, and the region that goes with it.

    That is the region around it, or the one that follows it with no blank line between.
    """
    lines, found = source.split("\n"), set[int]()
    for node in ast.parse(source).body:
        if names.isdisjoint(defined_names(node)):
            continue
        found.update(span(node))
        for region in solution_regions(source, "the reference"):
            between = lines[node.lineno : region.start]
            if node.lineno < region.stop and all(line.strip() for line in between):
                found.update(region)
    return found
