"""The judge's end of a fork server."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from autograder.errors import AutograderError
from autograder.sandbox.child import Fault, NoSandbox
from autograder.sandbox.control import Branch, End, Leave, Refused, ServerReady, receive, send


class ServerLink:
    """Sends one server its requests, and counts its children."""

    def __init__(self, control: socket.socket) -> None:
        self.control = control
        self.running = 0  # children
        self.closed = False

    @cached_property
    def ready(self) -> ServerReady:
        """Wait until it has started."""
        answer = self.hear()
        if isinstance(answer, Refused):
            kind = NoSandbox if answer.cannot_confine else AutograderError
            raise kind(answer.reason)
        return answer

    def tell(self, request: object, descriptors: Sequence[int] = ()) -> None:
        try:
            send(self.control, request, descriptors)
        except OSError:
            raise Fault("The sandbox's fork server ended.") from None

    def hear(self) -> Any:
        try:
            return receive(self.control)[0]
        except OSError:
            raise Fault("The sandbox's fork server ended.") from None

    def branch(self, modules: list[str]) -> "ServerLink":
        """Fork a server that has these modules too."""
        ours, theirs = socket.socketpair()
        with theirs:
            self.tell(Branch(modules), [theirs.fileno()])
        return ServerLink(ours)

    def end(self, pid: int, want_status: bool) -> int:
        self.running -= 1
        if self.closed:
            return 0
        self.tell(End(pid, want_status))
        return self.hear() if want_status else 0

    def close(self, keep_workspace: bool = False) -> None:
        """The first server deletes the workspace, and so finishes that if the judge is killed."""
        self.closed = True
        with suppress(OSError), self.control:
            if keep_workspace:
                send(self.control, Leave())
            self.control.shutdown(socket.SHUT_RDWR)
