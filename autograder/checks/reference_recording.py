"""The reference's side of a check, recorded once and played back for every student.

A handout ships these recordings in place of the reference itself.
"""

from typing import Any, Protocol

import msgspec

from autograder.checks.compare import is_close
from autograder.remote.codec import Unpacker
from autograder.remote.messages import FROM_JUDGE, FROM_SANDBOX, Request
from autograder.sandbox.client import Child, Died, Fault
from autograder.sandbox.wire import HEADER, Frame

Recording = list[tuple[bytes, Frame]]
REFERENCE_SECONDS = 60


class NotRecorded(AssertionError):
    def __str__(self) -> str:
        return "The check went on with your result, and it was not the result that it expected."


class LiveReference(Protocol):
    """A process in which the reference is loaded."""

    @property
    def seconds(self) -> float: ...
    def child(self) -> Child: ...
    def close(self) -> None: ...


class RecordedReference:
    """Where a request leaves the recording, the live reference is brought to the same state."""

    def __init__(
        self, recording: Recording, live: LiveReference | None, record: bool = False
    ) -> None:
        self.recording, self.live, self.record = recording, live, record
        self.position, self.is_live = 0, False

    def exchange(self, data: bytes) -> Frame:
        if not self.is_live and self.position < len(self.recording):
            request, reply = self.recording[self.position]
            if request == data or (self.live is None and _alike(request, data)):
                self.position += 1
                return reply
        if self.live is None:
            raise NotRecorded
        try:
            child = self.live.child()
            if not self.is_live:
                self.is_live = True
                child.allow(max(REFERENCE_SECONDS, self.live.seconds))
                for request, _ in self.recording[: self.position]:
                    child.exchange(request)
            reply = child.exchange(data)
        except Died as death:
            raise Fault(f"The reference did not finish: {death}") from None
        if self.record:
            self.recording.append((data, reply))
        return reply


def without_source(reply: Frame) -> Frame:
    """A reply that a handout may hold: an exception quotes the reference's lines that raised it."""
    message = reply.message(FROM_SANDBOX)
    if not getattr(message, "raised", None):
        return reply
    message.raised.frames = []
    return Frame(msgspec.msgpack.encode(message), reply.arrays)


def _alike(recorded: bytes, sent: bytes) -> bool:
    """Another laptop, or another correct method, rounds differently."""
    return is_close(_opened(sent), _opened(recorded), rtol=1e-3, atol=1e-6)


def _opened(data: bytes) -> Any:
    end = HEADER.size + HEADER.unpack_from(data)[0]
    message = FROM_JUDGE.decode(data[HEADER.size : end])
    unpack = Unpacker(data[end:], repr).unpack
    if isinstance(message, Request):
        values = [unpack(value) for value in (*message.arguments, *message.keywords.values())]
        values += [(number, unpack(value)) for number, value in message.changed]
        return (
            f"{message.operation} {message.handle} {message.name} {list(message.keywords)}",
            values,
        )
    return repr(message.raised), unpack(message.value)
