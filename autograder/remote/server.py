"""Inside the sandbox: answers the judge's requests on the student's module.

None of this is trusted. The student's code can replace all of it, and gains nothing, because
all that it can do is return values.
"""

import builtins
import copy
import io
import operator
import os
import sys
from functools import cached_property, partial
from pathlib import Path
from types import FunctionType, ModuleType
from typing import IO, Any, NamedTuple

import numpy as np

from autograder.remote.code_swap import CodeSwapper
from autograder.remote.codec import Packer, Unpacker
from autograder.remote.messages import (
    FROM_JUDGE,
    Begin,
    Callback,
    Reply,
    Request,
    bounded_frame,
)
from autograder.remote.raising import class_names, describe_error
from autograder.remote.shared_values import Shared, assign
from autograder.remote.student_messages import Load
from autograder.remote.student_module import load_program
from autograder.sandbox import seeding
from autograder.sandbox.wire import WireError, frame, read_frame, write_frame

MAX_PRINTED = 4000  # characters kept for each call; the rest is dropped
_ABSENT = object()
_SPECIAL: dict[str, Any] = {
    "__len__": len, "__iter__": iter, "__next__": next, "__bool__": bool, "__float__": float,
    "__int__": int, "__str__": str, "__repr__": repr, "__copy__": copy.copy,
    "__deepcopy__": copy.deepcopy,
}  # fmt: skip


class Printed(io.TextIOBase):
    """Stands in for standard output and error, and keeps only the start."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.text = ""

    def write(self, text: str) -> int:
        if len(self.text) < MAX_PRINTED:
            self.text += text[: MAX_PRINTED - len(self.text)]
        return len(text)

    def fileno(self) -> int:
        return 1

    @property
    def buffer(self) -> IO[bytes]:
        return open(1, "wb", buffering=0, closefd=False)

    def close(self) -> None:
        pass

    def reconfigure(self, **_: object) -> None:
        pass

    def take(self) -> str:
        text, self.text = self.text, ""
        return text and text.encode("utf-8", "replace").decode("utf-8")


class Lent:
    """A function or object that the test passed in. It stays in the judge."""

    def __init__(self, server: "Server", handle: int) -> None:
        self._ask, self._handle = partial(server.call_back, handle), handle

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._ask("", arguments, keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._ask(name, None, {})

    def __iter__(self) -> "Lent":
        return self

    def __next__(self) -> Any:
        return self._ask("__next__", (), {})

    __name__ = "function"


class _Own(NamedTuple):
    """The student's own subclass of a container. It stays here, so that it keeps its methods."""

    container: Any


