"""What a fork server or an unconfined process is told at its start, and how it gets ready."""

import gc
import os
import shutil
import sys
from collections.abc import Callable
from importlib import import_module
from typing import IO

from msgspec import Struct

from autograder.errors import AutograderError

Serve = Callable[[IO[bytes], IO[bytes]], None]
LoadServer = Callable[[], Serve]  # imports what a child runs; it is sent by name, as a pickle
_COPY_BELOW = 2**20  # larger data files are linked, and so are read-only


class Setup(Struct, frozen=True):
    """How to prepare a sandbox. Student code could read it, so it holds no secret."""

    preload: list[str] = []
    given: dict[str, str] = {}  # files for each working folder: name, and where to copy it from
    memory_mb: int = 1024
    disk_mb: int = 64
    keep_out: list[str] = []  # folders that must be unreadable; refuse if they cannot be


def get_ready(setup: Setup, load_server: LoadServer, path: list[str]) -> Serve:
    """Import all that children share, and leave only `path` to import from."""
    from autograder.sandbox import seeding

    sys.path[:] = path
    seeding.install()
    for name in setup.preload:
        try:
            import_module(name)
        except Exception as error:
            raise AutograderError(f"grading.yml preloads {name}, which failed: {error}") from None
    return load_server()


def settle() -> None:
    """Collect garbage from here on, but never look at what start-up made."""
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()


def lay_out(files: dict[str, str], folder: str, link: Callable[[str], str] | None = None) -> None:
    for name, source in files.items():
        target = os.path.join(folder, name)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        if link and os.path.getsize(source) >= _COPY_BELOW:
            os.symlink(link(source), target)
        else:
            shutil.copyfile(source, target)


def work_in(folder: str) -> None:
    for name in ("HOME", "TMPDIR", "TEMP", "MPLCONFIGDIR"):
        os.environ[name] = folder
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = folder
