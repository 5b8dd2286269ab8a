"""One assignment, read from another tool and not yet part of a course."""

from dataclasses import dataclass, field
from typing import Any

from autograder.files.submission import Files
from autograder.interop.notebook_tests.suite import ImportedSuite


@dataclass
class Imported:
    """All that `adopt` writes."""

    suite: ImportedSuite
    seconds: float | None = None  # the course's own limit for a cell, if it has one
    questions: dict[str, Any] = field(default_factory=dict)  # as in grading.yml
    code: list[str] = field(default_factory=list)  # all the author's, to see what it imports
    given: Files = field(default_factory=dict)
    held_back: Files = field(default_factory=dict)
    solution: Files = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def marked_by_staff(points: float) -> dict[str, Any]:
    """Such a question's entry in grading.yml."""
    return {"points": points, "marked_by": "staff"}
