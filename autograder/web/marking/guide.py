"""What the reference solution tells a marker about a written question."""

import ast
from inspect import cleandoc
from typing import NamedTuple

from autograder.course import solution
from autograder.course.layout import Assignment
from autograder.errors import AutograderError


class Guide(NamedTuple):
    """What a written question asks, and the reference's answer."""

    prompt: str = ""  # the comment above the answer, or the docstring of a function that draws it
    answer: str = ""


def guide_to(assignment: Assignment, question: str) -> Guide:
    """The guide to a written question. It is empty if the reference says nothing."""
    try:
        source = solution.reference_files(assignment)[solution.main_file(assignment)]
    except (AutograderError, OSError):  # an imported assignment has no reference
        return Guide()
    for statement in ast.parse(source).body:
        if question not in solution.defined_names(statement):
            continue
        start = solution.span(statement).start
        for region in solution.solution_regions(source, assignment.name):
            if start in region:
                start = region.start
        prompt = _comment_above(source.split("\n")[: start - 1])
        if isinstance(statement, solution.Definition):
            return Guide(prompt or ast.get_docstring(statement) or "")
        match statement:
            case (
                ast.Assign(value=ast.Constant(str(text)))
                | ast.AnnAssign(value=ast.Constant(str(text)))
            ):
                return Guide(prompt, cleandoc(text))
        return Guide(prompt)
    return Guide()


def _comment_above(lines: list[str]) -> str:
    """The comment with which these lines end."""
    comment = []
    for line in reversed(lines):
        if not line.startswith("#") or "END SOLUTION" in line.upper():
            break
        comment.append(line.lstrip("#").strip())
    return "\n".join(reversed(comment))
