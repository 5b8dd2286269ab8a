"""Starts judges, handouts and the screening process before the first student needs them."""

from datetime import UTC, datetime, timedelta

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.web.grading import Grading
from autograder.web.site import Site, log

LOOK_SECONDS = 30  # between looks for a new LMS, a new assignment or a changed one
IN_USE_AFTER_DUE = timedelta(weeks=2)  # older assignments start when somebody opens them


def keep_ready(site: Site, grading: Grading) -> None:
    """Runs until the server stops. With no LMS registered, as on a TA's laptop, it does nothing."""
    told = set()
    while not site.stopping.is_set():
        for assignment in filter(_in_use, site.course.assignments):
            try:
                if site.registry.platforms() and not site.stopping.is_set():
                    grading.worker(assignment)
                    site.screener.survey(assignment, site.version(assignment), {})
                    site.handouts.get(assignment, patience=0)
            except (AutograderError, OSError) as error:
                if str(error) not in told and not site.stopping.is_set():
                    told.add(str(error))
                    log.error("%s", error)
        site.stopping.wait(LOOK_SECONDS)


def _in_use(assignment: Assignment) -> bool:
    due = assignment.config.deadline(assignment.course.config.timezone)
    return not due or datetime.now(UTC) < due + IN_USE_AFTER_DUE
