"""Find each student's work in a folder or an LMS download. No submission is read here."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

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
)
from autograder.files.submission import Submission
from autograder.lms.download_formats import Draft, Layout, known_as, recognise
from autograder.lms.roster import OWN_IDS, Person, Roster, label, match, read_roster
from autograder.lms.times import submission_time


@dataclass
class Download:
    kind: str  # folder, canvas, moodle, blackboard, brightspace, gradescope, git or nbgrader
    submissions: list[Submission] = field(default_factory=list)  # a student's: oldest first
    missing: list[tuple[str, str]] = field(default_factory=list)  # (student, name)
    unmatched: list[str] = field(default_factory=list)  # nobody's; graded all the same if code
    warnings: list[str] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)  # of the `members` of group submissions


def find_submissions(path: Path, assignment: Assignment, roster: Path | None = None) -> Download:
    try:
        kind, drafts, strays = _layout(on_disk(path), assignment.name, roster)
    except OSError as error:
        raise AutograderError(f"{error.filename or path}: {error.strerror}.") from None
    download = Download(kind, unmatched=[node.name for node in strays])
    for draft in drafts:
        names = {draft.student: draft.name, **draft.members}
        draft.origin |= {"lms": kind} | {f"name {s}": name for s, name in names.items() if name}
    if roster:
        _enrol(download, drafts, read_roster(roster, assignment.course.config.encodings, kind))
    drafts += _plain([node for node in strays if may_hold_code(node)])
    download.missing += [(a.student, a.name) for a in drafts if a.missing]
    _submit(download, [draft for draft in drafts if not draft.missing], assignment)
    return download


def _layout(given: Node, assignment: str, roster: Path | None) -> Layout:
    try:
        root = _opened(given)
    except AutograderError as error:
        raise AutograderError(f"{error} Download it again.") from None
    if not root.entries:
        return "folder", _plain([given]), []
    own_file = os.path.realpath(roster) if roster else None
    levels = [(root, [node for node in children(root) if node.path != own_file])]
    with suppress(AutograderError):  # a lone entry may wrap a download, or be one student's work
        while len(levels) < 4 and len(levels[-1][1]) == 1:
            inner = _opened(levels[-1][1][0])
            levels.append((inner, children(inner)))
    for folder, entries in levels:
        if layout := recognise(folder, entries, assignment):
            return layout

    def one_students(entries: list[Node]) -> bool:
        """The assignment's own file, with at most a helper and tests beside it."""
        names = [n.name.lower() for n in entries if may_hold_code(n) and n.name[:5] != "test_"]
        others = [name for name in names if not name.startswith(f"{assignment.lower()}.")]
        return len(others) < min(len(names), 2)

    root, entries = levels[0]
    if root is not given and one_students(entries):
        return "folder", _plain([given]), []
    if root is not given and levels[1:] and entries[0].entries and not one_students(levels[1][1]):
        root, entries = levels[1] if levels[1][1] else levels[0]
    drafts = _plain(entries)
    first = next((node.entries for node in entries if node.entries), None)
    with suppress(AutograderError, OSError):
        if first and any(node.name == ".git" for node in first()):
            return "git", _clones(drafts, root.name, assignment), []
    return "folder", drafts, []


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
        draft.origin[f"ids {draft.student}"] = login
    return drafts


