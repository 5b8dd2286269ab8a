"""A judge's process: opens one engine, then calls its methods for the pool until input ends."""

import inspect
import os
import queue
import signal
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import IO, Any

import msgspec

from autograder.checks.spec import GradingSpec
from autograder.errors import AutograderError
from autograder.sandbox.client import Fault, Sandbox
from autograder.sandbox.setup import settle
from autograder.sandbox.wire import Frame, frame, read_frame, write_frame


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the pool ends us, by closing our input
    incoming, outgoing = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    with suppress(AttributeError, OSError):  # a process that is woken waits for its waker to sleep
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    try:
        opening = read_frame(incoming).body
    except EOFError:
        return
    engine, spec, confine = msgspec.msgpack.decode(
        opening, type=tuple[str, GradingSpec, bool | None]
    )
    sandbox = None
    try:
        sandbox = Sandbox(spec.setup, confine)  # it boots while pytest is imported
        tasks: queue.SimpleQueue[Frame] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(incoming, tasks, sandbox), daemon=True).start()
        module, _, opener = engine.partition(":")
        open_engine = getattr(import_module(module), opener)
        settle()
        with open_engine(spec, sandbox) as opened:
            write_frame(outgoing, frame(("done", sandbox.isolation)))
            while True:
                name, arguments = msgspec.msgpack.decode(tasks.get().body, type=_TASK)
                method = getattr(opened, name)
                values = (d.decode(a) for d, a in zip(_decoders(method), arguments, strict=False))
                write_frame(outgoing, frame(("done", method(*values))))
    except BaseException as error:
        outcome = "refused" if isinstance(error, AutograderError) else "fault"
        known = isinstance(error, AutograderError | Fault)
        text = str(error) if known else f"{type(error).__name__}: {error}"
        try:
            write_frame(outgoing, frame((outcome, text.encode("utf-8", "replace").decode("utf-8"))))
        finally:
            _leave(sandbox)


_TASK = tuple[str, list[msgspec.Raw]]
_leaving = threading.Lock()


@cache
def _decoders(method: Any) -> list[msgspec.msgpack.Decoder[Any]]:
    parameters = inspect.signature(method, eval_str=True).parameters.values()
    return [msgspec.msgpack.Decoder(parameter.annotation) for parameter in parameters]


def _listen(incoming: IO[bytes], tasks: queue.SimpleQueue[Frame], sandbox: Sandbox) -> None:
    try:
        while True:
            tasks.put(read_frame(incoming))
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
