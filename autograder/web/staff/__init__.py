"""The staff pages of one assignment, other than marking. Each module adds its routes to `pages`."""

from autograder.web.staff import held, report, submission, table, unsent  # noqa: F401
from autograder.web.staff.frame import pages

__all__ = ["pages"]
