"""What a judge and a student's process say to each other.

Every reply is treated as hostile: nothing in it names code to run.
"""

from typing import Any

import msgspec
from msgspec import Struct

from autograder.loading.program import Program
from autograder.sandbox.wire import MAX_MESSAGE, frame


class Message(Struct, array_like=True, tag=True):
    pass


class Load(Message):
    program: Program
    skip: list[int]  # steps that killed an earlier process
    seed: int


class Begin(Struct, array_like=True):
    """Travels with a check's first request."""

    seed: int
    salt: int = 0  # changes the draws under explicit seeds too; for the author's variants only
    stand_ins: dict[str, Any] = {}


class Request(Message):
    operation: str  # "call", "get", "set", or a special method such as "__len__"
    handle: int  # 0 is the module
    name: str
    arguments: list[Any]
    keywords: dict[str, Any]
    begin: Begin | None = None
    changed: list[tuple[int, Any]] = []  # arguments and attributes that the test has changed since


class Raised(Struct, array_like=True):
    classes: list[str]  # the exception's class, then its bases
    text: str
    frames: str = ""  # the student's own traceback lines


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


class Progress(Message):
    step: int


class Ready(Message):
    failures: list[str]
    callables: list[str]


FROM_JUDGE = msgspec.msgpack.Decoder(Load | Request | Reply)
FROM_SANDBOX = msgspec.msgpack.Decoder(Reply | Callback | Progress | Ready)


def bounded_frame(message: Message, buffers: list[Any]) -> bytes:
    """A frame of values. Raises WireError if the other end would refuse it for its size."""
    return frame(message, buffers, limit=MAX_MESSAGE)
