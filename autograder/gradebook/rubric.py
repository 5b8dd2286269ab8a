"""A rubric: the items, each worth points, from which staff put together a written answer's mark.

These are plain values. rubric_store.py keeps them in the gradebook.
"""

import re
from collections.abc import Iterator
from string import ascii_uppercase

from msgspec import Struct
from msgspec.structs import replace

from autograder.errors import AutograderError
from autograder.reports.text import number

MAX_ITEMS = 100
MAX_TEXT = 1000  # characters in one item


class Item(Struct, frozen=True):
    """One thing that an answer can get right or wrong."""

    id: int  # from 0, in the order of making; never used again
    points: float  # below 0 for a deduction
    text: str

    @property
    def key(self) -> str:
        """The letter that ticks it, for as long as it exists. The first 26 items have one."""
        return ascii_uppercase[self.id : self.id + 1]

    def __str__(self) -> str:
        return f"{signed(self.points)} {self.text}"


class Selection(Struct, frozen=True):
    """What a marker chose for one answer."""

    items: tuple[int, ...] = ()  # their ids
    adjustment: float = 0.0  # points on top of the items'
    comment: str = ""  # for this answer alone


class Rubric(Struct, frozen=True):
    """One version of a question's rubric. Each change returns the next one."""

    items: tuple[Item, ...] = ()
    from_full_marks: bool = False  # where the count starts; otherwise at 0
    next_id: int = 0

    def item(self, item_id: int) -> Item | None:
        return next((item for item in self.items if item.id == item_id), None)

    def chosen(self, selection: Selection) -> list[Item]:
        return [item for item in self.items if item.id in selection.items]

    def total(self, selection: Selection, max_score: float) -> float:
        """The sum of the selection's points, which may lie outside the question's range."""
        start = max_score if self.from_full_marks else 0
        points = sum(item.points for item in self.chosen(selection))
        return round(start + points + selection.adjustment, 6)

    def score(self, selection: Selection, max_score: float) -> float:
        return min(max(self.total(selection, max_score), 0.0), max_score)

    def feedback(self, selection: Selection) -> str:
        """What the student reads: a line for each item, then the marker's own comment."""
        lines = [str(item) for item in self.chosen(selection)]
        if selection.adjustment:
            lines.append(f"{signed(selection.adjustment)} Adjusted by the marker")
        if selection.comment:
            lines.append(selection.comment)
        return "\n".join(lines)

    def adding(self, points: float, text: str) -> "Rubric":
        """This rubric with one more item.

        If the very first is a deduction, the count starts at full marks.
        """
        if len(self.items) >= MAX_ITEMS:
            raise AutograderError(f"a rubric has at most {MAX_ITEMS} items")
        item = Item(self.next_id, points, text)
        from_full_marks = self.from_full_marks or (points < 0 and self.next_id == 0)
        return Rubric((*self.items, item), from_full_marks, self.next_id + 1)

    def changing(self, changed: Item) -> "Rubric":
        items = tuple(changed if item.id == changed.id else item for item in self.items)
        return replace(self, items=items)

    def removing(self, item_id: int) -> "Rubric":
        return replace(self, items=tuple(item for item in self.items if item.id != item_id))

    def check(self, max_score: float) -> None:
        """Refuse an item that is blank, repeated, or worth more than the question."""
        seen = set()
        for item in self.items:
            if not item.text.strip():
                raise AutograderError("a rubric item needs a description")
            if len(item.text) > MAX_TEXT or re.search("[\0\n\ud800-\udfff]", item.text):
                raise AutograderError(
                    f"a rubric item is one line of at most {MAX_TEXT:,} characters"
                )
            if not -max_score <= item.points <= max_score:
                raise AutograderError(
                    f"a rubric item takes points from {-max_score:g} to {max_score:g}, "
                    f"not {item.points:g}"
                )
            if str(item) in seen:
                raise AutograderError(f"the rubric has “{item}” already")
            seen.add(str(item))


def signed(points: float) -> str:
    """+1, −0.5 or 0."""
    if points > 0:
        return f"+{number(points, 6)}"
    return number(points, 6).replace("-", "−")


def differences(before: Rubric, after: Rubric) -> Iterator[str]:
    """What changed between two versions, for the history."""
    for item in after.items:
        old = before.item(item.id)
        if old is None:
            yield f"Added “{item}”"
        elif old != item:
            yield f"Changed “{old}” to “{item}”"
    for item in before.items:
        if after.item(item.id) is None:
            yield f"Removed “{item}”"
    if before.from_full_marks != after.from_full_marks:
        yield f"Counts from {'full marks' if after.from_full_marks else '0'}"
