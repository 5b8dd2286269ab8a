"""From the files handed in to the Program that the sandbox runs.

Grading and self-check both come through here. Nothing of the student's is run.
"""

import ast
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from autograder.course.outline import Outline
from autograder.course.solution import Definition, Function, defined_names
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.loading.blanks import is_stub, module_of
from autograder.loading.choose_file import HandIn, choose_file
from autograder.loading.code_file import CodeFile
from autograder.loading.imports import imports_of
from autograder.loading.kernel_state import NOTEBOOK
from autograder.loading.own_cells import statements_to_run
from autograder.loading.package import find_package
from autograder.loading.program import KERNEL_STATE, Blanks, ModuleCode, Program
from autograder.loading.statements import Source, Statement
from autograder.loading.steps import module_code
from autograder.loading.written_answers import MAX_ANSWER, markdown_answers

_MAX_NOTES = 12
_NOT_FOR_CODE = (".ipynb", ".pdf", ".whl")


class NothingToGrade(AutograderError):
    """No file holds an answer. The text is worded for the student."""

    def __init__(self, text: str, hand_in: HandIn) -> None:
        super().__init__(text)
        self.hand_in = hand_in


@dataclass
class Loaded:
    """A program, and what was learned in reading it."""

    program: Program
    hand_in: HandIn
    code_files: dict[str, CodeFile]  # all that are run, by their place in the working folder
    answered: bool = True  # something differs from the stub
    rivals: dict[str, set[str]] = field(default_factory=dict)  # see choose_file.Choice

    @property
    def sources(self) -> list[Source]:
        """The student's scripts and cells, helpers first, without the handout's own cells."""
        sources = [source for file in self.code_files.values() for source in file.sources]
        return [source for source in sources if not source.is_handouts]

    @property
    def flags(self) -> list[str]:
        """What staff should know about the choice of file."""
        file = self.program.file
        flags = [f"{file} was graded, but {rival} also holds answers." for rival in self.rivals]
        return flags + self.unread

    @property
    def left_out(self) -> dict[str, str]:
        """Why each file that was handed in, but is not here, was left out."""
        return self.hand_in.left_out

    @property
    def unread(self) -> list[str]:
        notes = [f"{name} was not read: {why}." for name, why in self.hand_in.unreadable.items()]
        return (notes + list(self.left_out.values()))[:_MAX_NOTES]

    @property
    def notes(self) -> list[str]:
        """What the student should know: which file was taken, and what does not parse."""
        notes = [f"{self.program.file} was taken, but {r} also holds answers." for r in self.rivals]
        unparsed = [
            f"{source.label}, line {problem.line} does not parse: {problem.message}."
            for source in self.sources
            for problem in source.unparsed
        ]
        return notes + self.unread + unparsed[:_MAX_NOTES]

    @cached_property
    def definitions(self) -> dict[str, str]:
        """The source text of what counts for each name and each Class.method."""
        found: dict[str, str] = {}
        for place, file in self.code_files.items():
            module = module_of(place) if place in self.hand_in.outline.stubs else ""
            blanks = self.program.blanks.get(module, Blanks())
            # As when they are run: a broken copy beats a stub, and a whole one beats both.
            ranked = sorted(file.statements, key=lambda s: (not is_stub(s, blanks), not s.repaired))
            for statement in ranked:
                for name, text in _definitions(statement):
                    found[f"{module}.{name}".lstrip(".")] = text
        return found

    def written_answers(self, values: dict[str, str]) -> dict[str, str]:
        """The text for staff to mark. `values` are the variables after the program has run."""
        names = self.program.written
        answers: dict[str, str] = {}
        if not names:
            return {}
        blanks = self.program.blanks.get("", Blanks())
        for source in self.sources:  # in case the assignment failed
            for statement in source.statements:
                if not is_stub(statement, blanks):
                    typed = set(defined_names(statement.node)).intersection(names)
                    answers |= dict.fromkeys(typed, statement.text)
            for problem in source.unparsed:
                answers |= {n: problem.text for n in names if problem.text.startswith(n)}
        answers |= {name: text for name, text in values.items() if text}
        notebooks = [f for f in self.hand_in.read_so_far.values() if f and f.notebook]
        for file in sorted(notebooks, key=lambda file: file.name == self.program.file):
            assert file.notebook
            answers |= markdown_answers(file.notebook, names)
        return {name: text[:MAX_ANSWER] for name, text in answers.items()}


