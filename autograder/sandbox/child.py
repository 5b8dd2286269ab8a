"""A process that runs student code, as the judge sees it, and the ways in which it can fail."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from autograder.errors import AutograderError
from autograder.result import Verdict
from autograder.sandbox.limits import Meter
from autograder.sandbox.wire import Frame, WireError, read_frame, write_frame
from autograder.sandbox.workspace import has_room


class Died(BaseException):
    """The child is gone. It is not an Exception, so that no test can swallow it."""

    def __init__(self, verdict: Verdict, text: str) -> None:
        super().__init__(text)
        self.verdict = verdict


class Fault(BaseException):
    """The machinery failed. It never becomes a student's zero."""


class NoSandbox(AutograderError):
    """This machine cannot confine student code."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"Student code cannot be confined here: {cause}. Use Linux 5.13 or later, WSL 2, "
            "or the project's Dockerfile. For code that you trust, pass --no-sandbox."
        )


def no_room(folder: str) -> str:
    """The message for a temporary folder that is full."""
    return (
        f"There is too little room in {folder} to run student code. Free some space there, or set "
        "TMPDIR to a folder on another disk."
    )


class Child:
    """One process that runs student code, and the pipes to it."""

    def __init__(
        self,
        reader: IO[bytes],
        writer: IO[bytes],
        meter: Meter,
        end: Callable[[bool], int],
        confined: bool,
    ) -> None:
        self.reader, self.writer, self.meter, self._end = reader, writer, meter, end
        self.alive, self.confined = True, confined
        self.traffic = 0  # bytes of requests and of arrays in replies

    def allow(self, seconds: float) -> None:
        """Start a new allowance of time."""
        self.meter.allow(seconds)

    def exchange(self, data: bytes = b"") -> Frame:
        """Send a frame, if there is one, and wait for the next. Raises Died."""
        meter = self.meter
        meter.exchanges += 1
        try:
            if data:
                write_frame(self.writer, data)
                self.traffic += len(data)
                del data  # a large one is freed while the child works
            reply = read_frame(self.reader, (meter.memory_mb << 20) // 4)
            self.traffic += len(reply.arrays)
            return reply
        except WireError as error:
            raise self.broke_protocol(error) from None
        except (EOFError, OSError, ValueError):
            raise self._why_gone() from None
        finally:
            meter.exchanges += 1

    def confirm_room(self) -> None:
        """Raise Fault if the disk is full, since that may be why the child's code failed."""
        shared = os.path.dirname(self.meter.scratch)
        if not has_room(shared, 1):
            raise Fault(no_room(shared))

    def broke_protocol(self, error: WireError) -> Died:
        """End a child that sent something forbidden, and return the error to raise."""
        self.close()
        return Died("crashed", f"Your code sent the grader {error}.")

    def _why_gone(self) -> Died:
        status, meter = self.close(want_status=True), self.meter
        if meter.exceeded == "time":
            return Died(
                "timeout",
                f"Your code was stopped after {meter.allowed:g} seconds. It may do far more work "
                "than the question needs, or have a loop that never ends.",
            )
        if meter.exceeded:
            return Died("over_limit", f"Your code used more than the {meter.exceeded} allowed.")
        if self.confined and status == -signal.SIGKILL:
            raise Fault("The sandbox was killed from outside. Is the machine out of memory?")
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Died("crashed", f"Your code ended the Python process ({how}).")

    def close(self, want_status: bool = False) -> int:
        """End the child. With `want_status`, give it a moment to exit, and return its status."""
        if not self.alive:
            return 0
        self.alive = False
        self.meter.stop()
        try:
            return self._end(want_status)
        except Exception as error:  # inside a test, it would pass for the student's failure
            raise Fault(f"The sandbox could not be cleaned up: {error!r}") from None
        finally:
            for stream in (self.writer, self.reader):
                with suppress(OSError):
                    stream.close()
