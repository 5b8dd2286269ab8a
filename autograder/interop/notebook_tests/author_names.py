"""Which of the names that a test reads are the author's, so that a student cannot replace them.

They are libraries, the helper functions that students were given, and fixed values such as a
tolerance. The confirming process makes these for itself, from the author's own statements.
"""

import ast
import builtins
import inspect
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from types import CodeType

from autograder.course.solution import Definition
from autograder.interop.notebook_tests.messages import AuthorNames
from autograder.interop.notebook_tests.plan import Turn
from autograder.loading.program import Step
from autograder.loading.statements import Statement, is_star_import

_LIBRARIES = {"np", "numpy", "math", "pd", "pandas"}
_A_WAY_TO_COMPARE = re.compile(r"TestCase\(\)|\bassert\w+|\b(approx|allclose|isclose)\b(?!\()")
_A_TOLERANCE = re.compile(r"(?i)(^|_)([ar]?tol(erance)?|eps(ilon)?)($|_)")
_SET_IN_A_DOCTEST = re.compile(r"(?m)^ *(?:>>>|\.\.\.) +([\w, ]+) = ")


@dataclass
class _Own:
    """The author's statements that bind one name."""

    statement: Statement
    steps: list[Step]
    editable: bool = False  # a function that students might have been meant to change


@dataclass
class AuthorScope:
    """The names of the author's notebook, as they stand when a test is reached."""

    own: dict[str, _Own] = field(default_factory=dict)
    star_imports: list[Step] = field(default_factory=list)
    students: set[str] = field(default_factory=set)
    read_by_functions: set[str] = field(default_factory=set)

    def copy(self) -> "AuthorScope":
        return AuthorScope(
            dict(self.own), list(self.star_imports), set(self.students), self.read_by_functions
        )

    def names_for(
        self, test: Turn, earlier: list[Statement], solved: bool, leave_drivers: bool
    ) -> AuthorNames:
        """Say where each name that a test reads is to be found.

        `earlier` are the student's statements. `solved` says that the solution passes.
        """
        names = AuthorNames(star_imports=self.star_imports)
        wanted = sorted(test.reads)
        for name in wanted:
            own = self.own.get(name)
            if not own or (own.editable and not solved):
                continue
            if not (leave_drivers and self._is_driver(own.statement)):
                names.own[name] = own.steps
                wanted += own.statement.names.reads.difference(wanted)
        names.students = sorted(self.students.intersection(wanted))
        bound = _binds(earlier).intersection(wanted).difference(names.own)
        names.perhaps_values = sorted(name for name in bound if _is_only_a_value(name, test))
        in_doctest = " ".join(_SET_IN_A_DOCTEST.findall(test.step.text))
        names.set_by_test = sorted(test.binds.union(re.findall(r"\w+", in_doctest)))
        defined = [s for s in earlier if isinstance(s.node, Definition)]
        assigned = [s for s in earlier if not isinstance(s.node, Definition)]
        functions = _binds(defined) - _binds(assigned) - test.binds
        names.functions = sorted(functions.intersection(wanted))
        in_calls = _reads(s for s in earlier if _has_a_function(s))
        in_calls.update(*(statement.names.binds_when_called for statement in earlier))
        names.changing = sorted(in_calls.intersection(wanted) - functions)
        if wanted_there := test.binds & in_calls:
            # Any other variable of the test's may hold what it expects.
            allowed = self.read_by_functions | self._passed_to_students(test)
            names.shared = sorted(wanted_there & allowed)
        return names

    def _is_driver(self, statement: Statement) -> bool:
        """Whether it is a given function that uses the student's names, and asserts nothing."""
        if self.students.isdisjoint(statement.names.reads):
            return False
        return "assert" not in statement.text and "raise" not in statement.text

    def _passed_to_students(self, test: Turn) -> set[str]:
        found = set()
        for statement in test.statements:
            for node in ast.walk(statement.node):
                match node:
                    case ast.Call(ast.Name(function)) if function in self.students:
                        found |= {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        return found


def scopes_of(turns: Iterable[Turn], released: Collection[str]) -> dict[str, AuthorScope]:
    """The scope of each test, by key.

    `turns` are those of the author's solution, or else of the handout. `released` has the text of
    each statement that students were given.
    """
    turns = list(turns)
    statements = [statement for turn in turns for statement in turn.statements]
    never_changed = _never_changed(statements)
    in_cells = [statement for turn in turns if not turn.question for statement in turn.statements]
    scope, scopes = AuthorScope(read_by_functions=_reads(filter(_has_a_function, in_cells))), {}
    for turn in turns:
        if turn.question:
            scopes[turn.key] = scope.copy()
        for statement, step in zip(turn.statements, turn.step.steps, strict=True):
            locked = turn.step.kind != "own"
            given = locked or statement.text in released
            if is_star_import(statement.node):
                if given:
                    scope.star_imports.append(step)
                continue
            fixed = never_changed if locked else set()
            _note(scope, statement, step, _is_authors(statement, scope, given, fixed), locked)
    return scopes


def _binds(statements: Iterable[Statement]) -> set[str]:
    return set().union(*(statement.names.binds for statement in statements))


def _reads(statements: Iterable[Statement]) -> set[str]:
    return set().union(*(statement.names.reads for statement in statements))


def _is_only_a_value(name: str, test: Turn) -> bool:
    """Whether it is a built-in function's name that the test never calls, as in `max == 5`."""
    return inspect.isbuiltin(vars(builtins).get(name)) and f"{name}(" not in test.step.text


def _has_a_function(statement: Statement) -> bool:
    return any(isinstance(constant, CodeType) for constant in statement.code.co_consts)


def _never_changed(statements: list[Statement]) -> set[str]:
    """The names that are bound once, and that nothing visibly changes in place."""
    count = Counter(name for statement in statements for name in statement.names.binds)
    for node in (node for statement in statements for node in ast.walk(statement.node)):
        match node:
            case (
                ast.Subscript(ast.Name(name) | ast.Attribute(ast.Name(name)), _, ast.Store())
                | ast.Attribute(ast.Name(name), _, ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))
                | ast.Global([name, *_])
            ):
                count[name] += 1
    return {name for name, times in count.items() if times == 1}