class Server:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming, self.send = incoming, partial(write_frame, outgoing)
        self.printed = sys.stdout = sys.stderr = Printed()
        self.objects: list[Any] = []
        self.handles: dict[int, int] = {}
        self.arguments = Shared()
        self.attributes: list[Any] = []  # the arrays and containers among those that were read
        self.files: dict[Path, int] = {}
        self.received = 0
        self.generators: dict[str, Any] = {}
        self.undo: list[Any] = []

    def serve(self) -> Any:
        """Answer requests until a callback's reply arrives, and return that."""
        while True:
            received = read_frame(self.incoming)
            message = received.message(FROM_JUDGE)
            if isinstance(message, Request):
                self.send(self._answer(message, received.arrays))
            elif isinstance(message, Load):
                self._load(message)
            elif message.raised:
                kinds = (getattr(builtins, name, None) for name in message.raised.classes)
                raise next(filter(None, kinds))(message.raised.text)
            else:
                return Unpacker(received.arrays, self._unpack_other).unpack(message.value)

    def _load(self, message: Load) -> None:
        self.modules = load_program(message, self.send)
        self.printed.take()

    @cached_property
    def _swapper(self) -> CodeSwapper:
        return CodeSwapper(self.modules.program.sources)

    def _begin(self, begin: Begin) -> None:
        while self.undo:
            self.undo.pop()()
        self.objects, self.handles, self.files = [self.modules.main], {}, {}
        self.arguments, self.attributes = Shared(), []
        self.received, self.generators = 0, {}
        seeding.reseed(begin.seed, begin.salt)
        for code in begin.swaps:
            self.undo += self._swapper.swap(code)
        for name, packed in begin.stand_ins.items():
            self._stand_in(name, self._unpack_other(packed))

    def _stand_in(self, name: str, lent: Lent) -> None:
        owner, _, attribute = name.rpartition(".")
        original = getattr(self.modules.main, owner or name, _ABSENT)
        if owner:
            holders: list[Any] = [original] if isinstance(original, type) else []
        else:
            holders = [m for m in self.modules.all if vars(m).get(name, _ABSENT) is original]
        for holder in holders:
            self._set(holder, attribute, lambda *a, **k: lent(*a, **k))

    def _answer(self, request: Request, arrays: bytes) -> bytes:
        if request.begin:
            self._begin(request.begin)
        reply, value = Reply(), None
        try:
            value = self._perform(request, arrays)
        except BaseException as error:
            reply.raised = describe_error(error, self.modules.program.sources)
        reply.printed = self.printed.take()
        packer = Packer(self._pack_other)
        try:
            reply.changed = [(n, packer.pack(item)) for n, item in self.arguments.changed()]
            reply.kept = list(self.arguments.entries)
            packer.mutables, packer.origin = [], self.arguments.origin
            own = isinstance(value, _Own)
            reply.value = self._pack_other(value.container) if own else packer.pack(value)  # type: ignore[union-attr]
            data = bounded_frame(reply, packer.buffers)
        except Exception as error:
            return frame(Reply(raised=describe_error(error, self.modules.program.sources)))
        if request.operation == "get":
            self.attributes += packer.mutables
        return data

    def _perform(self, request: Request, arrays: bytes) -> Any:
        unpacker = Unpacker(arrays, self._unpack_other)
        arguments = [unpacker.unpack(argument) for argument in request.arguments]
        keywords = {key: unpacker.unpack(value) for key, value in request.keywords.items()}
        for value, position in unpacker.mutables:
            self.arguments.add(self.received, value, arrays, position)
            self.received += 1
        for number, packed in request.changed:
            self._follow(number, unpacker.unpack(packed))
        target, name, operation = self.objects[request.handle], request.name, request.operation
        if operation == "call":
            function = getattr(target, name) if name else target
            value = function(*arguments, **keywords)
            own_container = isinstance(function, type) and isinstance(value, list | dict | set)
            return _Own(value) if own_container else value
        if operation == "get":
            return getattr(target, name)
        if operation == "set":
            return self._set(target, name, *arguments)
        if function := _SPECIAL.get(operation) or getattr(operator, operation, None):
            return function(target, *arguments)
        return getattr(target, operation)(*arguments)

    def _follow(self, number: int, content: Any) -> None:
        """The test changed an argument that it passed, or (below 0) an attribute that it read."""
        if number < 0:
            assign(self.attributes[-1 - number], content)
        elif number in self.arguments.entries:
            assign(argument := self.arguments.entries[number][0], content)
            self.arguments.add(number, argument)

    def _set(self, holder: Any, name: str, value: Any) -> None:
        """What is set on a module or a class lasts only for the check."""
        if isinstance(holder, ModuleType | type):
            before = vars(holder).get(name, _ABSENT)
            restore = (delattr,) if before is _ABSENT else (setattr, before)
            self.undo.append(partial(restore[0], holder, name, *restore[1:]))
        setattr(holder, name, value)

    def call_back(
        self, handle: int, name: str, arguments: tuple[Any, ...] | None, keywords: dict[str, Any]
    ) -> Any:
        packer = Packer(self._pack_other)
        packed = None if arguments is None else [packer.pack(value) for value in arguments]
        named = {key: packer.pack(value) for key, value in keywords.items()}
        self.send(bounded_frame(Callback(handle, name, packed, named), packer.buffers))
        return self.serve()

    def _pack_other(self, value: Any) -> list[Any]:
        if isinstance(value, Lent):
            return ["lent", value._handle]
        if isinstance(value, Path) and value in self.files:
            return ["lent", self.files[value]]
        if isinstance(value, type) and issubclass(value, BaseException):
            return ["exception", class_names(value)]
        if id(value) not in self.handles:
            self.handles[id(value)] = len(self.objects)
            self.objects.append(value)
        kind, own = type(value), getattr(value, "__dict__", ())
        members = {name: item for base in kind.__mro__[-2::-1] for name, item in vars(base).items()}
        methods = sorted(
            name
            for name, item in members.items()
            if type(item) is FunctionType
            and name not in own
            and (name[0] != "_" or name == "__repr__")
        )
        traits = methods, "__next__" in members, list(members.get("__dataclass_fields__", ()))
        return ["object", self.handles[id(value)], kind.__name__, *traits]

    def _unpack_other(self, packed: list[Any]) -> Any:
        match packed:
            case ["object", handle]:
                return self.objects[handle]
            case ["lent", handle]:
                return Lent(self, handle)
            case ["type", module, name]:
                return getattr(sys.modules[module], name)
            case ["file", handle, name, data]:
                path = Path(f"input-{len(self.undo)}", name).absolute()
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(data)
                self.undo.append(partial(path.unlink, missing_ok=True))
                self.files[path] = handle
                return path
            case ["generator", legacy, state]:
                if state not in self.generators:
                    self.generators[state] = _generator(legacy, state)
                return self.generators[state]
        raise WireError("an unknown kind of value")


def _generator(legacy: bool, text: str) -> Any:
    import json

    state = json.loads(text)
    bits = getattr(np.random, state["bit_generator"])(0)
    if legacy:
        generator = np.random.RandomState(bits)
        generator.set_state(state)
        return generator
    bits.state = state
    return np.random.Generator(bits)


def serve(incoming: IO[bytes], outgoing: IO[bytes]) -> None:
    sys.path.insert(0, os.getcwd())
    Server(incoming, outgoing).serve()
