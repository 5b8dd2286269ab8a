"""The judge's side of the sandbox: start children, exchange frames with them, end them."""

import os
import pickle
import signal
import site
import socket
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Self

import msgspec

from autograder.errors import AutograderError
from autograder.result import Isolation, Verdict
from autograder.sandbox.limits import Meter
from autograder.sandbox.setup import LoadServer, Setup
from autograder.sandbox.wire import Frame, WireError, read_frame, write_frame

ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_FIXED = ONE_THREAD | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "MPLBACKEND": "Agg"}
# glibc keeps freed memory and uses large pages, as each new page costs more than most checks' sums.
ALLOCATOR = {
    "GLIBC_TUNABLES": "glibc.malloc.arena_max=1:glibc.malloc.hugetlb=1:"
    "glibc.malloc.mmap_threshold=4194304:glibc.malloc.trim_threshold=16777216"
}
_PASSED_ON = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TMPDIR")


class Died(BaseException):
    """The child is gone. It is not an Exception, so that no test can swallow it."""

    def __init__(self, verdict: Verdict, text: str) -> None:
        super().__init__(text)
        self.verdict = verdict


class Fault(BaseException):
    """The machinery failed. It never becomes a student's zero."""


class NoSandbox(AutograderError):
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

    def broke_protocol(self, error: WireError) -> Died:
        self.close()
        return Died("crashed", f"Your code sent the grader {error}.")

    def _why_gone(self) -> Died:
        status, meter = self.close(want_status=True), self.meter
        if meter.exceeded == "time":
            return Died(
                "timeout",
                f"Your code was stopped after {meter.allowed:g} seconds. "
                "Look for a loop that never ends.",
            )
        if meter.exceeded:
            return Died("over_limit", f"Your code used more than the {meter.exceeded} allowed.")
        if self.confined and status == -signal.SIGKILL:
            raise Fault("The sandbox was killed from outside. Is the machine out of memory?")
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Died("crashed", f"Your code ended the Python process ({how}).")

    def close(self, want_status: bool = False) -> int:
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


