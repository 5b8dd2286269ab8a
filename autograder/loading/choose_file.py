"""Which of the files handed in is the one to grade."""

import ast
import posixpath
import re
import sys
from dataclasses import dataclass

from autograder.course.outline import Outline
from autograder.course.solution import Definition, Function
from autograder.errors import AutograderError
from autograder.files.folder import LEFT_OUT, left_out
from autograder.files.notebook import DamagedNotebook
from autograder.files.submission import Files
from autograder.loading.blanks import blanks_of, is_empty, is_stub, syntax
from autograder.loading.code_file import CODE_FILE, CodeFile, read_code_file
from autograder.loading.imports import imports_of
from autograder.loading.program import Blanks
from autograder.loading.statements import Statement, is_star_import
from autograder.loading.written_answers import markdown_answers

_MAX_LISTED = 12
# Ways to define a name without spelling out its definition.
_INDIRECT = re.compile(r"import \*|%run\b|\b(exec|globals|setattr)\(")


class HandIn:
    """The student's own files. Each is read once, when it is first asked for."""

    def __init__(self, files: Files, outline: Outline) -> None:
        self.outline = outline
        self.blanks = blanks_of(outline)
        given = tuple(f"/{name}" for name in outline.given)
        self.files = {name: data for name, data in files.items() if not f"/{name}".endswith(given)}
        self.files.pop(LEFT_OUT, None)
        self.left_out = left_out(files)
        self.written_by_cells: Files = {}
        self.unreadable: dict[str, AutograderError] = {}
        self.read_so_far: dict[str, CodeFile | None] = {}

    def read(self, name: str) -> CodeFile | None:
        """The file, or None if it cannot be read, which is noted."""
        if name not in self.read_so_far:
            data = self.written_by_cells.get(name) or self.files.get(name, b"")
            try:
                self.read_so_far[name] = self._read(name, data)
            except AutograderError as error:
                self.read_so_far[name] = None
                if not name.endswith("__init__.py"):
                    self.unreadable[name] = error
        return self.read_so_far[name]

    def _read(self, name: str, data: bytes) -> CodeFile:
        file = read_code_file(name, data, self.outline.encodings, self.outline.written)
        own_cells = {text.strip() for text in self.outline.own_cells}
        for source in file.texts:
            source.is_handouts = source.cell is not None and source.text.strip() in own_cells
        return file

    def write_files_of(self, file: CodeFile) -> list[str]:
        """Take in the scripts that the file's `%%writefile` cells would write."""
        written: Files = {}
        for source in file.sources:
            for target in source.written_files:
                name = posixpath.join(posixpath.dirname(file.name), target.name)
                start = written.get(name, self.files.get(name, b"")) if target.append else b""
                if name.endswith(".py"):
                    written[name] = start + target.text.encode("utf-8")
        for name in written:
            self.read_so_far.pop(name, None)
        self.written_by_cells |= written
        return list(written)

    def module(self, module: str, importer: str) -> CodeFile | None:
        """The student's file for a module: the nearest to its importer, wherever it was put."""
        name = find_module(module, [*self.files, *self.written_by_cells], importer)
        return self.read(name) if name else None

    def helpers_of(self, file: CodeFile) -> list[CodeFile]:
        """The student's own modules that the file imports, directly or not."""
        found = [file]
        for importer in found if len(self.files) + len(self.written_by_cells) > 1 else ():
            scripts = re.findall(r"%run +(?:-\w +)*(?:\./)?(\w+)", importer.code)
            for module in sorted(imports_of(importer.code).union(scripts)):
                helper = self.module(module, importer.name)
                if helper and helper not in found:
                    found.append(helper)
        return found[1:]

    def damaged(self) -> list[str]:
        """The notebooks that may have held more than could be read."""
        names = [n for n, error in self.unreadable.items() if isinstance(error, DamagedNotebook)]
        for file in self.read_so_far.values():
            if file and file.notebook and file.notebook.lost_cells:
                names.append(file.name)
        return names


def find_module(module: str, names: list[str], importer: str) -> str | None:
    """Which of these files holds the module."""
    path = "/" + module.replace(".", "/")
    endings = f"{path}.py", f"{path}/__init__.py"
    found = [name for name in names if f"/{name}".endswith(endings) and name != importer]
    if module.partition(".")[0] in sys.stdlib_module_names:  # only a neighbour hides these
        found = [name for name in found if posixpath.dirname(name) == posixpath.dirname(importer)]

    def nearness(name: str) -> tuple[int, int]:
        return len(posixpath.commonprefix([name, importer])), -len(name)

    return max(found, key=nearness, default=None)


@dataclass
class Choice:
    """The file to grade, and those that might have been meant instead."""

    file: CodeFile
    answered: bool  # it holds something other than the stub
    rivals: dict[str, set[str]]  # other files with answers, and the names that differ in each


def choose_file(hand_in: HandIn) -> Choice:
    """The file with the most answers written. Raises AutograderError if none has any name."""
    candidates = _candidates(hand_in)
    if not candidates:
        raise AutograderError(why_nothing(hand_in))
    progress = {file: _progress(hand_in, file) for file in candidates}

    imported = {helper for file in candidates for helper in hand_in.helpers_of(file)}

    def rank(file: CodeFile) -> tuple[object, ...]:
        stem = CODE_FILE.sub("", posixpath.basename(file.name)).lower()
        module = hand_in.outline.module.lower()
        copy_number = [int(digits) for digits in re.findall(r"[0-9]{1,9}", stem)]
        return (
            sum(progress[file].values()),
            file.name not in hand_in.written_by_cells,
            (stem == module, module in stem),
            file not in imported,  # rather the file that imports it, which has the last word
            -file.name.count("/"),
            copy_number,
            file.name.endswith(".py"),
        )

    best = max(candidates, key=rank)
    answered = any(progress[best].values()) or bool(_INDIRECT.search(best.code))
    if not answered and (hand_in.unreadable or not progress[best]):
        raise AutograderError(why_nothing(hand_in))
    if best.notebook and markdown_answers(best.notebook, hand_in.outline.written):
        answered = True
    helpers = hand_in.helpers_of(best)
    others = [f for f in candidates if f is not best and f not in helpers]
    rivals = {
        other.name: differing_names(other, [*helpers, best], hand_in.blanks.get("", Blanks()))
        for other in others
        if any(progress[other].values())
    }
    asked = hand_in.outline.names
    return Choice(best, answered, {n: names for n, names in rivals.items() if names & set(asked)})


