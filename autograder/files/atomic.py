"""Writing a file so that a kill leaves the old one or the new one, never a part."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield an empty draft beside `path`, which takes its place if the block ends normally.

    A link is followed. A file that exists keeps its permissions; a new one gets `mode`, less the
    umask.
    """
    target = path.resolve()
    draft = target.with_name(f".draft-{secrets.token_hex(6)}{target.suffix}")
    draft.touch(mode, exist_ok=False)
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as draft:
        draft.write_bytes(data)