def _enrol(download: Download, drafts: list[Draft], roster: Roster) -> None:
    """Add what the roster knows: names, further ids, groups, Moodle's times and who is missing."""
    kind = download.kind
    work = {s: known_as(s, a.origin) for a in drafts for s in (a.student, *a.members)}
    matches = match(roster.people, kind, work)
    placed = matches.people.keys() | {draft.student for draft in drafts if draft.missing}
    download.unmatched += [label(s, work[s][0]) for s in work if s not in placed]
    roles = ["username" if kind == "blackboard" else kind, *matches.roles]
    owners = {people[0]: s for s, people in matches.people.items() if s not in matches.groups}
    taken = work.keys() - matches.groups

    def listed_as(person: Person) -> str:
        return next((person.ids[role] for role in roles if role in person.ids), person.name)

    def student_id(person: Person) -> str:
        if person not in owners:
            text = listed_as(person)
            owners[person] = f"{text} (row {person.row})" if text in taken else text
            taken.add(owners[person])
        return owners[person]

    modified = roster.table.column("Last modified (submission)") if kind == "moodle" else None
    for draft in drafts:
        if people := matches.people.get(draft.student):
            if draft.student in matches.groups:
                draft.origin["group"] = draft.student
            draft.student, *members = map(student_id, people)
            draft.name = people[0].name or draft.name
            draft.members |= {s: p.name for s, p in zip(members, people[1:], strict=True)}
            for person in people:
                ids = known_as(owners[person], draft.origin)[1]
                ids += [text for role, text in person.ids.items() if role not in OWN_IDS]
                draft.origin[f"ids {owners[person]}"] = "\t".join(dict.fromkeys(ids))
            if modified is not None:
                draft.time = people[0].cells[modified].strip("-")
    absent = [p for p in roster.people if p not in owners and p.name != "Student, Test"]
    download.missing = [(student_id(p), p.name) for p in absent if p not in matches.in_doubt]
    former = {s: listed_as(p) for p, s in owners.items() if listed_as(p) not in taken}
    for draft in drafts:
        if draft.student in former:
            draft.origin["was"] = former[draft.student]
    if doubtful := [str(person) for person in absent if person in matches.in_doubt]:
        download.warnings.append(
            "Work with a shared name, or with none, may be theirs, so these are not counted as "
            f"missing: {', '.join(doubtful[:20])}{' and others' * (len(doubtful) > 20)}."
        )


def _submit(download: Download, drafts: list[Draft], assignment: Assignment) -> None:
    timezone = assignment.course.config.timezone
    by_student: dict[str, list[tuple[datetime | None, Draft]]] = defaultdict(list)
    unread, zoneless = [], False
    for draft in drafts:
        time = submission_time(draft.time) if draft.time else None
        unread += [draft.time] if draft.time and not time else []
        if time and not time.tzinfo:
            zoneless = True
            time = time.replace(tzinfo=zone(timezone)) if timezone else time
        by_student[draft.student].append((time, draft))
    for own in by_student.values():
        if len(own) > 1:
            # These systems count a report sent after the code as an attempt of its own.
            own = [(t, a) for t, a in own if _has_code(a.nodes)] or own
            own.sort(
                key=lambda p: p[0].replace(tzinfo=p[0].tzinfo or UTC).timestamp() if p[0] else 1e99
            )
        for time, a in own:
            time = time if time and time.tzinfo else None
            read = partial(collect, a.nodes)
            download.names |= a.members
            download.submissions.append(
                Submission(a.student, read, a.name, time, (*a.members,), a.origin)
            )
    if zoneless and not timezone:
        download.warnings.append(
            "The LMS gives times without a zone, so they count as unknown. "
            "Set the zone that it shows you in grading.yml, such as `timezone: Asia/Seoul`."
        )
    if unread:
        download.warnings.append(
            f"{len(unread)} submission times such as {unread[0]!r} could not be read, so they and "
            "the order of those attempts are unknown. Download again with the LMS set to English."
        )
    if late := [label(a.student, a.name) for a in drafts if a.origin.get("late") == "yes"]:
        download.warnings.append(
            f"Canvas marks {len(late)} as late, such as {late[0]}, but its zip holds no times. "
            "For late penalties, use `autograder canvas pull` or Canvas's own late policy."
        )
    elif assignment.config.due and download.kind in _NO_TIMES and not any(a.time for a in drafts):
        download.warnings.append(f"Lateness cannot be judged: {_NO_TIMES[download.kind]}.")


_NO_TIMES = {
    "folder": "a plain folder holds no submission times",
    "git": "the date of a commit is whatever the student's computer said",
    "canvas": "Canvas marks none as late, but only `autograder canvas pull` has the times",
    "moodle": "Moodle's zip holds no times; pass its grading worksheet, in English, as --roster",
}


def _has_code(nodes: list[Node]) -> bool:
    try:
        return any(
            may_hold_code(n) for top in nodes for n in (children(top) if top.entries else [top])
        )
    except (AutograderError, OSError):
        return True  # reading it will say what is wrong
