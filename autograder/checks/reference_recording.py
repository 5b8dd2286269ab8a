"""The reference's side of a check, recorded once and played back for every student.

A handout ships these recordings in place of the reference itself.
"""

import math
from typing import Any, Protocol

import msgspec

from autograder.checks.compare import is_close
from autograder.remote.client import ReferenceStopped
from autograder.remote.codec import Parts, Unpacker
from autograder.remote.messages import FROM_JUDGE, FROM_SANDBOX, Reply, Request
from autograder.sandbox.client import Child, Died
from autograder.sandbox.wire import HEADER, Frame

Recording = list[tuple[bytes, Frame]]
REFERENCE_SECONDS = 60


class NotRecorded(AssertionError):
    """A check asked the reference something that its recording cannot answer."""

    def __str__(self) -> str:
        return "The check went on with your result, and it was not the result that it expected."


class LiveReference(Protocol):
    """A process in which the reference is loaded."""

    @property
    def seconds(self) -> float: ...
    def child(self) -> Child: ...
    def close(self) -> None: ...


class RecordedReference:
    """Answers one check's requests to the reference from a recording.

    Where a request leaves the recording, the live reference is brought to the same state.
    """

    def __init__(
        self, recording: Recording, live: LiveReference | None, record: bool = False
    ) -> None:
        self.recording = recording
        self.live = live
        self.record = record
        self.room = math.inf  # bytes that may still be recorded. With too few, nothing is kept
        self.position = 0  # how many requests the recording has answered
        self.is_live = False
        self.seconds: float | None = None  # for the live reference, in place of its usual time

    def exchange(self, data: bytes) -> Frame:
        if not self.is_live and self.position < len(self.recording):
            request, reply = self.recording[self.position]
            if request == data or (self.live is None and _alike(request, data)):
                self.position += 1
                return reply
        if self.live is None:
            raise NotRecorded
        self.room -= len(data)
        request = data if self.record and self.room >= 0 else b""
        outbox = [data]  # taken out again, so that a large one is freed once it is sent
        del data
        try:
            reply = self._caught_up(self.live).exchange(outbox.pop())
        except Died as death:
            raise ReferenceStopped(f"The reference did not finish: {death}") from None
        if self.record:
            self.room -= len(reply.arrays)
            self.recording.append((request, reply))
            if self.room < 0:
                self.recording.clear()
        return reply

    def _caught_up(self, live: LiveReference) -> Child:
        child = live.child()
        if not self.is_live:
            self.is_live = True
            child.allow(self.seconds or max(REFERENCE_SECONDS, live.seconds))
            for request, _ in self.recording[: self.position]:
                child.exchange(request)
        return child

    def close(self) -> None:
        if self.live and self.is_live:
            self.live.close()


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
    """What a frame asks for, and with which values."""
    end = HEADER.size + HEADER.unpack_from(data)[0]
    message = FROM_JUDGE.decode(data[HEADER.size : end])
    unpack = Unpacker(data[end:], _comparable).unpack
    values = []
    if news := message.news:
        unpack(news.copies)  # pickles, which differ between versions of a library
        values.append(unpack(news.tensors))
        unpack(news.random_states)
    if isinstance(message, Reply):
        subject = str(message.raised and message.raised.classes[0])
        values.append(unpack(message.value))
    else:
        assert isinstance(message, Request)
        subject = f"{message.operation} {message.handle} {message.name} {list(message.keywords)}"
        values += map(unpack, (*message.arguments, *message.keywords.values()))
        for patch in message.settings.patches if message.settings else ():
            unpack(patch.replacement)
    return subject, values, [(number, unpack(value)) for number, value in message.changed]


def _comparable(parts: Parts) -> Any:
    """Leave out what depends on the version of Python or of a library."""
    if parts[0] in ("pickle", "function", "exception", "exception class"):
        return parts[0]
    return parts[:2] if parts[0] == "mine" else parts
