"""Judges working in parallel, each in a process of its own. A judge that dies is replaced."""

import os
import queue
import subprocess
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import msgspec
from msgspec.structs import replace

from autograder.checks.spec import GradingSpec, spec_of
from autograder.course.config import QuestionConfig
from autograder.course.layout import Assignment, ungraded
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.result import Result
from autograder.sandbox.client import ALLOCATOR, ONE_THREAD, Fault, python_command
from autograder.sandbox.wire import frame, read_frame, write_frame

T = TypeVar("T")
NATIVE = "autograder.grading.grader:open_grader"
_IMPORTED, _CELLS = (
    "autograder.interop.notebook_tests.grader:open_imported_grader",
    "autograder.interop.notebook_tests.cells",
)
_AHEAD = 256  # results held back while an earlier student's loop runs out its time
_REPLY = msgspec.msgpack.Decoder(tuple[str, msgspec.Raw])


def _cores() -> list[int]:
    """Those that this process may use, where the system tells."""
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def processors() -> int:
    return len(_cores()) or os.cpu_count() or 1


@dataclass
class _Task:
    method: str
    arguments: tuple[Any, ...]
    returns: Any
    future: Future[Any] = field(default_factory=Future)
    retried: bool = False


class _Process:
    def __init__(self, opening: bytes, core: int | None) -> None:
        self.popen = subprocess.Popen(
            python_command("autograder.grading.worker"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | ALLOCATOR | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"},
        )
        if core is not None:
            with suppress(OSError):
                os.sched_setaffinity(self.popen.pid, {core})
        self._opening = opening

    def open(self) -> None:
        self._write(self._opening)
        self.receive(str)

    def _write(self, data: bytes) -> None:
        with suppress(OSError, ValueError):  # `receive` reports it
            write_frame(self.popen.stdin, data)  # type: ignore[arg-type]

    def send(self, method: str, *arguments: Any) -> None:
        self._write(frame((method, arguments)))

    def receive(self, returns: Any) -> Any:
        try:
            outcome, value = _REPLY.decode(read_frame(self.popen.stdout).body)  # type: ignore[arg-type]
        except (EOFError, OSError, ValueError):
            raise Fault("The judge's process ended unexpectedly.") from None
        if outcome == "done":
            return msgspec.msgpack.decode(value, type=returns)
        raise (AutograderError if outcome == "refused" else Fault)(msgspec.msgpack.decode(value))

    def stop(self) -> None:
        with suppress(OSError):
            self.popen.stdin.close()  # type: ignore[union-attr]

    def close(self) -> None:
        self.stop()
        try:
            self.popen.wait(10)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            self.popen.wait()
        self.popen.stdout.close()  # type: ignore[union-attr]


class Judges:
    """Grades submissions to one assignment. Use it as a context manager, from any thread.

    `sandbox` is True to insist on confinement, False for none, and None for the author's own
    code, which is confined where that is possible.
    """

    def __init__(
        self,
        assignment: Assignment | GradingSpec,
        jobs: int | None = None,
        sandbox: bool | None = True,
        engine: str = NATIVE,
    ) -> None:
        self.spec = assignment if isinstance(assignment, GradingSpec) else spec_of(assignment)
        self.jobs = jobs or processors()
        if not self.spec.reference:  # imported: its tests run inside the sandbox
            engine = _IMPORTED
            self.spec = replace(self.spec, setup=replace(self.spec.setup, entry=_CELLS))
        self._opening = frame((engine, self.spec, sandbox))
        self._tasks: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self._opened: list[Future[None]] = [Future() for _ in range(self.jobs)]
        self._processes: list[_Process] = []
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

    def _start(self, number: int) -> _Process:
        """A judge and its sandbox take turns, which is quickest on one core. They are held to one
        only when every core gets a judge, so that two commands never crowd the same few."""
        cores = _cores()
        return _Process(self._opening, cores[number] if len(cores) == self.jobs else None)

    def wait(self) -> None:
        """Wait until the reference has passed. Raises AutograderError if it does not."""
        for opened in self._opened:
            opened.result()

    def call(self, method: str, *arguments: Any, returns: Any = Any) -> Future[Any]:
        """Call a method of the engine in whichever process is free."""
        task = _Task(method, arguments, returns)
        self._tasks.put(task)
        return task.future

    def submit(self, student: str, files: Files) -> Future[Result]:
        return self.call("grade", student, files, returns=Result)

    def grade(self, items: Iterable[tuple[T, str, Files]]) -> Iterator[tuple[T, Result]]:
        """Results in the order of `items`, which are (tag, student, files) and are read lazily."""
        return in_order(self.submit, items, 16 * self.jobs)

    def _serve(self, number: int) -> None:
        running: deque[_Task] = deque()
        try:
            while not self._closing:
                process = self._processes[number]
                process.open()
                if not self._opened[number].done():
                    self._opened[number].set_result(None)
                try:
                    self._work(process, running)
                except Fault as fault:
                    process.close()
                    self._blame(running, fault)
                    if not self._closing:
                        self._processes[number] = self._start(number)
            raise AutograderError("Grading was stopped.")
        except (AutograderError, Fault, OSError) as error:
            refusal = AutograderError(str(error))
            self._processes[number].close()
            if not self._opened[number].done():
                self._opened[number].set_exception(refusal)
            while running or not (self._closing and self._tasks.empty()):
                task = running.popleft() if running else self._tasks.get()
                if task is None:
                    break
                task.future.set_exception(refusal)

    def _work(self, process: _Process, running: deque[_Task]) -> None:
        while True:
            # With a queue waiting, send one task ahead so that the judge never idles.
            while not running or (len(running) < 2 and self._tasks.qsize() >= self.jobs):
                try:
                    task = self._tasks.get(block=not running)
                except queue.Empty:
                    break
                if task is None:
                    raise AutograderError("Grading was stopped.")
                if task.retried or task.future.set_running_or_notify_cancel():
                    running.append(task)
                    process.send(task.method, *task.arguments)
            value = process.receive(running[0].returns)
            running.popleft().future.set_result(value)

    def _blame(self, running: deque[_Task], fault: Fault) -> None:
        """The task in hand gets one more try. After that it is a grader fault, never a zero."""
        if running[0].retried:
            task = running.popleft()
            if task.method == "grade":
                task.future.set_result(
                    grader_fault(self.spec.questions, task.arguments[0], str(fault))
                )
            else:
                task.future.set_exception(AutograderError(str(fault)))
        while running:
            task = running.popleft()
            task.retried = True
            self._tasks.put(task)


def grader_fault(questions: dict[str, QuestionConfig], student: str, cause: str) -> Result:
    reason = "The grader itself failed. That is not your fault, and staff have been shown it."
    return replace(ungraded(questions, student, "grader_fault", reason), flags=[cause])


def in_order(
    submit: Any, items: Iterable[tuple[T, str, Files]], at_once: int
) -> Iterator[tuple[T, Result]]:
    pending: deque[tuple[T, Future[Result]]] = deque()
    slots = threading.Semaphore(at_once)
    for tag, student, files in items:
        slots.acquire()
        future = submit(student, files)
        future.add_done_callback(lambda _: slots.release())
        pending.append((tag, future))
        while pending and (pending[0][1].done() or len(pending) > _AHEAD + at_once):
            done, future = pending.popleft()
            yield done, future.result()
    while pending:
        done, future = pending.popleft()
        yield done, future.result()