def _is_authors(statement: Statement, scope: AuthorScope, given: bool, fixed: set[str]) -> bool:
    """`fixed` are the names whose value it may give for good."""
    match statement.node:
        case ast.Import():
            return True
        case ast.ImportFrom():  # in a solution, `from scipy.special import expit` may be the answer
            return given
        case ast.Try(body=[ast.Import() | ast.ImportFrom(), *_]):
            assigns = any(isinstance(node, ast.Assign) for node in ast.walk(statement.node))
            return given and not assigns
        case ast.FunctionDef() | ast.Assign([ast.Name()], ast.Lambda()):
            return given and "NotImplementedError" not in statement.text
        case ast.ClassDef():  # students may have objects of any other class that they were given
            return given and "TestCase" in statement.text
        case ast.Assign([ast.Name()], value) if _A_WAY_TO_COMPARE.search(ast.unparse(value)):
            return given and statement.names.reads <= scope.own.keys() | _LIBRARIES
        case ast.Assign([ast.Name(name)], ast.Constant(float())) if _A_TOLERANCE.search(name):
            return given  # even in a cell that is not locked, as none of otter's are
        case ast.Assign([ast.Name(name)]) if name in fixed and "rand" not in statement.text:
            return statement.names.reads <= fixed.intersection(scope.own) | _LIBRARIES
    return False


def _note(
    scope: AuthorScope, statement: Statement, step: Step, is_authors: bool, locked: bool
) -> None:
    for name in statement.names.binds:
        before = scope.own.pop(name, None)
        if not is_authors:
            if not isinstance(statement.node, ast.ImportFrom):
                scope.students.add(name)
            continue
        steps = [step]
        if before and isinstance(statement.node, ast.Import):  # `import a.b`, then `import a.c`
            steps = [*before.steps, step]
        editable = not locked and _has_a_function(statement)
        scope.own[name] = _Own(statement, steps, editable)
        scope.students.discard(name)
