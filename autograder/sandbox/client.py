"""The judge's side of the sandbox: it starts children, and is all that other packages need."""

import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Self

from autograder.errors import AutograderError
from autograder.result import Isolation
from autograder.sandbox import preload
from autograder.sandbox.child import Child, Died, Fault, NoSandbox, no_room
from autograder.sandbox.control import Fork
from autograder.sandbox.environment import (
    ALLOCATOR,
    FIXED,
    ONE_THREAD,
    confined_environment,
    python_command,
    trusted_path,
)
from autograder.sandbox.limits import DiskUse, Meter, disk_use
from autograder.sandbox.server_link import ServerLink
from autograder.sandbox.setup import Greeting, LoadServer, Setup
from autograder.sandbox.wire import open_pipes, write_frame
from autograder.sandbox.workspace import Workspace, has_room, lay_out, remove, write_handed_in

__all__ = [
    "ALLOCATOR",
    "ONE_THREAD",
    "Child",
    "Died",
    "Fault",
    "NoSandbox",
    "Sandbox",
    "python_command",
]

_IDLE_BRANCHES = 4  # fork servers kept for other sets of libraries, besides those in use
_ENOUGH_ROOM_MB = 32  # free in the temporary folder, for a child to be started


class Sandbox:
    """Starts children. `confine` is True to insist, False for none, None for trusted code.

    The fork server boots in the background; the first `spawn` or `isolation` waits for it.
    """

    def __init__(self, setup: Setup, load_server: LoadServer, confine: bool | None = True) -> None:
        can_fork = sys.platform == "linux" and hasattr(os, "fork")
        if confine and not can_fork:
            raise NoSandbox("this is not Linux")
        self.setup, self.load_server, self._insist = setup, load_server, confine
        try:
            self._workspace = Workspace()
        except OSError as error:
            raise AutograderError(no_room(error.filename or "the temporary folder")) from None
        self.folder = self._workspace.folder  # private to the judge, and deleted at the end
        self._isolation: Isolation | None = None
        self._process: subprocess.Popen[bytes] | None = None  # the first fork server
        # By the modules that they add to the first one's, with the last one used at the end.
        self._servers: dict[tuple[str, ...], ServerLink] = {}
        self._unconfined: dict[subprocess.Popen[bytes], str] = {}  # each one's working folder
        self._spare: subprocess.Popen[bytes] | None = None
        if confine is not False and can_fork:
            self._start_fork_server()
        else:
            self._isolation, self._spare = "none", self._start_unconfined()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop_fork_servers()
        while self._unconfined:
            _end_unconfined(*self._unconfined.popitem())
        remove(self.folder)

    def _stop_fork_servers(self, keep_workspace: bool = False) -> None:
        while self._servers:
            self._servers.popitem()[1].close(keep_workspace)
        if self._process:
            self._process.wait()

    @property
    def isolation(self) -> Isolation:
        if self._isolation is None:
            try:
                self._isolation = self._try_confinement()
            except NoSandbox:
                if self._insist:
                    raise
                self._stop_fork_servers(keep_workspace=True)
                self._isolation = "none"
        return self._isolation

    def _try_confinement(self) -> Isolation:
        if not has_room(self.folder, self._room_mb):
            raise AutograderError(no_room(os.path.dirname(self.folder)))
        server = self._servers[()]
        try:
            isolation = server.ready.isolation
            self._spawn_confined(server, {}).close()
        except Fault as fault:
            raise NoSandbox(str(fault).rstrip(".")) from None
        return isolation

    @property
    def _room_mb(self) -> int:
        return min(self.setup.disk_mb, _ENOUGH_ROOM_MB)

    def spawn(
        self,
        imports: Iterable[str] = (),
        files: Mapping[str, bytes] | None = None,
        ours: Sequence[str] = (),
    ) -> Child:
        """Start a child, with the assignment's files and then `files` in its working folder.

        `imports` are the dotted names that its code imports. What is preloaded follows from those
        and the course alone, never from earlier children. `ours` are modules of this package that
        it needs, since a confined child may be unable to read them.
        """
        modules = [*preload.modules_for_student(imports), *ours]
        confined = self.isolation != "none"
        try:
            if not has_room(self.folder, self._room_mb):
                raise Fault(no_room(os.path.dirname(self.folder)))
            if confined:
                return self._spawn_confined(self._server_with(modules), files or {})
            return self._spawn_unconfined(modules, files or {})
        except OSError as error:
            raise Fault(f"A working folder could not be made in {self.folder}: {error}") from None

    def _start_fork_server(self) -> None:
        libraries_used = preload.modules_for_student(self.setup.imports)
        path = trusted_path([*self.setup.preload, *libraries_used])
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                python_command("autograder.sandbox.fork_server"),
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=confined_environment(path),
                start_new_session=True,
            )
        self._servers[()] = server = ServerLink(ours)
        modules = [*preload.modules_for_student(self.setup.preload), *self.setup.imports]
        server.tell(Greeting(self.setup, self.load_server, path, modules, self.folder))

    def _server_with(self, modules: list[str]) -> ServerLink:
        """The server that has just these modules besides the course's."""
        if not self._servers:
            raise Fault("The sandbox is closed.")
        first = self._servers[()]
        missing = tuple(name for name in modules if name not in first.ready.modules)
        if not missing:
            return first
        server = self._servers.pop(missing, None) or first.branch(list(missing))
        idle = [key for key, other in self._servers.items() if key and not other.running]
        for key in idle[:-_IDLE_BRANCHES]:
            self._servers.pop(key).close()
        self._servers[missing] = server
        return server

    def _spawn_confined(self, server: ServerLink, files: Mapping[str, bytes]) -> Child:
        resident, scratch = server.ready.resident, self._workspace.new_scratch()
        given = {name: f"{self.folder}/root/given/{name}" for name in self.setup.given}
        free = _furnish(scratch, given, files, link_large=True)
        (their_in, ours_out), (ours_in, their_out) = os.pipe(), os.pipe()
        reader, writer = open_pipes(ours_in, ours_out)
        try:
            server.tell(Fork(scratch), [their_in, their_out])
        finally:
            os.close(their_in)
            os.close(their_out)
        pid = server.hear()
        server.running += 1
        if reader.read(1) != b".":
            cause = reader.read().decode("utf-8") or "the child ended"
            server.end(pid, False)
            raise Fault(f"the sandbox could not be entered ({cause})")
        meter = Meter(pid, scratch, self.setup, free, resident)
        return Child(reader, writer, meter, partial(server.end, pid), confined=True)

    def _start_unconfined(self) -> subprocess.Popen[bytes]:
        scratch = self._workspace.new_scratch()
        process = subprocess.Popen(
            python_command("autograder.sandbox.unconfined"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=scratch,
            env=os.environ | FIXED,
        )
        self._unconfined[process] = scratch
        return process

    def _spawn_unconfined(self, modules: list[str], files: Mapping[str, bytes]) -> Child:
        process, self._spare = self._spare or self._start_unconfined(), None
        scratch = self._unconfined[process]

        def end(_: bool) -> int:
            self._unconfined.pop(process, None)
            return _end_unconfined(process, scratch)

        assert process.stdin and process.stdout
        path = [entry for entry in sys.path if os.path.isabs(entry)]
        greeting = Greeting(self.setup, self.load_server, path, modules, self.folder)
        with suppress(OSError):
            write_frame(process.stdin, pickle.dumps(greeting))
        if process.stdout.read(1) != b".":
            cause = process.stdout.read().decode("utf-8") or "Python could not be started."
            end(False)
            raise AutograderError(cause)
        pid = int.from_bytes(process.stdout.read(8))
        meter = Meter(pid, scratch, self.setup, _furnish(scratch, self.setup.given, files))
        return Child(process.stdout, process.stdin, meter, end, confined=False)


def _furnish(
    scratch: str, given: Mapping[str, str], files: Mapping[str, bytes], link_large: bool = False
) -> DiskUse:
    """Fill a working folder, and return what it holds, which does not count against the limit."""
    if not given and not files:
        return DiskUse(0, 0)
    lay_out(given, scratch, link_large)
    write_handed_in(files, scratch)
    return disk_use(scratch)


def _end_unconfined(process: subprocess.Popen[bytes], scratch: str) -> int:
    process.kill()
    status = process.wait()
    for stream in (process.stdin, process.stdout):
        with suppress(OSError):
            stream.close()  # type: ignore[union-attr]
    remove(scratch)
    return status
