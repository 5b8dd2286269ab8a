"""Find each student's work in a folder or an LMS download. No submission is read here."""

import hashlib
import math
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.course.policy import zone
from autograder.errors import AutograderError
from autograder.files.archive import Node, open_archive
from autograder.files.folder import (
    children,
    collect,
    contents,
    is_archive,
    may_hold_code,
    on_disk,
    opened,
)
from autograder.files.submission import Submission
from autograder.gradebook.model import Enrolment, Identity, label
from autograder.lms.apply_roster import apply_roster
from autograder.lms.download_formats import MOODLE_CLUE, Draft, Layout, recognise
from autograder.lms.roster import Person, read_roster
from autograder.lms.times import TimeReader
from autograder.lms.typed_text import add_pasted_code

_SHEETS = (".csv", ".tsv", ".xls", ".xlsx")


@dataclass
class Download:
    """The hand-ins in a folder or a download, and what it and the roster say about the class."""

    kind: str  # folder, canvas, moodle, blackboard, brightspace, gradescope, git or nbgrader
    submissions: list[Submission] = field(default_factory=list)  # a student's: oldest first
    enrolments: dict[str, Enrolment] = field(default_factory=dict)  # of everyone, work or none
    missing: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)  # nobody's; graded all the same if code
    warnings: list[str] = field(default_factory=list)


def find_submissions(path: Path, assignment: Assignment, roster: Path | None = None) -> Download:
    """Read a download. A roster adds names, groups, Moodle's dates, and who is missing."""
    config, times = assignment.course.config, TimeReader()
    try:
        given = on_disk(path)
        levels = _levels(given, roster)
        from_moodle = any(MOODLE_CLUE in node.name for level in levels for node in level.entries)
        listed = roster and read_roster(roster, config.encodings, "moodle" if from_moodle else "")
        users = {p.ids["canvas"]: p for p in listed.people if "canvas" in p.ids} if listed else {}
        layout = _layout(given, levels, assignment.name, users)
    except OSError as error:
        raise AutograderError(f"{error.filename or path}: {error.strerror}.") from None
    download = Download(layout.kind, unmatched=[node.name for node in layout.strays])
    for draft in layout.drafts:
        draft.origin = replace(draft.origin, lms=layout.kind, label=draft.name)
    known = _enrolments(layout.drafts, layout.kind)
    doubt = any(not name.lower().endswith(_SHEETS) for name in download.unmatched)
    if listed:
        applied = apply_roster(layout, known, listed, assignment, times)
        known, doubt = applied.enrolments, doubt or applied.work_in_doubt
        download.unmatched += applied.unmatched
        download.warnings += applied.warnings
    strays = _plain([node for node in layout.strays if may_hold_code(node)])
    known = _enrolments(strays, "") | known
    download.enrolments = {s: replace(each, unmatched_work=doubt) for s, each in known.items()}
    drafts = [draft for draft in layout.drafts + strays if not draft.missing]
    present = {student for draft in drafts for student in (draft.student, *draft.members)}
    download.missing = [student for student in known if student not in present]
    download.submissions = _submissions(drafts, config.timezone, times, _place(given))
    download.warnings += _about_times(drafts, layout.kind, assignment, times)
    return download


@dataclass
class _Level:
    """A folder or an archive that may be the download, or may only wrap it."""

    folder: Node
    entries: list[Node]


def _levels(given: Node, roster: Path | None) -> list[_Level]:
    """What was given, and then what is inside it for as long as that is a lone entry."""
    try:
        root = _opened(given)
    except AutograderError as error:
        raise AutograderError(f"{error} Download it again.") from None
    if not root.entries:
        return []
    own_file = os.path.realpath(roster) if roster else None
    levels = [_Level(root, [node for node in _entries(root) if node.path != own_file])]
    with suppress(AutograderError):  # a lone entry may wrap a download, or be one student's work
        while len(levels) < 4 and len(levels[-1].entries) == 1:
            inner = _opened(levels[-1].entries[0])
            levels.append(_Level(inner, _entries(inner)))
    return levels


def _entries(folder: Node) -> list[Node]:
    """Its entries without the dot files, except the work of a Moodle group such as `.NET`."""
    found = children(folder)
    if folder.entries and (not found or any(MOODLE_CLUE in node.name for node in found)):
        listed = {node.name for node in found}
        for node in folder.entries():
            if MOODLE_CLUE in node.name and node.name not in listed and node.name[:2] != "._":
                found.append(node)
    return found


def _layout(
    given: Node, levels: list[_Level], assignment: str, canvas_users: Mapping[str, Person]
) -> Layout:
    for level in levels:
        if layout := recognise(level.folder, level.entries, assignment, canvas_users):
            return layout
    if not levels:
        return Layout("folder", _plain([given]))
    top = levels[0]
    if top.folder is not given:  # an archive
        if _one_students(top.entries, assignment):
            return Layout("folder", _plain([given]))
        inner = levels[1].entries if len(levels) > 1 and top.entries[0].entries else []
        if inner and not _one_students(inner, assignment):
            top = levels[1]
    drafts = _plain(top.entries)
    first = next((node.entries for node in top.entries if node.entries), None)
    with suppress(AutograderError, OSError):
        if first and any(node.name == ".git" for node in first()):
            return Layout("git", _clones(drafts, top.folder.name, assignment))
    return Layout("folder", drafts)


