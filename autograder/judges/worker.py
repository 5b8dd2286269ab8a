"""A judge's process: opens one engine, then runs the pool's tasks on it until its input ends."""

import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NamedTuple

from autograder.errors import AutograderError
from autograder.sandbox.client import Fault, Sandbox
from autograder.sandbox.setup import settle

_leaving = threading.Lock()


class EngineCall(NamedTuple):
    """A task: a function to call with the judge's engine, and then these arguments."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


def send(stream: IO[bytes], message: object) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def main() -> None:
    """Read how to open the sandbox, then how to open the engine, then tasks."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the pool ends us, by closing our input
    incoming, outgoing = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    with suppress(AttributeError, OSError):  # a process that is woken waits for its waker to sleep
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    sandbox = None
    try:
        sandbox = pickle.load(incoming)()  # it boots while the engine imports pytest
        open_engine = pickle.load(incoming)
        calls: queue.SimpleQueue[EngineCall] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(incoming, calls, sandbox), daemon=True).start()
        opening = open_engine(sandbox)
        settle()
        with opening as engine:
            send(outgoing, sandbox.isolation)
            while True:
                call = calls.get()
                send(outgoing, call.function(engine, *call.arguments, **call.keywords))
    except BaseException as error:
        try:
            send(outgoing, _for_the_pool(error))
        finally:
            _leave(sandbox)


def _for_the_pool(error: BaseException) -> AutograderError | Fault:
    """A refusal for whoever ran the command, or else a fault, which the pool tries again."""
    text = str(error).encode("utf-8", "replace").decode("utf-8")
    if isinstance(error, AutograderError):
        return AutograderError(text)
    if isinstance(error, Fault):
        return Fault(text)
    return Fault(f"{type(error).__name__}: {text}")


def _listen(incoming: IO[bytes], calls: queue.SimpleQueue[EngineCall], sandbox: Sandbox) -> None:
    """Read tasks in a thread, so that the end of the input stops even a task that is running."""
    try:
        while True:
            calls.put(pickle.load(incoming))
    finally:
        _leave(sandbox)


def _leave(sandbox: Sandbox | None) -> None:
    _leaving.acquire()
    try:
        if sandbox:
            sandbox.close()
        sys.stderr.flush()
    finally:
        os._exit(0)
