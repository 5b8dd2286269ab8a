"""How each system lays out its download. Each reader sorts the entries into drafts.

`recognise` picks the reader. One for a system that only names its entries in a pattern goes in
`_NAMED`.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

import msgspec
import yaml

from autograder.errors import AutograderError, unknown
from autograder.files.archive import Node
from autograder.files.folder import children, contents
from autograder.files.submission import Origin
from autograder.files.tables import fold
from autograder.files.text import decode
from autograder.gradebook.model import Identity, LmsStatus
from autograder.lms import canvas_names
from autograder.lms.roster import Person

PULLED = "canvas-submissions.json"
MOODLE_CLUE = "_assignsubmission_"


@dataclass
class Draft:
    """A Submission in the making: its time is still text, and a roster may change whose it is."""

    student: str
    name: str = ""
    time: str = ""  # as the LMS spells it
    origin: Origin = Origin()
    nodes: list[Node] = field(default_factory=list)
    ids: tuple[str, ...] = ()  # others that the student is known by
    members: dict[str, Identity] = field(default_factory=dict)
    status: LmsStatus | None = None
    missing: bool = False  # enrolled, and handed in nothing


@dataclass
class Layout:
    """A download, taken apart."""

    kind: str
    drafts: list[Draft]
    strays: list[Node] = field(default_factory=list)  # entries that are not named as the rest are


class Pulled(msgspec.Struct):
    """An entry of the list that `autograder canvas pull` writes: an attempt, or a lack of one."""

    student: str
    name: str
    origin: Origin
    ids: tuple[str, ...] = ()
    deadline: datetime | None = None  # the student's own
    folder: str = ""
    time: str = ""


Found = list[tuple[re.Match[str], Node]]


def recognise(
    root: Node, entries: list[Node], assignment: str, canvas_users: Mapping[str, Person]
) -> Layout | None:
    """The layout of these entries of `root`, unless they are a plain folder's."""
    named = {node.name: node for node in entries}
    if node := named.pop(PULLED, None):
        drafts = list(_pulled(node, named))  # an earlier pull may have left folders behind
        strays = [node for name, node in named.items() if not re.match(r"(\d+-){2}", name)]
        return Layout("canvas", drafts, strays)
    if node := named.pop("submission_metadata.yml", None):
        drafts = list(_gradescope(node, named))
        return Layout("gradescope", drafts, list(named.values()))
    submitted = root if root.name == "submitted" else named.get("submitted")
    if submitted and (drafts := _nbgrader(submitted, assignment, certain=submitted is not root)):
        return Layout("nbgrader", drafts)
    for kind, (clue, pattern, reader) in _NAMED.items():
        matches = [(re.fullmatch(pattern, n.name), n) for n in entries if clue in n.name]
        found = [(match, node) for match, node in matches if match]
        if _enough(len(found), entries):
            return Layout(kind, reader(found), _strays(entries, (node for _, node in found)))
    return _canvas(entries, canvas_users)


def _enough(count: int, entries: list[Node]) -> bool:
    """Whether that many names in one LMS's pattern make this its download."""
    return count > 0 and count * 4 >= len(entries)


def _strays(entries: list[Node], taken: Iterable[Node]) -> list[Node]:
    names = {node.name for node in taken} | {"index.html"}
    return [node for node in entries if node.name not in names]


def _gather(files: Iterable[tuple[Draft, Node]]) -> list[Draft]:
    drafts: dict[tuple[str, str], Draft] = {}
    for draft, node in files:
        drafts.setdefault((draft.student, draft.time), draft).nodes.append(node)
    return list(drafts.values())


def _canvas(entries: list[Node], users: Mapping[str, Person]) -> Layout | None:
    options = {node.name: canvas_names.readings(node.name) for node in entries}
    nodes = [node for node in entries if options[node.name]]
    if not _enough(len(nodes), entries):
        return None
    chosen = canvas_names.choose([options[node.name] for node in nodes], users)
    if len({(r.user, r.name) for r in chosen}) > len({r.user for r in chosen}):
        return None  # one id under two names: these are some other numbers
    files = []
    for reading, node in zip(chosen, nodes, strict=True):
        prefix = node.name.removesuffix(reading.file) if reading.attachment else ""
        origin = Origin(prefix=prefix, late=reading.late, upload=reading.attachment)
        files.append((Draft(reading.user, reading.name, origin=origin), _as(node, reading.file)))
    drafts = _gather(files)
    for draft in drafts:
        draft.nodes = canvas_names.restore_names(draft.nodes)
    return Layout("canvas", drafts, _strays(entries, nodes))


def _as(node: Node, name: str | None) -> Node:
    """The node under the student's own name for it. A folder with no name gives its contents."""
    return replace(node, name=name or "")


def _moodle(found: Found) -> list[Draft]:
    files = []
    for match, node in found:
        student = match["id"] or match["name"]  # the default group has no id
        origin = Origin(prefix=f"{match['stem']}_assignsubmission_file_/")
        files.append((Draft(student, match["name"], origin=origin), _as(node, match["file"])))
    return _gather(files)


