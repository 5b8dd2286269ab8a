"""Add what a roster knows to a download: names, ids, groups, Moodle's dates, who is missing."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.gradebook.intake import some
from autograder.gradebook.model import Enrolment, Identity, label
from autograder.lms.download_formats import Draft, Layout
from autograder.lms.matching import Matches, match, named_after_a_group
from autograder.lms.moodle_worksheet import StatusReader
from autograder.lms.roster import OWN_IDS, Person, Roster
from autograder.lms.times import TimeReader


@dataclass
class Applied:
    """The class, once the roster is applied."""

    enrolments: dict[str, Enrolment] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    work_in_doubt: bool = False  # some may belong to a student who seems to be missing


def apply_roster(
    layout: Layout,
    known: dict[str, Enrolment],
    roster: Roster,
    assignment: Assignment,
    times: TimeReader,
) -> Applied:
    """Give each draft to its owners. `known` is what the download says of its students."""
    matches = match(roster.people, layout.kind, {s: each.identity for s, each in known.items()})
    ids = _Ids(layout.kind, matches, known)
    statuses = None
    if roster.worksheet and layout.kind == "moodle":
        statuses = StatusReader(roster.worksheet, assignment.course.config.timezone, times)

    placed = matches.people.keys() | {draft.student for draft in layout.drafts if draft.missing}
    nobodys = {student: each for student, each in known.items() if student not in placed}
    applied = Applied(dict(nobodys), [label(s, each.identity.name) for s, each in nobodys.items()])
    unlisted = _groups_without_members(layout.drafts, matches, roster, assignment)
    applied.work_in_doubt = bool(nobodys or unlisted)
    if unlisted:
        applied.warnings.append(
            f"Work named like a group's, such as {unlisted[0]!r}, counts for one member only. List "
            "the teams under `groups` in grading.yml, or give a roster with a Group column."
        )

    for draft in layout.drafts:
        if people := matches.people.get(draft.student):
            _give(draft, people, ids, draft.student in matches.groups)
            if statuses:
                draft.time = statuses.modified(people[0].cells)
    doubtful = [person for person in roster.people if person in matches.in_doubt]
    for person in roster.people:
        if person in ids.given or (person not in matches.in_doubt and not _is_test_student(person)):
            enrolment = ids.enrolment(person)
            if statuses:
                enrolment = replace(enrolment, status=statuses.read(person.cells))
            applied.enrolments[ids.of(person)] = enrolment
    _note_former_ids(layout.drafts, ids)
    if doubtful:
        applied.warnings.append(
            "Work with a shared name, or with none, may be theirs, so these are not counted as "
            f"missing: {some(doubtful)}."
        )
    return applied


class _Ids:
    """Gives each person their id in the gradebook: that of their own work, else the roster's."""

    def __init__(self, kind: str, matches: Matches, known: dict[str, Enrolment]) -> None:
        self.kind = kind
        self._roles = ["username" if kind == "blackboard" else kind, *matches.roles]
        own = {s: people[0] for s, people in matches.people.items() if s not in matches.groups}
        self.given = {person: student for student, person in own.items()}
        self.taken = known.keys() - matches.groups
        self._downloaded = {person: known[student] for student, person in own.items()}

    def listed_as(self, person: Person) -> str:
        return next((person.ids[role] for role in self._roles if role in person.ids), person.name)

    def of(self, person: Person) -> str:
        if person not in self.given:
            text = self.listed_as(person)
            self.given[person] = f"{text} (row {person.row})" if text in self.taken else text
            self.taken.add(self.given[person])
        return self.given[person]

    def enrolment(self, person: Person) -> Enrolment:
        own_role = next((role for role in self._roles if role in person.ids), "")
        blank = Enrolment(Identity(lms=own_role if own_role in OWN_IDS else ""))
        known = self._downloaded.get(person, blank)
        listed = [text for role, text in person.ids.items() if role not in OWN_IDS]
        ids = tuple(dict.fromkeys([*known.identity.ids, *listed]))
        name = person.name or known.identity.name
        return replace(known, identity=replace(known.identity, name=name, ids=ids))


def _give(draft: Draft, people: list[Person], ids: _Ids, as_group: bool) -> None:
    if as_group:
        draft.origin = replace(draft.origin, group=draft.student)
    first, *others = people
    draft.student, draft.name = ids.of(first), first.name or draft.name
    draft.members |= {ids.of(person): Identity(person.name) for person in others}


def _note_former_ids(drafts: list[Draft], ids: _Ids) -> None:
    """While a student was missing, they went by the roster's id, which may not be their work's."""
    listed = {student: ids.listed_as(person) for person, student in ids.given.items()}
    for draft in drafts:
        was = listed.get(draft.student)
        if was and was not in ids.taken:
            draft.origin = replace(draft.origin, was=was)


def _groups_without_members(
    drafts: list[Draft], matches: Matches, roster: Roster, assignment: Assignment
) -> list[str]:
    if roster.lms != "canvas":  # another roster may spell a student's own name differently
        return []
    found = []
    for draft in drafts:
        if named_after_a_group(draft.student, draft.origin, matches, assignment):
            found.append(draft.origin.label)
    return found


def _is_test_student(person: Person) -> bool:
    """Canvas adds one when a teacher tries Student View."""
    return person.name == "Student, Test"
