"""Whose work is whose. Ids decide; a name does only where no id could, and nobody else has it."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from autograder.course.layout import Assignment
from autograder.files.submission import Origin
from autograder.files.tables import fold
from autograder.gradebook.model import Identity
from autograder.lms.moodle_worksheet import PARTICIPANT
from autograder.lms.roster import OWN_IDS, Person, same_name, spellings

Index = dict[str, list[Person]]


@dataclass
class Matches:
    """Who owns each piece of work, by the id that the work goes by."""

    people: dict[str, list[Person]] = field(default_factory=dict)
    groups: set[str] = field(default_factory=set)  # the keys of `people` that name a group
    roles: list[str] = field(default_factory=list)  # the roster's id columns, best first
    in_doubt: set[Person] = field(default_factory=set)  # unattributed work may be theirs


def match(people: list[Person], lms: str, work: Mapping[str, Identity]) -> Matches:
    """Find the owners of the work in one kind of download."""
    return _Matcher(people, lms, work).run()


def named_after_a_group(
    student: str, origin: Origin, matches: Matches, assignment: Assignment
) -> bool:
    """Whether work from Canvas's zip seems to be that of a group whose members we do not know.

    The zip has a group's work once, under the group's name and one member's id.
    """
    from_zip = origin.lms == "canvas" and not origin.address
    members_known = (
        origin.group or student in matches.groups or student in assignment.config.group_of
    )
    if not from_zip or members_known or student not in matches.people:
        return False
    return bool(origin.label) and not same_name(origin.label, matches.people[student][0])


class _Matcher:
    """Tries groups, then ids as written, then ids loosely, then names."""

    def __init__(self, people: list[Person], lms: str, work: Mapping[str, Identity]) -> None:
        self.people, self.lms, self.work = people, lms, work
        roles = dict.fromkeys(role for person in people for role in person.ids)
        self.by_id = {role: self._by_role(role, str) for role in roles}
        self.roles = sorted(roles, key=lambda role: -len(self.by_id[role].keys() & work.keys()))
        self.trusted = [role for role in self.roles if self._can_trust(role)]
        self.found: dict[str, list[Person]] = {}
        self.doubts: dict[str, list[Person]] = {}
        self.claimed: set[Person] = set()

    def run(self) -> Matches:
        self._match_groups()
        groups = set(self.found)
        for spell in (str, _loose):
            for role in self.roles:
                self._match_ids(role, spell)
        self._match_names()
        in_doubt = {person for student in self._left() for person in self.doubts.get(student, ())}
        if self.lms == "canvas" and any(student.startswith("anon_") for student in self._left()):
            in_doubt = set(self.people)
        return Matches(self.found, groups, self.roles, in_doubt.difference(*self.found.values()))

    def _left(self) -> list[str]:
        return [student for student in self.work if student not in self.found]

    def _by_role(self, role: str, spell: Callable[[str], str]) -> Index:
        return _index((spell(person.ids.get(role, "")), person) for person in self.people)

    def _can_trust(self, role: str) -> bool:
        """An LMS's own number could equal someone else's student number; the names tell."""
        if self.lms not in OWN_IDS:
            return True
        if self.lms in self.by_id:
            return role == self.lms
        index = self.by_id[role]
        pairs = [(who.name, index[s][0]) for s, who in self.work.items() if s in index]
        agree = [same_name(name, person) for name, person in pairs[:50] if name and person.name]
        if agree:
            return 2 * sum(agree) > len(agree)
        return 2 * len(pairs) > len(self.work)

    def _match_groups(self) -> None:
        """Work that is named after a group counts for each member."""
        members = _index((person.group, person) for person in self.people)
        if not members:
            return
        named = _group_names(members, self.lms)
        for student, who in self.work.items():
            holders = [p for role in self.trusted for p in self.by_id[role].get(student, [])]
            if any(not who.name or same_name(who.name, person) for person in holders):
                continue  # a person's own; otherwise a group's number may merely equal theirs
            name = who.name or student
            groups = named.get(_moodle_key(name)) or named.get(fold(name), set())
            team = [person for group in groups for person in members[group]]
            if len(groups) == 1 or (groups and self._one_group(groups)):
                self.found[student] = sorted(team, key=lambda person: person.row)
            elif groups:
                self.doubts[student] = team

    def _one_group(self, names: set[str]) -> bool:
        """In a roster that somebody typed, `Red` and `red` are one group."""
        typed = {"".join(name.casefold().split()) for name in names}
        return self.lms != "moodle" and len(typed) == 1

    def _match_ids(self, role: str, spell: Callable[[str], str]) -> None:
        if not self._left():
            return
        index = self._by_role(role, spell)
        if role in self.trusted:
            keys = {student: spell(student) for student in self._left()}
            for student, key in list(keys.items()):
                if not all(self._may_be(student, p, role) for p in index.get(key, ())):
                    del keys[student]
            self._claim(index, keys)
        if role in OWN_IDS:
            return
        for place in range(max((len(self.work[s].ids) for s in self._left()), default=0)):
            others = {student: self.work[student].ids for student in self._left()}
            self._claim(index, {s: spell(ids[place]) for s, ids in others.items() if ids[place:]})

    def _may_be(self, student: str, person: Person, role: str) -> bool:
        """Whether an LMS's own number is that person's, and not just an equal one."""
        name = self.work[student].name
        if role not in OWN_IDS or not name or same_name(name, person):
            return True
        if role != self.lms:
            return not person.name
        if role != "moodle" or not person.group:
            return True
        # Moodle numbers groups and participants apart. Older releases write `Group-Person_512`.
        participant = PARTICIPANT.fullmatch(person.cells[0])
        blind = participant is not None and fold(participant["word"]) == fold(name)
        return blind or _moodle_key(name).startswith(f"{_moodle_folder(person.group)}-")

    def _match_names(self) -> None:
        if not self._left():
            return
        names = _index((key, person) for person in self.people for key in spellings(person))
        self._claim(names, {s: fold(s) for s in self._left() if not self.work[s].name})
        # Where both sides use the same kind of id, one that differs is a namesake's.
        native = "username" if self.lms == "blackboard" else self.lms
        shared = {r for r in self.trusted if r == native or self.by_id[r].keys() & self.work.keys()}
        names = {key: owners for key, owners in names.items() if shared.isdisjoint(owners[0].ids)}
        self._claim(names, {student: fold(self.work[student].name) for student in self._left()})

    def _claim(self, index: Index, keys: dict[str, str]) -> None:
        """Give each piece of work to the owner of its key, if no one else has or wants that key."""
        wanted = Counter(keys.values())
        for student, key in keys.items():
            owners = index.get(key, [])
            if len(owners) == wanted[key] == 1 and owners[0] not in self.claimed:
                self.found[student] = owners
                self.claimed.add(owners[0])
            elif owners:
                self.doubts[student] = owners


def _index(pairs: Iterable[tuple[str, Person]]) -> Index:
    index: Index = defaultdict(list)
    for key, person in pairs:
        if key and person not in index[key][-1:]:
            index[key].append(person)
    return dict(index)


def _loose(text: str) -> str:
    """Spreadsheets drop leading zeros, and people name files after their address."""
    return text.casefold().partition("@")[0].lstrip("0")


def _group_names(groups: Iterable[str], lms: str) -> dict[str, set[str]]:
    """The groups that each spelling could mean: exactly as in a folder's name, or folded."""
    named = defaultdict(set)
    for group in groups:
        named[fold(group)].add(group)
        if lms == "moodle":
            named[_moodle_folder(group)].add(group)
            named[fold(_moodle_folder(group))].add(group)
    named.pop("", None)
    return named


def _moodle_folder(group: str) -> str:
    """Moodle escapes a group's name as HTML, and then cleans it: `Q&A` becomes `Qamp;A`."""
    return _moodle_key(html.escape(html.unescape(group), quote=False))


def _moodle_key(name: str) -> str:
    """The name without what Moodle or its zip would drop. It never equals a folded name."""
    cleaned = re.sub(r"""[&<>"`|':\\/]""", "", name)
    return " ".join(["", *re.sub(r"[_*?]", " ", cleaned).split()])
