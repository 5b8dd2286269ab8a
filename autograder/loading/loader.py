"""From the files handed in to a Program: which file, which definitions, which statements.

Grading and self-check both come through here. Nothing of the student's is run.
"""

import ast
import builtins
import marshal
import posixpath
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from autograder.course.outline import Definition, Function, Outline, defined_names
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.loading.depend import Graph, Import, is_star
from autograder.loading.parse import Parsed, Statement, code_cells, parse
from autograder.loading.program import Kind, Program, Step

_CODE_FILE = re.compile(r"\.(py|ipynb)(\.txt|\.json)?$", re.IGNORECASE)
_MAX_LISTED = 12
_MAX_ANSWER = 20_000


@dataclass
class Loaded:
    program: Program
    notes: list[str]
    flags: list[str]
    definitions: dict[str, str]  # source text, by name and by Class.method
    answers: dict[str, str]


def load(files: Files, outline: Outline) -> Loaded:
    """Raises AutograderError, worded for the student, when there is nothing to grade."""
    return _Loader(files, outline).load()


class _Loader:
    def __init__(self, files: Files, outline: Outline) -> None:
        self.outline = outline
        self.asked = dict.fromkeys(outline.written, list[str]()) | outline.names
        self.files = {
            name: data
            for name, data in files.items()
            if not any(f"/{name}".endswith(f"/{given}") for given in outline.given)
        }
        self.unreadable: dict[str, str] = {}
        self.cells: dict[str, dict[str, str]] = {}
        self.parsed: dict[str, Parsed] = {}
        self.helpers: dict[str, list[Step]] = {}
        self.sources: dict[str, str] = {}
        self.notes: list[str] = []
        self.reused: dict[str, dict[str, list[str]]] = {}

    def load(self) -> Loaded:
        file, rivals = self._choose()
        statements = self._without_stubs(self.parsed[file].statements)
        wanted = self.outline.names.keys() - set(self.outline.written)
        steps = self._steps(file, statements, wanted)
        definitions = {
            name: text for s in statements if s.node.col_offset == 0 or s.in_main
            for name, text in _definitions(s)
        }  # fmt: skip
        protected = {n for s in statements for n in defined_names(s.node) if self._progress(s, n)}
        folder = posixpath.join(posixpath.dirname(file), "")
        extras = {
            name.removeprefix(folder): data
            for name, data in self.files.items()
            if name != file and not name.lower().endswith((".ipynb", ".pdf", ".whl"))
        }
        program = Program(
            self.outline.module, file, steps, self.helpers, self.sources, extras,
            sorted(protected), self.reused[file], self.outline.forbidden_imports,
        )  # fmt: skip
        flags = [f"{file} was graded, but {rival} also holds answers." for rival in rivals]
        flags += [f"{name} was not read: {why}." for name, why in self.unreadable.items()]
        return Loaded(program, flags + self.notes, flags, definitions, self._answers(statements))

    def _choose(self) -> tuple[str, list[str]]:
        """The file with the most answers written, and any other that was also edited."""
        mention = re.compile("|".join(map(re.escape, self.outline.names)) + r"|import \*")
        todo = [name for name in sorted(self.files) if _CODE_FILE.search(name)]
        as_text = self.outline.module, f"{self.outline.module}.txt"
        todo = todo or [name for name in self.files if posixpath.basename(name) in as_text]
        candidates = []
        for name in todo:
            if any(map(mention.search, self._cells(name).values())):
                written = self._parse(name).written_files
                self.files |= written
                todo += [new for new in written if new not in todo]
                candidates.append(name)
        progress = {name: self._file_progress(name) for name in candidates}

        def rank(name: str) -> tuple[object, ...]:
            stem = _CODE_FILE.sub("", posixpath.basename(name)).lower()
            copy = [int(digits) for digits in re.findall(r"[0-9]{1,9}", stem)]
            named = stem == self.outline.module, self.outline.module in stem
            return sum(progress[name].values()), named, -name.count("/"), copy, name[-3:] == ".py"

        best = max((name for name in candidates if progress[name]), key=rank, default=None)
        if best is None or (self.unreadable and not any(progress[best].values())):
            raise AutograderError(self._why_nothing())
        used = {self._resolve(m, best) for s in self.parsed[best].statements for m in _imports(s)}
        others = [name for name in candidates if name != best and name not in used]
        return best, [name for name in others if self._edited(name, than=best)]

    def _why_nothing(self) -> str:
        module = self.outline.module
        if self.unreadable:
            problem = " ".join(f"{n} cannot be read: {why}." for n, why in self.unreadable.items())
        elif self.cells:
            problem = f"Your code defines none of these names: {', '.join(self.outline.names)}."
        elif self.files:
            problem = f"There is no Python file or notebook, only {_listed(sorted(self.files))}."
        else:
            problem = "No file was handed in."
        return f"{problem} Hand in {module}.py or {module}.ipynb with your answers in it."

    def _cells(self, name: str) -> dict[str, str]:
        if name not in self.cells:
            try:
                self.cells[name] = code_cells(name, self.files[name], self.outline.encodings)
            except AutograderError as error:
                self.cells[name] = {}
                if not name.endswith("__init__.py"):
                    self.unreadable[name] = str(error)
        return self.cells[name]

    def _parse(self, name: str) -> Parsed:
        if name not in self.parsed:
            self.parsed[name] = parse(self._cells(name))
        return self.parsed[name]

    def _progress(self, statement: Statement, name: str) -> int:
        """How many of this name's blanks the statement fills in."""
        node, blanks = statement.node, self.asked.get(name)
        if isinstance(node, ast.ClassDef):
            methods = {m.name: _is_written(m) for m in node.body if isinstance(m, Function)}
            return sum(methods.get(m, bool(node.bases)) for m in blanks or methods or [""])
        if isinstance(node, Function):
            return _is_written(node)
        value = getattr(node, "value", None)
        if isinstance(value, ast.Constant) and value.value in ("", None, ...):
            return 0
        return blanks is not None and (len(blanks) or 1)

    def _file_progress(self, file: str, follow_imports: bool = True) -> dict[str, int]:
        progress: dict[str, int] = {}
        for s in self._parse(file).statements:
            found = {name: self._progress(s, name) for name in defined_names(s.node)}
            if isinstance(s.node, ast.If | ast.Try | ast.With):
                inner = (n for n in ast.walk(s.node) if isinstance(n, Definition))
                found = {n.name: self._progress(Statement(n, s.code, []), n.name) for n in inner}
            elif isinstance(s.node, ast.ImportFrom) and follow_imports:
                alias, helper = s.node.names[0], self._resolve(s.node.module or "", file)
                theirs = self._file_progress(helper, False) if helper else {}
                name = alias.asname or alias.name
                found = theirs if alias.name == "*" else {name: theirs.get(name, int(bool(helper)))}
            for name in found.keys() & self.outline.names.keys():
                progress[name] = max(found[name], progress.get(name, 0))
        return progress

    def _edited(self, file: str, than: str) -> bool:
        same = {s.text for s in self.parsed[than].statements}
        return any(
            name in self.outline.names and self._progress(s, name) and s.text not in same
            for s in self.parsed[file].statements
            if isinstance(s.node, Definition)
            for name in defined_names(s.node)
        )

    def _without_stubs(self, statements: list[Statement]) -> list[Statement]:
        """The last definition wins, unless it is an untouched stub or a worse, broken copy."""
        kept, best = [], dict[str, int]()
        for s in statements:
            if is_star(s.node):
                best = dict.fromkeys(self.outline.names, 1) | best if self._is_own(s) else best
            elif isinstance(s.node, ast.ImportFrom) and self._is_own(s):
                best.setdefault(s.node.names[0].asname or s.node.names[0].name, 1)
            elif name := next(defined_names(s.node), ""):
                progress = self._progress(s, name)
                relevant = isinstance(s.node, Definition) or name in self.asked
                if relevant and best.get(name) and progress <= (best[name] if s.repaired else 0):
                    continue
                best[name] = progress
            kept.append(s)
        return kept

    def _is_own(self, statement: Statement) -> bool:
        file = statement.code.co_filename.partition(", cell ")[0]
        helper = self._resolve(getattr(statement.node, "module", None) or "", file)
        return bool(helper and any(self._file_progress(helper, False).values()))

    def _steps(
        self, file: str, statements: list[Statement], wanted: set[str] | None, package: str = ""
    ) -> list[Step]:
        parsed = self.parsed[file]
        if wanted is None:  # a helper: all that it defines, and the constants that others name
            others = " ".join(t for f in self.parsed if f != file for t in self.cells[f].values())
            wanted = set(re.findall(r"\w+", others))
            wanted |= {s.node.name for s in statements if isinstance(s.node, Definition)}
        graph = Graph(statements, wanted)
        needed = graph.needed(wanted)
        self.reused[file] = _reused_names(needed, graph)
        runs = set(needed)
        skipped = parsed.skipped + [
            s.where
            for s in statements
            if s not in runs
            and not isinstance(s.node, Definition | Import)
            and next(defined_names(s.node), "") not in self.outline.written
            and not re.search(r"\bautograder\b|^check\w*\(", s.text)
        ]
        self.notes += [f"{problem}." for problem in parsed.problems[:_MAX_LISTED]]
        if skipped:
            places = _listed(_one_for_each_cell(skipped, file))
            self.notes.append(f"Skipped in {file}, as your answers do not need them: {places}.")
        for s in needed:
            self.sources[s.code.co_filename] = self.cells[file][s.code.co_filename]
            for module in _imports(s, package) if len(self.files) > 1 else ():
                if module not in self.helpers and (helper := self._resolve(module, file)):
                    self.helpers[module] = []
                    home = module if helper.endswith("__init__.py") else module.rpartition(".")[0]
                    theirs = self._parse(helper).statements
                    self.helpers[module] = self._steps(helper, theirs, None, home)
        return [Step(marshal.dumps(s.code), _kind(s, graph), s.where) for s in needed]

    def _resolve(self, module: str, importer: str) -> str | None:
        """The student's file for a module: the nearest to its importer, wherever it was put."""
        path = "/" + module.replace(".", "/")
        endings = f"{path}.py", f"{path}/__init__.py"
        found = [n for n in self.files if f"/{n}".endswith(endings) and n != importer]
        if module.partition(".")[0] in sys.stdlib_module_names:  # only a neighbour hides these
            found = [n for n in found if posixpath.dirname(n) == posixpath.dirname(importer)]
        return max(
            found, key=lambda n: (len(posixpath.commonprefix([n, importer])), -len(n)), default=None
        )

    def _answers(self, statements: list[Statement]) -> dict[str, str]:
        answers = {}
        for s in statements:
            for name in set(defined_names(s.node)).intersection(self.outline.written):
                value = getattr(s.node, "value", None)
                text = str(value.value or "") if isinstance(value, ast.Constant) else s.text
                answers[name] = text.strip()[:_MAX_ANSWER].encode("utf-8", "replace").decode()
        return answers


