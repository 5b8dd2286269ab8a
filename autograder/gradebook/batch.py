"""Grade what is stale, and write the output folder as the results come in."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.course.layout import Assignment
from autograder.files.submission import Submission
from autograder.gradebook import attempts, grades, regrade_changes, student_ids
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Attempt, Grade
from autograder.reports.class_report import ClassReport
from autograder.reports.output_folder import Reports
from autograder.result import Result

if TYPE_CHECKING:
    from autograder.judges.local import Judges

_SAVE_EVERY = 200  # results, or
_SAVE_SECONDS = 0.5  # whichever comes first: all that a kill can cost

Track = Callable[[Iterable[tuple[int, Result]], int], Iterable[tuple[int, Result]]]


@dataclass
class Intake:
    students: list[str]  # whom the outputs cover
    digests: list[str]  # one for each submission
    warnings: list[str]


@dataclass
class Run:
    summary: ClassReport
    graded: int = 0  # attempts
    regraded: int = 0  # those of them that had a result before
    moves: list[str] = field(default_factory=list)


@dataclass
class Batch:
    """All of its state is in the gradebook, so a batch that was killed resumes by running again."""

    book: Gradebook
    assignment: Assignment
    judges: Callable[[int], "Judges"]  # for that many submissions; never called for none
    version: str  # taken before the judges read the suite, so that an edit is never missed
    sandbox: bool = True
    force: bool = False  # grade even what is up to date
    track: Track = lambda results, total: results  # for a progress bar

    def take_in(self, submissions: list[Submission], others: dict[str, str]) -> Intake:
        """Store a download. `others` names group members, and those on the roster who sent none."""
        book, assignment, policy = self.book, self.assignment, self.assignment.config
        student_ids.reconcile(book, assignment, submissions)
        digests = attempts.add(book, assignment, submissions)
        attempts.enrol(book, assignment, others)
        here = {student for s in submissions for student in (s.student, *s.members)}
        absent = sorted(others.keys() - policy.with_teammates(here))
        warnings = [
            f"{student} is not in this download; their earlier work counts."
            for student, work in grades.each_with_attempts(book, assignment, absent)
            if work
        ]
        known = set(attempts.enrolled(book, assignment))
        known.update(s.origin["was"] for s in submissions if "was" in s.origin)
        grouped = set(policy.group_of)
        unknown = policy.extensions.keys() - known - grouped - policy.groups.keys()
        if unknown := unknown | (grouped - known if others else set()):
            warnings.append(f"In grading.yml, but not in the class: {', '.join(sorted(unknown))}")
        return Intake(policy.with_teammates(here.union(absent)), digests, warnings)

    def run(self, students: Sequence[str], out: Path | None) -> Run:
        stale = self._stale(students)
        again = {attempt.id for _, attempt in stale if attempt.graded_at}
        with ExitStack() as stack:
            reports = out and stack.enter_context(Reports(self.assignment, out))
            summary = reports.summary if reports else ClassReport(self.assignment)
            run = Run(summary, len(stale), len(again))
            for grade in self._grades(students, stale):
                if reports:
                    reports.add(grade.result, grade.name, grade.remarks, _facts(grade))
                else:
                    summary.add(grade.result, grade.name, "")
                if move := regrade_changes.describe(self.book, self.assignment, grade, again):
                    run.moves.append(move)
        return run

    def _stale(self, students: Sequence[str]) -> list[tuple[int, Attempt]]:
        """The attempts to grade, each with the place of the first student who needs it."""
        stale: dict[int, tuple[int, Attempt]] = {}
        everyone = grades.each_with_attempts(self.book, self.assignment, students)
        for place, (_, work) in enumerate(everyone):
            for attempt in work:
                if self.force or not attempt.up_to_date(self.version, self.sandbox):
                    stale.setdefault(attempt.id, (place, attempt))
        return list(stale.values())

    def _grades(self, students: Sequence[str], stale: list[tuple[int, Attempt]]) -> Iterator[Grade]:
        """Each student's grade, in order, read back once all of their results are saved."""
        unsaved = [
            (attempt, self.assignment.ungraded(attempt.student, "unreadable", attempt.problem))
            for _, attempt in stale
            if attempt.problem
        ]
        todo = [(place, attempt) for place, attempt in stale if not attempt.problem]
        ready: deque[Iterator[Grade]] = deque()
        released, saved_at = 0, time.monotonic()
        for index, result in self._judged([attempt for _, attempt in todo]):
            place, attempt = todo[index]
            unsaved.append((attempt, result))
            if len(unsaved) >= _SAVE_EVERY or time.monotonic() - saved_at > _SAVE_SECONDS:
                self._save(unsaved)
                ready.append(grades.read(self.book, self.assignment, students[released:place]))
                released, saved_at = place, time.monotonic()
            for _ in range(2):  # a few pages at a time, or the judges would run out of work
                if ready and (grade := next(ready[0], None)):
                    yield grade
                elif ready:
                    ready.popleft()
        self._save(unsaved)
        for waiting in (*ready, grades.read(self.book, self.assignment, students[released:])):
            yield from waiting

    def _judged(self, todo: list[Attempt]) -> Iterable[tuple[int, Result]]:
        if not todo:
            return ()
        judges = self.judges(len(todo))
        judges.wait()
        files = attempts.files_of_each(self.book, todo)
        items = zip(range(len(todo)), (attempt.student for attempt in todo), files, strict=True)
        return self.track(judges.grade(items), len(todo))

    def _save(self, graded: list[tuple[Attempt, Result]]) -> None:
        for chunk in attempts.chunks(graded):
            attempts.finish(
                self.book, self.assignment, chunk, self.version, self.sandbox, self.force
            )
        graded.clear()


def _facts(grade: Grade) -> dict[str, object]:
    return {
        "final": grade.final,
        "held": grade.held,
        "raw_score": grade.raw_score,
        "late_penalty": grade.penalty,
        "submitted_at": grade.attempt and grade.attempt.submitted_at,
    }
