"""Read one student's files from a file, a folder or an archive, within limits."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from autograder.errors import AutograderError
from autograder.files import archive
from autograder.files.archive import Node, clean_name, open_archive, too_large
from autograder.files.submission import Files

MAX_FILES = 5_000
MAX_ARCHIVES = 20  # side by side or inside one another
MAX_DATA_BYTES = 10_000_000  # a larger file that is neither code nor an archive is left out
LEFT_OUT = ".left-out.json"  # our list of those, kept among the files so as to be stored with them
CODE = (".py", ".ipynb")
_CLUTTER = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "Thumbs.db", "desktop.ini"}
_HIDDEN = re.compile(r"\.\S|~\$")  # ". Kim" is how an LMS writes a student with one name


def read_files(path: Path) -> Files:
    """All that one student handed in. Raises AutograderError, worded for that student."""
    return collect([on_disk(path)])


def left_out(files: Files) -> dict[str, str]:
    """What was handed in but is not among the files: each one's path, and a note that says why."""
    with suppress(KeyError, ValueError, AttributeError, RecursionError):
        return {name: str(note) for name, note in json.loads(files[LEFT_OUT]).items()}
    return {}


def on_disk(path: Path) -> Node:
    """A path that the user named, so a link is followed here and nowhere below."""
    real = os.path.realpath(path)
    if not (os.path.isdir(real) or os.path.isfile(real)):
        raise AutograderError(f"There is no file or folder {path}.")
    return _node(clean_name(os.path.basename(os.path.abspath(path))), real, os.path.isdir(real))


def _node(name: str, path: str, is_folder: bool) -> Node:
    if is_folder:
        return Node(name, entries=partial(_scan, path), path=path)
    return Node(name, partial(_read, path), size=lambda: os.lstat(path).st_size, path=path)


def _scan(path: str) -> Iterator[Node]:
    with os.scandir(path) as found:
        for entry in found:
            name, is_folder = clean_name(entry.name), entry.is_dir(follow_symlinks=False)
            if is_folder or entry.is_file(follow_symlinks=False):
                yield _node(name, entry.path, is_folder)
            else:
                yield Node(name, path=entry.path)


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def children(node: Node) -> list[Node]:
    """A folder's entries by name, without dot files, caches and virtual environments."""
    found = node.entries() if node.entries else ()
    kept = [n for n in found if n.name not in _CLUTTER and not _HIDDEN.match(n.name)]
    if any(n.name in ("pyvenv.cfg", "conda-meta") for n in kept):
        kept = [n for n in kept if n.name.lower().endswith(CODE)]  # after `python -m venv .`
    return sorted(kept, key=lambda n: n.name)


def opened(nodes: Iterable[Node]) -> Iterator[Node]:
    """The nodes, with each folder among them replaced by its children."""
    for node in nodes:
        if node.entries:
            yield from children(node)
        else:
            yield node


def contents(node: Node) -> bytes:
    """One file, within the limit on size."""
    if not node.read:
        raise AutograderError(f"{node.name} is a link or a device, not a file.")
    if node.size() > archive.MAX_BYTES:
        raise too_large(node.name)
    return node.read()


def is_archive(node: Node) -> bool:
    return node.read is not None and node.name.lower().endswith(archive.SUFFIXES)


def may_hold_code(node: Node) -> bool:
    return bool(node.entries) or node.name.lower().endswith(CODE + archive.SUFFIXES)


def collect(nodes: list[Node]) -> Files:
    """Read these nodes as one submission. A lone folder or archive gives its contents."""
    reader = _Reader()
    try:
        reader.add(children(nodes[0]) if len(nodes) == 1 and nodes[0].entries else nodes, "")
    except OSError as error:
        raise AutograderError(f"A file could not be read: {error.strerror}.") from None
    if reader.problems and not any(name.lower().endswith(CODE) for name in reader.files):
        raise reader.problems[0]
    if reader.notes and reader.files:
        reader.files[LEFT_OUT] = json.dumps(reader.notes).encode()
    return reader.files


class _Reader:
    """Gathers one submission's files, and keeps count against the limits."""

    def __init__(self) -> None:
        self.files: Files = {}
        self.notes: dict[str, str] = {}  # for each file that was left out
        self.problems: list[AutograderError] = []  # links and bad archives among those
        self.bytes = self.count = self.archives = 0

    def add(self, nodes: list[Node], prefix: str) -> None:
        """Add all of these nodes or none; sizes are summed before anything is read."""
        in_archive = self.archives > 0
        found = dict(self.walk(nodes, prefix, 0))
        wanted, too_big, may_fail = [], [], []
        for path, node in found.items():
            if is_archive(node) or not (node.read or in_archive):
                may_fail.append(path)
            elif may_hold_code(node) or node.size() <= MAX_DATA_BYTES:
                wanted.append(path)
            else:
                too_big.append(path)
        size = sum(found[path].size() for path in (found if in_archive else wanted))
        if self.bytes + size > archive.MAX_BYTES:
            raise too_large("The submission")
        self.bytes += size
        self.files |= {path: contents(found[path]) for path in wanted}
        for path in too_big:
            limit = MAX_DATA_BYTES // 10**6
            self.notes[path] = f"{path} was left out, because it is data of more than {limit} MB."
        for path in may_fail:
            try:
                self.unpack(found[path], prefix if len(found) == 1 else f"{path}/")
            except AutograderError as error:
                self.problems.append(error)
                self.notes[path] = f"{path} was left out. {error}"

    def unpack(self, node: Node, prefix: str) -> None:
        self.archives += bool(node.read)
        if self.archives > MAX_ARCHIVES:
            raise AutograderError(f"The submission holds more than {MAX_ARCHIVES} archives.")
        self.add(children(open_archive(node.name, contents(node))), prefix)

    def walk(self, nodes: list[Node], prefix: str, depth: int) -> Iterator[tuple[str, Node]]:
        for node in nodes:
            self.count += 1
            if self.count > MAX_FILES or depth > archive.MAX_DEPTH:
                raise AutograderError(
                    f"The submission holds more than {MAX_FILES:,} files, "
                    f"or folders more than {archive.MAX_DEPTH} deep."
                )
            if node.entries:
                inside = f"{prefix}{node.name}/" if node.name else prefix
                yield from self.walk(children(node), inside, depth + 1)
            else:
                yield prefix + node.name, node
