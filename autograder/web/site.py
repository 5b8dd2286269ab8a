"""What every page and background thread shares: the course as it is now, and its gradebook."""

import logging
import threading

from autograder.course.layout import Course
from autograder.errors import AutograderError
from autograder.gradebook.database import Gradebook
from autograder.web.class_summary import Standings
from autograder.web.platforms import Registry

log = logging.getLogger("autograder")


class Site:
    def __init__(self, course: Course, book: Gradebook, url: str) -> None:
        self.book = book
        self.url = url  # as browsers see it
        self.secure = url.startswith("https:")
        self.registry = Registry(course.root)
        self.keys = self.registry.keys()
        self.standings = Standings(book)
        self.stopping = threading.Event()
        self.config_problem = ""
        self._course = course
        self._config_seen: tuple[int, int] | None = None
        self._lock = threading.Lock()

    @property
    def course(self) -> Course:
        """Follows grading.yml. While that is broken, its last good state stays in force."""
        with self._lock:
            try:
                stat = (self._course.root / "grading.yml").stat()
                if self._config_seen != (seen := (stat.st_mtime_ns, stat.st_size)):
                    self._config_seen = seen
                    self._course, self.config_problem = Course(self._course.root), ""
            except (AutograderError, OSError) as error:
                if self.config_problem != str(error):
                    log.error("%s", error)
                self.config_problem = str(error)
            return self._course
