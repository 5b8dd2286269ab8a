"""Judge processes working in parallel. A judge that dies is replaced, and its task tried again.

Each process opens one engine, such as a Grader, and calls functions on it. Tasks and their results
travel as pickles, which is safe here because both ends are trusted.
"""

import os
import pickle
import queue
import subprocess
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from autograder.checks.spec import GradingSpec
from autograder.errors import AutograderError
from autograder.judges import worker
from autograder.remote.launch import load_server
from autograder.sandbox.client import ALLOCATOR, ONE_THREAD, Fault, Sandbox, python_command
from autograder.sandbox.setup import LoadServer

Engine = TypeVar("Engine")
Arguments = ParamSpec("Arguments")
T = TypeVar("T")

_STOPPED = "Grading was stopped."
_BACKGROUND = 10  # niceness


class JudgeFailed(AutograderError):
    """Two judges in a row failed on one task."""


def _cores() -> list[int]:
    """The cores that this process may use, where the system tells."""
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return []


def processors() -> int:
    """How many judges this machine can keep busy."""
    return len(_cores()) or os.cpu_count() or 1


@dataclass
class _Task:
    """A call that waits for a judge, and the future for its result."""

    call: worker.EngineCall
    future: Future[Any] = field(default_factory=Future)
    failed_once: bool = False


class _JudgeProcess:
    """The pool's end of one process that runs `worker.main`."""

    def __init__(self, core: int | None, background: bool) -> None:
        self.popen = subprocess.Popen(
            python_command(worker.__name__),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | ALLOCATOR | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"},
        )
        assert self.popen.stdin and self.popen.stdout
        self.writer, self.reader = self.popen.stdin, self.popen.stdout
        if core is not None:
            with suppress(OSError):
                os.sched_setaffinity(self.popen.pid, {core})
        if background:
            with suppress(AttributeError, OSError):
                os.setpriority(os.PRIO_PROCESS, self.popen.pid, _BACKGROUND)

    def send(self, message: object) -> None:
        with suppress(OSError, ValueError):  # `receive` reports it
            worker.send(self.writer, message)

    def receive(self) -> Any:
        """The value of the oldest task. Raises the AutograderError or Fault that it ended in."""
        try:
            value = pickle.load(self.reader)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise Fault("The judge's process ended unexpectedly.") from None
        if isinstance(value, AutograderError | Fault):
            raise value
        return value

    def stop(self) -> None:
        with suppress(OSError):
            self.writer.close()

    def close(self) -> None:
        self.stop()
        try:
            self.popen.wait(10)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            self.popen.wait()
        self.reader.close()


class Pool(Generic[Engine]):
    """Runs tasks on `jobs` copies of an engine. Use it as a context manager, from any thread.

    `sandbox` is True to insist on confinement, False for none, and None for the author's own
    code, which is confined where that is possible. In the `background`, the judges give way to
    other processes.
    """

    def __init__(
        self,
        open_engine: Callable[[GradingSpec, Sandbox], AbstractContextManager[Engine]],
        spec: GradingSpec,
        jobs: int | None,
        sandbox: bool | None,
        server: LoadServer = load_server,
        background: bool = False,
    ) -> None:
        self.spec = spec
        self.jobs = jobs or processors()
        self._background = background
        self._open_sandbox = partial(Sandbox, spec.setup, server, sandbox)
        self._open_engine = partial(open_engine, spec)
        self._tasks: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self._opened: list[Future[None]] = [Future() for _ in range(self.jobs)]
        self._processes: list[_JudgeProcess] = []
        self._threads: list[threading.Thread] = []
        self._closing = False

    def __enter__(self) -> Self:
        for number in range(self.jobs):
            self._processes.append(self._start(number))
            self._threads.append(threading.Thread(target=self._serve, args=(number,), daemon=True))
            self._threads[-1].start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        for process in self._processes:
            self._tasks.put(None)
            process.stop()
        for thread in self._threads:
            thread.join(15)

    def wait(self) -> None:
        """Wait until every engine is open. Raises AutograderError if one cannot be."""
        for opened in self._opened:
            opened.result()

    def call(
        self,
        function: Callable[Concatenate[Engine, Arguments], T],
        /,
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Future[T]:
        """Call `function(engine, ...)` in whichever process is free."""
        task = _Task(worker.EngineCall(function, arguments, keywords))
        self._tasks.put(task)
        return task.future

    def _start(self, number: int) -> _JudgeProcess:
        """Start a judge, held to one core if every core gets a judge.

        A judge and its sandbox take turns, which is quickest on one core. With fewer judges than
        cores none is held, so that two commands never crowd the same few.
        """
        cores = _cores()
        if len(cores) == self.jobs:
            return _JudgeProcess(cores[number], self._background)
        return _JudgeProcess(None, self._background)

    def _serve(self, number: int) -> None:
        """Feed one judge, and those that replace it, until the pool closes."""
        sent: deque[_Task] = deque()
        try:
            while not self._closing:
                process = self._processes[number]
                process.send(self._open_sandbox)
                process.send(self._open_engine)
                process.receive()
                if not self._opened[number].done():
                    self._opened[number].set_result(None)
                try:
                    self._work(process, sent)
                except Fault as fault:
                    process.close()
                    self._try_again(sent, fault)
                    if not self._closing:
                        self._processes[number] = self._start(number)
            raise AutograderError(_STOPPED)
        except (AutograderError, Fault, OSError) as error:
            self._processes[number].close()
            self._refuse_everything(number, sent, AutograderError(str(error)))

    def _work(self, process: _JudgeProcess, sent: deque[_Task]) -> None:
        while True:
            # With a queue waiting, send one task ahead so that the judge never idles.
            while not sent or (len(sent) < 2 and self._tasks.qsize() >= self.jobs):
                try:
                    task = self._tasks.get(block=not sent)
                except queue.Empty:
                    break
                if task is None:
                    raise AutograderError(_STOPPED)
                if task.future.running() or task.future.set_running_or_notify_cancel():
                    sent.append(task)
                    process.send(task.call)
            value = process.receive()
            sent.popleft().future.set_result(value)

    def _try_again(self, sent: deque[_Task], fault: Fault) -> None:
        """Queue a dead judge's tasks again. Only the one that it was running uses up its retry."""
        if sent[0].failed_once:
            sent.popleft().future.set_exception(JudgeFailed(str(fault)))
        else:
            sent[0].failed_once = True
        while sent:
            self._tasks.put(sent.popleft())

    def _refuse_everything(self, number: int, sent: deque[_Task], error: AutograderError) -> None:
        if not self._opened[number].done():
            self._opened[number].set_exception(error)
        while sent:
            sent.popleft().future.set_exception(error)
        while not (self._closing and self._tasks.empty()):
            task = self._tasks.get()
            if task is None:
                break
            if not task.future.cancelled():
                task.future.set_exception(error)
