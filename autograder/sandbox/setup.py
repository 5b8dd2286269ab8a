"""What a fork server or an unconfined process is told at its start, and how it gets ready."""

import gc
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import IO

from msgspec import Struct

from autograder.errors import AutograderError

Serve = Callable[[IO[bytes], IO[bytes]], None]
LoadServer = Callable[[], Serve]  # imports what a child runs; it is sent by name, as a pickle


class Setup(Struct, frozen=True):
    """How to prepare a sandbox. Student code could read it, so it holds no secret."""

    preload: list[str] = []  # modules that grading.yml names, which must import
    given: dict[str, str] = {}  # files for each working folder: name, and where to copy it from
    memory_mb: int = 1024
    disk_mb: int = 64
    keep_out: list[str] = []  # folders that must be unreadable; refuse if they cannot be
    imports: list[str] = []  # more modules to preload, where they are installed


class Greeting(Struct):
    """The judge's first message to a process that it has started."""

    setup: Setup
    load_server: LoadServer
    path: list[str]  # all that may be imported from
    modules: list[str]  # to preload
    folder: str  # the sandbox's workspace


def get_ready(greeting: Greeting) -> Serve:
    """Import all that children share, and return what a child runs."""
    from autograder.sandbox import libraries, preload, seeding

    sys.path[:] = greeting.path
    seeding.install()
    libraries.adapt()
    for name in greeting.setup.preload:
        try:
            import_module(name)
        except Exception as error:
            raise AutograderError(f"grading.yml preloads {name}, which failed: {error}") from None
    preload.import_quietly(greeting.modules)
    return greeting.load_server()


def settle() -> None:
    """Collect garbage from here on, but never look at what start-up made."""
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()


def work_in(folder: str) -> None:
    """Have libraries keep their settings, caches and temporary files in this folder."""
    for name in ("HOME", "TMPDIR", "TEMP", "MPLCONFIGDIR", "TORCHINDUCTOR_CACHE_DIR"):
        os.environ[name] = folder
    if "tempfile" in sys.modules:
        vars(sys.modules["tempfile"])["tempdir"] = folder
