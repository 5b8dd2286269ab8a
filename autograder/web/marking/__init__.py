"""Marking written answers as a team. Each module adds its routes to `pages`.

Addresses name an attempt, never a student, so that marking can be done without names.
"""

from autograder.web.marking import answer, question  # noqa: F401
from autograder.web.marking.pile import pages

__all__ = ["pages"]
