"""The judge's side of the sandbox: start children, exchange frames with them, end them."""

import os
import pickle
import signal
import site
import socket
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, Self

from autograder.errors import AutograderError
from autograder.result import Isolation, Verdict
from autograder.sandbox import libraries, preload
from autograder.sandbox.control import Branch, End, Fork, Leave, Ready, Refused, receive, send
from autograder.sandbox.limits import DiskUse, Meter, disk_use
from autograder.sandbox.setup import Greeting, LoadServer, Setup
from autograder.sandbox.wire import Frame, WireError, read_frame, write_frame
from autograder.sandbox.workspace import Workspace, has_room, lay_out, remove, write_handed_in

ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_FIXED = ONE_THREAD | libraries.ENVIRONMENT | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
# Confined code can read neither the system's fonts nor its list of users.
_CONFINED = {"MPL_IGNORE_SYSTEM_FONTS": "1", "USER": "student"}
# glibc keeps freed memory and uses large pages, as each new page costs more than most checks' sums.
ALLOCATOR = {
    "GLIBC_TUNABLES": "glibc.malloc.arena_max=1:glibc.malloc.hugetlb=1:"
    "glibc.malloc.mmap_threshold=4194304:glibc.malloc.trim_threshold=16777216"
}
_PASSED_ON = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TMPDIR")
_IDLE_BRANCHES = 4  # fork servers kept for other sets of libraries, besides those in use
_ENOUGH_ROOM_MB = 32  # free in the temporary folder, for a child to be started


class Died(BaseException):
    """The child is gone. It is not an Exception, so that no test can swallow it."""

    def __init__(self, verdict: Verdict, text: str) -> None:
        super().__init__(text)
        self.verdict = verdict


class Fault(BaseException):
    """The machinery failed. It never becomes a student's zero."""


class NoSandbox(AutograderError):
    """This machine cannot confine student code."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"Student code cannot be confined here: {cause}. Use Linux 5.13 or later, WSL 2, "
            "or the project's Dockerfile. For code that you trust, pass --no-sandbox."
        )


def python_command(module: str) -> list[str]:
    """Runs a module's `main` from this copy of the package, never one in the current folder.

    The garbage collector is off until the module, its imports done, calls `settle`.
    """
    home = str(Path(__file__).parents[2])
    start = f"import gc, sys; gc.disable(); sys.path.append({home!r}); "
    start += f"from {module} import main; main()"
    return [sys.executable, "-P", "-c", start]


class Child:
    """One process that runs student code, and the pipes to it."""

    def __init__(
        self,
        reader: IO[bytes],
        writer: IO[bytes],
        meter: Meter,
        end: Callable[[bool], int],
        confined: bool,
    ) -> None:
        self.reader, self.writer, self.meter, self._end = reader, writer, meter, end
        self.alive, self.confined = True, confined
        self.traffic = 0  # bytes of requests and of arrays in replies

    def allow(self, seconds: float) -> None:
        """Start a new allowance of time."""
        self.meter.allow(seconds)

    def exchange(self, data: bytes = b"") -> Frame:
        """Send a frame, if there is one, and wait for the next. Raises Died."""
        meter = self.meter
        meter.exchanges += 1
        try:
            if data:
                write_frame(self.writer, data)
            reply = read_frame(self.reader, (meter.memory_mb << 20) // 4)
            self.traffic += len(data) + len(reply.arrays)
            return reply
        except WireError as error:
            raise self.broke_protocol(error) from None
        except (EOFError, OSError, ValueError):
            raise self._why_gone() from None
        finally:
            meter.exchanges += 1

    def confirm_room(self) -> None:
        """Raise Fault if the disk is full, since that may be why the child's code failed."""
        shared = os.path.dirname(self.meter.scratch)
        if not has_room(shared, 1):
            raise Fault(_no_room(shared))

    def broke_protocol(self, error: WireError) -> Died:
        """End a child that sent something forbidden, and return the error to raise."""
        self.close()
        return Died("crashed", f"Your code sent the grader {error}.")

    def _why_gone(self) -> Died:
        status, meter = self.close(want_status=True), self.meter
        if meter.exceeded == "time":
            return Died(
                "timeout",
                f"Your code was stopped after {meter.allowed:g} seconds. It may do far more work "
                "than the question needs, or have a loop that never ends.",
            )
        if meter.exceeded:
            return Died("over_limit", f"Your code used more than the {meter.exceeded} allowed.")
        if self.confined and status == -signal.SIGKILL:
            raise Fault("The sandbox was killed from outside. Is the machine out of memory?")
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Died("crashed", f"Your code ended the Python process ({how}).")

    def close(self, want_status: bool = False) -> int:
        """End the child. With `want_status`, give it a moment to exit, and return its status."""
        if not self.alive:
            return 0
        self.alive = False
        self.meter.stop()
        try:
            return self._end(want_status)
        except Exception as error:  # inside a test, it would pass for the student's failure
            raise Fault(f"The sandbox could not be cleaned up: {error!r}") from None
        finally:
            for stream in (self.writer, self.reader):
                with suppress(OSError):
                    stream.close()


