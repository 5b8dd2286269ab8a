"""How each system lays out its download. Each reader sorts the entries into drafts."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import msgspec
import yaml

from autograder.errors import AutograderError, unknown
from autograder.files.archive import Node
from autograder.files.folder import children, contents
from autograder.files.tables import fold
from autograder.files.text import decode

PULLED = "canvas-submissions.json"


@dataclass
class Draft:
    """A Submission in the making: its time is still text, and a roster may change whose it is."""

    student: str
    name: str = ""
    time: str = ""  # as the LMS spells it
    origin: dict[str, str] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)
    members: dict[str, str] = field(default_factory=dict)  # with their names
    missing: bool = False  # enrolled, and handed in nothing


def known_as(student: str, origin: dict[str, str]) -> tuple[str, list[str]]:
    ids = origin.get(f"ids {student}", "").split("\t")
    if origin.get("lms") == "folder" and len(numbers := re.findall(r"\d{4,}", student)) == 1:
        ids += numbers  # 20270001_lab2.py
    return origin.get(f"name {student}", ""), [text for text in ids if text]


class Pulled(msgspec.Struct):
    """An entry of the list that `autograder canvas pull` writes: an attempt, or a lack of one."""

    student: str
    name: str
    origin: dict[str, str]
    folder: str = ""
    time: str = ""


Found = list[tuple[re.Match[str], Node]]
Layout = tuple[str, list[Draft], list[Node]]  # the kind, its drafts, and what is left over


def recognise(root: Node, entries: list[Node], assignment: str) -> Layout | None:
    named = {node.name: node for node in entries}
    if node := named.pop(PULLED, None):
        drafts = list(_pulled(node, named))  # an earlier pull may have left folders behind
        return "canvas", drafts, [n for n in named.values() if not re.match(r"(\d+-){2}", n.name)]
    if node := named.pop("submission_metadata.yml", None):
        return "gradescope", list(_gradescope(node, named)), list(named.values())
    if (submitted := root if root.name == "submitted" else named.get("submitted")) and (
        drafts := _nbgrader(submitted, assignment, certain=submitted is not root)
    ):
        return "nbgrader", drafts, []
    for kind, (clue, pattern, reader) in _NAMED.items():
        found = [(m, n) for n in entries if clue in n.name and (m := re.fullmatch(pattern, n.name))]
        if found and len(found) * 4 >= len(entries) and (drafts := list(reader(found))):
            taken = {match.string for match, _ in found} | {"index.html"}
            return kind, drafts, [node for node in entries if node.name not in taken]
    return None


def _gather(files: Iterable[tuple[Draft, Node]]) -> list[Draft]:
    drafts: dict[tuple[str, str], Draft] = {}
    for draft, node in files:
        drafts.setdefault((draft.student, draft.time), draft).nodes.append(node)
    return list(drafts.values())


def _canvas(found: Found) -> list[Draft]:
    def parse(match: re.Match[str], node: Node) -> tuple[Draft, Node]:
        prefix = node.name[: match.start("file")]
        origin = {"prefix": prefix} if match["attachment"] else {}
        origin["late"] = "yes" if re.search("LATE_|_late_", prefix) else "no"
        student = match["id"] or match["anonymous"]
        return Draft(student, match["name"] or "", "", origin), replace(node, name=match["file"])

    if len({(m["id"], m["name"]) for m, _ in found}) > len({m["id"] for m, _ in found}):
        return []  # one id under two names: these are some other numbers
    drafts = _gather(parse(*pair) for pair in found)
    for draft in drafts:
        restore_names(draft.nodes)
    return drafts


def restore_names(nodes: list[Node]) -> None:
    """Canvas renames a resubmitted helper.py to helper-1.py, which nothing could import."""
    names = [re.sub(r"-\d+\.py$", ".py", node.name) for node in nodes]
    uses = Counter(names)
    for node, name in zip(nodes, names, strict=True):
        node.name = name if uses[name] == 1 else node.name


def _moodle(found: Found) -> list[Draft]:
    return _gather(
        (
            Draft(
                match["id"] or match["name"],  # the default group has no id
                match["name"],
                origin={"prefix": f"{match['stem']}_assignsubmission_file_/"},
            ),
            replace(node, name=match["file"] or ""),
        )
        for match, node in found
    )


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
        return Draft(student, full_name, match["time"]), replace(node, name=name)

    drafts = _gather(parse(*pair) for pair in found)
    for draft in drafts:  # a receipt shows the current grade, so it differs between downloads
        draft.nodes = [node for node in draft.nodes if node.name]
    return drafts


def _brightspace(found: Found) -> list[Draft]:
    def parse(match: re.Match[str], node: Node) -> tuple[Draft, Node]:
        origin = {"prefix": match["stem"] + (" - " if match["file"] else "/")}
        draft = Draft(match["id"], match["name"], match["time"], origin)
        return draft, replace(node, name=match["file"] or ("" if node.entries else node.name))

    return _gather(parse(*pair) for pair in found)


_NAMED = {
    "moodle": (
        "_assignsubmission_",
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
    "canvas": (
        "_",
        r"(?:(?:LATE_)?(?P<anonymous>anon_[A-Za-z0-9]{5})|(?P<name>[^_ .]*(?:_(?!\d+_)[^_ .]*)*?)"
        r"(?:_LATE|_late)?_(?!20\d\d_[01]\d_[0-3]\d\D)(?P<id>[1-9]\d*))"  # not otter's dated zips
        r"_(?:(?P<attachment>[1-9]\d*)_|(?=(?:text|link)\.html$))(?P<file>.+)",
        _canvas,
    ),
}


def _pulled(manifest: Node, folders: dict[str, Node]) -> Iterator[Draft]:
    try:
        entries = msgspec.json.decode(contents(manifest), type=list[Pulled])
    except msgspec.DecodeError as error:
        raise AutograderError(f"{PULLED} is damaged ({error}). Pull again.") from None
    for entry in entries:
        if entry.folder and entry.folder not in folders:
            raise AutograderError(f"The folder {entry.folder} is gone. Pull again.")
        nodes = [folders.pop(entry.folder)] if entry.folder else []
        yield Draft(entry.student, entry.name, entry.time, entry.origin, nodes, missing=not nodes)


class _Submitter(msgspec.Struct, rename=lambda name: f":{name}"):
    name: str = ""
    sid: str = ""
    email: str = ""


class _Exported(msgspec.Struct, rename=lambda name: f":{name}"):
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
        people = {
            (p.sid if p.sid not in ("", "null", "~") else p.email or p.name): p
            for p in entry.submitters
        }
        if people:
            student, first = next(iter(people.items()))
            members = {other: p.name for other, p in people.items() if other != student}
            nodes = [folders.pop(folder)] if folder in folders else []
            origin = {f"ids {member}": p.email for member, p in people.items()}
            yield Draft(student, first.name, entry.created_at, origin, nodes, members)


def _nbgrader(submitted: Node, assignment: str, certain: bool) -> list[Draft]:
    drafts, seen = [], set()
    for student in children(submitted):
        folders = {fold(node.name): node for node in children(student) if node.entries}
        seen |= {node.name for node in folders.values()}
        if folder := folders.get(fold(assignment)):
            drafts.append(draft := Draft(student.name, nodes=children(folder)))
            for stamp in [node for node in draft.nodes if node.name == "timestamp.txt"]:
                draft.nodes.remove(stamp)
                with suppress(AutograderError):  # nbgrader takes a time without a zone as UTC
                    draft.time = decode(contents(stamp))[0].strip()[:100]
                    draft.time += " UTC" * (draft.time.count(" ") == 1)
        elif student.entries:
            drafts.append(Draft(student.name, missing=True))
    if any(not draft.missing for draft in drafts):
        return drafts
    if certain and seen:
        raise AutograderError(f"In submitted/: {unknown('assignment', assignment, sorted(seen))}")
    return []
