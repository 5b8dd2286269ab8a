"""Which answer each marker has open, so that markers who work at once get different ones.

A claim is advice, not a lock: anyone may open any answer on purpose, and staff_decisions.py is
what keeps one marker's save from replacing another's.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import sqlalchemy as sql

from autograder.course.layout import Assignment
from autograder.gradebook.database import Gradebook
from autograder.gradebook.marking_tables import claims

# An open page renews its claim twice a minute, or once a minute while the browser hides it.
CLAIM_SECONDS = 150

_HOLD = sql.text(
    "INSERT INTO marking_claims (assignment, question, marker, name, attempt_id, expires_at) "
    "VALUES (:assignment, :question, :marker, :name, :attempt_id, :expires_at) "
    "ON CONFLICT (assignment, question, marker) DO UPDATE SET "
    "attempt_id = excluded.attempt_id, expires_at = excluded.expires_at"
)


@dataclass(frozen=True)
class Claims:
    """One marker's view of the claims on a question's answers, which go by their attempt's id."""

    book: Gradebook
    assignment: Assignment
    question: str
    marker: str
    name: str

    def of_others(self) -> dict[int, str]:
        """{attempt: the name of another marker who has it open}"""
        query = sql.select(claims.c.attempt_id, claims.c.name).where(
            claims.c.assignment == self.assignment.name,
            claims.c.question == self.question,
            claims.c.marker != self.marker,
            claims.c.expires_at > time.time(),
        )
        with self.book.reading() as connection:
            return {row.attempt_id: row.name for row in connection.execute(query)}

    def hold(self, attempt_id: int) -> None:
        """Claim this answer in place of the last one. No grade changes, so no revision is made."""
        with self.book.engine.begin() as connection:
            self._hold(connection, attempt_id)

    def take_first(self, candidates: Iterable[int], wanted: Callable[[int], bool]) -> int | None:
        """Claim the first that nobody else has open and that is still `wanted`, in one step."""
        with self.book.writing(self.assignment) as connection:
            connection.execute(claims.delete().where(claims.c.expires_at < time.time()))
            taken = self.of_others()
            for attempt_id in candidates:
                if attempt_id not in taken and wanted(attempt_id):
                    self._hold(connection, attempt_id)
                    return attempt_id
        return None

    def release(self) -> None:
        mine = claims.delete().filter_by(assignment=self.assignment.name, marker=self.marker)
        with self.book.engine.begin() as connection:
            connection.execute(mine.filter_by(question=self.question))

    def _hold(self, connection: sql.Connection, attempt_id: int) -> None:
        row = {
            "assignment": self.assignment.name,
            "question": self.question,
            "marker": self.marker,
            "name": self.name,
            "attempt_id": attempt_id,
            "expires_at": time.time() + CLAIM_SECONDS,
        }
        connection.execute(_HOLD, row)
