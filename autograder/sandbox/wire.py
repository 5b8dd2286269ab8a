"""Frames: how messages travel through a pipe.

A frame is two lengths, a MessagePack message, and the raw bytes of its arrays in order.
"""

import struct
from collections.abc import Sequence
from typing import IO, Any

import msgspec
from msgspec import Struct

MAX_MESSAGE = 16 * 2**20  # without the arrays, which the memory limit bounds
HEADER = struct.Struct("<QQ")
_PIPE_BYTES = 2**16


class WireError(Exception):
    """A value cannot be sent, or a frame breaks the rules."""


_encode = msgspec.msgpack.Encoder().encode


def frame(message: object, buffers: Sequence[Any] = (), limit: int | None = None) -> bytes:
    """Encode a message and its arrays. `limit` bounds the message's size."""
    body = _encode(message)
    if limit is not None and len(body) > limit:
        raise WireError(f"more than {limit >> 20} MB of Python objects; use arrays")
    return b"".join((HEADER.pack(len(body), sum(map(len, buffers))), body, *buffers))


class Frame(Struct, array_like=True):
    """A frame as received."""

    body: bytes
    arrays: bytes

    def message(self, decoder: msgspec.msgpack.Decoder[Any]) -> Any:
        try:
            return decoder.decode(self.body)
        except (msgspec.MsgspecError, RecursionError, ValueError) as error:
            raise WireError("a malformed message") from error


def open_pipes(incoming: int, outgoing: int) -> tuple[IO[bytes], IO[bytes]]:
    """Streams for frames. Most frames are then read with one system call."""
    return open(incoming, "rb", _PIPE_BYTES), open(outgoing, "wb")


def read_frame(stream: IO[bytes], limit: int | None = None) -> Frame:
    """`limit` bounds the arrays' bytes, and marks the sender as untrusted."""
    header = stream.read(HEADER.size)
    if len(header) < HEADER.size:
        raise EOFError
    body_size, arrays_size = HEADER.unpack(header)
    if limit is not None and (body_size > MAX_MESSAGE or arrays_size > limit):
        raise WireError("an oversized message")
    received = Frame(stream.read(body_size), stream.read(arrays_size))
    if len(received.body) + len(received.arrays) < body_size + arrays_size:
        raise EOFError
    return received


def write_frame(stream: IO[bytes], data: bytes) -> None:
    stream.write(data)
    stream.flush()
