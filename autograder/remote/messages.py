"""What a judge and a student's process say to each other during a check.

Either side sends a Request, and the other answers with a Reply. Everything from the sandbox is
treated as hostile: nothing in it names code to run. A field of type Any holds a packed value.
"""

from typing import Any

import msgspec
from msgspec import Struct

from autograder.remote.student_messages import Load, Progress, Ready
from autograder.sandbox.wire import MAX_MESSAGE, frame


class Begin(Struct, array_like=True):
    """What the sandbox needs to start a check. It travels with the first request."""

    seed: int | None  # None leaves the random draws to go on as they were
    salt: int = 0  # changes the draws under explicit seeds too; for the author's variants only
    stand_ins: dict[str, Any] = {}
    swaps: list[bytes] = []  # see code_swap.py
    carry_on: bool = False  # the last check's handles stay valid


class WarningFilter(Struct, array_like=True):
    """An entry of `warnings.filters`, as text."""

    action: str
    message: str
    category: str
    module: str
    line: int


class Patch(Struct, array_like=True):
    """An attribute of a library's module or class that the test has replaced or deleted."""

    holder: str
    attribute: str
    replacement: Any
    deleted: bool = False


class Settings(Struct, omit_defaults=True):
    """The state of the test's process that should hold for the student's call too."""

    warning_filters: list[WarningFilter] | None = None  # None: the test is not listening
    numpy_errors: dict[str, str] = {}
    torch_gradients: bool = True
    torch_dtype: str = ""
    environment: dict[str, str | None] = {}
    sklearn_output: str = ""
    decimal_context: tuple[int, str] | None = None  # the precision and the rounding
    recursion_room: int = 0  # how much deeper calls may go
    reads_output: bool = False
    patches: list[Patch] = []


class Warned(Struct, array_like=True):
    """A warning that was given on the sender's side."""

    lineage: list[str]
    text: str
    file: str
    line: int


class News(Struct, omit_defaults=True):
    """What has happened on the sender's side since its last message. Most messages have none."""

    copies: Any = None  # see object_copies.py
    tensors: Any = None  # this and the next two: see tensor_link.py
    dropped_tensors: list[int] = []
    dropped_graphs: list[int] = []
    random_states: Any = None  # see random_states.py
    files: dict[str, bytes] = {}  # see file_copies.py
    stdout: str = ""
    stderr: str = ""
    warnings: list[Warned] = []
    drew: bool = False  # pyplot has a figure open


class TraceLine(Struct, array_like=True):
    """One line of a traceback."""

    file: str
    line: int
    function: str
    text: str


class Raised(Struct, array_like=True):
    """An exception, as data."""

    lineage: list[str]  # the exception's class, then its bases: see names.py
    text: str
    frames: list[TraceLine] = []  # only the student's own, innermost last
    deliberate: bool = True  # by a `raise` statement that is not in a library

    @property
    def classes(self) -> list[str]:
        """The plain names in the lineage, such as "ValueError"."""
        return [name.rpartition(":")[2].rpartition(".")[2] for name in self.lineage]

    @property
    def traceback(self) -> str:
        return "\n".join(
            f"{frame.file}, line {frame.line}, in {frame.function}\n    {frame.text}"
            for frame in self.frames
        )


class Request(Struct, array_like=True, tag=True):
    """Asks the other side to do one operation on one of its objects."""

    operation: str  # see operations.py
    handle: int  # in the sandbox, 0 is the module
    name: str
    arguments: list[Any] = []
    keywords: dict[str, Any] = {}
    settings: Settings | None = None  # None: as usual
    begin: Begin | None = None
    changed: list[tuple[int, Any]] = []  # arrays and containers that both sides hold, by number
    news: News | None = None
    repeats: list[tuple[int, int]] = []  # arguments that are one object: see containers.py


class Reply(Struct, array_like=True, tag=True):
    """The answer to a Request: a value or an exception, and what became of the arguments."""

    value: Any = None  # with `raised`, the exception's arguments and attributes
    raised: Raised | None = None
    kept: list[int] = []  # arguments that the code still holds, and so may change later
    changed: list[tuple[int, Any]] = []
    news: News | None = None
    holds_value: bool = False  # the code kept what it returned, so the test's edits must reach it


FROM_JUDGE = msgspec.msgpack.Decoder(Load | Request | Reply)
FROM_SANDBOX = msgspec.msgpack.Decoder(Reply | Request | Progress | Ready)


def bounded_frame(message: Request | Reply, buffers: list[Any]) -> bytes:
    """A frame of values. Raises WireError if the other end would refuse it for its size."""
    return frame(message, buffers, limit=MAX_MESSAGE)
