"""The reference, marked so that nbgrader and otter blank all that our own stub leaves out."""

import ast
import re
from difflib import SequenceMatcher

from autograder.course.layout import Assignment
from autograder.course.solution import reference_source, solution_regions
from autograder.course.stubs import stub_source
from autograder.errors import AutograderError

BEGIN, END, RAISE = "### BEGIN SOLUTION", "### END SOLUTION", "raise NotImplementedError"


def marked_source(assignment: Assignment) -> str:
    """The reference, with a solution region wherever it differs from the stub."""
    stub, whole = _lines(stub_source(assignment)), _lines(_without_markers(assignment))
    matcher = SequenceMatcher(None, _keys(stub), _keys(whole), autojunk=False)
    marked = ""
    for tag, stub_start, stub_end, start, end in matcher.get_opcodes():
        if tag == "equal":
            marked += "".join(whole[start:end])
        else:
            marked += _marked(stub[stub_start:stub_end], whole[start:end])
    try:
        ast.parse(marked)
    except SyntaxError:
        raise AutograderError(
            f"In {assignment.reference}, give each function a solution region of its own, "
            "inside its body, which is where the other tools look for it."
        ) from None
    return marked


def _without_markers(assignment: Assignment) -> str:
    source = reference_source(assignment)
    markers = set()
    for region in solution_regions(source, assignment.reference):
        markers |= {region[0], region[-1]}
    lines = enumerate(source.split("\n"), 1)
    return "".join(f"{line}\n" for number, line in lines if number not in markers)


def _lines(source: str) -> list[str]:
    """Blank lines go with the line below them, so that they never pair up by themselves."""
    return re.findall(r"\s*\S.*\n", source)


def _keys(lines: list[str]) -> list[str]:
    return [line.split("\n")[-2] for line in lines]


def _marked(blanks: list[str], answer: list[str]) -> str:
    """The lines of an answer, which take the place of these lines of the stub."""
    marked = ""
    if blanks and blanks[0].strip() == RAISE:  # the tool writes that line itself
        indent, blanks = _indent(blanks[0]), blanks[1:]
        end = 0
        while end < len(answer) and not (blanks and _indent(answer[end]) <= _indent(blanks[0])):
            end += 1
        marked, answer = _region(answer[:end], indent), answer[end:]
    if blanks or answer:  # a blank such as `rate = None` stays, and the answer rebinds it
        marked += "".join(blanks) + _region(answer, _indent([*blanks, *answer][0]))
    return marked


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())].rpartition("\n")[2]


def _region(lines: list[str], indent: str) -> str:
    return f"{indent}{BEGIN}\n{''.join(lines)}{indent}{END}\n"
