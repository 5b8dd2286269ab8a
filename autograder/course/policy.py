"""The keys of grading.yml that turn raw scores into grades. Changing them needs no regrade."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import cached_property, lru_cache
from typing import Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from msgspec import Struct

from autograder.errors import AutograderError

_UNITS = {"minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_AMOUNT = r"\d{1,5}(?:[.,]\d{1,2})?"
_DURATION = re.compile(rf"\+?({_AMOUNT}) *(m|min|minute|h|hr|hour|d|day|w|week)s?", re.I)
_PENALTY = re.compile(
    rf"(?P<amount>{_AMOUNT}) *(?P<unit>%|points?)"
    r"(?: *(?:per|/|a|an|each) *(?P<per>minute|hour|day|week))?"
    rf"(?:,? *up to (?P<cap>{_AMOUNT}) *(?P<cap_unit>%|points?))?",
    re.I,
)


class Policy(Struct, kw_only=True, frozen=True, dict=True):
    """An assignment's deadlines and groups, and which attempt counts."""

    due: str = ""  # 2027-03-04 23:59
    grace: str = ""  # 15 minutes
    late_penalty: str = ""  # 10% per day, up to 50%
    closes: str = ""  # when the web app stops taking work: a time, `3 days` after `due`, or `never`
    extensions: dict[str, str] = {}  # by student or group: a new deadline, or `2 days`
    attempt: Literal["last", "best"] = "last"
    groups: dict[str, list[str]] = {}

    def check(self, timezone: str | None) -> None:
        """Raise AutograderError, naming the key, if any key cannot be read."""

        def keyed(key: str, parse: Callable[..., object], *arguments: Any) -> None:
            try:
                parse(*arguments)
            except AutograderError as error:
                raise AutograderError(f"{key}: {error}") from None

        for key in ("grace", "late_penalty", "closes", "extensions"):
            if getattr(self, key) and not self.due:
                raise AutograderError(f"{key}: needs a deadline, such as `due: 2027-03-04 23:59`")
        if self.due:
            keyed("due", parse_time, self.due, timezone)
        if self.grace:
            keyed("grace", _duration, self.grace)
        if self.late_penalty:
            keyed("late_penalty", _penalty, self.late_penalty, 1, timedelta(1), timedelta(1))
        if self.closes:
            keyed("closes", self.closing, timezone, self.deadline(timezone))
        for student, until in self.extensions.items():
            keyed(f"extensions.{student}", self.deadline, timezone, [until])
        self._check_groups()

    def _check_groups(self) -> None:
        for group, members in self.groups.items():
            for member in members:
                other = self.group_of[member]
                if other != group:
                    raise AutograderError(f"groups: {member} is in both {group} and {other}")

    @cached_property
    def group_of(self) -> dict[str, str]:
        return {member: group for group, members in self.groups.items() for member in members}

    def with_teammates(self, students: Collection[str]) -> list[str]:
        """These students, and all who share one of `groups` with them, in order."""
        groups = {self.group_of[student] for student in students if student in self.group_of}
        return sorted(set(students).union(*(self.groups[group] for group in groups)))

    def deadline(
        self, timezone: str | None, extensions: Iterable[str] = (), due: datetime | None = None
    ) -> datetime | None:
        """The latest of the due time and these extensions, on the course's clock.

        `due` comes from an LMS's launch, and takes the place of the one in grading.yml.
        """
        if due:
            due = due.astimezone(zone(timezone))
        elif self.due:
            due = parse_time(self.due, timezone)
        else:
            return None
        later = [extended(due, until, timezone) for until in extensions]
        return max([due, *later], key=datetime.timestamp)

    def closing(
        self,
        timezone: str | None,
        deadline: datetime | None,
        due: datetime | None = None,
        lock: datetime | None = None,
    ) -> datetime | None:
        """When a student with this deadline can no longer hand in; None if they always can.

        `due` and `lock` come from an LMS's launch. Nothing closes within an extension.
        """
        if not deadline:
            return lock
        last_on_time = deadline + self._grace
        if lock:
            has_extension = deadline != self.deadline(timezone, due=due)
            return max(lock, last_on_time) if has_extension else lock
        if self.closes.lower() == "never":
            return None
        if self.closes:
            return max(extended(deadline, self.closes, timezone), last_on_time)
        if self.late_penalty or due:  # a penalty, or an LMS with no lock, expects late work
            return None
        return last_on_time

    @property
    def _grace(self) -> timedelta:
        return _duration(self.grace or "0 minutes")

    def lateness(self, submitted_at: datetime, deadline: datetime) -> timedelta:
        """Zero within the grace period; after it, the whole time since the deadline."""
        late = submitted_at.astimezone(UTC).replace(microsecond=0) - deadline.astimezone(UTC)
        return late if late > self._grace else timedelta()

    def penalty(self, submitted_at: datetime, deadline: datetime, max_score: float) -> float:
        """Points to take off."""
        late = self.lateness(submitted_at, deadline)
        if not (late and self.late_penalty):
            return 0.0
        on_the_clock = submitted_at.astimezone(deadline.tzinfo).replace(microsecond=0) - deadline
        return _penalty(self.late_penalty, max_score, late, on_the_clock)


