"""What each name in a student's program stands for, read from its source. Nothing is run."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from autograder.course.solution import Definition, Function, module_name
from autograder.loading.blanks import is_empty, is_stub, module_of
from autograder.loading.parse import parse
from autograder.loading.program import Blanks, Program
from autograder.loading.statements import Source, main_block


@dataclass(eq=False)
class Scope:
    """The names of a module, or of a function with all that is nested in it."""

    package: str  # where its relative imports start
    parent: "Scope | None" = None
    names: dict[str, list["Meaning"]] = field(default_factory=dict)
    star_imports: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Code:
    """A definition of the student's, or the expression that they assigned to a name."""

    node: ast.AST
    scope: Scope
    label: str  # its script or cell
    owner: "Code | None" = None  # the class that it is a member of


Meaning = Code | str  # a string is the dotted name of a module, or of something in a library


class CodeIndex:
    """The scopes of all of a program's modules, in which names are looked up."""

    def __init__(self, program: Program) -> None:
        self.main = program.module
        self.modules: dict[str, Scope] = {}
        helpers = {label: place for place, label in program.labels.items()}
        for label, text in program.sources.items():
            place = helpers.get(label)
            name = module_name(place) if place else self.main
            package = place.rpartition("/")[0].replace("/", ".") if place else ""
            scope = self.modules.setdefault(name, Scope(package))
            blanks = program.blanks.get(module_of(place) if place else "", Blanks())
            for statement in parse(Source(label, None, text)).statements:
                node = statement.node
                is_blank = is_stub(statement, blanks) or statement.repaired
                if not is_blank and not (isinstance(node, Function) and is_empty(node)):
                    self._add_statement(node, scope, label, blanks)

    def _add_statement(self, node: ast.stmt, scope: Scope, label: str, blanks: Blanks) -> None:
        """A later draft replaces an earlier one. What a branch may bind is added beside it."""
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                earlier = scope.names.get(name, []) if isinstance(node, ast.ClassDef) else []
                extends = any(ast.unparse(base) == name for base in getattr(node, "bases", ()))
                scope.names[name] = [Code(node, scope, label), *(earlier if extends else ())]
            case ast.Assign([ast.Name(name)], ast.Name(other)) if other in scope.names:
                scope.names[name] = list(scope.names[other])
            case ast.Assign([ast.Name(name)], ast.Lambda() as value):
                scope.names[name] = [Code(value, scope, label)]
            case ast.ImportFrom(module, [alias]) if (
                (alias.asname or alias.name) in blanks.functions
                and (alias.asname or alias.name) in scope.names
                and not (node.level or module in self.modules)
            ):
                pass  # a library's namesake never replaces an answer
            case _ if not main_block(node):
                bind_names(node, scope, label)

    def lookup(
        self, name: str, scope: Scope, seen: frozenset[object] = frozenset()
    ) -> list[Meaning]:
        """What a name may stand for in this scope."""
        if (name, scope) in seen:
            return []
        seen |= {(name, scope)}
        if name in scope.names:
            return [m for bound in scope.names[name] for m in self._followed(bound, seen)]
        if scope.parent:
            return self.lookup(name, scope.parent, seen)
        starred = [m for module in scope.star_imports for m in self.member(module, name, seen)]
        return [*starred, f"builtins.{name}"]

    def resolve(
        self, node: ast.AST, scope: Scope, seen: frozenset[object] = frozenset()
    ) -> list[Meaning]:
        """What an expression such as `la.norm` may stand for."""
        match node:
            case ast.Name(name):
                return self.lookup(name, scope, seen)
            case ast.Attribute(base, name) | ast.Call(
                ast.Name("getattr"), [base, ast.Constant(str(name)), *_]
            ):
                owners = self.resolve(base, scope, seen)
                return [m for owner in owners for m in self.member(owner, name, seen)]
            case ast.Call(
                ast.Name("__import__" | "import_module") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name))],
            ):
                return [name]
        return []

    def _followed(self, meaning: Meaning, seen: frozenset[object]) -> list[Meaning]:
        """Look through an alias, or an import from another of the student's modules."""
        if isinstance(meaning, str):
            module, _, name = meaning.rpartition(".")
            return self.member(module, name, seen) if module else [meaning]
        if isinstance(meaning.node, ast.Name | ast.Attribute | ast.Call):
            return self.resolve(meaning.node, meaning.scope, seen) or [meaning]
        return [meaning]

    def member(
        self, owner: Meaning, name: str, seen: frozenset[object] = frozenset()
    ) -> list[Meaning]:
        """What `owner.name` may stand for."""
        if isinstance(owner, str):
            if owner in self.modules and f"{owner}.{name}" not in self.modules:
                return self.lookup(name, self.modules[owner], seen)
            return ["builtins" if name == "__builtins__" else f"{owner}.{name}"]
        if not isinstance(owner.node, ast.ClassDef) or owner in seen:
            return []
        found: list[Meaning] = [member for own, member in members(owner) if own == name]
        for base in () if found else self.bases(owner):
            found += self.member(base, name, seen | {owner})
        return found

    def bases(self, cls: Code) -> list[Meaning]:
        assert isinstance(cls.node, ast.ClassDef)
        found = [m for base in cls.node.bases for m in self.resolve(base, cls.scope)]
        return [base for base in found if base != cls]


def members(cls: Code) -> Iterator[tuple[str, Code]]:
    """A class's methods, and the values that it gives to its own or its objects' attributes."""
    assert isinstance(cls.node, ast.ClassDef)
    methods = {node.name: node for node in cls.node.body if isinstance(node, Function)}
    for name, method in methods.items():
        if not is_empty(method):
            yield name, Code(method, cls.scope, cls.label, cls)
    for node in ast.walk(cls.node):
        match node:
            case ast.Assign([ast.Attribute(ast.Name("self"), name)], value):
                yield name, Code(value, cls.scope, cls.label, cls)
            case ast.Assign([ast.Name(name)], value) if node in cls.node.body:
                yield name, Code(value, cls.scope, cls.label, cls)


def bind_names(root: ast.AST, scope: Scope, label: str) -> None:
    """Add to a scope every name that this statement, or this function's body, binds."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        for name, meaning in _bindings(node, scope, label):
            scope.names.setdefault(name, []).extend([meaning] if meaning else [])
        if scope.parent or not isinstance(node, Definition | ast.Lambda | ast.comprehension):
            waiting += ast.iter_child_nodes(node)


def _bindings(node: ast.AST, scope: Scope, label: str) -> Iterator[tuple[str, Meaning | None]]:
    match node:
        case ast.Import(aliases):
            for alias in aliases:
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)
        case ast.ImportFrom(module, aliases, level):
            start = scope.package.rsplit(".", level - 1)[0] if level else ""
            source = f"{start}.{module or ''}".strip(".")
            for alias in aliases:
                if alias.name == "*":
                    scope.star_imports.append(source)
                else:
                    yield alias.asname or alias.name, f"{source}.{alias.name}".lstrip(".")
        case ast.Assign(targets, value):
            for name in (part for target in targets for part in ast.walk(target)):
                if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                    yield name.id, Code(value, scope, label)
        case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
            yield name, Code(value, scope, label)
        case ast.FunctionDef(name) | ast.ClassDef(name) if scope.parent is None:
            yield name, Code(node, scope, label)
        case ast.arg(name) | ast.Name(name, ast.Store()) | ast.FunctionDef(name) if scope.parent:
            yield name, None  # a local, which hides a global or built-in of that name
