"""Finds the loops and the library names in a student's function, and in all that it can call."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from autograder.checks.code_index import Code, CodeIndex, Meaning, Scope, bind_names, members
from autograder.course.solution import Function

_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Use(NamedTuple):
    """One place where the student's code uses a name from outside it."""

    name: str  # such as `numpy.sort`, `builtins.sorted`, or `.sort` for any object's attribute
    label: str
    line: int


class Reach:
    """All the code that some definitions lead to, through helpers, methods and aliases."""

    def __init__(self, index: CodeIndex, start: list[Meaning]) -> None:
        self.loops: list[Use] = []
        self.names: list[Use] = []
        self._index = index
        self._seen: set[Code] = set()
        self._classes: list[Code] = []  # those whose objects the code may hold
        self._waiting: list[Code] = []
        for meaning in start:
            if isinstance(meaning, str):
                self.names.append(Use(meaning, "", 0))
            elif isinstance(meaning.node, ast.ClassDef):
                self._waiting += [member for _, member in members(meaning)]
            else:
                self._seen.add(meaning)
                self._read(meaning, [meaning.node])
        while self._waiting:
            self._follow(self._waiting.pop())
            if not self._waiting:
                self._waiting = self._methods_in_use()

    def _follow(self, code: Code) -> None:
        if code in self._seen:
            return
        self._seen.add(code)
        if isinstance(code.node, ast.ClassDef):
            self._classes.append(code)
            self._waiting += [base for base in self._index.bases(code) if isinstance(base, Code)]
        elif isinstance(code.node, Function):
            self._read(code, [code.node])
        else:
            self._read(code, list(self._left_to_call(code.node, code.scope)))

    def _left_to_call(self, value: ast.AST, scope: Scope) -> Iterator[ast.AST]:
        """The parts of a variable's value that can still be run: its making is over."""
        if isinstance(value, ast.Lambda | ast.Name | ast.Attribute):
            yield value
            return
        parts = list(ast.iter_child_nodes(value))
        if isinstance(value, ast.Call):
            parts.remove(value.func)
            for maker in self._index.resolve(value.func, scope):
                if isinstance(maker, Code):
                    self._waiting += _products(maker)
                elif maker.endswith((".vectorize", ".frompyfunc")):
                    yield value.func
        for part in parts:
            yield from self._left_to_call(part, scope)

    def _methods_in_use(self) -> list[Code]:
        """An object's class is not known, so an attribute leads to any reached class's member."""
        used = {use.name for use in self.names}
        return [
            member
            for cls in self._classes
            for name, member in members(cls)
            if member not in self._seen and (f".{name}" in used or name.startswith("__"))
        ]

    def _read(self, code: Code, roots: list[ast.AST]) -> None:
        scope = Scope(code.scope.package, code.scope)
        for root in roots:
            bind_names(root, scope, code.label)
            if isinstance(root, Function):  # its own name is not one of its locals
                scope.names.pop(root.name)
        for node in (node for root in roots for node in _without_annotations(root)):
            if isinstance(node, _LOOPS + _COMPREHENSIONS):
                self.loops.append(Use("", code.label, node.lineno))
            elif isinstance(node, ast.Name | ast.Attribute | ast.Call):
                self._note(node, scope, code)

    def _note(self, node: ast.Name | ast.Attribute | ast.Call, scope: Scope, code: Code) -> None:
        if isinstance(getattr(node, "ctx", None), ast.Store):
            return
        meanings = self._index.resolve(node, scope)
        if isinstance(node, ast.Attribute):
            meanings.append(f".{node.attr}")
            meanings += self._own_members(node, code.owner)
        for meaning in meanings:
            if isinstance(meaning, str):
                self.names.append(Use(meaning, code.label, node.lineno))
            elif meaning.scope.parent is None:  # a local's value has just been read
                self._waiting.append(meaning)

    def _own_members(self, node: ast.Attribute, owner: Code | None) -> list[Meaning]:
        match node.value:
            case ast.Name("self" | "cls") if owner:
                return self._index.member(owner, node.attr)
            case ast.Call(ast.Name("super")) if owner:
                bases = self._index.bases(owner)
                return [m for base in bases for m in self._index.member(base, node.attr)]
        return []


def _products(maker: Code) -> list[Code]:
    """What calling a class or function of the student's can leave to be called later."""
    if isinstance(maker.node, ast.ClassDef):
        return [maker]
    inner = [node for node in ast.walk(maker.node) if isinstance(node, Function | ast.Lambda)]
    return [Code(node, maker.scope, maker.label) for node in inner if node is not maker.node]


def _without_annotations(root: ast.AST) -> Iterator[ast.AST]:
    """Like ast.walk. To name a type in an annotation is not to use it."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
        waiting += [child for child in ast.iter_child_nodes(node) if child not in hints]
