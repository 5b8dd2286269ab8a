"""Decides which of a submission's questions to search for a faulty line, and shares the work."""

import ast
import hashlib
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import NamedTuple

from autograder.checks.check import Check
from autograder.course.solution import Function
from autograder.diagnosis.faulty_line import (
    ARRAY_PACKAGES,
    BUDGET,
    LineSearch,
    Repair,
    Versions,
    units_of,
)
from autograder.diagnosis.practice import Effort, Practice
from autograder.diagnosis.student_code import (
    StudentFunction,
    functions_behind,
    point_to,
    statements_behind,
)
from autograder.loading.blanks import syntax
from autograder.loading.loader import Loaded
from autograder.loading.statements import Statement, is_star_import
from autograder.result import Question

_MAX_REMEMBERED = 20_000
_MAX_NODES = 2000  # in a function that is edited
_GUARDS = 2  # checks of other questions that a repair must not break
_FIRST_SHARE = 0.7  # of what is left, for a question that is not the last
# Without a sandbox, code is edited only if it keeps to these packages, and has none of these names.
_HARMLESS_PACKAGES = ARRAY_PACKAGES | {"math", "random", "statistics", "copy", "heapq", "typing"}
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

    def __init__(self, practice: Practice) -> None:
        self.practice, self.runner = practice, practice.graded
        self._found: dict[bytes, dict[str, _Place]] = {}

    def point_to_lines(self, questions: list[Question], loaded: Loaded) -> None:
        """Set `look_at` on each of a submission's questions that a small edit repairs."""
        due = questions_to_search(questions)
        names = self._names_used(c for q in due for c in self.practice.checks_of(q.name))
        statements = list(statements_behind(loaded, names))
        if self.runner.sandbox.isolation == "none" and not only_computes(statements, loaded):
            return
        functions = functions_behind(loaded, names)
        trees = [ast.dump(statement.node) for statement in statements]
        key = hashlib.sha256(ascii((trees, [q.behaviour for q in due])).encode()).digest()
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

    def _names_used(self, checks: Iterable[Check]) -> list[str]:
        baselines = self.runner.baselines
        return list(dict.fromkeys(name for c in checks for name in baselines[c.id].touched))

    def _search(
        self,
        due: list[Question],
        questions: list[Question],
        functions: list[StudentFunction],
        loaded: Loaded,
    ) -> dict[str, _Place]:
        """Each question starts from the repairs so far, so one mistake gets one line."""
        passed_ids = {c.id for q in questions for c in q.checks if c.verdict == "passed"}
        passed = [check for check in self.practice.checks if check.id in passed_ids]
        cleared = {f for f in functions if f.name in self._names_used(passed)}
        editable = {f.name: f for f in functions if _is_the_students_work(f, loaded)}
        places: dict[str, _Place] = {}
        repairs: list[Repair] = []
        units = float(BUDGET)
        with self.runner.process(loaded.program) as process:
            for number, question in enumerate(due):
                efforts = self._efforts(question.name, passed)
                reached = functions_behind(
                    loaded, self._names_used(c for c in efforts if c not in passed)
                )
                suspects = [editable[f.name] for f in reached if f.name in editable]
                if not suspects or not places.keys() >= set(question.caused_by):
                    continue
                # A later question often has the same mistake, and then needs next to nothing.
                later = [other for other in due[number + 1 :] if not other.caused_by]
                share = units * _FIRST_SHARE if later else units
                start: Versions = repairs[-1].versions if repairs else {}
                mended = [check for name in places for check in self.practice.checks_of(name)]
                guards = partial(self._guards, [c for c in passed + mended if c not in efforts])
                search = LineSearch(process, suspects, cleared, start, efforts, guards, share)
                earlier = [repair for repair in repairs if repair.function in suspects]
                repair = self._repair(question, search, earlier)
                units -= share - search.units
                if repair:
                    places[question.name] = _place_of(repair)
                    if repair not in repairs:
                        repairs.append(repair)
        return places

    def _efforts(self, question: str, passed: list[Check]) -> dict[Check, Effort]:
        """The question's checks: first those that failed, from the cheapest up."""
        efforts = {
            check: self.practice.effort(check) for check in self.practice.checks_of(question)
        }
        order = sorted(efforts, key=lambda check: (check in passed, units_of(efforts[check])))
        return {check: efforts[check] for check in order}

    def _guards(self, checks: list[Check], function: StudentFunction) -> dict[Check, Effort]:
        """The smallest of these checks that use the function, and can run on either seed."""
        baselines = self.runner.baselines
        using = [
            check for check in dict.fromkeys(checks) if function.name in baselines[check.id].touched
        ]
        using.sort(key=lambda check: (baselines[check.id].calls, baselines[check.id].size))
        return {c: self.practice.effort(c) for c in using[:_GUARDS] if self.practice.can_run(c)}

    def _repair(
        self, question: Question, search: LineSearch, earlier: list[Repair]
    ) -> Repair | None:
        """Search on the practice seed or, if the code does not fail there, on the graded one."""
        timed_out = any(check.verdict == "timeout" for check in question.checks)
        runners = [self.runner]
        if all(map(self.practice.can_run, self.practice.checks_of(question.name))):
            runners.insert(0, self.practice.runner)
        for runner in runners:
            if search.fails(runner, timed_out):
                return search.run()
            if earlier:
                return earlier[0]
        return None


def _place_of(repair: Repair) -> _Place:
    nodes = list(ast.walk(repair.function.node))
    on_the_line = [n for n, node in enumerate(nodes) if getattr(node, "lineno", 0) == repair.line]
    return _Place(repair.function.name, on_the_line[0] if on_the_line else 0)


def _is_the_students_work(function: StudentFunction, loaded: Loaded) -> bool:
    """Whether a fault could lie in it, and a search could find one."""
    given = [_functions_in(stub) for stub in loaded.hand_in.outline.stubs.values()]
    if any(syntax(function.node) in functions for functions in given):
        return False
    return len(list(ast.walk(function.node))) <= _MAX_NODES and _works_something_out(function)


@lru_cache(maxsize=64)
def _functions_in(stub: str) -> set[str]:
    return {syntax(node) for node in ast.walk(ast.parse(stub)) if isinstance(node, Function)}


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


def only_computes(statements: list[Statement], loaded: Loaded) -> bool:
    """Whether no edit of this code could harm the machine, as `os.remove(another_name)` could."""
    given = {name.removesuffix(".py") for name in loaded.program.given}
    stars = [s for source in loaded.sources for s in source.statements if is_star_import(s.node)]
    for node in (node for statement in statements + stars for node in ast.walk(statement.node)):
        match node:
            case ast.Import([ast.alias(module)]) | ast.ImportFrom(module):
                if (module or "").partition(".")[0] not in _HARMLESS_PACKAGES | given:
                    return False
            case ast.Import():
                return False
            case ast.Name(name) | ast.Attribute(_, name) if name.startswith(_MAY_WRITE):
                return False
    return True
