"""Which of the reference's variables are answers, and which are the author's scratch work.

A variable is an answer if something outside the solution asks for it: a test, a question of that
name, the given code, the lesson, or a comment that names it in backticks.
"""

import ast
import re
from contextlib import suppress
from functools import cached_property

from autograder.course.layout import Assignment
from autograder.course.lesson import read_lesson
from autograder.course.solution import (
    Definition,
    bound_names,
    defined_names,
    is_package,
    module_name,
    read_names,
    reference_files,
)

_IN_BACKTICKS = re.compile(r"`(\w+)`")


class Mentions:
    """The names that an assignment uses outside its solution. Files are read only on demand."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment

    @cached_property
    def tested(self) -> set[str]:
        """Those that the tests take from the student."""
        assignment, names = self.assignment, set()
        stubs = [assignment.public_dir / file for file in reference_files(assignment)]
        for path in assignment.grading_files():
            is_solution = path in stubs or path.is_relative_to(assignment.solution_dir)
            if path.suffix == ".py" and not is_solution:
                with suppress(SyntaxError, ValueError):  # pytest will say what is wrong with it
                    names |= _taken_from_student(ast.parse(path.read_bytes()), assignment.name)
        return names

    @cached_property
    def named(self) -> set[str]:
        """Those that the lesson or a comment asks for, or that a package's modules share."""
        names = set()
        for cell in read_lesson(self.assignment):
            if cell.kind == "code":
                names |= _needed_by(cell.source)
            elif cell.kind == "answer":
                names.update(name.rpartition(".")[2] for name in cell.names)
            else:
                names.update(_IN_BACKTICKS.findall(cell.source))
        if is_package(self.assignment):
            names |= _shared(reference_files(self.assignment))
        return names


def _shared(package: dict[str, str]) -> set[str]:
    """The names that a package's modules import, or read from each other as `layers.RATE`."""
    modules = {part for file in package for part in module_name(file).split(".")}
    names = set[str]()
    for source in package.values():
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.Attribute) and _root_name(node) in modules:
                names.add(node.attr)
    return names


def _needed_by(code: str) -> set[str]:
    """The names that a block of the lesson reads, and does not set itself."""
    try:
        tree = ast.parse(code)
    except SyntaxError:  # it may use magics
        return set(re.findall(r"\w+", code))
    return read_names(tree).difference(bound_names(tree))


def _taken_from_student(tree: ast.Module, module: str) -> set[str]:
    """The `x` of `student.x`, of `from MODULE import x`, and of a "x" that getattr may be given."""
    roots, names = {"student", module}, set[str]()
    nodes = list(ast.walk(tree))
    for node in nodes:
        if isinstance(node, ast.Import):
            roots.update(a.asname for a in node.names if a.asname and _is_in(a.name, module))
        elif isinstance(node, ast.ImportFrom) and _is_in(node.module or "", module):
            names.update(alias.name for alias in node.names)
    by_string = any(isinstance(node, ast.Name) and node.id == "getattr" for node in nodes)
    for node in nodes:
        if isinstance(node, ast.Attribute) and _root_name(node) in roots:
            names.add(node.attr)
        elif by_string and isinstance(node, ast.Constant) and isinstance(node.value, str):
            names.add(node.value)
    return names


def _is_in(dotted: str, module: str) -> bool:
    return dotted.partition(".")[0] == module


def _root_name(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


class AnswerVariables:
    """Picks the answers among the variables of one file of the reference."""

    def __init__(self, tree: ast.Module, lines: list[str], secret: set[int], mentions: Mentions):
        self.tree, self.secret, self.mentions = tree, secret, mentions
        given = "\n".join(line for number, line in enumerate(lines, 1) if number not in secret)
        self._in_comments = set(_IN_BACKTICKS.findall(given))

    def of_region(self, statements: list[ast.stmt]) -> set[str]:
        """The answers among the variables that these statements, one region's, set."""
        end = statements[-1].end_lineno or 0
        later = [node for node in self.tree.body if (node.end_lineno or 0) > end]
        setters = [node for node in statements if not isinstance(node, Definition)]
        variables = {name for node in setters for name in bound_names(node)}
        answers = {name for name in variables if self._is_asked_for(name, later)}
        if not answers:  # a variable that nothing reads has no other reason to be there
            unread = variables.difference(*map(read_names, self.tree.body))
            return unread.intersection(name for node in setters for name in defined_names(node))
        read_later = set[str]().union(*map(read_names, later))
        for node in setters:  # `X_train, X_test = ...` stays whole if X_test is used at all
            together = set(defined_names(node))
            if together & answers:
                answers |= together & read_later
        return answers

    def _is_asked_for(self, name: str, later: list[ast.stmt]) -> bool:
        if name in self._in_comments or name in self.mentions.named:
            return True
        definitions = [node for node in self.tree.body if isinstance(node, Definition)]
        if any(name in read_names(node, skip=self.secret) for node in definitions):
            return True
        for node in later:
            if name in read_names(node, skip=self.secret):
                return True
            if name in defined_names(node) and name not in read_names(node):
                return False  # whatever uses it after this gets another value
        return self.is_graded(name)

    def is_graded(self, name: str) -> bool:
        return name in self.mentions.assignment.questions or name in self.mentions.tested

    def working(self) -> set[str]:
        """The variables that graded ones are worked out from, in a file with no regions."""
        needed, found = set[str](), set[str]()
        for node in reversed(self.tree.body):
            if isinstance(node, Definition):
                continue
            names = set(bound_names(node))
            graded = set(filter(self.is_graded, names))
            found |= (names & needed) - graded
            if graded or names & needed:
                needed |= read_names(node)
        return found
