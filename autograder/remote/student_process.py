"""Keeps one program loaded in a sandbox child, and starts a fresh child when that one dies."""

from autograder.loading.program import Program
from autograder.remote.messages import FROM_SANDBOX, Load, Progress, Ready
from autograder.sandbox.client import Child, Died, Fault, Sandbox
from autograder.sandbox.wire import WireError, frame

_IMPORT_SECONDS = 10
_LOAD_SECONDS = 30  # for all steps together, on top of the allowance for one
_MAX_DEATHS = 3  # then only definitions and imports are run


class StudentProcess:
    def __init__(self, sandbox: Sandbox, program: Program, seed: int, seconds: float) -> None:
        self.sandbox, self.program, self.seed, self.seconds = sandbox, program, seed, seconds
        self.callables: frozenset[str] = frozenset()
        self.failures: list[str] = []  # from the first load only, before any hidden input was seen
        self.load_seconds = 0.0
        self._skip: list[int] = []
        self._deaths = 0
        self._child: Child | None = None

    def __enter__(self) -> "StudentProcess":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._child:
            self._child.close()

    def child(self) -> Child:
        first, steps = self._child is None, self.program.steps
        while not (self._child and self._child.alive):
            self._child, self._step = self.sandbox.spawn(), -1
            try:
                ready = self._load(self._child)
            except Died as death:
                self._deaths += 1
                if self._step < 0 and not self._skip and self._deaths > _MAX_DEATHS:
                    raise Fault(f"The sandbox died before it ran any code: {death}") from None
                if self._step >= 0:
                    self._skip.append(self._step)
                    if first:
                        self.failures.append(f"{steps[self._step].where} was skipped. {death}")
                if self._deaths >= _MAX_DEATHS and self._skip:
                    spared = ("definition", "import") if self._deaths < 2 * _MAX_DEATHS else ()
                    self._skip += [n for n, step in enumerate(steps) if step.kind not in spared]
                if self._deaths > 3 * _MAX_DEATHS:
                    raise Fault(f"The sandbox keeps dying: {death}") from None
            else:
                self.callables = frozenset(ready.callables)
                if first:
                    self.failures += [failure[:500] for failure in ready.failures[:20]]
                    self.load_seconds = self._child.meter.spent
        return self._child

    def _load(self, child: Child) -> Ready:
        steps, meter = self.program.steps, child.meter
        child.allow(_IMPORT_SECONDS)
        data = frame(Load(self.program, self._skip, self.seed))
        while True:
            try:
                message, data = child.exchange(data).message(FROM_SANDBOX), b""
                if isinstance(message, Ready):
                    return message
                if not (isinstance(message, Progress) and self._step < message.step < len(steps)):
                    raise WireError("an unexpected message")
            except WireError as error:
                raise child.broke_protocol(error) from None
            self._step = message.step
            seconds = max(self.seconds, _IMPORT_SECONDS * (steps[self._step].kind == "import"))
            meter.allowed = min(meter.spent + seconds, self.seconds + _LOAD_SECONDS)
