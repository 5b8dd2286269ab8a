"""The fork server: imports the course's packages once, then forks a child per submission.

It never sees a submission, a test or a seed: each child talks to the judge through its own pipes.
For students who import more libraries it forks a branch, which is a server that has those too.
When the judge goes away, for whatever reason, it ends the children and removes their files.
"""

import os
import signal
import socket
import sys
import time
from contextlib import suppress
from typing import NamedTuple, NoReturn

from autograder.errors import AutograderError
from autograder.sandbox import preload
from autograder.sandbox.control import Branch, End, Fork, Refused, ServerReady, receive, send
from autograder.sandbox.setup import Greeting, Serve, get_ready, settle, work_in
from autograder.sandbox.wire import open_pipes
from autograder.sandbox.workspace import lay_out, remove

_EXIT_SECONDS = 1  # between closing its pipe and being gone
_FIRST_USER, _USERS = 20_000, 40_000  # within the 65,536 ids that a container usually has


class _Running(NamedTuple):
    """A child that has been forked and not yet ended."""

    scratch: str
    slot: int  # no two running children have the same, and so the same user id


class ForkServer:
    """Answers one judge's requests to fork and end confined children."""

    def __init__(self, greeting: Greeting, serve: Serve, control: socket.socket) -> None:
        from autograder.sandbox.confine import Confinement

        self.serve, self.control = serve, control
        setup, root = greeting.setup, f"{greeting.folder}/root"
        os.mkdir(f"{root}/given")
        lay_out(setup.given, f"{root}/given")
        self.confinement = Confinement(root, setup.keep_out, setup.memory_mb, setup.disk_mb)
        self.children: dict[int, _Running] = {}
        self.branches: list[int] = []
        self.mapped = 0  # bytes of address space that each child starts with
        with suppress(OSError), open("/proc/self/oom_score_adj", "wb") as file:
            file.write(b"1000")  # if memory runs out, the kernel takes a child, not a judge

    def run(self) -> None:
        """Answer the judge until it says Leave. Raises ConnectionError at the end of input."""
        try:
            self._announce()
            while self._answer(*receive(self.control)):
                pass
        finally:
            for pid in list(self.children):
                self._end(pid)
            for pid in self.branches:  # waiting adds their CPU time to this process's
                os.waitpid(pid, 0)

    def _announce(self) -> None:
        preload.warm_up()
        settle()
        with open("/proc/self/statm", "rb") as statm:
            pages = statm.read().split()
        page = os.sysconf("SC_PAGESIZE")
        self.mapped = int(pages[0]) * page
        ready = ServerReady(
            self.confinement.isolation, int(pages[1]) * page, frozenset(sys.modules)
        )
        send(self.control, ready)

    def _answer(self, request: object, descriptors: list[int]) -> bool:
        match request:
            case Fork(scratch):
                send(self.control, self._fork(scratch, *descriptors))
            case End(pid, True):
                send(self.control, self._end(pid, _EXIT_SECONDS))
            case End(pid, False):
                self._end(pid)
            case Branch(modules):
                self._branch(modules, *descriptors)
            case _:
                return False
        for descriptor in descriptors:
            os.close(descriptor)
        return True

    def _branch(self, modules: list[str], control: int) -> None:
        self.branches = [pid for pid in self.branches if not os.waitpid(pid, os.WNOHANG)[0]]
        pid = os.fork()
        if pid:
            self.branches.append(pid)
            return
        try:
            os.dup2(control, self.control.fileno())
            os.close(control)
            self.children, self.branches = {}, []
            preload.import_quietly(modules)
            self.run()
        finally:
            os._exit(0)

    def _fork(self, scratch: str, incoming: int, outgoing: int) -> int:
        taken = {child.slot for child in self.children.values()}
        slot = min(set(range(len(taken) + 1)) - taken)
        user = _FIRST_USER + (os.getpid() * 4 + slot) % _USERS
        pid = os.fork()
        if pid == 0:
            self._become_child(scratch, user, incoming, outgoing)
        self.children[pid] = _Running(scratch, slot)
        return pid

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
            self.serve(*open_pipes(3, 4))
        finally:
            os._exit(1)

    def _end(self, pid: int, patience: float = 0) -> int:
        """End a child, and return its exit status, or 0 if it had to be killed here."""
        deadline = time.monotonic() + patience
        ended, status = os.waitpid(pid, os.WNOHANG)
        while not ended and time.monotonic() < deadline:
            time.sleep(0.002)
            ended, status = os.waitpid(pid, os.WNOHANG)
        if not ended:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        remove(self.children.pop(pid).scratch)
        return os.waitstatus_to_exitcode(status)


def main() -> None:
    """Standard input is a socket to the judge; standard output is the null device."""
    os.umask(0o022)
    for descriptor in (3, 4):  # a child's pipes go here, so no library's file may
        os.dup2(1, descriptor)
    control = socket.socket(fileno=0)
    with suppress(ConnectionError):
        greeting, _ = receive(control)
        try:
            _serve_judge(greeting, control)
        except ConnectionError:
            remove(greeting.folder)
    os._exit(0)  # the judge is waiting, and unloading numpy takes a while


def _serve_judge(greeting: Greeting, control: socket.socket) -> None:
    work_in(f"{greeting.folder}/cache")
    try:
        serve = get_ready(greeting)
    except AutograderError as error:
        return send(control, Refused(str(error), cannot_confine=False))
    try:
        server = ForkServer(greeting, serve, control)
    except (AutograderError, ImportError) as error:
        return send(control, Refused(str(error), cannot_confine=True))
    except OSError as error:
        reason = f"The sandbox could not be laid out in {greeting.folder}: {error}"
        return send(control, Refused(reason, cannot_confine=False))
    return server.run()
