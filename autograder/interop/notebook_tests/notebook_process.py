"""The judge's side of one run of a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from autograder.files.submission import Files
from autograder.interop.notebook_tests.messages import (
    GRACE,
    CellReply,
    CellStep,
    ListFiles,
    WrittenFiles,
)
from autograder.loading.program import Program
from autograder.remote.student_messages import Ready
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Child, Died, Sandbox
from autograder.sandbox.wire import WireError, frame

MAX_DEATHS = 30
WHOLE_NOTEBOOK = 20  # times the limit for one cell
_MAX_TEXT = 4000
_REPLY = msgspec.msgpack.Decoder(CellReply)
_FILES = msgspec.msgpack.Decoder(WrittenFiles)


@dataclass(frozen=True)
class Launch:
    """All that a process for one student's notebook starts from."""

    sandbox: Sandbox
    program: Program  # with no code: the cells are sent one by one, as they fall due
    opening: CellStep  # lays out the files of earlier notebooks
    seed: int
    seconds: float  # for one cell or test


class NotebookProcess(StudentProcess):
    """A student's process whose program is the steps that it has been sent so far."""

    def __init__(self, launch: Launch, history: Sequence[CellStep] = ()) -> None:
        super().__init__(launch.sandbox, launch.program, launch.seed, launch.seconds)
        self.history = [launch.opening, *history]  # a fresh child runs these again
        self.deaths, self.spent = 0, 0.0
        self._repeating: int | None = None

    def run(self, step: CellStep) -> CellReply:
        """Run one step, in a new process if the last one has died."""
        if self.deaths >= MAX_DEATHS or self.spent >= WHOLE_NOTEBOOK * self.seconds:
            return CellReply("not_run", text="Not run: the notebook had too often passed a limit.")
        try:
            reply = self._send(self.child(), step)
        except Died as death:
            self.deaths += 1
            return CellReply(death.verdict, text=str(death))
        self.history.append(to_repeat(step, reply))
        return reply

    def written_files(self) -> Files:
        """What the notebook has added to its working folder, or changed there."""
        child = self.child()
        child.allow(self.seconds)
        try:
            received = child.exchange(frame(ListFiles()))
            sizes = received.message(_FILES).sizes
        except (Died, WireError):
            return {}
        files, start = {}, 0
        for name, size in sizes.items():
            files[name] = received.arrays[start : start + max(size, 0)]
            start += max(size, 0)
        return files

    def _run_program(self, child: Child) -> Ready:
        self._repeating = None
        ready = super()._run_program(child)
        for number, step in enumerate(self.history):
            self._repeating = number
            self._send(child, step)
        return ready

    def _give_up_step(self, death: Died) -> None:
        if self._repeating is None:
            super()._give_up_step(death)
            return
        self.deaths += 1
        if self.deaths >= MAX_DEATHS:
            del self.history[self._repeating :]
        else:
            del self.history[self._repeating]

    def _send(self, child: Child, step: CellStep) -> CellReply:
        step = replace(step, seconds=step.seconds or self.seconds)
        child.allow(step.seconds + 1)  # the child first tries to stop the step itself
        try:
            reply = child.exchange(frame(step)).message(_REPLY)
        except WireError as error:
            raise child.broke_protocol(error) from None
        finally:
            self.spent += child.meter.spent
        return replace(
            reply,
            classes=[name[:60] for name in reply.classes[:12]],
            text=reply.text[:_MAX_TEXT],
            traceback=reply.traceback[:_MAX_TEXT],
            printed=reply.printed[:_MAX_TEXT],
        )


def to_repeat(step: CellStep, reply: CellReply) -> CellStep:
    """The step, for running again. One that used up its time does not get it twice."""
    if reply.verdict == "timeout":
        return replace(step, seconds=GRACE)
    return step
