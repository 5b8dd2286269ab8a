"""Where the gradebook is. Kept apart from database.py, as SQLAlchemy is slow to import."""

import os
from pathlib import Path

from autograder.course.layout import Course

VARIABLE = "AUTOGRADER_DATABASE"  # not in grading.yml, since a URL may hold a password


def locate(course: Course) -> Path | str:
    """A SQLite file, or a database URL."""
    return os.environ.get(VARIABLE, "").strip() or course.root / "gradebook.db"
