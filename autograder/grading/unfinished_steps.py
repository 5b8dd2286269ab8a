"""Ties a failed check to the top-level statements that failed before it.

This decides no score, only whether one is held and how a failure is worded. So where it cannot
tell whether a statement would have changed a value, it assumes so.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from autograder.course.solution import Definition
from autograder.course.stubs import WRITE_HERE
from autograder.loading.statements import Source, Statement, Unparsed, is_star_import
from autograder.remote.student_messages import Failure, Ready

_Import = ast.Import | ast.ImportFrom
_ASSIGNED = re.compile(r"^(?:def|class|type) +(\w+)|(\w+)(?=[\w, ]*[-+*/]?=[^=])", re.MULTILINE)
_MAX_FOLLOWED = 300  # names; it bounds the time that a program of any size can cost
_ABOUT_A_NAME = {"NameError", "AttributeError", "ImportError"}


@dataclass(eq=False)
class Unfinished:
    """A top-level statement that failed, was given up or does not parse."""

    label: str
    line: int
    failure: Failure | None = None
    unparsed: Unparsed | None = None

    @property
    def where(self) -> str:
        return f"{self.label}, line {self.line}"


def names_not_found(classes: list[str], text: str) -> set[str]:
    """The names that an exception says are missing."""
    if _ABOUT_A_NAME.isdisjoint(classes):
        return set()
    return set(re.findall(r"'(\w+)'", text))


class UnfinishedSteps:
    """What each statement of a program would have set, and which of them did not finish."""

    def __init__(self, sources: list[Source], ready: Ready) -> None:
        self._sources, self.defined = sources, set(ready.defined)
        self.statements = [statement for source in sources for statement in source.statements]
        self.failed: dict[Statement, Unfinished] = {}
        self.unparsed: list[Unfinished] = []
        failures = {(failure.label, failure.line): failure for failure in ready.failures}
        for statement in self.statements:
            for line in statement.span if failures else ():
                if failure := failures.get((statement.label, line)):
                    self.failed[statement] = Unfinished(statement.label, line, failure)
        for source in sources:
            for problem in source.unparsed:
                self.unparsed.append(Unfinished(source.label, problem.line, unparsed=problem))
        self._binders: dict[str, list[Statement]] = defaultdict(list)
        for statement in self.statements:
            for name in statement.names.binds:
                self._binders[name].append(statement)
        self._setters: dict[str, list[Statement]] = defaultdict(list)
        for statement in self.statements:
            for name in self._would_set(statement):
                self._setters[name].append(statement)

    def last_to_bind(self, name: str) -> Unfinished | None:
        """The last statement that would have bound this name, if it did not finish."""
        binders = self._binders.get(name)
        return self.failed.get(binders[-1]) if binders else None

    def failures_behind(self, name: str) -> list[Failure]:
        """That of the statement which would have bound this name, then those that it came of."""
        found: list[Failure] = []
        while (unfinished := self.last_to_bind(name)) and len(found) < _MAX_FOLLOWED:
            assert unfinished.failure
            if unfinished.failure in found:
                break
            found.append(unfinished.failure)
            if "NameError" in found[-1].classes:
                name = min(names_not_found(found[-1].classes, found[-1].text), default="")
        return found

    def waiting_for(self, blanks: Collection[str], stub: str) -> list[Failure]:
        """The failures of the stub's own given lines that come only of a blank not yet filled."""
        waiting, failures = set(blanks), []
        below_a_blank = set(self._given_below_loose_blanks(stub))
        for statement, unfinished in self.failed.items():
            waits = statement in below_a_blank or statement.names.reads & waiting
            if unfinished.failure and statement.text in stub and waits:
                waiting |= statement.names.binds
                failures.append(unfinished.failure)
        return failures

    def _given_below_loose_blanks(self, stub: str) -> Iterator[Statement]:
        """The stub's statements that follow an untouched blank which sets no name of its own."""
        is_below = False
        for source in self._sources if WRITE_HERE in stub else ():
            lines = source.text.split("\n")
            marks = {
                number: None
                for number, line in enumerate(lines, 1)
                if line == WRITE_HERE and "\n".join(lines[max(number - 2, 0) : number]) in stub
            }
            parts = marks | {statement.span.start: statement for statement in source.statements}
            for _, statement in sorted(parts.items()):
                is_below = statement is None or (is_below and statement.text in stub)
                if statement and is_below:
                    yield statement

    def does_not_parse(self, name: str) -> bool:
        """Whether code that would have bound this name is not Python."""
        return any(name in _assigned_by(unfinished) for unfinished in self.unparsed)

    def behind(self, names: Collection[str]) -> list[Unfinished]:
        """The unfinished statements that these names' values needed.

        An undefined name that the code merely mentions is not followed: if the check had needed
        it, it would have met a NameError, and the caller would have passed that name too.
        """
        found: list[Unfinished] = []
        needed, seen = list(names), set(names)
        for name in islice(needed, _MAX_FOLLOWED):
            statements = self._sources_of(name)
            more = set().union(*(s.names.reads & self.defined for s in statements))
            for unfinished in filter(None, map(self.failed.get, statements)):
                assert unfinished.failure
                found.append(unfinished)
                more |= names_not_found(unfinished.failure.classes, unfinished.failure.text)
            needed += sorted(more - seen)
            seen |= more
        found += [unfinished for unfinished in self.unparsed if _assigned_by(unfinished) & seen]
        return list(dict.fromkeys(found))

    def _sources_of(self, name: str) -> list[Statement]:
        """The statements that may have set the name, back to the last that set it afresh."""
        if name not in self.defined and name not in self._binders:
            return [s for s in self.failed if is_star_import(s.node)] + self._setters.get(name, [])
        found = []
        for statement in reversed(self._setters.get(name, [])):
            found.append(statement)
            is_plain = isinstance(statement.node, Definition | _Import | ast.Assign)
            afresh = name in statement.names.binds and name not in statement.names.reads
            if is_plain and afresh and statement not in self.failed:
                break
        return found

    def _would_set(self, statement: Statement) -> set[str]:
        """What it binds, and every variable that it could change in place, also through calls."""
        names = statement.names
        if isinstance(statement.node, _Import):
            # One line may import several names, of which only some failed.
            return names.binds - self.defined if statement in self.failed else names.binds
        if isinstance(statement.node, Definition) or _only_prints(statement.node):
            return names.binds
        changed, reads, seen = set(names.binds), list(names.reads), set(names.reads)
        for name in islice(reads, _MAX_FOLLOWED):
            binder = self._binders[name][-1] if self._binders.get(name) else None
            if binder and isinstance(binder.node, Definition):
                changed |= binder.names.binds_when_called
                reads += sorted(binder.names.reads - seen)
                seen |= binder.names.reads
            elif binder and not _is_unchangeable(binder.node):
                changed.add(name)
        for node in ast.walk(statement.node):  # as in `Box.grow = ...`
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                changed.update(part.id for part in ast.walk(node) if isinstance(part, ast.Name))
        return changed


def _assigned_by(unfinished: Unfinished) -> set[str]:
    assert unfinished.unparsed
    text = unfinished.unparsed.text
    if re.match(r"\s*(@|def |class |async )", text):
        return set(re.findall(r"^(?:def|class) +(\w+)", text, re.MULTILINE))
    return {defined or assigned for defined, assigned in _ASSIGNED.findall(text[:5000])}


def _is_unchangeable(node: ast.stmt) -> bool:
    """Whether it binds a library's name, a number or a string."""
    return isinstance(node, _Import) or isinstance(getattr(node, "value", None), ast.Constant)


def _only_prints(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name("print" | "display") | ast.Attribute(ast.Name("plt")))):
            return True
    return False
