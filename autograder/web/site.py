"""What every page and background thread shares: the course as it is now, and its gradebook."""

import logging
import threading
import time
from dataclasses import dataclass

from autograder.course.layout import Assignment, Course
from autograder.errors import AutograderError
from autograder.gradebook.database import Gradebook
from autograder.web.class_summary import Standings
from autograder.web.handouts import Handouts
from autograder.web.lti.platforms import Registry
from autograder.web.screening import Screener

log = logging.getLogger("autograder")

VERSION_SECONDS = 2  # for which a version is trusted, since finding it reads every test file


@dataclass(frozen=True)
class _Version:
    """The version of an assignment's tests, and when it was worked out."""

    course: Course
    version: str
    found_at: float


class Site:
    """One running server's course, gradebook, address and keys."""

    def __init__(self, course: Course, book: Gradebook, url: str) -> None:
        self.book = book
        self.url = url  # as browsers see it
        self.secure = url.startswith("https:")
        self.registry = Registry(course.root)
        self.keys = self.registry.keys()
        self.standings = Standings(book)
        self.handouts = Handouts()
        self.screener = Screener()
        self.stopping = threading.Event()
        self.config_problem = ""
        self._course = course
        self._config_seen: tuple[int, int] | None = None
        self._versions: dict[str, _Version] = {}
        self._lock = threading.Lock()

    def version(self, assignment: Assignment, max_age: float = VERSION_SECONDS) -> str:
        """`assignment.version()`, at most so many seconds old."""
        kept, now = self._versions.get(assignment.name), time.monotonic()
        if not kept or kept.course is not assignment.course or now - kept.found_at >= max_age:
            kept = _Version(assignment.course, assignment.version(), now)
            self._versions[assignment.name] = kept
        return kept.version

    @property
    def course(self) -> Course:
        """Follows grading.yml. While that is broken, its last good state stays in force."""
        with self._lock:
            try:
                stat = (self._course.root / "grading.yml").stat()
                seen = (stat.st_mtime_ns, stat.st_size)
                if self._config_seen != seen:
                    self._config_seen = seen
                    self._course, self.config_problem = Course(self._course.root), ""
            except (AutograderError, OSError) as error:
                if self.config_problem != str(error):
                    log.error("%s", error)
                self.config_problem = str(error)
            return self._course
