"""Works through the gradebook's queue: one thread and one warm set of judges per assignment."""

import threading
import time
from collections import deque
from concurrent.futures import Future
from typing import NamedTuple, TypeVar

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.gradebook import attempts, grades, grading_queue, regrade_requests, stale
from autograder.gradebook.model import Attempt
from autograder.judges.local import Judges
from autograder.result import Result
from autograder.web.site import Site, log

T = TypeVar("T")

POLL_SECONDS = 5  # for faults to retry, and for changes to the tests
BOOT_RETRY_SECONDS = 60
IN_HAND = 8  # uploads for each judge
REGRADES_IN_HAND = 3  # fewer, so that a new upload waits behind few of them


class Grading:
    """The workers of all assignments, as `g.grading`."""

    def __init__(self, site: Site, jobs: int | None) -> None:
        self.site, self.jobs = site, jobs
        self._workers: dict[str, Worker] = {}
        self._lock = threading.Lock()

    def resume(self) -> None:
        """Go on with the uploads and the regrades that the last server left."""
        names = set(grading_queue.queued(self.site.book).values())
        for assignment in self.site.course.assignments:
            if assignment.name in names or regrade_requests.waiting(self.site.book, assignment):
                self.worker(assignment)

    def worker(self, assignment: Assignment) -> "Worker":
        """Starts the assignment's judges, unless they are running."""
        with self._lock:
            if assignment.name not in self._workers:
                self._workers[assignment.name] = Worker(self.site, assignment.name, self.jobs)
            return self._workers[assignment.name]

    def regrade(self, assignment: Assignment, prefix: str) -> None:
        """Grade again what is stale, for the students whose ids begin with `prefix`."""
        regrade_requests.add(self.site.book, assignment, prefix)
        self.worker(assignment).wake.set()

    def searching(self, assignment: Assignment, attempt: Attempt) -> bool:
        """Whether a faulty line is still to be searched for. If so, see to it that it will be."""
        if not (attempt.result and attempt.result.search_due) or self.problem(assignment):
            return False
        if attempt.version != self.site.version(assignment):
            return False
        self.worker(assignment).search_later(attempt)
        return True

    def ahead_of(self, attempt: Attempt) -> int:
        """How many earlier attempts, at any assignment, are still in the queue."""
        return sum(other < attempt.id for other in grading_queue.queued(self.site.book))

    def problem(self, assignment: Assignment) -> str:
        """Why nothing can be graded; empty if it can."""
        worker = self._workers.get(assignment.name)
        return worker.problem if worker else ""

    def close(self) -> None:
        for worker in list(self._workers.values()):
            worker.wake.set()
        for worker in list(self._workers.values()):
            worker.join(10)  # what is left stays in the queue


class TrialUpload(NamedTuple):
    """Files to grade without storing anything."""

    files: Files
    result: Future[Result]


class Worker(threading.Thread):
    """Keeps one assignment's judges running, and starts new ones when its tests change."""

    def __init__(self, site: Site, assignment: str, jobs: int | None) -> None:
        super().__init__(name=assignment, daemon=True)
        self.site, self.jobs = site, jobs
        self.wake = threading.Event()
        self.finished = threading.Condition()  # notified when results have been recorded
        self.problem = ""  # why nothing can be graded
        self.trials: deque[TrialUpload] = deque()
        self.to_search: dict[int, str] = {}  # {attempt: student}
        self.start()

    def try_out(self, files: Files) -> Future[Result]:
        """Grade these files ahead of the queue, and write nothing to the gradebook."""
        trial = TrialUpload(files, Future())
        self.trials.append(trial)
        self.wake.set()
        return trial.result

    def search_later(self, attempt: Attempt) -> None:
        """Search for the attempt's faulty line, once no score is waited for."""
        self.to_search[attempt.id] = attempt.student
        self.wake.set()

    def run(self) -> None:
        while not self.site.stopping.is_set():
            version = None
            try:
                assignment = self.site.course.assignment(self.name)
                version = assignment.version()
                # In a rush, receipts come before scores.
                with Judges(assignment, jobs=self.jobs, background=True) as judges:
                    judges.wait()
                    if judges.spec.mistakes:
                        judges.prepare()  # before the first wrong upload needs them
                    self.problem = ""
                    grading_queue.release(self.site.book, assignment)
                    self._grade(_Shift(self, assignment, version, judges))
            except Exception as error:  # whatever it is, uploads are safe and wait in the queue
                self.problem = str(error)
                expected = isinstance(error, AutograderError)
                log.error("Cannot grade %s: %s", self.name, error, exc_info=not expected)
                self._wait_for_repair(version)

    def _wait_for_repair(self, version: str | None) -> None:
        for _ in range(BOOT_RETRY_SECONDS):
            while self.trials:
                self.trials.popleft().result.set_exception(AutograderError(self.problem))
            if self.site.stopping.wait(1) or self._version() != version:
                return

    def _version(self) -> str | None:
        try:
            return self.site.course.assignment(self.name).version()
        except (AutograderError, OSError):
            return None

    def _grade(self, shift: "_Shift") -> None:
        """Returns once the tests have changed or the server stops, and nothing is in hand."""
        current, checked = True, 0.0
        while True:
            self.wake.clear()
            if shift.store_results():
                with self.finished:
                    self.finished.notify_all()
            # The version hashes every file, too slow to repeat for each student in a rush.
            if current and (not shift.busy or time.monotonic() - checked > POLL_SECONDS):
                current, checked = self._version() == shift.version, time.monotonic()
            if current and not self.site.stopping.is_set():
                shift.hand_out_work()
            elif not shift.busy:
                return
            self.wake.wait(POLL_SECONDS)


