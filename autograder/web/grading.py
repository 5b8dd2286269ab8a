"""Works through the gradebook's queue: one thread and one warm set of judges per assignment."""

import threading
import time
from collections import deque
from collections.abc import Collection
from concurrent.futures import Future

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.gradebook import attempts, grades
from autograder.gradebook.model import Attempt
from autograder.judges.local import Judges
from autograder.result import Result
from autograder.web.site import Site, log

POLL_SECONDS = 5  # for faults to retry, and for changes to the tests
BOOT_RETRY_SECONDS = 60
IN_HAND = 8  # attempts for each judge


class Grading:
    def __init__(self, site: Site, jobs: int | None) -> None:
        self.site, self.jobs = site, jobs
        self._workers: dict[str, Worker] = {}
        self._lock = threading.Lock()

    def resume(self) -> None:
        """Go on with what the last server left in the queue."""
        names = set(attempts.queued(self.site.book).values())
        for assignment in self.site.course.assignments:
            if assignment.name in names:
                self.worker(assignment)

    def worker(self, assignment: Assignment) -> "Worker":
        """Starts the assignment's judges, unless they are running."""
        with self._lock:
            if assignment.name not in self._workers:
                self._workers[assignment.name] = Worker(self.site, assignment.name, self.jobs)
            return self._workers[assignment.name]

    def ahead_of(self, attempt: Attempt) -> int:
        """How many earlier attempts, at any assignment, are still in the queue."""
        return sum(other < attempt.id for other in attempts.queued(self.site.book))

    def problem(self, assignment: Assignment) -> str:
        worker = self._workers.get(assignment.name)
        return worker.problem if worker else ""

    def close(self) -> None:
        for worker in list(self._workers.values()):
            worker.wake.set()
        for worker in list(self._workers.values()):
            worker.join(10)  # what is left stays in the queue


class Worker(threading.Thread):
    def __init__(self, site: Site, assignment: str, jobs: int | None) -> None:
        super().__init__(name=assignment, daemon=True)
        self.site, self.jobs = site, jobs
        self.wake = threading.Event()
        self.finished = threading.Condition()  # notified when results have been recorded
        self.problem = ""  # why nothing can be graded
        self._regrades: deque[Attempt] = deque()  # kept out of the queue, so uploads go first
        self.start()

    def regrade(self, assignment: Assignment, students: Collection[str]) -> None:
        """Grade again each of these students' attempts that is not up to date."""
        version = assignment.version()
        everyone = grades.each_with_attempts(self.site.book, assignment, students)
        stale = {a.id: a for _, work in everyone for a in work if not a.up_to_date(version, False)}
        waiting = {attempt.id for attempt in self._regrades.copy()}
        self._regrades.extend(attempt for key, attempt in stale.items() if key not in waiting)
        self.wake.set()

    def run(self) -> None:
        while not self.site.stopping.is_set():
            version = None
            try:
                assignment = self.site.course.assignment(self.name)
                version = assignment.version()
                with Judges(assignment, jobs=self.jobs) as judges:
                    judges.wait()
                    if judges.spec.mistakes:
                        judges.prepare()  # before the first wrong upload needs them
                    self.problem = ""
                    attempts.release(self.site.book, assignment)
                    self._grade(assignment, version, judges)
            except Exception as error:  # whatever it is, uploads are safe and wait in the queue
                self.problem = str(error)
                expected = isinstance(error, AutograderError)
                log.error("Cannot grade %s: %s", self.name, error, exc_info=not expected)
                for _ in range(BOOT_RETRY_SECONDS):
                    if self.site.stopping.wait(1) or self._version() != version:
                        break

    def _version(self) -> str | None:
        try:
            return self.site.course.assignment(self.name).version()
        except (AutograderError, OSError):
            return None

    def _grade(self, assignment: Assignment, version: str, judges: Judges) -> None:
        """Returns once the tests have changed or the server stops, and nothing is in hand."""
        book, window = self.site.book, IN_HAND * judges.jobs
        running: dict[Future[Result], Attempt] = {}
        current, busy, checked = True, False, 0.0
        while True:
            self.wake.clear()
            if done := [(running.pop(f), f.result()) for f in list(running) if f.done()]:
                attempts.finish(book, assignment, done, version)
                with self.finished:
                    self.finished.notify_all()
            # The version hashes every file, too slow to repeat for each student in a rush.
            if current and time.monotonic() - checked > (POLL_SECONDS if busy else 0):
                current, checked = self._version() == version, time.monotonic()
            if self.site.stopping.is_set() or not current:
                if not running:
                    return
            elif len(running) <= window // 2:  # refilling in batches saves transactions
                taken = attempts.claim(book, assignment, window - len(running))
                while self._regrades and len(running) + len(taken) < 3 * judges.jobs:
                    taken.append(self._regrades.popleft())
                for attempt, files in zip(taken, attempts.files_of_each(book, taken), strict=True):
                    future: Future[Result] = Future()
                    if reason := attempt.problem:
                        future.set_result(
                            assignment.ungraded(attempt.student, "unreadable", reason)
                        )
                    else:
                        future = judges.submit(attempt.student, files)
                    running[future] = attempt
                    future.add_done_callback(lambda _: self.wake.set())
            busy = bool(running)
            self.wake.wait(POLL_SECONDS)