class Sandbox:
    """Starts children. `confine` is True to insist, False for none, None for trusted code.

    The fork server boots in the background; the first `spawn` or `isolation` waits for it.
    """

    def __init__(self, setup: Setup, load_server: LoadServer, confine: bool | None = True) -> None:
        self.setup, self.load_server, self._insist = setup, load_server, confine
        self._isolation: Isolation | None = None
        self._fork_server: subprocess.Popen[bytes] | None = None
        self._unconfined: dict[subprocess.Popen[bytes], tempfile.TemporaryDirectory[str]] = {}
        self._spare: subprocess.Popen[bytes] | None = None
        if confine is not False and sys.platform == "linux" and hasattr(os, "fork"):
            self._start_fork_server()
        elif confine:
            raise NoSandbox("this is not Linux")
        else:
            self._isolation, self._spare = "none", self._start_unconfined()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._fork_server:
            server, self._fork_server = self._fork_server, None
            self._control.shutdown(socket.SHUT_RDWR)
            server.wait()
            self._answers.close()
            self._control.close()
        while self._unconfined:
            _end_unconfined(*self._unconfined.popitem())

    @property
    def isolation(self) -> Isolation:
        if self._isolation is None:
            try:
                outcome, text = self._hear()
            except Fault:
                outcome, text = "unavailable", "the sandbox's process did not start"
            if outcome == "failed":
                raise AutograderError(text)
            try:
                if outcome == "unavailable":
                    raise NoSandbox(text)
                self._isolation = text
                self._spawn_confined(NoSandbox).close()
            except NoSandbox:
                self._isolation = None
                self.close()
                if self._insist:
                    raise
                self._isolation = "none"
        return self._isolation or "none"

    def spawn(self) -> Child:
        if self.isolation == "none":
            return self._spawn_unconfined()
        return self._spawn_confined(Fault)

    def _greeting(self, path: list[str]) -> bytes:
        data = pickle.dumps((self.setup, self.load_server, path))
        return len(data).to_bytes(8) + data

    def _start_fork_server(self) -> None:
        path = _trusted_path(self.setup.preload)
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        environment |= {"PATH": os.defpath, "PYTHONPATH": os.pathsep.join(path)}
        self._control, theirs = socket.socketpair()
        with theirs:
            self._fork_server = subprocess.Popen(
                python_command("autograder.sandbox.fork_server"),
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=environment | _FIXED | ALLOCATOR,
                start_new_session=True,
            )
        self._answers = self._control.makefile("rb")
        self._control.sendall(self._greeting(path))

    def _hear(self) -> list:
        try:
            return msgspec.json.decode(self._answers.readline())
        except (OSError, ValueError, msgspec.DecodeError):
            raise Fault("The sandbox's fork server ended.") from None

    def _tell(self, request: bytes, pipes: list[int]) -> None:
        try:
            if pipes:
                socket.send_fds(self._control, [request], pipes)
            else:
                self._control.send(request)
        except OSError:
            raise Fault("The sandbox's fork server ended.") from None

    def _spawn_confined(self, failure: Callable[[str], BaseException]) -> Child:
        (their_in, ours_out), (ours_in, their_out) = os.pipe(), os.pipe()
        reader, writer = open(ours_in, "rb"), open(ours_out, "wb")  # noqa: SIM115
        try:
            self._tell(bytes(9), [their_in, their_out])
        finally:
            os.close(their_in)
            os.close(their_out)
        pid, scratch = self._hear()

        def end(want_status: bool) -> int:
            if self._fork_server is None:
                return 0
            self._tell((b"?" if want_status else b"-") + pid.to_bytes(8), [])
            return self._hear()[0] if want_status else 0

        if reader.read(1) != b".":
            cause = reader.read().decode("utf-8") or "the child ended"
            end(False)
            raise failure(f"the sandbox could not be entered ({cause})")
        return Child(reader, writer, Meter(pid, scratch, self.setup), end, confined=True)

    def _start_unconfined(self) -> subprocess.Popen[bytes]:
        scratch = tempfile.TemporaryDirectory(prefix="autograder-", ignore_cleanup_errors=True)
        process = subprocess.Popen(
            python_command("autograder.sandbox.unconfined"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=scratch.name,
            env=os.environ | _FIXED,
        )
        self._unconfined[process] = scratch
        return process

    def _spawn_unconfined(self) -> Child:
        process, self._spare = self._spare or self._start_unconfined(), None
        scratch = self._unconfined[process]

        def end(_: bool) -> int:
            self._unconfined.pop(process, None)
            return _end_unconfined(process, scratch)

        assert process.stdin and process.stdout
        with suppress(OSError):
            write_frame(process.stdin, self._greeting([p for p in sys.path if os.path.isabs(p)]))
        if process.stdout.read(1) != b".":
            cause = process.stdout.read().decode("utf-8") or "Python could not be started."
            end(False)
            raise AutograderError(cause)
        meter = Meter(int.from_bytes(process.stdout.read(8)), scratch.name, self.setup)
        return Child(process.stdout, process.stdin, meter, end, confined=False)


def _end_unconfined(
    process: subprocess.Popen[bytes], scratch: tempfile.TemporaryDirectory[str]
) -> int:
    process.kill()
    status = process.wait()
    for stream in (process.stdin, process.stdout):
        with suppress(OSError):
            stream.close()  # type: ignore[union-attr]
    scratch.cleanup()
    return status


def _trusted_path(preload: list[str]) -> list[str]:
    """The standard library and installed packages. An editable install puts the course itself on
    sys.path, so that list is never taken as it stands."""
    standard = sysconfig.get_path("stdlib")
    homes = {*site.getsitepackages(), site.getusersitepackages()}
    for package in ("numpy", "msgspec", *preload):  # wherever a module system put them
        spec = find_spec(package.partition(".")[0])
        if spec and spec.origin and spec.submodule_search_locations:
            homes.add(str(Path(spec.origin).parents[1]))
    return [
        entry
        for entry in dict.fromkeys(sys.path)
        if entry in homes or entry == standard or Path(entry).name == "lib-dynload"
    ]
