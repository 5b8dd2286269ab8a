"""Which top-level statements the answers need. The rest are experiments, and never run."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator
from opcode import opmap
from types import CodeType

from autograder.course.outline import Definition
from autograder.loading.parse import Statement

Import = ast.Import | ast.ImportFrom

_LOAD_GLOBAL, _LOAD_NAME = opmap["LOAD_GLOBAL"], opmap["LOAD_NAME"]
_STORE_GLOBAL, _STORE_NAME = opmap["STORE_GLOBAL"], opmap["STORE_NAME"]
_EXTENDED = opmap["EXTENDED_ARG"]
_RELEVANT = {_LOAD_GLOBAL, _LOAD_NAME, _STORE_GLOBAL, _STORE_NAME, _EXTENDED}

_BY_NAME = {"globals", "eval", "exec", "vars"}  # code that uses these may need any definition
_ONLY_LOOKS = {"print", "display", "help", "input", "exit", "quit", "pprint", "plt", "ax", "sns"}
_MUTATORS = {"append", "extend", "insert", "update", "add", "setdefault", "pop", "remove", "clear"}
_MUTATORS |= {"sort", "reverse", "fill", "discard"}


def global_names(code: CodeType, top: bool = True) -> tuple[set[str], set[str], set[str]]:
    """The globals that this code reads, that it binds, and that its functions bind when called."""
    reads: set[str] = set()
    binds: set[str] = set()
    binds_later: set[str] = set()
    raw, names, high = code.co_code, code.co_names, 0
    for op, argument in zip(raw[::2], raw[1::2], strict=True):
        if op in _RELEVANT:
            argument, high = argument | high, 0
            if op == _EXTENDED:
                high = argument << 8
            elif op in (_LOAD_GLOBAL, _LOAD_NAME):
                reads.add(names[argument >> 1 if op == _LOAD_GLOBAL else argument])
            elif top or op == _STORE_GLOBAL:
                (binds if top else binds_later).add(names[argument])
        elif high:
            high = 0
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            inner_reads, _, inner_binds = global_names(inner, top=False)
            reads |= inner_reads
            binds_later |= inner_binds
    return reads, binds, binds_later


def _base(node: ast.AST) -> str:
    """`a` for `a.b[0].c`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


class Graph:
    """The reads and writes of a file's statements."""

    def __init__(self, statements: list[Statement], wanted: Collection[str]) -> None:
        self.statements, self.wanted = statements, wanted
        self.reads: dict[Statement, set[str]] = {}
        self.binds: dict[Statement, set[str]] = {}
        self._binds_later: dict[Statement, set[str]] = {}
        self._defined: dict[str, Statement] = {}
        self._imported: set[str] = set()
        self._aliases: dict[str, str] = {}
        self._effects: dict[str, tuple[set[str], bool]] = {}
        for s in statements:
            self.reads[s], self.binds[s], self._binds_later[s] = global_names(s.code)
            match s.node:
                case ast.FunctionDef(name) | ast.ClassDef(name):
                    self._defined[name] = s
                case ast.Import() | ast.ImportFrom():
                    self._imported |= self.binds[s]
                case ast.Assign([ast.Name(name)], value) | ast.For(ast.Name(name), value):
                    self._aliases[name] = _base(value)

    def needed(self, names: Collection[str]) -> list[Statement]:
        outside = {name for s in self.statements if not s.in_main for name in self.binds[s]}
        writers = defaultdict(list)
        for position, s in enumerate(self.statements):
            written = self.binds[s]
            if isinstance(s.node, Definition):
                written = written.union(*map(self._changed_by_decorator, s.node.decorator_list))
            elif not isinstance(s.node, Import):
                written = written | self._changed_by(s.node)
            for name in written - outside if s.in_main else written:
                writers[name].append(position)

        # A function reads a global when it is called, so it needs every statement that writes
        # it. Any other statement needs only the writers above it.
        end = len(self.statements)
        keep = {n for n, s in enumerate(self.statements) if is_star(s.node)}
        todo = [(name, end) for name in names]
        reached: dict[str, int] = defaultdict(int)
        while todo:
            name, before = todo.pop()
            if before <= reached[name]:
                continue
            reached[name] = before
            if name in _BY_NAME:
                todo += [(other, end) for other in (*self._defined, *self._imported)]
            for position in writers[name]:
                if position < before and position not in keep:
                    keep.add(position)
                    s = self.statements[position]
                    deferred = any(isinstance(c, CodeType) for c in s.code.co_consts)
                    todo += [(read, end if deferred else position) for read in self.reads[s]]
        return [self.statements[position] for position in sorted(keep)]

    def is_plain(self, statement: Statement) -> bool:
        """Whether it is an assignment that runs none of the file's own functions."""
        is_assignment = isinstance(statement.node, ast.Assign | ast.AnnAssign)
        return is_assignment and self.reads[statement].isdisjoint(self._defined)

    def _changed_by_decorator(self, node: ast.expr) -> set[str]:
        """`@register`, `@add_to(Class)` and `@function.register` all store what they decorate."""
        call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
        owner = {_base(call.func)} if isinstance(call.func, ast.Attribute) else set()
        return self._changed_by(call) | (owner - self._imported)

    def _changed_by(self, statement: ast.AST, in_function: bool = False) -> set[str]:
        changed = {
            name for node in ast.walk(statement) for name in self._changes(node, in_function)
        }
        match statement:  # a seed inside a loop belongs to that experiment alone
            case ast.Expr(ast.Call(ast.Attribute(owner, "seed"))):
                changed.add(_base(owner))
        return (changed | {self._aliases.get(name, "") for name in changed}) - {""}

    def _changes(self, node: ast.AST, in_function: bool) -> Iterator[str]:
        match node:
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                yield _base(node)
            case ast.AugAssign(target):
                yield _base(target)
            case ast.Call(ast.Name("setattr"), [target, *_]):
                yield _base(target)
            case ast.Call(ast.Name(name), arguments) if name in self._defined:
                changed, changes_arguments = self._effect(name)
                yield from changed
                if changes_arguments:
                    yield from map(_base, arguments)
            case ast.Call(ast.Attribute(target, method)) if method in _MUTATORS:
                if _base(target) not in self._imported:
                    yield _base(target)
            case ast.Expr(ast.Call(function, arguments, keywords)) if not in_function:
                # A call whose value is thrown away is there for its effect.
                owner, method = _base(function), getattr(function, "attr", "")
                if owner in _ONLY_LOOKS or (owner in self._defined and not method):
                    return
                if not (owner in self._imported or method == "shuffle"):
                    yield owner if method else ""
                targets = [*arguments[:1], *(k.value for k in keywords if k.arg == "out")]
                for name in map(_base, targets):
                    if name not in self._defined and name not in self._imported:
                        yield name

    def _effect(self, name: str) -> tuple[set[str], bool]:
        """The globals that calling a helper changes, and whether it changes its arguments."""
        if name not in self._effects:
            self._effects[name] = set(), False
            s = self._defined[name]
            if name not in self.wanted and isinstance(s.node, ast.FunctionDef):
                changed = self._changed_by(s.node, in_function=True)
                arguments = {a.arg for a in s.node.args.args}
                local = {n.id for n in ast.walk(s.node) if isinstance(n, ast.Name)} - self.reads[s]
                effects = (changed - local - arguments) | self._binds_later[s]
                self._effects[name] = effects, bool(changed & arguments)
        return self._effects[name]


def is_star(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.names[0].name == "*"
