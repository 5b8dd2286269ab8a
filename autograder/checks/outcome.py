"""What came of running one check on one program."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from autograder.checks.compare import Mismatch
from autograder.remote.call_log import Call
from autograder.remote.messages import Raised
from autograder.result import Verdict

_MAX_DETAIL = 3000
_CALLS_SHOWN = 4


@dataclass(eq=False)
class Outcome:
    """A check's verdict, and the evidence for it."""

    verdict: Verdict
    problem: str = ""
    place: str = ""  # where in the test it failed, and with what
    # The calls, reads and other uses of the student's code, in order. A passed check has them
    # only if it ran with `keep_calls`.
    history: list[Call] = field(default_factory=list)
    raised: Raised | None = None  # the last exception from the student's code, caught or not
    error: BaseException | None = None  # what ended the test, if the test itself raised it
    mismatch: Mismatch | None = None
    judged_by_value: bool = False  # the last value returned is evidence of the mistake
    changed_argument: bool = False  # it would have passed, had the argument been left alone
    wrote_back: bool = False  # the code changed an argument, whatever came of it
    stood_in: tuple[str, ...] = ()  # the helpers for which the reference was called
    used_a_twin: bool = False  # see follow_through.py
    printed: str = ""

    @property
    def calls(self) -> list[Call]:
        return [call for call in self.history if call.operation == "call"]

    @cached_property
    def detail(self) -> str:
        """The last few calls, and what went wrong."""
        shown = [] if self.verdict == "not_written" else self.calls[-_CALLS_SHOWN:]
        called = "".join(line for line, _ in groupby(f"Called {call}\n" for call in shown))
        return called[:_MAX_DETAIL] + self.problem[:_MAX_DETAIL]
