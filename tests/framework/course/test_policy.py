from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write

from autograder.course.layout import Course
from autograder.course.policy import Policy, parse_time
from autograder.errors import AutograderError


def penalty(submitted, timezone="UTC", **keys):
    policy = Policy(**{"due": "2027-03-04 17:00", **keys})
    policy.check(timezone)
    return policy.penalty(datetime.fromisoformat(submitted), policy.deadline(timezone), 20)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2027-03-04 17:00", "2027-03-04T08:00:00"),
        ("2027-03-04T17:00:00", "2027-03-04T08:00:00"),
        ("2027-03-04 17:00Z", "2027-03-04T17:00:00"),
        ("2027-03-04 17:00:00 -05:00", "2027-03-04T22:00:00"),
        ("2027-3-4 9:00", "2027-03-04T00:00:00"),
        ("2027/03/04 17:00", "2027-03-04T08:00:00"),
        ("4 March 2027 5pm", "2027-03-04T08:00:00"),
        ("Thu, Mar 4, 2027 5:00 PM UTC", "2027-03-04T17:00:00"),
        ("24.03.2027 17:00", "2027-03-24T08:00:00"),
        ("3/24/2027 17:00", "2027-03-24T08:00:00"),
        ("2027-03-04", "2027-03-04T14:59:59"),
        ("March 4, 2027", "2027-03-04T14:59:59"),
        ("2027-03-04 23:59", "2027-03-04T14:59:59"),
        ("March 4, 2027 0:00", "2027-03-03T15:00:00"),
    ],
)
def test_times_as_people_type_them(typed, meant):
    assert parse_time(typed, "Asia/Seoul") == datetime.fromisoformat(f"{meant}Z")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("due: 03/04/2027", "due: .* more than one day"),
        ("due: March 4", "due: .* more than one day"),
        ("due: 2027-03-04 17:00 CST", "due: expected a time"),
        ("due: 2027-02-30", "due: expected a time"),
        ("late_penalty: 10%", "late_penalty: needs a deadline"),
        ("due: 2027-03-04, grace: 15", "grace: expected a length"),
        ("due: 2027-03-04, late_penalty: 0.1", "late_penalty: expected `20%`"),
        ("due: 2027-03-04, extensions: {ann: soon}", "extensions.ann: expected a time"),
        ("groups: {a: [x, y], b: [y]}", "groups: y is in both a and b"),
        ("attempt: first", "attempt: .* last"),
    ],
)
def test_grading_yml_names_the_key_at_fault(tmp_path, keys, message):
    yml = f"seed: 1\ntimezone: UTC\nassignments: {{lab: {{questions: {{q: 1}}, {keys}}}}}"
    with pytest.raises(AutograderError, match=f"assignments.lab.{message}"):
        Course(write(tmp_path, {"grading.yml": yml}))


def test_a_deadline_needs_a_real_zone():
    with pytest.raises(AutograderError, match="needs the course's time zone"):
        Policy(due="2027-03-04").check(None)
    with pytest.raises(AutograderError, match="such as Asia/Seoul"):
        Policy(due="2027-03-04").check("Asia/Soul")


@pytest.mark.parametrize(
    ("submitted", "keys", "points"),
    [
        ("2027-03-04 17:00:00.9Z", {"late_penalty": "10% per day"}, 0),
        ("2027-03-04 17:00:01Z", {"late_penalty": "10% per day"}, 2),
        ("2027-03-05 17:00:00Z", {"late_penalty": "10% per day"}, 2),
        ("2027-03-05 17:00:01Z", {"late_penalty": "10%/day"}, 4),
        ("2027-04-01 00:00Z", {"late_penalty": "10% per day, up to 30%"}, 6),
        ("2027-04-01 00:00Z", {"late_penalty": "25%"}, 5),
        ("2027-03-04 19:30Z", {"late_penalty": "0,5 points per hour"}, 1.5),
        ("2027-03-04 17:15Z", {"late_penalty": "1 point", "grace": "15 minutes"}, 0),
        ("2027-03-04 19:01Z", {"late_penalty": "1 point per hour", "grace": "2h"}, 3),
        ("2027-04-01 00:00Z", {}, 0),
    ],
)
def test_penalties(submitted, keys, points):
    assert penalty(submitted, **keys) == pytest.approx(points)


def test_days_follow_the_clock_when_it_changes():
    keys = {"due": "2026-10-31 17:00", "timezone": "America/New_York"}
    assert penalty("2026-11-01 16:30-05:00", late_penalty="1 point per day", **keys) == 1
    assert penalty("2026-11-01 16:30-05:00", late_penalty="1 point per hour", **keys) == 25
    extended = Policy(due=keys["due"]).deadline(keys["timezone"], ["2 days", "2026-11-01"])
    assert extended.isoformat() == "2026-11-02T17:00:00-05:00"


@settings(derandomize=True, database=None, max_examples=60, deadline=None)
@given(st.integers(-(10**5), 10**7), st.integers(0, 10**6))
def test_later_never_costs_less(seconds, more):
    first = datetime(2027, 3, 4, 16, tzinfo=UTC) + timedelta(seconds=seconds)
    keys = {"timezone": "Europe/Paris", "late_penalty": "3% per day, up to 90%", "grace": "1 hour"}
    early, late = (penalty(str(first + timedelta(seconds=s)), **keys) for s in (0, more))
    assert 0 <= early <= late <= 18


def on_day(day):
    return day and datetime(2027, 3, day, 17, tzinfo=UTC)


@pytest.mark.parametrize(
    ("keys", "extension", "lms", "day"),
    [
        ({}, None, {}, 4),
        ({"grace": "1 day"}, None, {}, 5),
        ({}, "2 days", {}, 6),
        ({"late_penalty": "10%"}, None, {}, None),
        ({"closes": "Never"}, None, {}, None),
        ({"closes": "3 days"}, "2 days", {}, 9),
        ({"closes": "2027-03-05 17:00"}, None, {}, 5),
        ({"closes": "2027-03-05 17:00"}, "2 days", {}, 6),
        ({}, None, {"due": 2}, None),
        ({"closes": "1 day"}, None, {"due": 2}, 3),
        ({"closes": "never"}, None, {"lock": 3}, 3),
        ({}, "5 days", {"due": 2, "lock": 3}, 7),
        ({"due": ""}, None, {"lock": 3}, 3),
        ({"due": ""}, None, {}, None),
    ],
)
def test_when_an_assignment_closes(keys, extension, lms, day):
    policy = Policy(**{"due": "2027-03-04 17:00", **keys})
    policy.check("UTC")
    due, lock = on_day(lms.get("due")), on_day(lms.get("lock"))
    deadline = policy.deadline("UTC", [extension] if extension else [], due)
    assert policy.closing("UTC", deadline, due, lock) == on_day(day)


def test_an_unreadable_closing_time_names_its_key():
    with pytest.raises(AutograderError, match="closes: expected a time"):
        Policy(due="2027-03-04", closes="soon").check("UTC")