def _is_written(function: Function) -> bool:
    for statement in function.body:
        match statement:
            case ast.Return():
                return True
            case ast.Raise(ast.Name(error) | ast.Call(ast.Name(error))) if error in (
                "NotImplementedError",
                "SyntaxError",
            ):
                return False
    return not all(
        isinstance(s, ast.Pass) or (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))
        for s in function.body
    )


def _reused_names(needed: list[Statement], graph: Graph) -> dict[str, list[str]]:
    """Built-ins and imports that are bound again (`sum = 0`), and what definitions ask of each."""
    imported, names, uses = set[str](), set[str](), dict[str, list[str]]()
    for s in needed:
        names |= {name for name in graph.binds[s] if name in imported or hasattr(builtins, name)}
        if isinstance(s.node, Import):
            imported |= graph.binds[s]
    code = "\n".join(s.text for s in needed if names and isinstance(s.node, Definition))
    for name in sorted(names):
        if found := re.findall(rf"{name}(?<![\w.]{name})(?:\.(\w+)|\()", code):
            uses[name] = sorted({attribute or "__call__" for attribute in found})
    return uses


def _imports(statement: Statement, package: str = "") -> Iterator[str]:
    """Each module that the statement might import, and the packages above it."""
    for node in ast.walk(statement.node) if "import" in statement.text else [statement.node]:
        if isinstance(node, Import):
            level, prefix = getattr(node, "level", 0), getattr(node, "module", None) or ""
            above = package.rsplit(".", level - 1)[0] if level else ""
            for alias in node.names:
                parts = [part for part in f"{above}.{prefix}.{alias.name}".split(".") if part]
                yield from (".".join(parts[:n]) for n in range(1, len(parts) + 1))


