"""Tries the sandbox's promises on this machine, with a submission that sets out to break them."""

import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from autograder.course.outline import Outline
from autograder.files.text import ENCODINGS
from autograder.loading.loader import load
from autograder.remote.argument_sync import Edits
from autograder.remote.client import Connection
from autograder.remote.launch import load_server
from autograder.remote.messages import Begin
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Died, Sandbox
from autograder.sandbox.setup import Setup

_WAYS = {
    "landlock": "Landlock and seccomp",
    "chroot": "an unprivileged user, a chroot and seccomp, as this kernel offers no Landlock",
}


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
        path = str(secret)
        refused: dict[str, tuple[object, ...]] = {
            "read a file outside its folder": ("reads_file", path),
            "list a folder outside its own": ("lists_folder", path),
            "write outside its folder": ("writes_file", path),
            "change a file's mode": ("changes_mode", path),
            "change a file's times": ("changes_time", path),
            "read another process's environment": ("reads_process", pid),
            "open a TCP connection": ("connects", port),
            "send a UDP datagram": ("sends_datagram", port),
            "signal another process": ("signals", pid),
            "change another process's limits": ("limits_process", pid),
            "trace another process": ("traces", pid),
            "use io_uring": ("opens_io_uring",),
            "start a process": ("forks",),
        }
        stopped = {
            "CPU time": ("loops", "timeout"),
            "time asleep": ("sleeps", "timeout"),
            "memory": ("takes_memory", "over_limit"),
            "threads": ("starts_threads", "over_limit"),
            "disk space": ("fills_disk", "over_limit"),
        }
        names = ["computes", *(str(probe[0]) for probe in (*refused.values(), *stopped.values()))]
        outline = Outline("probes", {name: [] for name in names}, encodings=list(ENCODINGS))
        files = {"probes.py": Path(__file__).with_name("probes.py").read_bytes()}
        process = stack.enter_context(StudentProcess(sandbox, load(files, outline).program, 0, 10))

        def attempt(name: object, *arguments: object, seconds: float = 10) -> object:
            child = process.child()
            child.allow(seconds)
            connection = Connection(child.exchange, process.callables, Begin(0), Edits(), 128)
            try:
                return getattr(connection.module, str(name))(*arguments)
            except OSError:
                return "refused"
            except Died as death:
                process.close()
                return death.verdict

        yield "It can use numpy and its own folder", attempt("computes") is True
        for action, probe in refused.items():
            yield f"It cannot {action}", attempt(*probe) == "refused"
        for limit, (name, verdict) in stopped.items():
            seconds = 0.2 if verdict == "timeout" else 2
            yield (
                f"It is stopped at its limit on {limit}",
                attempt(name, seconds=seconds) == verdict,
            )
