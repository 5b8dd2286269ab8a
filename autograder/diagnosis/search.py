"""Decides which of a submission's questions to search for a faulty line, and shares the work."""

import ast
import hashlib
from typing import NamedTuple

from autograder.checks.check import Check
from autograder.diagnosis.faulty_line import BUDGET, LineSearch, Repair, Versions, units_of
from autograder.diagnosis.practice import Practice
from autograder.diagnosis.student_code import (
    StudentFunction,
    functions_behind,
    point_to,
    statements_behind,
)
from autograder.loading.loader import Loaded
from autograder.loading.statements import Statement
from autograder.result import Question

_MAX_REMEMBERED = 20_000
_MAX_NODES = 5000  # in the functions behind one question
_ARRAY_PACKAGES = {"numpy", "torch", "pandas", "scipy", "sklearn"}
# Without a sandbox, code is edited only if it keeps to these packages, and has none of these names.
_HARMLESS_PACKAGES = _ARRAY_PACKAGES | {"math", "random", "statistics", "copy", "heapq", "typing"}
_HARMLESS_PACKAGES |= {"itertools", "functools", "collections", "dataclasses", "operator"}
_MAY_WRITE = (
    "open", "exec", "eval", "__import__", "get_ipython", "save", "to_", "tofile", "dump", "write",
    "memmap", "unlink", "rmdir", "rename",
)  # fmt: skip


class _Place(NamedTuple):
    """A line, in a form that holds for the same code with other comments and layout."""

    function: str
    node: int  # in the order of `ast.walk`


def questions_to_search(questions: list[Question]) -> list[Question]:
    """Those with a wrong answer that nothing written for this assignment explains."""
    chosen: dict[str, Question] = {}
    for question in questions:
        verdicts = {check.verdict for check in question.checks}
        wrong = not verdicts.isdisjoint({"wrong", "timeout"}) and "not_written" not in verdicts
        explained = question.look_at or not all(found.general for found in question.diagnoses)
        # No one edit mends a question while another that it builds on stays wrong.
        if wrong and not explained and chosen.keys() >= set(question.caused_by):
            chosen[question.name] = question
    return list(chosen.values())


