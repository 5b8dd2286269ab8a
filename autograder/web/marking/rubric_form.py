"""The form that edits a rubric.

Only what its sender changed is applied, so that two markers can edit different items at once.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from autograder.gradebook import staff_decisions
from autograder.gradebook.rubric import Item, Rubric, signed
from autograder.web.staff.frame import typed


class TypedItem(NamedTuple):
    """One row of the form."""

    points: str = ""
    text: str = ""
    remove: bool = False

    @classmethod
    def read(cls, name: object) -> "TypedItem":
        text = " ".join(typed(f"text-{name}").split())
        return cls(typed(f"points-{name}"), text, bool(typed(f"remove-{name}")))

    @classmethod
    def of(cls, item: Item) -> "TypedItem":
        return cls(signed(item.points), item.text)

    def added_to(self, rubric: Rubric) -> Rubric:
        return rubric.adding(staff_decisions.parse_score(self.points), self.text)


@dataclass
class RubricEdits:
    """How the form differs from the rubric that its sender saw."""

    seen: Rubric = field(default_factory=Rubric)
    items: dict[int, TypedItem] = field(default_factory=dict)
    new: TypedItem = field(default_factory=TypedItem)
    from_full_marks: bool | None = None

    @classmethod
    def read(cls, seen: Rubric) -> "RubricEdits":
        edits = cls(seen, new=TypedItem.read("new"))
        for item in seen.items:
            row = TypedItem.read(item.id)
            if any(row) and row != TypedItem.of(item):
                edits.items[item.id] = row
        if typed("start") and (typed("start") == "full") != seen.from_full_marks:
            edits.from_full_marks = not seen.from_full_marks
        return edits

    def row(self, item: Item) -> TypedItem:
        """What the form shows for an item."""
        return self.items.get(item.id, TypedItem.of(item))

    def apply(self, rubric: Rubric) -> Rubric:
        for item_id, row in self.items.items():
            if rubric.item(item_id) != self.seen.item(item_id):
                raise staff_decisions.DecidedMeanwhile(
                    f"“{self.seen.item(item_id)}” was changed after you opened the page. "
                    "The rubric's history says how"
                )
            if row.remove:
                rubric = rubric.removing(item_id)
            else:
                points = staff_decisions.parse_score(row.points)
                rubric = rubric.changing(Item(item_id, points, row.text))
        if any(self.new):
            rubric = self.new.added_to(rubric)
        if self.from_full_marks is not None:
            rubric = replace(rubric, from_full_marks=self.from_full_marks)
        return rubric
