"""Alternatives and mistakes: small files that override parts of the reference."""

import ast
import re
from pathlib import Path

from autograder.course.layout import Assignment
from autograder.course.outline import reference_source
from autograder.errors import AutograderError
from autograder.files.text import decode


def read_variant(assignment: Assignment, path: Path) -> tuple[str, str]:
    """The variant as one whole submission, and its docstring on one line.

    It runs after the reference, in the same module, so the reference's other functions call what
    it overrides, as a student's would. Importing from the assignment gives the originals.
    """
    reference = reference_source(assignment)
    source = decode(path.read_bytes(), assignment.course.config.encodings)[0]
    try:
        tree = ast.parse(source, path)
    except SyntaxError as error:
        raise AutograderError(f"{path}, line {error.lineno}: {error.msg}") from None
    message = " ".join((ast.get_docstring(tree) or "").split())
    classes = re.findall(r"(?m)^class (\w+)", reference)
    lines = []
    for node in tree.body[bool(message) :]:
        match node:
            case ast.ImportFrom("__future__"):
                pass
            case ast.ImportFrom(assignment.name, names):
                lines += [f"{alias.asname} = {alias.name}" for alias in names if alias.asname]
            case ast.Import([ast.alias(assignment.name, alias)]):
                module = "__import__('types').SimpleNamespace(**globals())"
                lines.append(f"{alias or assignment.name} = {module}")
            case _:
                if isinstance(node, ast.ClassDef) and node.name in classes and not node.bases:
                    node.bases = [ast.Name(node.name)]  # it need list only the methods it changes
                lines.append(ast.unparse(node))
    return "\n\n\n".join([reference.rstrip(), *lines]) + "\n", message