def _blackboard(found: Found) -> list[Draft]:
    # Both the title and the username may hold underscores. A receipt says where to cut.
    title = os.path.commonprefix([match["head"] for match, _ in found]).rpartition("_")[0]
    people: dict[str, tuple[str, str]] = {}
    originals: dict[str, str] = {}
    for match, node in found:
        if not match["file"]:
            with suppress(AutograderError):
                receipt, head = decode(contents(node))[0].replace("\r", ""), match["head"]
                person = re.match(r"[^:\n]*: *(.*)\((.+)\) *\n", receipt[:500])
                if person and head.endswith(f"_{person[2]}"):
                    people[head] = person[2], person[1].strip()
                    title = head.removesuffix(f"_{person[2]}")
                pairs = re.findall(r"(?m)^\t[^:\n]*: (\w[^/\\\n]*)\n\t[^:\n]*: (.+)", receipt)
                originals |= {new: old for old, new in pairs if new.startswith(node.name[:-4])}

    def parse(match: re.Match[str], node: Node) -> tuple[Draft, Node]:
        head, name = match["head"], originals.get(node.name, match["file"] or "")
        student, full_name = people.get(head, (head.removeprefix(f"{title}_"), ""))
        return Draft(student, full_name, match["time"]), _as(node, name)

    drafts = _gather(parse(*pair) for pair in found)
    for draft in drafts:  # a receipt shows the current grade, so it differs between downloads
        draft.nodes = [node for node in draft.nodes if node.name]
    return drafts


def _brightspace(found: Found) -> list[Draft]:
    files = []
    for match, node in found:
        origin = Origin(prefix=match["stem"] + (" - " if match["file"] else "/"))
        draft = Draft(match["id"], match["name"], match["time"], origin)
        if match["file"] or node.entries:
            node = _as(node, match["file"])
        files.append((draft, node))
    return _gather(files)


_NAMED = {
    "moodle": (
        MOODLE_CLUE,
        r"(?P<stem>(?P<name>.*?)(?:_(?P<id>\d+))?)_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?",
        _moodle,
    ),
    "blackboard": (
        "-",
        r"(?P<head>.+?_.+?)_[^_]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))",
        _blackboard,
    ),
    "brightspace": (
        " - ",
        r"(?P<stem>(?P<id>\d+)-\d+ - (?P<name>.+?) ?- "
        r"(?P<time>(?:(?! - ).){0,20}\b20\d\d\b(?:(?! - ).)+?))(?: - (?P<file>.+)|\.zip)?",
        _brightspace,
    ),
}


def _pulled(manifest: Node, folders: dict[str, Node]) -> Iterator[Draft]:
    try:
        entries = msgspec.json.decode(contents(manifest), type=list[Pulled], strict=False)
    except msgspec.DecodeError as error:
        raise AutograderError(f"{PULLED} is damaged ({error}). Pull again.") from None
    for entry in entries:
        if entry.folder and entry.folder not in folders:
            raise AutograderError(f"The folder {entry.folder} is gone. Pull again.")
        draft = Draft(entry.student, entry.name, entry.time, entry.origin, ids=entry.ids)
        draft.status, draft.missing = LmsStatus(deadline=entry.deadline), not entry.folder
        if entry.folder:
            draft.nodes = canvas_names.restore_names(children(folders.pop(entry.folder)))
        yield draft


class _Submitter(msgspec.Struct, rename=lambda name: f":{name}"):
    """A student in Gradescope's submission_metadata.yml."""

    name: str = ""
    sid: str = ""
    email: str = ""


class _Exported(msgspec.Struct, rename=lambda name: f":{name}"):
    """A submission in Gradescope's submission_metadata.yml."""

    submitters: list[_Submitter] = []
    created_at: str = ""


def _gradescope(metadata: Node, folders: dict[str, Node]) -> Iterator[Draft]:
    try:
        text = re.sub(r"(?m)^\.\.\.\s*$", "", decode(contents(metadata))[0])  # stray end marks
        raw = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        exported = msgspec.convert(raw, dict[str, _Exported])
    except (AutograderError, yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        raise AutograderError(f"{metadata.name} could not be read: {error}") from None
    for folder, entry in exported.items():
        people = {_submitter_id(p): Identity(p.name, (p.email,)) for p in entry.submitters}
        if people:
            student = next(iter(people))
            first = people.pop(student)
            draft = Draft(student, first.name, entry.created_at, ids=first.ids, members=people)
            if folder in folders:
                draft.nodes.append(folders.pop(folder))
            yield draft


def _submitter_id(submitter: _Submitter) -> str:
    if submitter.sid in ("", "null", "~"):
        return submitter.email or submitter.name
    return submitter.sid


def _nbgrader(submitted: Node, assignment: str, certain: bool) -> list[Draft]:
    drafts, seen = [], set()
    for student in children(submitted):
        folders = {fold(node.name): node for node in children(student) if node.entries}
        seen |= {node.name for node in folders.values()}
        if folder := folders.get(fold(assignment)):
            drafts.append(_nbgrader_draft(student.name, children(folder)))
        elif student.entries:
            drafts.append(Draft(student.name, missing=True))
    if any(not draft.missing for draft in drafts):
        return drafts
    if certain and seen:
        raise AutograderError(f"In submitted/: {unknown('assignment', assignment, sorted(seen))}")
    return []


def _nbgrader_draft(student: str, nodes: list[Node]) -> Draft:
    draft = Draft(student)
    for node in nodes:
        if node.name != "timestamp.txt":
            draft.nodes.append(node)
            continue
        with suppress(AutograderError):
            draft.time = decode(contents(node))[0].strip()[:100]
        if draft.time.count(" ") == 1:
            draft.time += " UTC"  # as nbgrader takes a time without a zone
    return draft
