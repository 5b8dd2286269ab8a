"""What an assignment asks students to define, read from its reference. It holds no solution."""

import ast

from msgspec import Struct

from autograder.course.layout import Assignment
from autograder.course.own_cells import own_cells
from autograder.course.solution import (
    Function,
    defined_names,
    dotted_name,
    is_package,
    reference_files,
    solution_regions,
    span,
)
from autograder.course.stubs import stub_files

ANSWER_PLACEHOLDER = "*Write your answer here.*"


class Outline(Struct, frozen=True):
    """All that the loader needs to know to find and run a student's work."""

    module: str
    # Each top-level name, with the methods that are left to write. In a package, the name is
    # a dotted path below it, such as `layers.affine_forward`.
    names: dict[str, list[str]]
    written: list[str] = []  # the answers for staff to mark
    given: list[str] = []  # the author's data files and helper modules
    forbidden_imports: list[str] = []
    encodings: list[str] = []
    stubs: dict[str, str] = {}  # the handout's source of each file that students edit, by path
    is_package: bool = False
    own_cells: list[str] = []  # the code cells that the handout's notebook adds to the stub
    figures: list[str] = []  # those of `written` that are figures


def outline_of(assignment: Assignment) -> Outline:
    """Read from the reference which names a student must define."""
    sources, stubs, names = reference_files(assignment), stub_files(assignment), {}
    written = [name for name, q in assignment.questions.items() if q.marked_by == "staff"]
    regions = {file: solution_regions(source, file) for file, source in sources.items()}
    has_regions = any(regions.values())
    for file, source in sources.items():
        secret = {number for region in regions[file] for number in region}
        definitions = {
            name: node for node in ast.parse(source).body for name in defined_names(node)
        }
        for node in ast.parse(stubs[file]).body:
            for name in defined_names(node):
                if name in definitions or name not in written:
                    methods = _methods_to_write(definitions.get(name), secret, has_regions)
                    names[dotted_name(file, name)] = methods
    return Outline(
        assignment.name,
        names,
        written=written,
        given=list(assignment.given_files()),
        forbidden_imports=assignment.config.forbidden_imports,
        encodings=assignment.course.config.encodings,
        stubs=stubs,
        is_package=is_package(assignment),
        own_cells=own_cells(assignment),
        figures=[name for name in written if assignment.questions[name].answer == "figure"],
    )


def _methods_to_write(node: ast.stmt | None, secret: set[int], has_regions: bool) -> list[str]:
    if not isinstance(node, ast.ClassDef):
        return []
    methods = [member for member in node.body if isinstance(member, Function)]
    if not has_regions:
        return [method.name for method in methods if method.name != "__init__"]
    return [m.name for m in methods if m.lineno not in secret and not secret.isdisjoint(span(m))]
