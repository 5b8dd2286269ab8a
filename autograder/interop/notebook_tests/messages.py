"""What the judge and the sandbox say to each other while an imported notebook runs."""

from typing import Any, Literal

from msgspec import Struct

from autograder.files.submission import Files
from autograder.loading.program import Step
from autograder.loading.statements import Unparsed
from autograder.result import Verdict

GRACE = 2.0  # seconds for a loop that has no way out, or that has already used up a whole limit

Kind = Literal["own", "given", "test", "doctest", "function"]


class _Message(Struct, array_like=True, tag=True):
    """A message between the judge and a notebook's process.

    The tag lets one decoder tell them apart.
    """


class CellStep(_Message):
    """Run a cell, or one of otter's cases."""

    kind: Kind
    label: str
    text: str
    steps: list[Step] = []  # a cell's statements, compiled
    unparsed: Unparsed | None = None  # then none of the cell runs
    gives_value: bool = False  # a test cell that ends in an expression, with no `;`
    prelude: str = ""  # otter's seeding
    function: str = ""  # the one that the text of a "function" case defines
    setup: str = ""  # the rest of that case's file, which runs once
    ends_cell: bool = True  # otter's are cut in pieces, after each check
    files: Files = {}  # to put in the working folder
    keeps_files: bool = False  # or else they are there for this step only
    seconds: float = 0


class CellReply(_Message):
    """How a step went. From a student's process, all of it is the student's claim."""

    verdict: Verdict
    classes: list[str] = []  # of the exception, then its bases
    text: str = ""  # of the exception, or why the step was stopped
    traceback: str = ""
    line: int = 0  # of the cell's statement that failed
    printed: str = ""
    value: float | None = None  # that a test cell ended with
    checks: list[str] = []  # what `grader.check` was called with
    endless: bool = False  # it was stopped in a loop that has no way out
    print_options: dict[str, Any] = {}  # numpy's, on which a doctest's output depends

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    @property
    def error(self) -> str:
        """The exception as Python would end its traceback, or why the step was stopped."""
        return ": ".join(filter(None, [*self.classes[:1], self.text]))

    @property
    def summary(self) -> str:
        """The same, as one short line."""
        return " ".join(self.error.split())[:300]

    @property
    def detail(self) -> str:
        return f"{self.traceback}\n{self.error}".strip()


class ListFiles(_Message):
    """Asks for the files that the notebook has written."""


class WrittenFiles(_Message):
    """The answer to ListFiles. Their contents follow the message, in order."""

    sizes: dict[str, int]


class AuthorNames(Struct, array_like=True):
    """Where the confirming process finds the names that one test reads."""

    own: dict[str, list[Step]] = {}  # the author's statements, which it runs itself
    star_imports: list[Step] = []
    students: list[str] = []  # never a built-in's or a library's, since the notebook binds them
    functions: list[str] = []  # the student's, which can be called without being fetched
    changing: list[str] = []  # those that a call may rebind or change
    shared: list[str] = []  # what the test binds and the student's functions may read
    perhaps_values: list[str] = []  # built-ins' names, which the student may have given to data
    set_by_test: list[str] = []


class Liberties(Struct, array_like=True, frozen=True):
    """What the student's code may do in one test. With more, it could decide the outcome."""

    guarded_uses: list[str] | None = None  # see remote/operations.py; None allows all
    changes_arguments: bool = True  # or else the test does not see such changes
    may_fail: list[int] | None = None  # the statements that cannot be confirmed; None allows all
    runs_drivers: bool = True  # the given functions that use its names, or else the test does


class Confirm(_Message):
    """Run a test in the confirming process."""

    step: CellStep
    names: AuthorNames
    allowed: Liberties
    print_options: dict[str, Any]
    shared_files: list[str]
    history: list[str]  # IPython's `In`, if the test reads it
    memory_mb: int
    seed: int


class ToStudent(_Message):
    """A request for the student's process.

    From the confirming process. A frame of the boundary's follows, for the judge to pass on.
    """


class Confirmed(_Message):
    """How a test ended in the confirming process."""

    reply: CellReply
    taken: Liberties
