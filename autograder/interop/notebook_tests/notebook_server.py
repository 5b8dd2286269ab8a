"""Inside the sandbox: runs a notebook's cells as they are sent, and answers requests between them.

The student's code runs in this process, so all that it reports could be forged.
"""

import builtins
import os
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import msgspec
import numpy as np

from autograder.files.submission import Files
from autograder.interop.notebook_tests.cell_timeout import CellTimeout
from autograder.interop.notebook_tests.confirmer import Confirmer
from autograder.interop.notebook_tests.messages import (
    CellReply,
    CellStep,
    Confirm,
    ListFiles,
    WrittenFiles,
)
from autograder.interop.notebook_tests.step_runner import StepRunner, warm_up
from autograder.remote.figures import close_figures
from autograder.remote.server import Server
from autograder.remote.student_messages import Load
from autograder.remote.student_module import load_program
from autograder.sandbox.wire import WireError, frame, read_frame, write_frame
from autograder.sandbox.workspace import write_handed_in

_FIRST = msgspec.msgpack.Decoder(Load | Confirm)
_OURS = msgspec.msgpack.Decoder(CellStep | ListFiles)
_PRINT_OPTIONS = ("precision", "threshold", "edgeitems", "linewidth", "suppress", "legacy")


def serve(incoming: IO[bytes], outgoing: IO[bytes]) -> None:
    """The judge's first message says whether this process is a notebook's or confirms tests."""
    sys.path.insert(0, os.getcwd())
    first = read_frame(incoming).message(_FIRST)
    if isinstance(first, Confirm):
        Confirmer(incoming, outgoing).serve(first)
    else:
        NotebookServer(incoming, outgoing, first).serve()


class NotebookServer:
    """Holds one notebook's variables."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], load: Load) -> None:
        self._incoming, self._send = incoming, partial(write_frame, outgoing)
        self._server = Server(incoming, outgoing)
        self._folder = Path.cwd()
        self._at_the_start = self._stamps()
        self._sources = load.program.sources
        for name, text in list(self._sources.items()):  # a module is known by its whole path
            self._sources[str(self._folder / name)] = text
        python_hooks = sys.path_hooks[:]
        self._module = load_program(load, self._send).main
        sys.path_hooks[:] = python_hooks  # here an error ends a helper module too
        self._server.attach(self._module, self._sources)
        self._runner, self._timeout = StepRunner(self._sources), CellTimeout(self._sources)
        self._runner.install()
        self._inputs = [""]

    def serve(self) -> None:
        while True:
            received = read_frame(self._incoming)
            try:
                message = received.message(_OURS)
            except WireError:
                self._server.handle(received)  # the boundary's, from a test that is being confirmed
                continue
            if isinstance(message, CellStep):
                self._send(frame(self._run(message)))
            else:
                files = self._written_files()
                sizes = {name: len(data) for name, data in files.items()}
                self._send(frame(WrittenFiles(sizes), list(files.values())))

    def _run(self, step: CellStep) -> CellReply:
        if step.kind == "own" and step.text:
            self._sources[step.label] = step.text
        if step.text and step.ends_cell:  # IPython's history, in which some tests look for a loop
            vars(builtins).update(In=self._inputs, _ih=self._inputs, _i=self._inputs[-1])
            self._inputs.append(step.text)
        self._lay_out(step)
        reply = CellReply("timeout")
        with suppress(KeyboardInterrupt), self._timeout.lasting(step.seconds):
            reply = self._runner.run(step, vars(self._module))
        if self._timeout.why:
            reply.verdict, reply.classes, reply.text = "timeout", [], self._timeout.why
            reply.endless = self._timeout.endless
        if not step.keeps_files:
            self._remove(step.files)
        if step.ends_cell:
            close_figures()
        if step.kind == "doctest":
            options = np.get_printoptions()
            reply.print_options = {name: options[name] for name in _PRINT_OPTIONS}  # type: ignore[literal-required]
        reply.printed = self._server.printed.take() + self._server.printed_errors.take()
        reply.checks, self._runner.checks[:] = self._runner.checks[:], []
        return reply

    def _lay_out(self, step: CellStep) -> None:
        self._remove(step.files)
        with suppress(OSError):  # the disk is full, and whatever needs a file will say so
            write_handed_in(step.files, str(self._folder))

    def _remove(self, files: Files) -> None:
        for name in files:
            with suppress(OSError, ValueError):
                if ".." not in name and not os.path.isabs(name):
                    (self._folder / name).unlink()

    def _stamps(self) -> dict[str, tuple[int, int]]:
        """When each file was last changed, and its size. Libraries' caches are left out."""
        stamps = {}
        for folder, inner, names in os.walk(self._folder):
            inner[:] = [name for name in inner if not name.startswith((".", "__pycache__"))]
            for path in (Path(folder, name) for name in names):
                with suppress(OSError):
                    status = path.stat()
                    name = path.relative_to(self._folder).as_posix()
                    stamps[name] = status.st_mtime_ns, status.st_size
        return stamps

    def _written_files(self) -> Files:
        files = {}
        for name, _ in sorted(self._stamps().items() - self._at_the_start.items()):
            with suppress(OSError):
                files[name] = (self._folder / name).read_bytes()
        return files


warm_up()