def load(files: Files, outline: Outline) -> Loaded:
    """Choose the student's work among these files, and compile it. None of it is run.

    Raises NothingToGrade, an AutograderError, when no file holds any of the answers' names.
    """
    hand_in = HandIn(files, outline)
    try:
        if outline.is_package:
            return _load_package(hand_in)
        if KERNEL_STATE in files:
            return _load_kernel_state(hand_in)
        return _load_file(hand_in)
    except AutograderError as error:
        raise NothingToGrade(str(error), hand_in) from None


def _load_file(hand_in: HandIn) -> Loaded:
    choice = choose_file(hand_in)
    file = choice.file
    folder = posixpath.join(posixpath.dirname(file.name), "")
    others = dict(hand_in.files)
    if file.name in hand_in.written_by_cells:  # no cell will be run to write its helpers
        others |= hand_in.written_by_cells
    del others[file.name]
    run = {f.name.removeprefix(folder): f for f in (*hand_in.helpers_of(file), file)}
    program = _program(hand_in, file, run, _placed(others, folder, ""))
    return Loaded(program, hand_in, run, choice.answered, choice.rivals)


def _load_kernel_state(hand_in: HandIn) -> Loaded:
    """A live notebook: its cells only say where its functions came from."""
    file = hand_in.read(NOTEBOOK) or CodeFile(NOTEBOOK, [])
    run = {f.name: f for f in (*hand_in.helpers_of(file), file)}
    program = _program(hand_in, file, run, _placed(hand_in.files, "", ""))
    program.code = ModuleCode([])
    program.is_notebook = True
    return Loaded(program, hand_in, run)


def _load_package(hand_in: HandIn) -> Loaded:
    outline, package = hand_in.outline, find_package(hand_in)
    inside, beside = posixpath.join(package.folder, ""), posixpath.dirname(package.folder)
    files = {path: stub.encode("utf-8") for path, stub in outline.stubs.items()}
    files |= _placed(hand_in.files, posixpath.join(beside, ""), "")
    own = {name: data for name, data in hand_in.files.items() if name.startswith(inside)}
    files |= _placed(own, inside, f"{outline.module}/")
    files |= {path: hand_in.files[file.name] for path, file in package.modules.items()}
    run = dict(package.modules)
    for file in package.modules.values():
        helpers = [f for f in hand_in.helpers_of(file) if f not in run.values()]
        run |= {f"{outline.module}/{f.name.removeprefix(inside)}": f for f in helpers}
    names = [name for name in sorted(hand_in.files) if name.endswith(".ipynb")]
    notebooks = [found for name in names if outline.written and (found := hand_in.read(name))]
    notebook = notebooks[0] if notebooks else CodeFile(f"{outline.module}/", [])
    program = _program(hand_in, notebook, run | {notebook.name: notebook}, files)
    program.file = inside or f"{outline.module}/"
    return Loaded(
        program, hand_in, run | {notebook.name: notebook}, package.answered, package.rivals
    )


def _placed(files: Files, folder: str, new_folder: str) -> Files:
    """The files that code might open, with those in `folder` moved to `new_folder`."""
    usable = [name for name in files if not name.lower().endswith(_NOT_FOR_CODE)]
    usable.sort(key=lambda name: name.startswith(folder))  # a neighbour wins over a namesake
    return {new_folder + name.removeprefix(folder): files[name] for name in usable}


def _program(hand_in: HandIn, main: CodeFile, run: dict[str, CodeFile], files: Files) -> Program:
    outline, blanks = hand_in.outline, hand_in.blanks.get("", Blanks())
    to_run = {source: found for source, found in statements_to_run(main).items() if found}
    program = Program(
        outline.module,
        main.name,
        module_code(to_run, blanks),
        hand_in.blanks,
        is_notebook=main.notebook is not None,
        is_package=outline.is_package,
        has_shell=main.notebook is not None or any(source.uses_ipython for source in to_run),
        files=files,
        given=outline.given,
        forbidden_imports=outline.forbidden_imports,
        encodings=outline.encodings,
        written=[name for name in outline.written if name not in outline.figures],
        figures=outline.figures,
    )
    program.sources = {source.label: source.text for f in run.values() for source in f.texts}
    program.labels = {place: file.name for place, file in run.items() if file is not main}
    code = [s.text for statements in to_run.values() for s in statements if "import" in s.text]
    code += [file.code for file in run.values() if file is not main]
    if any("%pylab" in source.text for source in to_run):
        code.append("import matplotlib.pyplot")
    program.imports = sorted(imports_of("\n".join(code)))
    for source, statements in to_run.items() if program.has_shell else ():
        may_use_it = source.uses_ipython or "get_ipython" in source.text
        if may_use_it and any("get_ipython" in s.names.reads for s in statements):
            program.needs_shell = True
    return program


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
