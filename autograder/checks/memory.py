"""Spares the judge from working out the same verdict twice.

A check is seeded, so all that it does follows from the replies that it gets. Every student's code
still answers every request. But while those answers are, byte for byte, ones that the check has
had before, the next request and at last the verdict are known without running the test's body.
The sandbox sees the same requests either way.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

from autograder.sandbox.client import Child, Died
from autograder.sandbox.wire import Frame

T = TypeVar("T")
_PER_CHECK = 24  # conversations, most recently met first
_MAX_BYTES = 2**20  # of one
_MAX_TOTAL = 24 * 2**20
_OVERHEAD = 2000


class Unsteady(BaseException):
    """The test asked something else after the same replies, so it draws on more than its seed."""


class Conversation:
    """One check's exchanges with a child. Those that were had already are not had again."""

    def __init__(self, child: Child) -> None:
        self.child, self.position, self.size = child, 0, _OVERHEAD
        self.exchanges: list[tuple[bytes, Frame]] = []
        self.death: Died | None = None

    def ask(self, request: bytes) -> Frame:
        reply = self.child.exchange(request)
        self.size += len(request) + len(reply.body) + len(reply.arrays)
        if self.size <= _MAX_BYTES or not self.position:  # the test will need all that was recalled
            self.exchanges.append((request, reply))
        return reply

    def exchange(self, request: bytes) -> Frame:
        self.position += 1
        if self.position <= len(self.exchanges):
            asked, reply = self.exchanges[self.position - 1]
            if asked != request:
                raise Unsteady
            return reply
        if self.death:
            raise self.death
        return self.ask(request)


@dataclass(eq=False)
class _Known(Generic[T]):
    exchanges: list[tuple[bytes, Frame]]
    size: int
    ending: T


class Memory(Generic[T]):
    def __init__(self) -> None:
        self._known: dict[Hashable, list[_Known[T]]] = defaultdict(list)
        self._size = 0

    def recall(self, run_check: Hashable, conversation: Conversation) -> T | None:
        """Talk to the child for as long as its replies are known. The ending, if they all are."""
        candidates = known = self._known[run_check]
        step = 0
        while candidates:
            first = candidates[0]
            if step == len(first.exchanges):
                known.remove(first)
                known.insert(0, first)
                return first.ending
            request = first.exchanges[step][0]
            try:
                heard = [(request, conversation.ask(request))]
            except Died as death:
                conversation.death = death
                break
            candidates = [c for c in candidates if c.exchanges[step : step + 1] == heard]
            step += 1
        return None

    def keep(self, run_check: Hashable, conversation: Conversation, ending: T) -> None:
        known = self._known[run_check]
        if conversation.size > _MAX_BYTES or conversation.position != len(conversation.exchanges):
            return
        if known and (len(known) == _PER_CHECK or self._size + conversation.size > _MAX_TOTAL):
            self._size -= known.pop().size
        if self._size + conversation.size <= _MAX_TOTAL:
            known.insert(0, _Known(conversation.exchanges, conversation.size, ending))
            self._size += conversation.size
