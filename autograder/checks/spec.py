"""All that a judge needs to know about one assignment, as plain data."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.config import Limits, QuestionConfig
from autograder.course.layout import Assignment, files_under
from autograder.course.outline import Outline, outline_of
from autograder.course.solution import reference_files
from autograder.course.variants import Variant, read_variant
from autograder.errors import AutograderError
from autograder.files.notebook import read_notebook
from autograder.files.submission import Files
from autograder.loading.imports import imports_of
from autograder.sandbox import preload
from autograder.sandbox.setup import Setup

# If the tests import one of these, its values may be sent to code that does not import it.
_SENT_BY_TESTS = ("pandas", "scipy.sparse", "torch")


class GradingSpec(Struct, frozen=True):
    """One assignment's questions, limits, folders and reference, as a judge is sent them."""

    root: str
    title: str
    questions: dict[str, QuestionConfig]
    outline: Outline
    limits: Limits
    setup: Setup
    public_dir: str
    look_at: bool = True
    hidden_dir: str = ""  # this and the rest are empty in a handout
    seed: str = ""
    reference: Files = {}
    mistakes: dict[str, Variant] = {}
    version: str = ""
    examples: bool = False

    def public(self) -> "GradingSpec":
        """The spec for a handout. Fields are copied by name, so that a new one stays out."""
        return GradingSpec(
            root=self.root,
            title=self.title,
            questions=self.questions,
            outline=self.outline,
            limits=self.limits,
            setup=replace(self.setup, imports=[]),  # what the reference imports is a hint
            public_dir=self.public_dir,
            look_at=self.look_at,
        )

    def variant(self, source: str, file: str = "") -> Files:
        """The reference's files, with this source in place of the main one, or of `file`."""
        return self.reference | {file or f"{self.outline.module}.py": source.encode("utf-8")}


def spec_of(assignment: Assignment) -> GradingSpec:
    """Read an assignment's settings and files into a spec."""
    config, root = assignment.config, str(assignment.course.root)
    if config.imported_from:
        outline = Outline(assignment.name, {}, encodings=assignment.course.config.encodings)
        reference, mistakes = {}, {}
    else:
        outline = outline_of(assignment)
        reference, mistakes = _reference(assignment), _mistakes(assignment)
    setup = Setup(
        preload=config.preload,
        given={name: str(path) for name, path in assignment.given_files().items()},
        memory_mb=config.limits.memory_mb,
        disk_mb=config.limits.disk_mb,
        keep_out=[root],
        imports=_to_preload(assignment, reference),
    )
    return GradingSpec(
        root=root,
        title=assignment.title,
        questions=assignment.questions,
        outline=outline,
        limits=config.limits,
        setup=setup,
        public_dir=str(assignment.public_dir),
        look_at=config.look_at,
        hidden_dir=str(assignment.hidden_dir),
        seed=assignment.course.config.seed,
        reference=reference,
        mistakes=mistakes,
        version=assignment.version() if mistakes else "",
        examples=config.examples,
    )


def _reference(assignment: Assignment) -> Files:
    """The reference, and the modules beside it."""
    files = {}
    for path in files_under(assignment.solution_dir):
        name = path.relative_to(assignment.solution_dir).as_posix()
        if name.endswith(".py") and not name.startswith(("alternatives/", "mistakes/")):
            files[name] = path.read_bytes()
    for name, source in reference_files(assignment).items():
        files[name] = source.encode("utf-8")
    return files


def _mistakes(assignment: Assignment) -> dict[str, Variant]:
    mistakes = {}
    for path in assignment.variants("mistakes"):
        mistakes[path.stem] = read_variant(assignment, path)
        if not mistakes[path.stem].message:
            raise AutograderError(f"{path} needs a docstring: the message for the student.")
    return mistakes


def _to_preload(assignment: Assignment, reference: Files) -> list[str]:
    """The modules that every student's process is likely to need."""
    files = list(assignment.given_files().values())
    if assignment.config.imported_from:  # its notebooks and its tests all run in the sandbox
        folders = (assignment.public_dir, assignment.solution_dir, assignment.hidden_dir)
        files = [path for folder in folders for path in files_under(folder)]
    imports = _imports_in(files)
    for data in reference.values():
        imports |= imports_of(data.decode("utf-8", "replace"))
    tests = [*files_under(assignment.hidden_dir), *suite_files(str(assignment.public_dir))]
    imports |= _imports_in(tests).intersection(_SENT_BY_TESTS)
    own = {assignment.name, *(path.stem for path in files), *(path.parent.name for path in files)}
    own.update(Path(name).parts[0].removesuffix(".py") for name in reference)
    return preload.modules_for_course(name for name in imports if name.partition(".")[0] not in own)


def _imports_in(files: list[Path]) -> set[str]:
    imports: set[str] = set()
    for path in files:
        if path.suffix == ".py":
            imports |= imports_of(path.read_text("utf-8", "replace"))
        elif path.suffix == ".ipynb":
            with suppress(AutograderError):  # whatever needs the notebook will say so
                for cell in read_notebook(path.read_text("utf-8", "replace")).cells:
                    if cell.kind == "code":
                        imports |= imports_of(cell.source)
    return imports


def suite_files(folder: str) -> list[Path]:
    """The files in which pytest would look for tests."""
    files = files_under(Path(folder)) if folder else []
    return [path for path in files if path.match("test_*.py") or path.match("*_test.py")]
