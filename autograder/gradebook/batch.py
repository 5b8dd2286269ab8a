"""Grade what is stale, and write the output folder as the results come in."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from autograder.files.submission import Files
from autograder.gradebook import attempts, grades, regrade_changes, stale
from autograder.gradebook.database import Gradebook, chunks
from autograder.gradebook.judges_on_demand import JudgesOnDemand
from autograder.gradebook.model import Attempt, Grade
from autograder.reports.class_report import ClassReport
from autograder.reports.output_folder import Reports, students_in
from autograder.result import Result

_SAVE_EVERY = 200  # results, or
_SAVE_SECONDS = 0.5  # whichever comes first: all that a kill can cost

Graded = tuple[Attempt, Result]
Track = Callable[[Iterable[Graded], str, int], Iterable[Graded]]  # results, a label, how many


@dataclass
class Run:
    """What one batch did."""

    students: Sequence[str]
    summary: ClassReport
    graded: int = 0  # attempts
    regraded: int = 0  # those of them that had a result before
    moves: list[str] = field(default_factory=list)
    to_search: dict[int, str] = field(default_factory=dict)  # a student for each attempt


@dataclass
class Batch:
    """Grades one assignment's stale attempts, and writes the output folder.

    All of its state is in the gradebook, so a batch that was killed resumes by running again.
    """

    book: Gradebook
    judges: JudgesOnDemand
    out: Path | None
    force: bool = False  # grade even what is up to date
    track: Track = lambda results, label, count: results  # for a progress bar

    def __post_init__(self) -> None:
        self.assignment = self.judges.assignment

    def with_those_in_out(self, students: Iterable[str]) -> list[str]:
        """These, and whoever the output folder already has, so that one late file adds to it."""
        earlier = students_in(self.out, self.assignment) if self.out else set()
        earlier &= set(grades.everyone(self.book, self.assignment))
        return sorted(earlier.union(students))

    def run(self, students: Sequence[str]) -> Run:
        """Bring these students' results up to date, and write the output folder."""
        version, sandbox = self.judges.version, self.judges.sandbox
        todo = list(stale.find(self.book, self.assignment, students, version, sandbox, self.force))
        again = {attempt.id for attempt in todo if attempt.graded_at}
        run = Run(students, ClassReport(self.assignment), len(todo), len(again))
        for grade in self._reported(run, self._grades(students, todo)):
            if move := regrade_changes.describe(self.book, self.assignment, grade, again):
                run.moves.append(move)
            if grade.attempt and grade.attempt.result and grade.attempt.result.search_due:
                run.to_search[grade.attempt.id] = grade.student
        return run

    def search(self, run: Run) -> None:
        """Add the search for faulty lines, which changes no score, and write the folder again."""
        count = len(run.to_search)
        searched = self.judges.get(count).search_each(self._to_search(run))
        saver = _Saver(partial(attempts.amend, self.book, self.assignment))
        for graded in self.track(searched, "Looking for faulty lines", count):
            saver.add(graded)
        saver.flush()
        if self.out:
            for _ in self._reported(run, grades.read(self.book, self.assignment, run.students)):
                pass

    def _to_search(self, run: Run) -> Iterator[tuple[Attempt, Files, Result]]:
        for grade in grades.read(self.book, self.assignment, run.to_search.values()):
            if grade.attempt and grade.attempt.result and grade.attempt.result.search_due:
                yield grade.attempt, attempts.files(self.book, grade.attempt), grade.attempt.result

    def _reported(self, run: Run, everyone: Iterable[Grade]) -> Iterator[Grade]:
        """Pass on each grade, once it is in the summary and in the draft of the output folder."""
        with ExitStack() as stack:
            reports = stack.enter_context(Reports(self.assignment, self.out)) if self.out else None
            run.summary = reports.summary if reports else ClassReport(self.assignment)
            for grade in everyone:
                if reports:
                    reports.add(grade.result, grade.name, grade.remarks, grade.final, _facts(grade))
                else:
                    run.summary.add(grade.result, grade.name, "")
                yield grade

    def _grades(self, students: Sequence[str], todo: list[Attempt]) -> Iterator[Grade]:
        """Each student's grade, in order, read back once all of their results are saved."""
        judged = []
        for chunk in chunks(todo):
            known = [(a, stale.result_without_judge(self.assignment, a)) for a in chunk]
            judged += [attempt for attempt, result in known if not result]
            self._save([(attempt, result) for attempt, result in known if result])
        if not judged:
            yield from grades.read(self.book, self.assignment, students)
            return
        unsaved = {attempt.id for attempt in judged}
        waiting = deque(grades.each_with_attempts(self.book, self.assignment, students))
        ready: deque[Grade] = deque()
        saver = _Saver(self._save)
        for graded in self._judged(judged):
            if saved := saver.add(graded):
                unsaved -= {attempt.id for attempt, _ in saved}
                done: list[str] = []
                while waiting and len(ready) + len(done) < 2 * _SAVE_EVERY:
                    student, work = waiting[0]
                    if any(attempt.id in unsaved for attempt in work):
                        break
                    done.append(student)
                    waiting.popleft()
                ready.extend(grades.read(self.book, self.assignment, done))
            for _ in range(min(2, len(ready))):  # more pages at once, and the judges would idle
                yield ready.popleft()
        saver.flush()
        yield from ready
        yield from grades.read(self.book, self.assignment, [student for student, _ in waiting])

    def _judged(self, todo: list[Attempt]) -> Iterable[Graded]:
        judges = self.judges.get(len(todo))
        judges.wait()
        files = attempts.files_of_each(self.book, todo)
        items = zip(todo, (attempt.student for attempt in todo), files, strict=True)
        return self.track(judges.grade(items), "Grading", len(todo))

    def _save(self, graded: list[Graded]) -> None:
        if graded:
            version, sandbox = self.judges.version, self.judges.sandbox
            attempts.finish(self.book, self.assignment, graded, version, sandbox, self.force)


class _Saver:
    """Gathers results until they are worth a transaction."""

    def __init__(self, save: Callable[[list[Graded]], None]) -> None:
        self._save = save
        self._unsaved: list[Graded] = []
        self._saved_at = time.monotonic()

    def add(self, graded: Graded) -> list[Graded]:
        """Keep a result, and save all that are kept if it is time. Returns those saved."""
        self._unsaved.append(graded)
        overdue = time.monotonic() - self._saved_at > _SAVE_SECONDS
        return self.flush() if overdue or len(self._unsaved) >= _SAVE_EVERY else []

    def flush(self) -> list[Graded]:
        saved, self._unsaved = self._unsaved, []
        self._save(saved)
        self._saved_at = time.monotonic()
        return saved


def _facts(grade: Grade) -> dict[str, object]:
    return {
        "held": grade.held,
        "raw_score": grade.raw_score,
        "late_penalty": grade.penalty,
        "submitted_at": grade.attempt and grade.attempt.submitted_at,
    }
