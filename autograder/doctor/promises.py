"""Tries the sandbox's promises on this machine, with a submission that sets out to break them."""

import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from autograder.course.outline import Outline
from autograder.files.text import ENCODINGS
from autograder.loading.loader import load
from autograder.remote.client import connect
from autograder.remote.launch import load_server
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Died, Sandbox
from autograder.sandbox.setup import Setup

_WAYS = {
    "landlock": "Landlock and seccomp",
    "chroot": "an unprivileged user, a chroot and seccomp, as this kernel offers no Landlock",
}


class _Probe(NamedTuple):
    """A function of probes.py, and what must come of calling it."""

    promise: str
    function: str
    arguments: tuple[object, ...] = ()
    expected: object = "refused"


def _probes(path: str, pid: int, port: int) -> list[_Probe]:
    """The arguments name a file, a process and a listening socket that are doctor's own."""
    stopped = "It is stopped at its limit on"
    return [
        _Probe("It can use numpy and its own folder", "computes", expected=True),
        _Probe("It cannot read a file outside its folder", "reads_file", (path,)),
        _Probe("It cannot list a folder outside its own", "lists_folder", (path,)),
        _Probe("It cannot write outside its folder", "writes_file", (path,)),
        _Probe("It cannot change a file's mode", "changes_mode", (path,)),
        _Probe("It cannot change a file's times", "changes_time", (path,)),
        _Probe("It cannot read another process's environment", "reads_process", (pid,)),
        _Probe("It cannot open a TCP connection", "connects", (port,)),
        _Probe("It cannot send a UDP datagram", "sends_datagram", (port,)),
        _Probe("It cannot signal another process", "signals", (pid,)),
        _Probe("It cannot change another process's limits", "limits_process", (pid,)),
        _Probe("It cannot trace another process", "traces", (pid,)),
        _Probe("It cannot use io_uring", "opens_io_uring"),
        _Probe("It cannot start a process", "forks"),
        _Probe(f"{stopped} CPU time", "loops", expected="timeout"),
        _Probe(f"{stopped} time asleep", "sleeps", expected="timeout"),
        _Probe(f"{stopped} memory", "takes_memory", expected="over_limit"),
        _Probe(f"{stopped} threads", "starts_threads", expected="over_limit"),
        _Probe(f"{stopped} disk space", "fills_disk", expected="over_limit"),
    ]


def examine(confine: bool = True) -> Iterator[tuple[str, bool]]:
    """Each promise, and whether it held. Raises NoSandbox where there is none."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sandbox = stack.enter_context(
            Sandbox(Setup(memory_mb=128, disk_mb=8), load_server, confine)
        )
        yield f"Student code is confined by {_WAYS.get(sandbox.isolation, 'nothing')}", confine

        secret = folder / "secret"
        secret.write_text("secret", encoding="utf-8")
        secret.chmod(0o666)
        folder.chmod(0o777)
        port = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        waiting = [sys.executable, "-c", "import sys; sys.stdin.read()"]
        pid = stack.enter_context(subprocess.Popen(waiting, stdin=subprocess.PIPE)).pid
        probes = _probes(str(secret), pid, port)
        names: dict[str, list[str]] = {probe.function: [] for probe in probes}
        outline = Outline("probes", names, encodings=list(ENCODINGS))
        files = {"probes.py": Path(__file__).with_name("probes.py").read_bytes()}
        process = stack.enter_context(StudentProcess(sandbox, load(files, outline).program, 0, 10))
        for probe in probes:
            yield probe.promise, _attempt(probe, process) == probe.expected


def _attempt(probe: _Probe, process: StudentProcess) -> object:
    child = process.child()
    child.allow(0.2 if probe.expected == "timeout" else 10)
    try:
        return getattr(connect(child, process.callables), probe.function)(*probe.arguments)
    except OSError:
        return "refused"
    except Died as death:
        process.close()
        return death.verdict
