"""An archive as a tree of nodes. Nothing is ever unpacked to disk."""

import io
import re
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import normalize

from autograder.errors import AutograderError
from autograder.files.text import decode

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

MAX_BYTES = 100_000_000  # all of one student's files, unpacked
MAX_ENTRIES = 100_000  # in a student's archive, counting those that are skipped
MAX_DEPTH = 50  # folders
SUFFIXES = (".zip", ".tar.gz", ".tgz", ".tar")


@dataclass(slots=True)
class Node:
    """A file (it has `read`), a folder (it has `entries`) or a link, on disk or in an archive."""

    name: str
    read: Callable[[], bytes] | None = None
    entries: Callable[[], Iterable["Node"]] | None = None
    size: Callable[[], int] = int
    path: str = ""  # on disk


def too_large(what: str) -> AutograderError:
    return AutograderError(f"{what} is larger than {MAX_BYTES // 10**6} MB when unpacked.")


def open_archive(name: str, source: Path | bytes) -> Node:
    """List a zip or tar. A zip's files are read only on demand."""
    try:
        if name.lower().endswith(SUFFIXES[1:]):
            return _tree(name, _tar_files(name, source))
        return _tree(name, _zip_files(name, source))
    except AutograderError:
        raise
    except Exception as error:  # on damaged input, both libraries raise errors of a dozen kinds
        raise AutograderError(f"{name} is not a readable archive ({error}).") from None


def _zip_files(name: str, source: Path | bytes) -> Iterable[Node]:
    from zipfile import ZipFile

    if isinstance(source, bytes) and source.count(b"PK\x01\x02") > MAX_ENTRIES:
        raise AutograderError(f"{name} holds more than {MAX_ENTRIES:,} files.")
    archive = ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    # Finder and Explorer write names in UTF-8 or the local code page, without saying which.
    unmarked = [
        i for i in archive.infolist() if not i.flag_bits & 0x800 and not i.filename.isascii()
    ]
    if unmarked:
        raw = [info.filename.encode("cp437") for info in unmarked]
        encoding = decode(b" ".join(raw), ("utf_8", "cp949", "cp850"))[1]
        for info, spelled in zip(unmarked, raw, strict=True):
            info.filename = spelled.decode(encoding, "replace")
    for info in archive.infolist():
        if stat.S_ISLNK(info.external_attr >> 16):
            yield Node(info.filename)
        else:
            read = partial(_unzip, name, archive, info)
            yield Node(info.filename, read, size=partial(int, info.file_size))


def _unzip(name: str, archive: "ZipFile", info: "ZipInfo") -> bytes:
    if info.flag_bits & 1:
        raise AutograderError(f"{name} is protected by a password.")
    if info.compress_type not in (0, 8):  # zipfile cannot bound what the other methods expand to
        raise AutograderError(f"{name} uses an unusual compression method; make a standard zip.")
    try:
        with archive.open(info) as file:
            return file.read(info.file_size + 1)
    except Exception as error:
        raise AutograderError(f"{name} is damaged ({error}).") from None


def _tar_files(name: str, source: Path | bytes) -> Iterable[Node]:
    import gzip
    import tarfile

    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        data = (gzip.GzipFile(fileobj=file) if zipped else file).read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise too_large(name)
    archive = tarfile.TarFile(fileobj=io.BytesIO(data))
    for count, info in enumerate(archive):
        if count == MAX_ENTRIES:
            raise AutograderError(f"{name} holds more than {MAX_ENTRIES:,} files.")
        if info.isdir():
            yield Node(f"{info.name}/")
        elif info.isreg() and (member := archive.extractfile(info)):
            yield Node(info.name, member.read, size=partial(int, info.size))
        else:
            yield Node(info.name)


def _tree(name: str, files: Iterable[Node]) -> Node:
    """Nest files that are named by their paths. A path that escapes spoils the folder it leaves."""
    folders: dict[tuple[str, ...], list[Node]] = {(): []}
    spoilt: dict[tuple[str, ...], str] = {}

    def entries(key: tuple[str, ...]) -> list[Node]:
        if key in spoilt:
            raise AutograderError(f"{name} holds a path that {spoilt[key]}.")
        return folders[key]

    def folder(key: tuple[str, ...]) -> list[Node]:
        if key not in folders:
            folders[key] = []
            folder(key[:-1]).append(Node(key[-1], entries=partial(entries, key)))
        return folders[key]

    for file in files:
        path = clean_name(file.name).replace("\\", "/")
        parts = tuple(part for part in path.split("/") if part not in ("", "."))
        if re.match("/.|[A-Za-z]:/", path):
            parts = ("..",)
        if ".." in parts[:MAX_DEPTH]:
            key = tuple(takewhile(lambda part: part[0] != ".", parts))
            folder(key)
            spoilt[key] = f"leaves its folder: {path[:200]}"
        elif len(parts) > MAX_DEPTH:
            folder(parts[:MAX_DEPTH])
            spoilt[parts[:MAX_DEPTH]] = f"is more than {MAX_DEPTH} folders deep"
        elif path.endswith("/"):
            folder(parts)
        elif parts:
            file.name = parts[-1]
            folder(parts[:-1]).append(file)
    return Node(name, entries=partial(entries, ()))


def clean_name(name: str) -> str:
    """Compose what macOS decomposed, and decode a name that was not stored as UTF-8."""
    if name.isascii():
        return name
    if re.search("[\udc80-\udcff]", name):
        name = decode(name.encode("utf-8", "surrogateescape"), ("cp949", "latin_1"))[0]
    return normalize("NFC", name)
