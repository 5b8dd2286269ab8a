"""All that a judge needs to know about one assignment, as plain data."""

from pathlib import Path

from msgspec import Struct

from autograder.course.config import Limits, QuestionConfig
from autograder.course.layout import Assignment, files_under
from autograder.course.outline import Outline, outline_of, reference_source
from autograder.course.variants import read_variant
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.sandbox.setup import Setup


class GradingSpec(Struct, frozen=True):
    root: str
    title: str
    questions: dict[str, QuestionConfig]
    outline: Outline
    limits: Limits
    setup: Setup
    public_dir: str
    hidden_dir: str = ""  # this and the rest are empty in a handout
    seed: str = ""
    reference: Files = {}
    mistakes: dict[str, tuple[str, str]] = {}  # name: whole source, message
    version: str = ""

    def public(self) -> "GradingSpec":
        """Only what students may have, by name, so that a new field stays out unless listed."""
        return GradingSpec(
            self.root, self.title, self.questions, self.outline, self.limits, self.setup,
            self.public_dir,
        )  # fmt: skip

    def variant(self, source: str) -> Files:
        """The reference's files, with this source in its place."""
        return self.reference | {f"{self.outline.module}.py": source.encode("utf-8")}


def spec_of(assignment: Assignment) -> GradingSpec:
    config, root = assignment.config, str(assignment.course.root)
    given = {name: str(path) for name, path in assignment.given_files().items()}
    setup = Setup(config.preload, given, config.limits.memory_mb, config.limits.disk_mb, [root])
    outline = Outline(assignment.name, {}, encodings=assignment.course.config.encodings)
    reference, mistakes = {}, {}
    if not config.imported_from:
        outline = outline_of(assignment)
        reference = {
            name: path.read_bytes()
            for path in files_under(assignment.solution_dir)
            if (name := path.relative_to(assignment.solution_dir).as_posix()).endswith(".py")
            and not name.startswith(("alternatives/", "mistakes/"))
        }
        reference[assignment.reference.name] = reference_source(assignment).encode("utf-8")
        for path in assignment.variants("mistakes"):
            mistakes[path.stem] = read_variant(assignment, path)
            if not mistakes[path.stem][1]:
                raise AutograderError(f"{path} needs a docstring: the message for the student.")
    return GradingSpec(
        root, assignment.title, assignment.questions, outline, config.limits, setup,
        str(assignment.public_dir), str(assignment.hidden_dir), assignment.course.config.seed,
        reference, mistakes, assignment.version() if mistakes else "",
    )  # fmt: skip


def suite_files(folder: str) -> list[Path]:
    files = files_under(Path(folder)) if folder else []
    return [path for path in files if path.match("test_*.py") or path.match("*_test.py")]