def _one_students(entries: list[Node], assignment: str) -> bool:
    """Whether this is the assignment's own file, with at most a helper and tests beside it."""
    names = [n.name.lower() for n in entries if may_hold_code(n) and not n.name.startswith("test_")]
    others = [name for name in names if not name.startswith(f"{assignment.lower()}.")]
    return len(others) < min(len(names), 2)


def _opened(node: Node) -> Node:
    if not is_archive(node):
        return node
    return open_archive(node.name, Path(node.path) if node.path else contents(node))


def _plain(entries: list[Node]) -> list[Draft]:
    work = defaultdict(list)
    extension = re.compile(r"(?<=.)(\.tar|\.py|\.ipynb)?\.[^. ]+$", re.IGNORECASE)
    for node in entries:
        work[node.name if node.entries else extension.sub("", node.name)].append(node)
    return [Draft(student, nodes=nodes) for student, nodes in work.items()]


def _clones(drafts: list[Draft], folder: str, assignment: str) -> list[Draft]:
    """Repositories are named <slug>-<login>. A commit's date is the student's to set: no use."""
    shared = os.path.commonprefix([draft.student for draft in drafts]).rpartition("-")[0]
    slug = folder.removesuffix("-submissions") if folder.endswith("-submissions") else assignment
    for draft in drafts:
        login = draft.student.removeprefix(f"{shared}-")
        draft.student = draft.student.removeprefix(f"{slug}-")
        draft.ids = (login,)
    return drafts


def _enrolments(drafts: list[Draft], kind: str) -> dict[str, Enrolment]:
    """What the download itself says about each student in it."""
    known = {}
    for draft in drafts:
        ids = draft.ids
        numbers = re.findall(r"\d{4,}", draft.student)
        if kind == "folder" and len(numbers) == 1 and numbers != [draft.student]:
            ids = (numbers[0],)  # 20270001_lab2.py
        known[draft.student] = Enrolment(Identity(draft.name, ids, kind), draft.status)
        for member, identity in draft.members.items():
            known[member] = Enrolment(replace(identity, lms=kind))
    return known


def _place(given: Node) -> str:
    """A name for the folder or file that does not give away its path."""
    if is_archive(given):
        return ""
    return hashlib.sha256(os.fsencode(given.path)).hexdigest()[:12]


def _submissions(
    drafts: list[Draft], timezone: str | None, times: TimeReader, place: str
) -> list[Submission]:
    def moment(draft: Draft) -> float:
        time = times.read(draft.time)
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp() if time else math.inf

    by_student = defaultdict(list)
    for draft in drafts:
        draft.origin = replace(draft.origin, place=place)
        if draft.origin.lms in ("moodle", "canvas"):
            draft.origin = replace(draft.origin, typed=add_pasted_code(draft.nodes))
        elif draft.origin.lms == "blackboard" and not draft.nodes:  # its text is in the receipt
            draft.origin = replace(draft.origin, typed="unclear")
        by_student[draft.student].append(draft)
    found = []
    for own in by_student.values():
        if len(own) > 1:
            # These systems count a report sent after the code as an attempt of its own.
            own = [draft for draft in own if _has_code(draft.nodes)] or own
        found += [_submission(draft, timezone, times) for draft in sorted(own, key=moment)]
    return found


def _submission(draft: Draft, timezone: str | None, times: TimeReader) -> Submission:
    time, origin = times.read(draft.time), draft.origin
    if time and not time.tzinfo:
        origin = replace(origin, clock=time.isoformat())
        time = time.replace(tzinfo=zone(timezone)) if timezone else None
    read = partial(collect, draft.nodes)
    return Submission(draft.student, read, draft.name, time, tuple(draft.members), origin)


def _about_times(
    drafts: list[Draft], kind: str, assignment: Assignment, times: TimeReader
) -> list[str]:
    """Warnings about submission times that are unknown."""
    warnings = []
    spelled = [draft.time for draft in drafts if draft.time]
    zoneless = any(time and not time.tzinfo for time in map(times.read, spelled))
    if zoneless and not assignment.course.config.timezone:
        warnings.append(
            "The LMS gives times without a zone, so they count as unknown. "
            "Set the zone that it shows you in grading.yml, such as `timezone: Asia/Seoul`."
        )
    if unread := [text for text in spelled if not times.read(text)]:
        warnings.append(
            f"{len(unread)} submission times such as {unread[0]!r} could not be read, so they and "
            "the order of those attempts are unknown. Download again with the LMS set to English."
        )
    if late := [label(draft.student, draft.name) for draft in drafts if draft.origin.late]:
        warnings.append(
            f"Canvas marks {len(late)} as late, such as {late[0]}, but its zip holds no times. "
            "For late penalties, use `autograder canvas pull` or Canvas's own late policy."
        )
    elif assignment.config.due and kind in _NO_TIMES and not spelled:
        warnings.append(f"Lateness cannot be judged: {_NO_TIMES[kind]}.")
    return warnings


_NO_TIMES = {
    "folder": "a plain folder holds no submission times",
    "git": "the date of a commit is whatever the student's computer said",
    "canvas": "Canvas marks none as late, but only `autograder canvas pull` has the times",
    "moodle": "Moodle's zip holds no times; pass its grading worksheet as --roster",
}


def _has_code(nodes: list[Node]) -> bool:
    try:
        return any(may_hold_code(node) for node in opened(nodes))
    except (AutograderError, OSError):
        return True  # reading it will say what is wrong