def _candidates(hand_in: HandIn) -> list[CodeFile]:
    """The files that mention an answer's name. No other is parsed."""
    outline = hand_in.outline
    asked = "|".join(map(re.escape, [*outline.names, *outline.written]))
    mention = re.compile(rf"{asked}|{_INDIRECT.pattern}")
    names = [name for name in sorted(hand_in.files) if CODE_FILE.search(name)]
    if not names:
        as_text = outline.module, f"{outline.module}.txt"
        names = [name for name in hand_in.files if posixpath.basename(name) in as_text]
    candidates = {}
    for name in names:
        file = hand_in.read(name)
        if file and mention.search(file.code):
            candidates[name] = file
            if file.notebook and name not in hand_in.written_by_cells:
                names += hand_in.write_files_of(file)
    return list(candidates.values())


def _progress(hand_in: HandIn, file: CodeFile, follow_imports: bool = True) -> dict[str, int]:
    """For each answer that the file defines, how many of its blanks are filled in."""
    outline, blanks = hand_in.outline, hand_in.blanks.get("", Blanks())
    asked = {name: list[str]() for name in outline.written} | outline.names
    progress: dict[str, int] = {}
    for statement in file.statements:
        if isinstance(statement.node, ast.ImportFrom):
            found = _imported(hand_in, file, statement.node) if follow_imports else {}
        else:
            found = {
                name: _filled_in(statement, asked[name], blanks)
                for name in _defined_by(statement)
                if name in asked
            }
        for name, count in found.items():
            progress[name] = max(count, progress.get(name, 0))
    return progress


def _defined_by(statement: Statement) -> set[str]:
    if isinstance(statement.node, Definition) and "global" not in statement.text:
        return {statement.node.name}
    return statement.names.binds | statement.names.binds_when_called


def _imported(hand_in: HandIn, file: CodeFile, node: ast.ImportFrom) -> dict[str, int]:
    helper = hand_in.module(node.module or "", file.name)
    alias = node.names[0]
    name = alias.asname or alias.name
    if helper is None:  # a library's: it is defined, and Python will say whether it is right
        return {name: 0} if name in hand_in.outline.names else {}
    theirs = _progress(hand_in, helper, follow_imports=False)
    if is_star_import(node):
        return theirs
    return {name: theirs.get(name, 1)} if name in hand_in.outline.names else {}


def _filled_in(statement: Statement, methods: list[str], blanks: Blanks) -> int:
    node = statement.node
    if is_stub(statement, blanks) or _is_given(statement, blanks):
        return 0
    if isinstance(node, Function):
        return int(not is_empty(node))
    if isinstance(node, ast.ClassDef) and methods:
        written = {m.name: not is_empty(m) for m in node.body if isinstance(m, Function)}
        return sum(written.get(method, bool(node.bases)) for method in methods)
    return len(methods) or 1


def _is_given(statement: Statement, blanks: Blanks) -> bool:
    """Whether it is code that the handout gives ready-made."""
    names = _defined_by(statement)
    return not names.isdisjoint(blanks.given) and syntax(statement.node) in blanks.given.values()


def differing_names(other: CodeFile, graded: list[CodeFile], blanks: Blanks) -> set[str]:
    """The names that the other file has its own version of, and all that use those."""
    ours = {syntax(statement.node) for file in graded for statement in file.statements}
    edited = [s for s in other.statements if not is_stub(s, blanks)]
    edited = [s for s in edited if not isinstance(s.node, ast.Import | ast.ImportFrom)]
    last = {name: statement for statement in edited for name in statement.names.binds}
    differing = {name for name, statement in last.items() if syntax(statement.node) not in ours}
    while more := {n for n, s in last.items() if s.names.reads & differing} - differing:
        differing |= more
    return differing


def why_nothing(hand_in: HandIn) -> str:
    """Tell the student why there is nothing to grade."""
    outline = hand_in.outline
    if hand_in.unreadable:
        problem = " ".join(f"{n} cannot be read: {why}." for n, why in hand_in.unreadable.items())
    elif hand_in.read_so_far:
        asked = {name for blanks in hand_in.blanks.values() for name in blanks.unwritten}
        to_write = [name for name in outline.names if name.rpartition(".")[2] in asked]
        names = ", ".join(to_write or outline.names or outline.written)
        problem = f"Your code defines none of these names: {names}."
        if not names:
            problem = f"The solution to {outline.module} defines no function, class or variable."
    elif hand_in.files:
        names = ", ".join(sorted(hand_in.files)[:_MAX_LISTED])
        more = ", ..." if len(hand_in.files) > _MAX_LISTED else ""
        problem = f"There is no Python file or notebook, only {names}{more}."
    else:
        problem = "No file was handed in."
    if outline.is_package:
        return f"{problem} Hand in the folder {outline.module}, zipped, with your answers in it."
    return (
        f"{problem} Hand in {outline.module}.py or {outline.module}.ipynb with your answers in it."
    )
