"""The test's arrays and containers of which a sandbox holds a copy."""

from collections import deque
from collections.abc import Iterable
from typing import Any

from autograder.remote.shared_values import RESULTS_WATCHED, Shared
from autograder.sandbox.wire import WireError


class SentValues:
    """The values of which one sandbox holds a copy, by number.

    Arguments are numbered from 0 as they are sent, and the sandbox's own from -1.

    Both sides count them in the same order, so the numbers need not travel.
    """

    def __init__(self) -> None:
        self.arguments: dict[int, Any] = {}  # those that the sandbox may still change
        self.watched = Shared()  # those that the test may change, and the sandbox must then too
        self.stale: set[int] = set()  # those that it changed, where the test's were left alone
        self._sent = 0
        self._read = 0
        self._results: deque[range] = deque()

    def add_arguments(self, values: list[Any]) -> None:
        for value in values:
            self.arguments[self._sent] = value
            self._sent += 1

    def add_received(self, values: Iterable[Any]) -> range:
        """Watch the attributes that were read, or a callback's arguments. Returns their numbers."""
        first = -self._read - 1
        for value in values:
            self._read += 1
            self.watched.add(-self._read, value)
        return range(first, -self._read - 1, -1)

    def add_result(self, values: Iterable[Any]) -> None:
        """Watch a result that the code still holds, until it is no longer among the last few."""
        self._results.append(self.add_received(values))
        if len(self._results) > RESULTS_WATCHED:
            self.forget(self._results.popleft())

    def forget(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self.watched.entries.pop(number, None)

    def argument(self, number: int) -> Any:
        if number not in self.arguments:
            raise WireError("a change to an argument that it never had")
        return self.arguments[number]

    def up_to_date(self) -> dict[int, Any]:
        """The arguments that are the same on both sides."""
        if not self.stale:
            return self.arguments
        return {n: value for n, value in self.arguments.items() if n not in self.stale}

    def keep(self, numbers: list[int]) -> list[int]:
        """Forget the arguments that the code no longer holds. Returns those not yet watched."""
        kept = {number: self.arguments[number] for number in numbers if number in self.arguments}
        watched = self.watched.entries
        if watched:
            self.forget(self.arguments.keys() - kept.keys())
        self.arguments = kept
        return [number for number in kept if number not in watched]

    def watch(self, numbers: list[int]) -> None:
        for number in numbers:
            self.watched.add(number, self.arguments[number])
