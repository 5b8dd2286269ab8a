"""A question's rubric in the gradebook: its versions, and the marks that were made with it.

Such a mark is an ordinary mark, with the score and the comment that its items gave. A change to
the rubric records a new mark for each answer that it affects, so the history shows both.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import sqlalchemy as sql
from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.gradebook import grades, schema, staff_decisions
from autograder.gradebook.database import Gradebook
from autograder.gradebook.marking_tables import rubrics, selections
from autograder.gradebook.model import Mark
from autograder.gradebook.rubric import Rubric, Selection


class RubricVersion(NamedTuple):
    """The rubric as one change left it."""

    id: int  # 0 before the first item
    rubric: Rubric
    made_by: str = ""
    made_at: float = 0.0


class Changed(NamedTuple):
    """What a change to the rubric did."""

    rubric: Rubric  # as it is now
    marks: int  # how many changed with it


class TypedMark(NamedTuple):
    """What a marker sends for one answer."""

    items: tuple[int, ...]
    score: float | None  # None takes what the items give
    comment: str


class AsOf(NamedTuple):
    """How far the history had come on the marker's page."""

    decision: int  # the id of the newest decision about the student
    rubric: int  # the id of the rubric's version


@dataclass(frozen=True)
class RubricStore:
    """Reads and changes one question's rubric, and the marks made with it.

    Each class in an LMS has its own rubric, so that no change reaches another class's marks.
    """

    book: Gradebook
    assignment: Assignment
    question: str
    class_id: int

    @property
    def max_score(self) -> float:
        return self.assignment.questions[self.question].points

    def history(self) -> list[RubricVersion]:
        """Every version, oldest first, beginning with the empty one."""
        return [RubricVersion(0, Rubric()), *self._versions(self._own().order_by(rubrics.c.id))]

    def current(self) -> RubricVersion:
        return self._newest(self._own())

    def as_of(self, version_id: int) -> Rubric:
        return self._newest(self._own().where(rubrics.c.id <= version_id)).rubric

    def selections(self, only: int | None = None) -> dict[int, Selection]:
        """By the mark's id, for every mark that was made with this rubric, or `only` one."""
        query = self._own().join(selections).with_only_columns(*selections.c["mark_id", "data"])
        if only is not None:
            query = query.where(selections.c.mark_id == only)
        with self.book.reading() as connection:
            rows = connection.execute(query).all()
        return {row.mark_id: msgspec.json.decode(row.data, type=Selection) for row in rows}

    def mark(self, student: str, attempt: int, sent: TypedMark, made_by: str, seen: AsOf) -> None:
        """Record a mark, unless the answer's mark or one of its items is not as `seen`."""
        with self.book.writing(self.assignment):
            version = self.current()
            mark = Mark("mark", student, self.question, sent.score, sent.comment)
            selection = None
            if sent.items:
                selection = self._selection(version.rubric, sent, self.as_of(seen.rubric))
                mark = self._from_selection(mark, version.rubric, selection)
            elif sent.score is None:
                raise AutograderError("tick a rubric item or type a score")
            mark = replace(mark, attempt=attempt)
            made = staff_decisions.decide(self.book, self.assignment, mark, made_by, seen.decision)
            if made and selection:
                self._keep(made, version.id, selection)

    def change(self, edit: Callable[[Rubric], Rubric], made_by: str) -> Changed:
        """Store the rubric as `edit` returns it, and change every mark that follows from it."""
        with self.book.writing(self.assignment) as connection:
            before = self.current().rubric
            after = edit(before)
            if after == before:
                return Changed(after, 0)
            after.check(self.max_score)
            row = {
                "assignment": self.assignment.name,
                "question": self.question,
                "class_id": self.class_id,
                "data": msgspec.json.encode(after).decode(),
                "made_by": made_by,
                "made_at": time.time(),
            }
            connection.execute(rubrics.insert(), row)
            only_added = set(before.items) <= set(after.items)
            if only_added and before.from_full_marks == after.from_full_marks:
                return Changed(after, 0)  # no mark uses a new item
            return Changed(after, self._mark_again(self.current(), f"{made_by} (rubric change)"))

    def _selection(self, rubric: Rubric, sent: TypedMark, seen: Rubric) -> Selection:
        selection = Selection(tuple(sorted(set(sent.items))), comment=sent.comment)
        chosen = rubric.chosen(selection)
        same_items = chosen == seen.chosen(selection) and len(chosen) == len(selection.items)
        if not same_items or rubric.from_full_marks != seen.from_full_marks:
            raise staff_decisions.DecidedMeanwhile(
                "the rubric changed after you opened this answer. Check the items, and save again"
            )
        if sent.score is None or sent.score == rubric.score(selection, self.max_score):
            return selection
        staff_decisions.check(self.assignment, Mark("mark", "", self.question, sent.score))
        adjustment = sent.score - rubric.total(selection, self.max_score)
        return replace(selection, adjustment=round(adjustment, 6))

    def _from_selection(self, mark: Mark, rubric: Rubric, selection: Selection) -> Mark:
        score = rubric.score(selection, self.max_score)
        return replace(mark, score=score, comment=rubric.feedback(selection))

    def _mark_again(self, version: RubricVersion, made_by: str) -> int:
        """An answer that has lost its only item, and has no typed score, waits for a mark again."""
        rubric, made_with, count = version.rubric, self.selections(), 0
        for old in list(self._marks_that_count()):
            if old.id not in made_with:
                continue
            items = tuple(item.id for item in rubric.chosen(made_with[old.id]))
            selection = replace(made_with[old.id], items=items)
            new = self._from_selection(old, rubric, selection)
            if not (items or selection.adjustment):
                new = replace(new, score=None)
            if new != old:
                staff_decisions.check(self.assignment, new)
                made = staff_decisions.record(self.book, self.assignment, new, made_by)
                self._keep(made, version.id, selection)
                count += 1
        return count

    def _marks_that_count(self) -> Iterator[Mark]:
        """The mark on each answer of the students with whom the rubric was used.

        That includes earlier attempts' answers, since one of them may come to count again.
        """
        students = self._own().join(selections).join(schema.marks)
        students = students.with_only_columns(schema.marks.c.student).distinct()
        with self.book.reading() as connection:
            who = sorted(connection.scalars(students))
        found = {}
        for grade in grades.read(self.book, self.assignment, who):
            for attempt in grade.attempts:
                mark = staff_decisions.present_mark(grade, attempt, self.question)
                if mark and mark.score is not None:
                    found[mark.id] = mark
        return (found[key] for key in sorted(found))

    def _keep(self, mark_id: int, version_id: int, selection: Selection) -> None:
        data = msgspec.json.encode(selection).decode()
        with self.book.writing(self.assignment) as connection:
            row = {"mark_id": mark_id, "rubric_id": version_id, "data": data}
            connection.execute(selections.insert(), row)

    def _own(self) -> sql.Select:
        return rubrics.select().where(
            rubrics.c.assignment == self.assignment.name,
            rubrics.c.question == self.question,
            rubrics.c.class_id == self.class_id,
        )

    def _newest(self, query: sql.Select) -> RubricVersion:
        found = self._versions(query.order_by(rubrics.c.id.desc()).limit(1))
        return found[0] if found else RubricVersion(0, Rubric())

    def _versions(self, query: sql.Select) -> list[RubricVersion]:
        with self.book.reading() as connection:
            rows = connection.execute(query).all()
        return [
            RubricVersion(
                row.id, msgspec.json.decode(row.data, type=Rubric), row.made_by, row.made_at
            )
            for row in rows
        ]
