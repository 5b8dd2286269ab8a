"""The fork server: imports the course's packages once, then forks a child per submission.

It never sees a submission, a test or a seed: each child talks to the judge through its own pipes.
When the judge goes away, for whatever reason, it ends the children and removes their files.
"""

import os
import pickle
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import NoReturn

import msgspec

from autograder.errors import AutograderError
from autograder.sandbox.setup import Serve, Setup, get_ready, lay_out, settle, work_in

_EXIT_SECONDS = 1  # between closing its pipe and being gone
_FIRST_USER, _USERS = 20_000, 40_000  # within the 65,536 ids that a container usually has


class ForkServer:
    def __init__(self, setup: Setup, serve: Serve, root: str) -> None:
        from autograder.sandbox.confine import Confinement

        self.serve, self.root = serve, root
        os.makedirs(f"{root}/given")
        os.mkdir(f"{root}/scratch", 0o711)
        lay_out(setup.given, f"{root}/given")
        self.given = {name: f"{root}/given/{name}" for name in setup.given}
        self.confinement = Confinement(root, setup.keep_out, setup.memory_mb, setup.disk_mb)
        self.children: dict[int, tuple[str, int]] = {}
        self.started = 0
        with suppress(OSError), open("/proc/self/oom_score_adj", "wb") as file:
            file.write(b"1000")  # if memory runs out, the kernel takes a child, not a judge
        with open("/proc/self/statm", "rb") as statm:
            self.mapped = int(statm.read().split()[0]) * os.sysconf("SC_PAGESIZE")

    def fork(self, incoming: int, outgoing: int) -> tuple[int, str]:
        self.started += 1
        scratch = f"{self.root}/scratch/{self.started}"
        os.mkdir(scratch, 0o700)
        lay_out(self.given, scratch, self.confinement.visible)
        slot = min(set(range(len(self.children) + 1)) - {s for _, s in self.children.values()})
        user = _FIRST_USER + (os.getpid() * 4 + slot) % _USERS
        if (pid := os.fork()) == 0:
            self._become_child(scratch, user, incoming, outgoing)
        self.children[pid] = scratch, slot
        return pid, scratch

    def _become_child(self, scratch: str, user: int, incoming: int, outgoing: int) -> NoReturn:
        try:
            try:
                self.confinement.enter(scratch, user, self.mapped)
            except Exception as error:
                os.write(outgoing, f"!{error}".encode())
                raise
            os.dup2(1, 0)
            os.dup2(1, 2)
            os.dup2(incoming, 3)
            os.dup2(outgoing, 4)
            os.closerange(5, 1024)
            work_in(self.confinement.visible(scratch))
            os.write(4, b".")
            self.serve(open(3, "rb"), open(4, "wb"))  # noqa: SIM115
        finally:
            os._exit(1)

    def end(self, pid: int, patience: float = 0) -> int:
        """Its exit status, or 0 if it had to be killed here."""
        deadline = time.monotonic() + patience
        while not (ended := os.waitpid(pid, os.WNOHANG))[0] and time.monotonic() < deadline:
            time.sleep(0.002)
        if not ended[0]:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        _remove(self.children.pop(pid)[0])
        return os.waitstatus_to_exitcode(ended[1])


def _remove(folder: str) -> None:
    try:
        os.rmdir(folder)
    except OSError:
        try:
            shutil.rmtree(folder)
        except (OSError, RecursionError):  # folders with no permissions, or thousands deep
            subprocess.run(["chmod", "-R", "u+rwx", folder], check=False)
            subprocess.run(["rm", "-rf", folder], check=False)


def main() -> None:
    """Standard input is a socket to the judge; standard output is the null device."""
    _serve_judge()
    os._exit(0)  # the judge is waiting, and unloading numpy takes a while


def _serve_judge() -> None:
    control = socket.socket(fileno=0)
    size = int.from_bytes(control.recv(8, socket.MSG_WAITALL))
    setup, load_server, path = pickle.loads(control.recv(size, socket.MSG_WAITALL))

    def say(*message: object) -> None:
        control.sendall(msgspec.json.encode(message) + b"\n")

    os.umask(0o022)
    workspace, server = tempfile.mkdtemp(prefix="autograder-"), None
    try:
        os.environ["MPLCONFIGDIR"] = workspace
        try:
            serve = get_ready(setup, load_server, path)
        except AutograderError as error:
            return say("failed", str(error))
        try:
            server = ForkServer(setup, serve, f"{workspace}/root")
        except (AutograderError, ImportError) as error:
            return say("unavailable", str(error))
        settle()
        say("ready", server.confinement.isolation)
        while True:
            request, pipes, _, _ = socket.recv_fds(control, 9, 2)
            if not request:
                return None
            if pipes:
                say(*server.fork(*pipes))
                for pipe in pipes:
                    os.close(pipe)
            elif request.startswith(b"?"):
                say(server.end(int.from_bytes(request[1:]), _EXIT_SECONDS))
            else:
                server.end(int.from_bytes(request[1:]))
    except ConnectionError:
        return None
    finally:
        for pid in list(server.children if server else ()):
            server.end(pid)  # type: ignore[union-attr]
        _remove(workspace)