def extended(deadline: datetime, until: str, timezone: str | None) -> datetime:
    """The time that `until` names: a date, or a length such as `2 days` after `deadline`."""
    if _DURATION.fullmatch(until):
        return deadline + _duration(until)
    return parse_time(until, timezone)


def _duration(text: str) -> timedelta:
    if not (match := _DURATION.fullmatch(text)):
        raise AutograderError(f"expected a length such as `15 minutes` or `2 days`, not {text!r}")
    unit = next(seconds for name, seconds in _UNITS.items() if name[0] == match[2][0].lower())
    return timedelta(seconds=float(match[1].replace(",", ".")) * unit)


def _penalty(text: str, max_score: float, elapsed: timedelta, on_the_clock: timedelta) -> float:
    """The points that a `late_penalty` takes from work that is this late."""

    def points(amount: str, unit: str) -> float:
        return float(amount.replace(",", ".")) * (max_score / 100 if unit == "%" else 1)

    if not (match := _PENALTY.fullmatch(text.lower())):
        raise AutograderError(
            f"expected `20%`, `1 point per hour` or `10% per day, up to 50%`, not {text!r}"
        )
    penalty = points(match["amount"], match["unit"])
    if match["per"]:
        # Days end at the deadline's time of day, also when the clocks change in between.
        late = on_the_clock if match["per"] in ("day", "week") else elapsed
        penalty *= max(1, math.ceil(late.total_seconds() / _UNITS[match["per"]]))
    if match["cap"]:
        return min(penalty, points(match["cap"], match["cap_unit"]))
    return penalty


def zone(timezone: str | None) -> tzinfo:
    """The course's clock: UTC if it names none."""
    if not timezone:
        return UTC
    try:
        return ZoneInfo(timezone)
    except (KeyError, ValueError, OSError):
        from difflib import get_close_matches

        guess = get_close_matches(timezone, available_timezones(), 1, 0.4) or ["Europe/Paris"]
        raise AutograderError(
            f"the course's timezone {timezone!r} is unknown; expected a name such as {guess[0]}"
        ) from None


@lru_cache(maxsize=1024)
def parse_time(text: str, timezone: str | None) -> datetime:
    """A deadline. A bare date, or 23:59, lasts to the end of that day."""
    try:
        moment = datetime.fromisoformat(text if len(text) > 10 else f"{text} 23:59")
    except ValueError:
        moment = _spelled_out(text)
    if not 1970 < moment.year < 3000:
        raise AutograderError(f"the year of {text!r} cannot be right")
    if moment.time() == time(23, 59):
        moment = moment.replace(second=59)
    if moment.tzinfo:
        return moment.astimezone(zone(timezone)) if timezone else moment
    if not timezone:
        raise AutograderError("needs the course's time zone, such as `timezone: Asia/Seoul`")
    # An hour that the clocks skip or repeat is read in the student's favour.
    return max(
        (moment.replace(tzinfo=zone(timezone), fold=f) for f in (0, 1)), key=datetime.timestamp
    )


def _spelled_out(text: str) -> datetime:
    """Read `4 March 2027 5pm` and the like, but only where every reading agrees."""
    from dateutil import parser

    def offset(name: str | None, seconds: int | None) -> int | None:
        if name and (name != "UTC" or seconds):  # CST names three zones, and GMT+9 two
            raise ValueError(name)
        return seconds

    day_first = not re.match(r"\d{4}", text)
    has_time = re.search(r"\d:\d|\d *[ap]\.?m", text, re.I)
    try:
        first, second = (
            parser.parse(text[:100], default=default, dayfirst=flip, tzinfos=offset)
            for default, flip in ((datetime(2000, 1, 1), False), (datetime(2004, 3, 3), day_first))
        )
    except (ValueError, OverflowError):
        raise AutograderError(f"expected a time such as 2027-03-04 23:59, not {text!r}") from None
    if first != second or not re.search(r"\d{4}", text):
        raise AutograderError(f"{text!r} could be more than one day; write it as 2027-03-04 23:59")
    return first if has_time or first.hour else first.replace(hour=23, minute=59)