class _Shift:
    """What one set of judges, with one version of the tests, has in hand.

    Trials go first, then uploads, then regrades, and last the searches for faulty lines.
    """

    def __init__(
        self, worker: Worker, assignment: Assignment, version: str, judges: Judges
    ) -> None:
        self.worker, self.book = worker, worker.site.book
        self.assignment, self.version, self.judges = assignment, version, judges
        self._grading: dict[Future[Result], Attempt] = {}
        self._searching: dict[Future[Result], Attempt] = {}
        self._trying: dict[Future[Result], TrialUpload] = {}
        self._requests: list[regrade_requests.RegradeRequest] = []  # the regrades under way
        self._stale: deque[Attempt] = deque()  # what is left of them to hand out
        self._regrading: set[int] = set()  # and to store, by attempt

    @property
    def busy(self) -> bool:
        return bool(self._grading or self._searching or self._trying)

    def store_results(self) -> bool:
        """Record what the judges have finished, and say whether there was anything."""
        for trial, result in _finished(self._trying):
            trial.result.set_result(result)
        graded, searched = _finished(self._grading), _finished(self._searching)
        if graded:
            attempts.finish(self.book, self.assignment, graded, self.version)
        for attempt, result in graded:
            self._regrading.discard(attempt.id)
            if result.search_due:
                self.worker.search_later(attempt)
        if searched:
            attempts.amend(self.book, self.assignment, searched)
        return bool(graded or searched)

    def hand_out_work(self) -> None:
        while self.worker.trials:
            trial = self.worker.trials.popleft()
            self._trying[self._watched(self.judges.submit("trial", trial.files))] = trial
        window = IN_HAND * self.judges.jobs
        if len(self._grading) > window // 2:  # refilling in batches saves transactions
            return
        taken = grading_queue.claim(self.book, self.assignment, window - len(self._grading))
        self._follow_regrades()
        while self._stale and len(self._grading) + len(taken) < REGRADES_IN_HAND * self.judges.jobs:
            taken.append(self._stale.popleft())
        for attempt, files in zip(taken, attempts.files_of_each(self.book, taken), strict=True):
            self._grading[self._watched(self._grade(attempt, files))] = attempt
        searchers = max(1, self.judges.jobs - 1)  # the last judge stays free for the next upload
        while self.worker.to_search and not self._grading and len(self._searching) < searchers:
            self._search(min(self.worker.to_search.copy()))

    def _grade(self, attempt: Attempt, files: Files) -> Future[Result]:
        result = stale.result_without_judge(self.assignment, attempt)
        if result is None:
            return self.judges.submit(attempt.student, files)
        known: Future[Result] = Future()
        known.set_result(result)
        return known

    def _follow_regrades(self) -> None:
        """Once the regrades under way are stored, strike them off and take up any new ones."""
        if self._regrading:
            return
        if self._requests:
            regrade_requests.finish(self.book, self._requests)
        self._requests = regrade_requests.waiting(self.book, self.assignment)
        if self._requests:
            prefixes = tuple(request.prefix for request in self._requests)
            everyone = grades.everyone(self.book, self.assignment)
            students = [student for student in everyone if student.startswith(prefixes)]
            self._stale.extend(
                stale.find(self.book, self.assignment, students, self.version, False)
            )
            self._regrading = {attempt.id for attempt in self._stale}
            self.worker.wake.set()  # if nothing is stale, they are done already

    def _search(self, attempt_id: int) -> None:
        student = self.worker.to_search.pop(attempt_id)
        if any(attempt.id == attempt_id for attempt in self._searching.values()):
            return
        for attempt in attempts.read(self.book, self.assignment, [student])[student]:
            wanted = attempt.id == attempt_id and attempt.version == self.version
            if wanted and attempt.result and attempt.result.search_due:
                future = self.judges.search(attempts.files(self.book, attempt), attempt.result)
                self._searching[self._watched(future)] = attempt

    def _watched(self, future: Future[Result]) -> Future[Result]:
        future.add_done_callback(lambda _: self.worker.wake.set())
        return future


def _finished(running: dict[Future[Result], T]) -> list[tuple[T, Result]]:
    """Take out the jobs that are done, each with its result."""
    return [(running.pop(future), future.result()) for future in list(running) if future.done()]
