"""Changes that the code under test makes to what the test passed it.

The test sees every edit, as it would in plain Python. But the student's code and the reference
must not see each other's: if the student's code zeroed `x`, then `reference.f(x)` would agree.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from autograder.remote.shared_values import assign, differs, snapshot


class Place(Protocol):
    """Something of the test's that can be edited."""

    @property
    def key(self) -> Hashable: ...
    def read(self) -> Any: ...
    def write(self, state: Any, /) -> None: ...
    def holds(self, state: Any, /) -> bool: ...


# Asks for an edit. False if the test's value is to be left alone.
Change = Callable[[Place, Any], bool]


class Contents:
    """What an array, a table or a container holds."""

    def __init__(self, target: Any) -> None:
        self.key = id(target)
        self._target = target

    def read(self) -> Any:
        return self._target.copy()

    def write(self, state: Any) -> None:
        assign(self._target, state)

    def holds(self, state: Any) -> bool:
        return not differs(self._target, snapshot(state))


ABSENT: Any = object()


class Attribute:
    """One attribute of an object. Its state is ABSENT if there is none."""

    def __init__(self, target: Any, name: str) -> None:
        self.key = id(target), name
        self._target = target
        self._name = name

    def read(self) -> Any:
        return getattr(self._target, self._name, ABSENT)

    def write(self, state: Any) -> None:
        if state is ABSENT:
            delattr(self._target, self._name)
        else:
            setattr(self._target, self._name, state)

    def holds(self, state: Any) -> bool:
        return self.read() is state


def change_at_once(place: Place, state: Any) -> bool:
    place.write(state)
    return True


@dataclass(slots=True)
class _Edited:
    """A place that was edited, and the states that it has been in."""

    place: Place
    first: Any  # before any edit
    unedited: Any  # as the test last left it
    last: Any
    by_side: dict[object, Any] = field(default_factory=dict)  # as each side last left it
    changed_by: set[object] = field(default_factory=set)


class Edits:
    """All the edits of one check."""

    def __init__(self) -> None:
        self._edited: dict[Hashable, _Edited] = {}
        self._acting_for: object = None

    def __bool__(self) -> bool:
        return bool(self._edited)

    def apply(self, side: object, place: Place, state: Any) -> None:
        edited = self._edited.get(place.key)
        if edited is None:
            before = place.read()
            edited = self._edited[place.key] = _Edited(place, before, before, before)
        elif not place.holds(edited.last):  # the test has changed it since
            edited.unedited = place.read()
            edited.by_side.clear()
        place.write(state)
        edited.last = edited.by_side[self._acting_for or side] = state
        if self._acting_for not in (None, side):
            return
        if place.holds(edited.unedited):  # put back, as a numerical gradient does
            edited.changed_by.discard(side)
        else:
            edited.changed_by.add(side)

    def changed_by(self, side: object) -> bool:
        return any(side in edited.changed_by for edited in self._edited.values())

    @contextmanager
    def acting_for(self, side: object) -> Iterator[None]:
        """Meanwhile the other side works as part of this one's code, and shares its edits."""
        before, self._acting_for = self._acting_for, side
        try:
            yield
        finally:
            self._acting_for = before

    @contextmanager
    def as_seen_by(self, side: object) -> Iterator[None]:
        """Meanwhile the test's values show this side's edits, and not the other's."""
        hidden = []
        for edited in self._edited.values():
            state = edited.by_side.get(self._acting_for or side, edited.unedited)
            if state is not edited.last and edited.place.holds(edited.last):
                edited.place.write(state)
                hidden.append(edited)
        try:
            yield
        finally:
            for edited in hidden:
                edited.place.write(edited.last)

    def undo(self) -> None:
        """A fixture or a constant may outlive the check, and must not carry an edit to another."""
        while self._edited:
            _, edited = self._edited.popitem()
            with suppress(ValueError, TypeError, AttributeError, RuntimeError):  # now read-only
                edited.place.write(edited.first)
