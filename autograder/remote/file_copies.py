"""A `pathlib.Path` that a test passes in: the sandbox gets a copy of that file or folder.

New files come back only if they are plain data, and only into the temporary folder. A test would
unpickle a model file, and so run whatever the student put in it.
"""

import io
import shutil
import tempfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from autograder.remote.codec import Parts
from autograder.remote.edits import Change
from autograder.remote.refusal import Unsupported
from autograder.sandbox.wire import WireError

PLAIN_DATA = {".csv", ".tsv", ".txt", ".md", ".log", ".json", ".npy", ".npz", ".png", ".svg"}
_ZIP = b"PK\x03\x04"
_MAX_FILES = 2000
_MAX_BYTES = 64 * 2**20


class _File:
    """A file as a place that can be edited. Its state is its bytes, or None if there is none."""

    def __init__(self, path: Path) -> None:
        self.key = path

    def read(self) -> bytes | None:
        return self.key.read_bytes() if self.key.is_file() else None

    def write(self, data: bytes | None) -> None:
        if data is None:
            self.key.unlink(missing_ok=True)
        else:
            self.key.write_bytes(data)

    def holds(self, data: bytes | None) -> bool:
        return self.read() == data


class SentPaths:
    """The files and folders that the judge has copied to one sandbox.

    Each folder has a number, and the sandbox never learns where it is.
    """

    def __init__(self, change: Change) -> None:
        self._change = change
        self._folders: list[Path] = []
        self._passed: list[Path] = []
        self._written: dict[Path, int] = {}  # their sizes

    def take_apart(self, path: Path) -> Parts:
        whole = path.absolute()
        if whole.is_dir():
            folder, files = whole, _files_under(whole)
        else:
            folder, files = whole.parent, [whole] if whole.is_file() else []
        if folder not in self._folders:
            self._folders.append(folder)
        if path not in self._passed:
            self._passed.append(path)
        contents = {
            file.relative_to(folder).as_posix(): np.frombuffer(file.read_bytes(), np.uint8)
            for file in files
        }
        name = whole.relative_to(folder).as_posix()
        return "path", self._passed.index(path), self._folders.index(folder), name, contents

    def original(self, number: int) -> Path:
        return self._passed[number]

    def hear(self, files: dict[str, bytes]) -> None:
        for name, data in files.items():
            number, _, relative = name.partition("/")
            path = self._folders[int(number)] / relative
            if path.parent not in self._folders or not relative.isprintable():
                continue
            if self._may_write(path) and is_plain_data(path, data):
                self._written[path] = len(data)
                if len(self._written) > _MAX_FILES or sum(self._written.values()) > _MAX_BYTES:
                    raise WireError("too much in files")
                self._change(_File(path), data)

    def _may_write(self, path: Path) -> bool:
        passed = {passed.absolute() for passed in self._passed}
        return (
            not passed.isdisjoint((path, path.parent))
            and path.suffix.lower() in PLAIN_DATA
            and _is_temporary(path.parent)
            and (path in self._written or not path.exists())
        )


def is_plain_data(path: Path, data: bytes) -> bool:
    """An array's file can hold a pickle, which `np.load(path, allow_pickle=True)` would run."""
    try:
        if path.suffix.lower() == ".npz" or data.startswith(_ZIP):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                members = (archive.open(member) for member in archive.infolist())
                return data.startswith(_ZIP) and all(map(_holds_no_objects, members))
        if path.suffix.lower() == ".npy" or data.startswith(np.lib.format.MAGIC_PREFIX):
            return _holds_no_objects(io.BytesIO(data))
    except Exception:  # whatever a damaged file provokes
        return False
    return True


def _holds_no_objects(file: IO[bytes]) -> bool:
    if np.lib.format.read_magic(file) != (1, 0):  # later versions are for vast or unusual dtypes
        return False
    _, _, dtype = np.lib.format.read_array_header_1_0(file)
    return not dtype.hasobject


def _is_temporary(folder: Path) -> bool:
    """In the temporary folder or under `tmp_path`, and so not among the course's files."""
    is_pytests = any(part.startswith("pytest") for part in folder.parts)
    return is_pytests or folder.is_relative_to(tempfile.gettempdir())


def _files_under(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    if any(file.suffix == ".py" for file in files):
        raise Unsupported(
            f"the folder {folder.name} holds Python files, which the student's code would be "
            "able to read. Keep the data in a folder of its own."
        )
    return files


class ReceivedPaths:
    """The sandbox's copies of the files and folders that a test passed in."""

    def __init__(self) -> None:
        self._root = Path("inputs from the test").absolute()
        self.numbers: dict[Path, int] = {}
        self._seen: dict[Path, tuple[int, int]] = {}

    def put_together(self, number: int, folder: int, name: str, contents: dict[str, Any]) -> Path:
        home = self._root / str(folder)
        home.mkdir(parents=True, exist_ok=True)
        for relative, data in contents.items():
            file = home / PurePosixPath(relative)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            self._seen[file] = _stamp(file)
        self.numbers[home / name] = number
        return home / name

    def changes(self) -> dict[str, bytes]:
        changed = {}
        for file in sorted(self._root.glob("*/*")):
            if file.suffix.lower() in PLAIN_DATA and self._seen.get(file) != _stamp(file):
                self._seen[file] = _stamp(file)
                changed[file.relative_to(self._root).as_posix()] = file.read_bytes()
        return changed

    def remove(self) -> None:
        shutil.rmtree(self._root, ignore_errors=True)


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_mtime_ns, status.st_size
