"""What a judge and a fork server say to each other. Both are trusted, so they exchange pickles."""

import pickle
import socket
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from autograder.result import Isolation


class Fork(Struct):
    """Start a child on the two pipes that come with this message. The reply is its id."""

    scratch: str


class End(Struct):
    """End a child, and delete its folder. The reply, if one is wanted, is its exit status."""

    pid: int
    want_status: bool


class Branch(Struct):
    """Fork another server, which also imports these, and answers on the socket that is sent."""

    modules: list[str]


class Leave(Struct):
    """End the children and exit, but do not delete the workspace, as the end of input would."""


class ServerReady(Struct):
    """A server's first message, if all is well."""

    isolation: Isolation
    resident: int  # bytes of memory that each child starts with
    modules: frozenset[str]  # all that it has imported


class Refused(Struct):
    """A server's only message if it cannot start."""

    reason: str
    cannot_confine: bool  # rather than a fault in the course


def send(control: socket.socket, message: object, descriptors: Sequence[int] = ()) -> None:
    data = pickle.dumps(message)
    data = len(data).to_bytes(8) + data
    if descriptors:
        data = data[socket.send_fds(control, [data], descriptors) :]
    if data:
        control.sendall(data)


def receive(control: socket.socket) -> tuple[Any, list[int]]:
    """The next message and its descriptors. Raises ConnectionError if the other end is gone."""
    header, descriptors, _, _ = socket.recv_fds(control, 8, 2)
    if not header:
        raise ConnectionError("the other end is gone")
    size, data = int.from_bytes(header), b""
    while len(data) < size:
        more = control.recv(size - len(data))
        if not more:
            raise ConnectionError("the other end is gone")
        data += more
    return pickle.loads(data), descriptors
