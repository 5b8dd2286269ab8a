"""What a verified launch says: who it is, in which role, for which assignment, due when."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import Struct, field

from autograder.gradebook.model import LaunchDates

SPEC = "https://purl.imsglobal.org/spec"
SCORE_SCOPE = f"{SPEC}/lti-ags/scope/score"
RESULT_SCOPE = f"{SPEC}/lti-ags/scope/result.readonly"

# Custom parameters that an LMS fills in at each launch. One that lacks a date, as Moodle always
# does, sends the `$...` back as it is. An older Canvas knows only its own names.
DATE_VARIABLES = {
    "due": "$ResourceLink.submission.endDateTime",
    "lock": "$ResourceLink.available.endDateTime",
    "canvas_due": "$Canvas.assignment.dueAt.iso8601",
    "canvas_lock": "$Canvas.assignment.lockAt.iso8601",
}

# Roles in this course only. Canvas also sends what someone is elsewhere in the institution.
_MEMBER = r"http://purl\.imsglobal\.org/vocab/lis/v2/membership"
_STAFF = re.compile(rf"({_MEMBER}#)?(Instructor|Administrator)|{_MEMBER}/Instructor#\w+")
_STUDENT = re.compile(rf"({_MEMBER}#)?Learner|{_MEMBER}/Learner#\w+")
_DESIGNER = re.compile(rf"({_MEMBER}#)?ContentDeveloper|{_MEMBER}/ContentDeveloper#\w+")
_TEST_STUDENT = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"


class Context(Struct):
    """The LMS's course."""

    id: str
    title: str | None = None


class GradeService(Struct):
    """The link's grade column, and what we may do with it."""

    scope: list[str] = []
    lineitem: str | None = None


class PickerSettings(Struct):
    """Where the choice of an assignment goes, and what must be sent back with it."""

    deep_link_return_url: str
    data: Any = None


class LaunchClaims(Struct):
    """The claims of an LTI launch that we use."""

    sub: str
    kind: str = field(name=f"{SPEC}/lti/claim/message_type")
    deployment: str = field(name=f"{SPEC}/lti/claim/deployment_id")
    roles: list[str] = field(name=f"{SPEC}/lti/claim/roles")
    context: Context = field(name=f"{SPEC}/lti/claim/context")
    custom: Any = field(name=f"{SPEC}/lti/claim/custom", default=None)
    grades: GradeService | None = field(name=f"{SPEC}/lti-ags/claim/endpoint", default=None)
    picker: PickerSettings | None = field(
        name=f"{SPEC}/lti-dl/claim/deep_linking_settings", default=None
    )
    name: str | None = None

    @property
    def is_staff(self) -> bool:
        return any(map(_STAFF.fullmatch, self.roles))

    @property
    def is_student(self) -> bool:
        return any(map(_STUDENT.fullmatch, self.roles))

    @property
    def is_designer(self) -> bool:
        return any(map(_DESIGNER.fullmatch, self.roles))

    @property
    def is_test_student(self) -> bool:
        """Canvas's Student View launches as an account of its own."""
        return _TEST_STUDENT in self.roles

    @property
    def assignment(self) -> str:
        return self._parameter("assignment")

    @property
    def dates(self) -> LaunchDates:
        due = self._time("due") or self._time("canvas_due")
        return LaunchDates(due, self._time("lock") or self._time("canvas_lock"))

    @property
    def line_item(self) -> str:
        """The grade column's address; empty if there is none that we may write to."""
        if self.grades and SCORE_SCOPE in self.grades.scope:
            return self.grades.lineitem or ""
        return ""

    @property
    def may_read_grades(self) -> bool:
        return bool(self.grades and RESULT_SCOPE in self.grades.scope)

    def _parameter(self, name: str) -> str:
        return str(self.custom.get(name, "")) if isinstance(self.custom, dict) else ""

    def _time(self, name: str) -> datetime | None:
        with suppress(ValueError):
            moment = datetime.fromisoformat(self._parameter(name))
            if moment.tzinfo and 1970 < moment.year < 3000:
                return moment
        return None
