"""Keeps one program loaded in a sandbox child, and starts a fresh child when that one dies."""

from typing import Self

from msgspec.structs import replace

from autograder.loading.program import Program
from autograder.remote.messages import FROM_SANDBOX
from autograder.remote.student_messages import Failure, Load, Progress, Ready, StepId
from autograder.sandbox.client import Child, Died, Fault, Sandbox
from autograder.sandbox.wire import WireError, frame

_IMPORT_SECONDS = 10
_LOAD_SECONDS = 30  # for all steps together, on top of the allowance for one
_PATIENT_DEATHS = 3  # after these, a step gets a fifth of the usual time
_MAX_DEATHS = 12  # after these, or twice the time for all steps, only definitions are run
MAX_NOTES = 12
_SHELL = "autograder.remote.student_shell"


class StudentProcess:
    """One program, ready for calls. A step that ends its process is left out of the next."""

    def __init__(
        self,
        sandbox: Sandbox,
        program: Program,
        seed: int,
        seconds: float,
        hides_source: bool = False,
    ) -> None:
        self.sandbox, self.program, self.seconds = sandbox, program, seconds
        self.callables: frozenset[str] = frozenset()
        self.ready = Ready()  # from the first load only, before any hidden input was seen
        self.load_seconds = 0.0
        self._load = Load(program, seed, wants_answers=True, hides_source=hides_source)
        self._given_up: list[Failure] = []
        self._wasted_seconds = 0.0
        self._step: StepId | None = None
        self._child: Child | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._child:
            self._child.close()

    @property
    def failures(self) -> list[str]:
        """The top-level statements that failed or were given up, in words for the student."""
        return [self.describe(failure) for failure in self.ready.failures[:MAX_NOTES]]

    def child(self) -> Child:
        """The process that holds the program, started if there is none."""
        while not (self._child and self._child.alive):
            self._child, self._step = self._spawn(), None
            try:
                ready = self._run_program(self._child)
            except Died as death:
                self._wasted_seconds += self._child.meter.spent
                self._give_up_step(death)
                continue
            self.callables = frozenset(ready.callables)
            if self._load.wants_answers:
                self._load.wants_answers = False
                self.ready = replace(ready, failures=self._given_up + ready.failures)
                self.load_seconds = self._child.meter.spent
        return self._child

    def _spawn(self) -> Child:
        program = self.program
        ours = (_SHELL,) if program.needs_shell else ()
        return self.sandbox.spawn(imports=program.imports, files=program.files, ours=ours)

    def _run_program(self, child: Child) -> Ready:
        child.allow(_IMPORT_SECONDS)
        names_only = replace(self.program, files=dict.fromkeys(self.program.files, b""))
        data = frame(replace(self._load, program=names_only))
        while True:
            try:
                message, data = child.exchange(data).message(FROM_SANDBOX), b""
                if isinstance(message, Ready):
                    return message
                if not isinstance(message, Progress):
                    raise WireError("an unexpected message")
            except WireError as error:
                raise child.broke_protocol(error) from None
            self._step = message.step
            step_ends = child.meter.spent + self._seconds_for(message)
            child.meter.allowed = min(step_ends, self.seconds + _LOAD_SECONDS)

    def _seconds_for(self, progress: Progress) -> float:
        if progress.kind == "import":
            return max(self.seconds, _IMPORT_SECONDS)
        if len(self._given_up) >= _PATIENT_DEATHS:
            return self.seconds / 5
        return self.seconds

    def _give_up_step(self, death: Died) -> None:
        step = self._step or StepId(self.program.file, -1, 1)
        reason = "It took too long." if death.verdict == "timeout" else str(death)
        self._given_up.append(Failure(step.label, step.line, [], reason))
        self._load.skip = [*self._load.skip, step]
        deaths = len(self._given_up)
        if deaths >= _MAX_DEATHS or self._wasted_seconds > 2 * (self.seconds + _LOAD_SECONDS):
            self._load.only_definitions = True
        if deaths > _MAX_DEATHS + _PATIENT_DEATHS:
            raise Fault(f"The sandbox keeps dying while the program is loaded: {death}")

    def describe(self, failure: Failure) -> str:
        """The failure in words for the student."""
        where = f"`{failure.label[:200]}`"
        if failure.line > 0:
            lines = self.program.sources.get(failure.label, "").split("\n")
            code = "".join(lines[failure.line - 1 : failure.line]).strip()
            code = code if len(code) <= 60 else f"{code[:57]}..."
            where = f"{failure.label[:200]}, line {failure.line} (`{code}`)"
        if not failure.classes:
            return f"{where} was skipped. {failure.text[:300]}"
        error = f"{failure.classes[0][:60]}: {failure.text[:300]}".removesuffix(": ")
        return f"{where} failed with {error}"
