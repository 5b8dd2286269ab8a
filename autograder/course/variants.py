"""Alternatives and mistakes: small files that override parts of the reference."""

import ast
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from autograder.course.layout import Assignment
from autograder.course.solution import (
    Definition,
    bound_names,
    module_name,
    not_python,
    read_names,
    reference_files,
    solution_regions,
)
from autograder.course.stubs import stub_files
from autograder.errors import AutograderError
from autograder.files.text import decode


class Variant(Struct, frozen=True):
    """The reference with one of its files changed."""

    file: str  # its path in solutions/NAME/
    source: str  # the whole of it
    added: str = ""  # the statements that the variant put into it
    message: str = ""  # the variant's docstring, on one line


def read_variant(assignment: Assignment, path: Path) -> Variant:
    """Join a variant to the reference.

    It runs in the reference's own module, so the rest of the reference uses what it overrides, as
    a student's code would. Importing from that module gives the originals.
    """
    try:
        tree = ast.parse(decode(path.read_bytes(), assignment.course.config.encodings)[0], path)
    except SyntaxError as error:
        raise not_python(path, error) from None
    message = " ".join((ast.get_docstring(tree) or "").split())
    if message:
        del tree.body[0]
    sources = reference_files(assignment)
    file = _file_to_change(sources, tree, path)
    lines, reference = sources[file].rstrip().split("\n"), ast.parse(sources[file])
    added = "\n\n\n".join(_statements(tree, reference, module_name(file)))
    place = _place(ast.parse(added), reference, assignment, file) or len(lines)
    for region in solution_regions(sources[file], file):
        if place in region:
            place = region[-1]
    source = "\n".join([*lines[:place], "", "", added, *lines[place:]]) + "\n"
    return Variant(file, source, added, message)


def _file_to_change(sources: dict[str, str], variant: ast.Module, path: Path) -> str:
    """The one that defines what the variant does or, of several, the one that it imports."""
    names = set(bound_names(variant))
    only_defines = all(
        isinstance(node, Definition | ast.Import | ast.ImportFrom) for node in variant.body
    )
    if len(sources) == 1 and not (only_defines and names):  # it may change something in place
        return next(iter(sources))
    files = [file for file, text in sources.items() if names & set(bound_names(ast.parse(text)))]
    if not files and len(sources) == 1:  # or replace what the reference imports
        files = [file for file, text in sources.items() if names & read_names(ast.parse(text))]
    if len(files) > 1:
        imported = {node.module for node in variant.body if isinstance(node, ast.ImportFrom)}
        files = [file for file in files if module_name(file) in imported] or files
    if not files:
        raise AutograderError(f"{path} overrides nothing that the reference defines.")
    if len(files) > 1:
        raise AutograderError(
            f"{path} could be meant for {' or '.join(files)}, and can change only one. Say which "
            f"with an import, such as `from {module_name(files[0])} import *`."
        )
    return files[0]


def _statements(variant: ast.Module, reference: ast.Module, module: str) -> Iterator[str]:
    """The variant's statements, as they must read inside the module that they import from."""
    classes = {node.name for node in reference.body if isinstance(node, ast.ClassDef)}
    for node in variant.body:
        match node:
            case ast.ImportFrom("__future__"):
                pass
            case ast.ImportFrom(source, names) if source == module:
                yield from (f"{alias.asname} = {alias.name}" for alias in names if alias.asname)
            case ast.Import([ast.alias(name, alias)]) if name == module and (
                alias or "." not in name
            ):
                yield f"{alias or name} = __import__('types').SimpleNamespace(**globals())"
            case ast.ClassDef(name, []) if name in classes:
                node.bases = [ast.Name(name)]  # it need list only the methods that it changes
                yield ast.unparse(node)
            case _:
                yield ast.unparse(node)


def _place(added: ast.Module, reference: ast.Module, assignment: Assignment, file: str) -> int:
    """The line of the reference after which the variant runs, or 0 for the end.

    One that overrides a variable runs as soon as it can, so that the lines below use its value.
    """
    setters = [node for node in added.body if not isinstance(node, Definition)]
    variables = {name for node in setters for name in bound_names(node)}
    needed = read_names(added)
    if variables.isdisjoint(bound_names(reference)) or "globals" in needed:
        return 0
    # The author's scratch variables do not count: both may well have one named `model`.
    shown = bound_names(ast.parse(stub_files(assignment)[file]))
    overridden = set(bound_names(added)).intersection(shown)
    place = 0
    for node in reference.body:
        names = set(bound_names(node))
        if names & (overridden | needed) or isinstance(node, ast.Import | ast.ImportFrom):
            place = node.end_lineno or node.lineno
        needed -= names
    return place if overridden else 0