def _definitions(statement: Statement) -> Iterator[tuple[str, str]]:
    node = statement.node
    if isinstance(node, Definition):
        yield node.name, _without_docstring(node, statement.lines)
    if isinstance(node, ast.ClassDef):
        for method in node.body:
            if isinstance(method, Function):
                yield f"{node.name}.{method.name}", _without_docstring(method, statement.lines)


def _without_docstring(node: Definition, lines: list[str]) -> str:
    first, last, head = node.lineno - 1, node.end_lineno, node.body[0]
    if head.lineno > node.lineno and ast.get_docstring(node, clean=False):
        return "\n".join(lines[first : head.lineno - 1] + lines[head.end_lineno : last])
    return "\n".join(lines[first:last])


def _kind(s: Statement, graph: Graph) -> Kind:
    """Constants count as definitions, which still run when slow statements are given up."""
    if isinstance(s.node, Import):
        return "import"
    return "definition" if isinstance(s.node, Definition) or graph.is_plain(s) else "statement"


def _one_for_each_cell(places: list[str], file: str) -> list[str]:
    """In order, without the file's name. The first place in a notebook's cell stands for all."""
    places = [place.removeprefix(f"{file}, ") for place in places]
    places.sort(key=lambda place: [int(n) for n in re.findall(r"\d+", place.partition("(")[0])])
    cells = (list(group) for _, group in groupby(places, lambda p: p.partition(", line ")[0]))
    return [first + (f" and {len(rest)} more there" if rest else "") for first, *rest in cells]


def _listed(items: list[str]) -> str:
    more = f"; and {len(items) - _MAX_LISTED} more" if len(items) > _MAX_LISTED else ""
    return "; ".join(items[:_MAX_LISTED]) + more