class _Server:
    """The judge's end of one fork server."""

    def __init__(self, control: socket.socket) -> None:
        self.control = control
        self.running = 0  # children
        self.closed = False

    @cached_property
    def ready(self) -> Ready:
        """Wait until it has started."""
        answer = self.hear()
        if isinstance(answer, Refused):
            kind = NoSandbox if answer.cannot_confine else AutograderError
            raise kind(answer.reason)
        return answer

    def tell(self, request: object, descriptors: Sequence[int] = ()) -> None:
        try:
            send(self.control, request, descriptors)
        except OSError:
            raise Fault("The sandbox's fork server ended.") from None

    def hear(self) -> Any:
        try:
            return receive(self.control)[0]
        except OSError:
            raise Fault("The sandbox's fork server ended.") from None

    def branch(self, modules: list[str]) -> "_Server":
        """Fork a server that has these modules too."""
        ours, theirs = socket.socketpair()
        with theirs:
            self.tell(Branch(modules), [theirs.fileno()])
        return _Server(ours)

    def end(self, pid: int, want_status: bool) -> int:
        self.running -= 1
        if self.closed:
            return 0
        self.tell(End(pid, want_status))
        return self.hear() if want_status else 0

    def close(self) -> None:
        self.closed = True
        with suppress(OSError), self.control:
            send(self.control, Leave())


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
            raise AutograderError(_no_room(error.filename or "the temporary folder")) from None
        self.folder = self._workspace.folder  # private to the judge, and deleted at the end
        self._isolation: Isolation | None = None
        self._process: subprocess.Popen[bytes] | None = None  # the first fork server
        # By the modules that they add to the first one's, with the last one used at the end.
        self._servers: dict[tuple[str, ...], _Server] = {}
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

    def _stop_fork_servers(self) -> None:
        while self._servers:
            self._servers.popitem()[1].close()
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
                self._stop_fork_servers()
                self._isolation = "none"
        return self._isolation

    def _try_confinement(self) -> Isolation:
        if not has_room(self.folder, self._room_mb):
            raise AutograderError(_no_room(os.path.dirname(self.folder)))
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
        modules = [*preload.for_student(imports), *ours]
        confined = self.isolation != "none"
        try:
            if not has_room(self.folder, self._room_mb):
                raise Fault(_no_room(os.path.dirname(self.folder)))
            if confined:
                return self._spawn_confined(self._server_with(modules), files or {})
            return self._spawn_unconfined(modules, files or {})
        except OSError as error:
            raise Fault(f"A working folder could not be made in {self.folder}: {error}") from None

    def _start_fork_server(self) -> None:
        libraries_used = preload.for_student(self.setup.imports)
        path = _trusted_path([*self.setup.preload, *libraries_used])
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        environment |= {"PATH": os.defpath, "PYTHONPATH": os.pathsep.join(path)}
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                python_command("autograder.sandbox.fork_server"),
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=environment | _FIXED | _CONFINED | ALLOCATOR,
                start_new_session=True,
            )
        self._servers[()] = server = _Server(ours)
        modules = [*preload.for_student(self.setup.preload), *self.setup.imports]
        server.tell(Greeting(self.setup, self.load_server, path, modules, self.folder))

    def _server_with(self, modules: list[str]) -> _Server:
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

    def _spawn_confined(self, server: _Server, files: Mapping[str, bytes]) -> Child:
        resident, scratch = server.ready.resident, self._workspace.new_scratch()
        given = {name: f"{self.folder}/root/given/{name}" for name in self.setup.given}
        free = _furnish(scratch, given, files, link_large=True)
        (their_in, ours_out), (ours_in, their_out) = os.pipe(), os.pipe()
        reader, writer = open(ours_in, "rb"), open(ours_out, "wb")  # noqa: SIM115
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
            env=os.environ | _FIXED,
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


def _no_room(folder: str) -> str:
    return (
        f"There is too little room in {folder} to run student code. Free some space there, or set "
        "TMPDIR to a folder on another disk."
    )


def _end_unconfined(process: subprocess.Popen[bytes], scratch: str) -> int:
    process.kill()
    status = process.wait()
    for stream in (process.stdin, process.stdout):
        with suppress(OSError):
            stream.close()  # type: ignore[union-attr]
    remove(scratch)
    return status


def _trusted_path(modules: list[str]) -> list[str]:
    """The standard library and installed packages. An editable install puts the course itself on
    sys.path, so that list is never taken as it stands."""
    standard = sysconfig.get_path("stdlib")
    homes = {*site.getsitepackages(), site.getusersitepackages()}
    for package in {"numpy", "msgspec", *(name.partition(".")[0] for name in modules)}:
        spec = find_spec(package)  # wherever a module system put it
        if spec and spec.origin and spec.submodule_search_locations:
            homes.add(str(Path(spec.origin).parents[1]))
    return [
        entry
        for entry in dict.fromkeys(sys.path)
        if entry in homes or entry == standard or Path(entry).name == "lib-dynload"
    ]
