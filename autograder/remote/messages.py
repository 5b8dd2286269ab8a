"""What a judge and a student's process say to each other.

Every reply is treated as hostile: nothing in it names code to run.
"""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from autograder.remote.student_messages import Load, Progress, Ready
from autograder.sandbox.wire import MAX_MESSAGE, frame


class Message(Struct, array_like=True, tag=True):
    pass


class Begin(Struct, array_like=True):
    """Travels with a check's first request."""

    seed: int
    salt: int = 0  # changes the draws under explicit seeds too; for the author's variants only
    stand_ins: dict[str, Any] = {}
    swaps: list[bytes] = []  # see code_swap.py


class Request(Message):
    operation: str  # "call", "get", "set", or a special method such as "__len__"
    handle: int  # 0 is the module
    name: str
    arguments: list[Any]
    keywords: dict[str, Any]
    begin: Begin | None = None
    changed: list[tuple[int, Any]] = []  # arguments and attributes that the test has changed since


class TraceLine(Struct, array_like=True):
    """One line of a traceback."""

    file: str
    line: int
    function: str
    text: str


class Raised(Struct, array_like=True):
    """An exception."""

    classes: list[str]  # the exception's class, then its bases
    text: str
    frames: list[TraceLine] | Literal[""] = []  # only the student's own, innermost last

    @property
    def traceback(self) -> str:
        return "\n".join(
            f"{frame.file}, line {frame.line}, in {frame.function}\n    {frame.text}"
            for frame in self.frames or ()
        )


class Reply(Message):
    """To a Request, or the judge's to a Callback."""

    value: Any = None
    raised: Raised | None = None
    changed: list[tuple[int, Any]] = []  # arguments, numbered as sent during this check
    kept: list[int] = []  # arguments that the code still holds, and so may change later
    printed: str = ""


class Callback(Message):
    handle: int
    name: str
    arguments: list[Any] | None  # None reads the attribute
    keywords: dict[str, Any] = {}


FROM_JUDGE = msgspec.msgpack.Decoder(Load | Request | Reply)
FROM_SANDBOX = msgspec.msgpack.Decoder(Reply | Callback | Progress | Ready)


def bounded_frame(message: Message, buffers: list[Any]) -> bytes:
    """A frame of values. Raises WireError if the other end would refuse it for its size."""
    return frame(message, buffers, limit=MAX_MESSAGE)
