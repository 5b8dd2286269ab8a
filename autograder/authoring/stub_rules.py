"""Refuses a reference from which no usable stub can be made, and says how to mend it."""

import ast
from pathlib import Path

from autograder.course.layout import Assignment, files_under
from autograder.course.solution import (
    bound_names,
    defined_names,
    is_package,
    main_file,
    read_names,
    reference_files,
)
from autograder.course.stubs import stub_files
from autograder.errors import AutograderError
from autograder.loading.imports import packages_of

_SHOW_IT = "Move it out of the region, or name it in backticks in the comment above the region."


def check_stubs(assignment: Assignment) -> None:
    """What can be told from the source alone."""
    stubs = stub_files(assignment)
    for file, source in reference_files(assignment).items():
        path, tree = assignment.solution_dir / file, ast.parse(source)
        _refuse_lost_names(path, tree, ast.parse(stubs[file]))
        _refuse_private_modules(assignment, path, stubs[file])
        _check_staff_marked(assignment, file, tree)
    if is_package(assignment):
        _refuse_strays(assignment, stubs)


def refuse_hidden_answers(assignment: Assignment, used: set[str]) -> None:
    """`used` are the names that the checks took from the student when they ran."""
    stubs = stub_files(assignment)
    for file, source in reference_files(assignment).items():
        hidden = set(bound_names(ast.parse(source))).difference(bound_names(ast.parse(stubs[file])))
        for name in sorted(hidden & used):
            raise AutograderError(
                f"The tests use {name}, but the stub made from {assignment.solution_dir / file} "
                f"does not show it to students. {_SHOW_IT}"
            )


def _names_of(tree: ast.Module) -> set[str]:
    """All that a module binds, by import too."""
    names = set(bound_names(tree))
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names.update(alias.asname or alias.name.partition(".")[0] for alias in node.names)
    return names


def _refuse_lost_names(path: Path, reference: ast.Module, stub: ast.Module) -> None:
    lost = _names_of(reference) - _names_of(stub)
    for node in stub.body:
        for name in sorted(read_names(node) & lost):
            line = ast.unparse(node).partition("\n")[0]
            raise AutograderError(
                f"{path}: students are given `{line}`, which needs {name}, but only the solution "
                "defines that. Define it outside any region, or put this code into one."
            )


def _refuse_private_modules(assignment: Assignment, path: Path, stub: str) -> None:
    for module in sorted(packages_of(stub) - {assignment.name}):
        private, public = assignment.solution_dir / f"{module}.py", assignment.public_dir
        if private.exists() and not (public / private.name).exists():
            raise AutograderError(
                f"{path} imports {module} outside a region, but students do not get {private}. "
                f"Move the import into a region, or the module to {public}."
            )


def _check_staff_marked(assignment: Assignment, file: str, tree: ast.Module) -> None:
    for node in tree.body:
        for name in defined_names(node):
            question = assignment.questions.get(name)
            if question is None or question.marked_by != "staff":
                continue
            where = f"{assignment.solution_dir / file}, line {node.lineno}"
            if file != main_file(assignment):
                raise AutograderError(
                    f"{where}: staff mark {name}, so it belongs in {main_file(assignment)}."
                )
            if question.answer == "text" and _makes_a_figure(node):
                raise AutograderError(
                    f"{where}: {name} is a figure. Add `answer: figure` to it in grading.yml."
                )


def _makes_a_figure(node: ast.stmt) -> bool:
    drawing = ("subplots", "figure", "gcf", "gca", "plot", "show")
    return any(isinstance(part, ast.Attribute) and part.attr in drawing for part in ast.walk(node))


def _refuse_strays(assignment: Assignment, stubs: dict[str, str]) -> None:
    """A package is all Python, and all generated."""
    name, public, private = assignment.name, assignment.public_dir, assignment.solution_dir
    for path in files_under(private / name):
        if path.suffix != ".py":
            raise AutograderError(f"A package holds only Python files. Move {path} to {public}.")
    for path in [*files_under(public / name), *public.glob(f"{name}.py")]:
        if path.relative_to(public).as_posix() not in stubs:
            raise AutograderError(
                f"{path} is not made from the reference. Delete it, or move it to {private / name}."
            )
