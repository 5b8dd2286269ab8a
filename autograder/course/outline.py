"""What an assignment asks students to define, read from its reference. It holds no solution."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.text import decode

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef

_MARKER = re.compile(r"\s*#+\s*(BEGIN|END) SOLUTION\b", re.IGNORECASE)


class Outline(Struct, frozen=True):
    module: str
    names: dict[str, list[str]]  # each top-level name, with the methods that are left to write
    written: list[str] = []  # variables that hold answers for staff to mark
    given: list[str] = []  # the author's data files and helper modules
    forbidden_imports: list[str] = []
    encodings: list[str] = []


def reference_source(assignment: Assignment) -> str:
    path = assignment.reference
    try:
        return _checked(path.read_bytes(), tuple(assignment.course.config.encodings))
    except FileNotFoundError:
        raise AutograderError(f"The reference solution {path} is missing.") from None
    except SyntaxError as error:
        raise AutograderError(f"{path}, line {error.lineno}: {error.msg}") from None


@lru_cache(maxsize=8)
def _checked(data: bytes, encodings: tuple[str, ...]) -> str:
    source = re.sub(r"\r\n?", "\n", decode(data, encodings)[0])
    compile(source, "the reference", "exec")
    return source


def solution_regions(source: str, file: object) -> list[range]:
    """The line numbers of each solution region, markers included, counted from 1."""
    regions, start = [], 0
    for number, line in enumerate(source.split("\n"), 1):
        if marker := _MARKER.match(line):
            if (marker[1].upper() == "BEGIN") == bool(start):
                wanted = "END" if start else "BEGIN"
                raise AutograderError(f"{file}, line {number}: expected ### {wanted} SOLUTION")
            if start:
                regions.append(range(start, number + 1))
            start = 0 if start else number
    if start:
        raise AutograderError(f"{file}, line {start}: this region has no ### END SOLUTION")
    return regions


def outline_of(assignment: Assignment) -> Outline:
    source = reference_source(assignment)
    secret = {n for region in solution_regions(source, assignment.reference) for n in region}

    def to_write(method: Function) -> bool:
        if not secret:
            return method.name != "__init__"
        lines = range(method.lineno, (method.end_lineno or 0) + 1)
        return method.lineno not in secret and not secret.isdisjoint(lines)

    names = {}
    for node in ast.parse(source).body:
        methods = node.body if isinstance(node, ast.ClassDef) else []
        for name in defined_names(node):
            if not (name.startswith("_") and node.lineno in secret):
                names[name] = [m.name for m in methods if isinstance(m, Function) and to_write(m)]
    return Outline(
        assignment.name,
        names,
        [name for name, q in assignment.questions.items() if q.marked_by == "staff"],
        list(assignment.given_files()),
        assignment.config.forbidden_imports,
        assignment.course.config.encodings,
    )


def defined_names(node: ast.stmt) -> Iterator[str]:
    """The names that a definition or a plain assignment binds."""
    if isinstance(node, Definition):
        yield node.name
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            for part in target.elts if isinstance(target, ast.Tuple) else [target]:
                if isinstance(part, ast.Name):
                    yield part.id
