"""The file names in Canvas's zip: `<name>[_LATE]_<user>_<attachment>_<file>`."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from autograder.files.archive import Node
from autograder.files.folder import may_hold_code
from autograder.lms.roster import Person, same_name

_FILE = r"_(?:(?P<attachment>[1-9]\d{0,19})_|(?=(?:text|link)\.html$))(?P<file>.+)"
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]{5})" + _FILE)
_AFTER_NAME = re.compile(
    r"(?P<late>_LATE|_late)?_(?!20\d\d_[01]\d_[0-3]\d\D)(?P<id>[1-9]\d*)"
    + _FILE  # not otter's dates
)
_ADDED = r"-(?:\d{1,2}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"


@dataclass(frozen=True)
class Reading:
    """One way to take a file name apart."""

    name: str
    late: bool
    user: str
    attachment: str  # empty for typed text or a link
    file: str


def readings(text: str) -> list[Reading]:
    """Every way, shortest name first. In `team_1_101_9001_x.py`, the user is 1 or 101."""

    def reading(name: str, match: re.Match[str]) -> Reading:
        late = bool(match["late"])
        return Reading(name, late, match["id"], match["attachment"] or "", match["file"])

    if anonymous := _ANONYMOUS.fullmatch(text):
        return [reading("", anonymous)]
    found = []
    for underscore in re.finditer("_", re.split(r"[ .]", text)[0]):
        name = text[: underscore.start()]
        match = _AFTER_NAME.fullmatch(text, len(name))
        if match and not name.endswith(("_LATE", "_late")):
            found.append(reading(name, match))
    return found


def choose(files: Sequence[list[Reading]], people: Mapping[str, Person]) -> list[Reading]:
    """The likeliest reading of each file. `people` is the class by Canvas id, if it is known."""
    plain = [options[0] for options in files if len(options) == 1]
    owners = {(reading.name, reading.user) for reading in plain}
    sizes = [math.log(int(reading.attachment)) for reading in plain if reading.attachment]
    usual = median(sizes) if sizes else None

    def evidence(reading: Reading) -> tuple[bool, bool, bool, bool, float, bool]:
        person = people.get(reading.user)
        distance = 0.0  # one assignment's files are uploaded within weeks, so their ids are close
        if usual is not None and reading.attachment:
            distance = abs(math.log(int(reading.attachment)) - usual)
        return (
            bool(person and same_name(reading.name, person)),
            reading.late,
            (reading.name, reading.user) in owners,
            person is not None,
            -distance,
            len(reading.user) > 2,  # a number this short belongs to a group's name
        )

    return [max(options, key=evidence) for options in files]


def restore_names(nodes: list[Node]) -> list[Node]:
    """Undo Canvas's renaming of a file that was uploaded before: helper-1.py, data-<uuid>.csv.

    A data file goes by both names, since `part-1.csv` may be what the student called it.
    """
    names = [re.sub(rf"{_ADDED}(?=(\.\w+)+$)", "", node.name) for node in nodes]
    uses = Counter(names)
    restored = []
    for node, name in zip(nodes, names, strict=True):
        if name == node.name or uses[name] > 1 or any(other.name == name for other in nodes):
            restored.append(node)
        elif name.endswith(".py"):
            restored.append(replace(node, name=name))
        elif may_hold_code(node):
            restored.append(node)  # nothing refers to a notebook or an archive by its name
        else:
            restored += [node, replace(node, name=name)]
    return restored