class Searcher:
    """One for each judge. It remembers what it found, for students with the same code."""

    def __init__(self, checks: list[Check], practice: Practice) -> None:
        self.checks, self.practice, self.runner = checks, practice, practice.graded
        self._found: dict[bytes, dict[str, _Place]] = {}

    def point_to_lines(self, questions: list[Question], loaded: Loaded) -> None:
        """Set `look_at` on each of a submission's questions that a small edit repairs."""
        due = questions_to_search(questions)
        names = [name for question in due for name in self._names_used(question.name)]
        statements = list(statements_behind(loaded, names))
        if self.runner.sandbox.isolation == "none" and not _only_computes(statements, loaded):
            return
        functions = functions_behind(loaded, names)
        syntax = [ast.dump(statement.node) for statement in statements]
        key = hashlib.sha256(ascii((syntax, [q.behaviour for q in due])).encode()).digest()
        if key not in self._found:
            if len(self._found) >= _MAX_REMEMBERED:
                self._found.clear()
            self._found[key] = self._search(due, questions, functions, loaded)
        for question in due:
            place = self._found[key].get(question.name)
            if place:
                function = next(f for f in functions if f.name == place.function)
                node = list(ast.walk(function.node))[place.node]
                point_to(question, function.source, node.lineno)  # type: ignore[attr-defined]

    def _checks_of(self, question: str) -> list[Check]:
        return [check for check in self.checks if check.question == question]

    def _names_used(self, question: str) -> list[str]:
        checks = self._checks_of(question)
        return list(dict.fromkeys(n for c in checks for n in self.runner.baselines[c.id].touched))

    def _search(
        self,
        due: list[Question],
        questions: list[Question],
        functions: list[StudentFunction],
        loaded: Loaded,
    ) -> dict[str, _Place]:
        """Each question starts from the repairs so far, so one mistake gets one line."""
        places: dict[str, _Place] = {}
        repairs: list[Repair] = []
        units = float(BUDGET)
        numeric = any(name.partition(".")[0] in _ARRAY_PACKAGES for name in loaded.program.imports)
        with self.runner.process(loaded.program) as process:
            for number, question in enumerate(due):
                suspects = self._suspects(question, questions, functions, loaded)
                if not suspects or not places.keys() >= set(question.caused_by):
                    continue
                share = units / (1 + sum(not later.caused_by for later in due[number + 1 :]))
                start: Versions = repairs[-1].versions if repairs else {}
                checks = self._checks_of(question.name)
                costs = {check: self._cost(check) for check in checks}
                practised = all(map(self.practice.can_run, checks))
                search = LineSearch(process, suspects, start, numeric, costs, share)
                earlier = [repair for repair in repairs if repair.function in suspects]
                repair = self._repair(question, search, practised, earlier)
                units -= share - search.units
                if repair:
                    places[question.name] = _place_of(repair)
                    if repair not in repairs:
                        repairs.append(repair)
        return places

    def _cost(self, check: Check) -> float:
        run = self.practice.reference_run(check, self.runner)
        return units_of(self.runner.baselines[check.id], run)

    def _repair(
        self, question: Question, search: LineSearch, practised: bool, earlier: list[Repair]
    ) -> Repair | None:
        """Search on the practice seed or, if the code does not fail there, on the graded one."""
        timed_out = any(check.verdict == "timeout" for check in question.checks)
        for runner in [self.practice.runner, self.runner] if practised else [self.runner]:
            if search.fails(runner, timed_out):
                return search.run()
            if earlier:
                return earlier[0]
        return None

    def _suspects(
        self,
        question: Question,
        questions: list[Question],
        functions: list[StudentFunction],
        loaded: Loaded,
    ) -> list[StudentFunction]:
        """The functions to edit: first those that the failed checks call, last those that pass."""
        verdicts = {check.id: check.verdict for other in questions for check in other.checks}
        in_failed: list[str] = []
        in_passed: set[str] = set()
        for check in self.checks:
            touched = self.runner.baselines[check.id].touched
            if verdicts.get(check.id) == "passed":
                in_passed.update(touched)
            elif check.question == question.name:
                in_failed += touched
        by_name = {function.name: function for function in functions}
        reached = [
            by_name[f.name] for f in functions_behind(loaded, in_failed) if f.name in by_name
        ]
        reached.sort(key=lambda function: function.name in in_passed)
        if sum(1 for function in reached for _ in ast.walk(function.node)) > _MAX_NODES:
            return []
        return [function for function in reached if _works_something_out(function)]


def _place_of(repair: Repair) -> _Place:
    nodes = list(ast.walk(repair.function.node))
    on_the_line = [n for n, node in enumerate(nodes) if getattr(node, "lineno", 0) == repair.line]
    return _Place(repair.function.name, on_the_line[0] if on_the_line else 0)


def _works_something_out(function: StudentFunction) -> bool:
    """False for an answer that is a constant: to edit one until it passes would be to guess it."""
    node = function.node
    inside = [part for statement in node.body for part in ast.walk(statement)]
    parameters = {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
    if not any(isinstance(part, ast.Name) and part.id in parameters for part in inside):
        return False
    returned = [part.value for part in inside if isinstance(part, ast.Return) and part.value]
    return not (len(returned) == 1 and _is_constant(returned[0]))


def _is_constant(node: ast.expr) -> bool:
    if isinstance(node, ast.Constant) and isinstance(node.value, bool | None):
        return False  # a function that tests something ends in `return True`
    return not any(isinstance(part, ast.Name) for part in ast.walk(node))


def _only_computes(statements: list[Statement], loaded: Loaded) -> bool:
    """Whether no edit of this code could harm the machine, as `os.remove(another_name)` could."""
    given = {name.removesuffix(".py") for name in loaded.program.given}
    for node in (node for statement in statements for node in ast.walk(statement.node)):
        match node:
            case ast.Import([ast.alias(module)]) | ast.ImportFrom(module):
                if (module or "").partition(".")[0] not in _HARMLESS_PACKAGES | given:
                    return False
            case ast.Import():
                return False
            case ast.Name(name) | ast.Attribute(_, name) if name.startswith(_MAY_WRITE):
                return False
    return True
