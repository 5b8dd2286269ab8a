"""The judge's side of one notebook's run. After a crash, a fresh process catches up."""

import msgspec
from msgspec.structs import replace

from autograder.interop.notebook_tests.steps import GRACE, CellReply, CellStep, Start
from autograder.sandbox.client import Child, Died, Sandbox
from autograder.sandbox.wire import WireError, frame

MAX_RESTARTS = 30
WHOLE_NOTEBOOK = 20  # times the limit for one cell
_MAX_TEXT = 4000
_REPLY = msgspec.msgpack.Decoder(CellReply)


class Session:
    def __init__(self, sandbox: Sandbox, start: Start, seconds: float) -> None:
        self.sandbox, self.start, self.seconds = sandbox, start, seconds
        self.child: Child | None = None
        self.history: list[CellStep] = []
        self.restarts, self.spent = 0, 0.0

    def close(self) -> None:
        if self.child:
            self.child.close()

    def run(self, step: CellStep) -> CellReply:
        step = replace(step, seconds=step.seconds or self.seconds)
        while self.restarts < MAX_RESTARTS and self.spent < WHOLE_NOTEBOOK * self.seconds:
            if self.history and not self.child:
                self._catch_up()
                continue
            try:
                reply = self._send(step)
            except Died as death:
                return CellReply(death.verdict, str(death), error="Died")
            self.history.append(
                replace(step, seconds=GRACE) if reply.verdict == "timeout" else step
            )
            reply.detail, reply.printed = reply.detail[:_MAX_TEXT], reply.printed[:_MAX_TEXT]
            return reply
        return CellReply("not_run", "Not run, because the notebook had too often passed a limit.")

    def _catch_up(self) -> None:
        for number, step in enumerate(self.history):
            try:
                self._send(step)
            except Died:
                del self.history[number]
                return

    def _send(self, step: CellStep) -> CellReply:
        opening = b"" if self.child else frame(self.start)
        child = self.child = self.child or self.sandbox.spawn()
        child.allow(step.seconds + 1)  # the child first tries to stop the step itself
        try:
            try:
                return child.exchange(opening + frame(step)).message(_REPLY)
            except WireError as error:
                raise child.broke_protocol(error) from None
        except Died:
            self.child, self.restarts = None, self.restarts + 1
            raise
        finally:
            self.spent += child.meter.spent
