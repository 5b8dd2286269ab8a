"""One check's conversation with one process: the student's, or the reference's."""

import builtins
import json
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from autograder.remote.argument_sync import Edits
from autograder.remote.call_log import Call
from autograder.remote.codec import Packer, Unpacker
from autograder.remote.messages import (
    FROM_SANDBOX,
    Begin,
    Callback,
    Raised,
    Reply,
    Request,
    bounded_frame,
)
from autograder.remote.proxy import IteratorProxy, Method, Proxy
from autograder.remote.raising import class_names
from autograder.remote.shared_values import Shared
from autograder.sandbox.client import Child, Died
from autograder.sandbox.wire import Frame, WireError, frame

_MAX_PRINTED = 2000
_MAX_CALLBACK_DEPTH = 20
_LIBRARIES = (str(Path(json.__file__).parents[1]), str(Path(__file__).parents[1]))
_NUMPY_ERRORS = {"LinAlgError": np.linalg.LinAlgError}
# Raised in a test, these would end a loop silently or need arguments that did not travel.
_NOT_RAISED = {"StopIteration", "StopAsyncIteration", "ExceptionGroup"}


class Connection:
    def __init__(
        self,
        exchange: Callable[[bytes], Frame],
        callables: frozenset[str],
        begin: Begin,
        edits: Edits,
        memory_mb: int,
    ) -> None:
        self.exchange, self.begin, self.edits = exchange, begin, edits
        self.module = Proxy(self, 0, "module", set(callables), [])
        self.memory, self.received = memory_mb << 20, 0
        self.operators: set[str] | None = None  # the guarded ones allowed; None allows all
        self.write_back = True
        self.echo = False  # for a test that reads what was printed
        self.abandon: Callable[[], None] = lambda: None  # ends a process left in a callback
        self.gives_views = False  # a result that views an argument there does so here too
        self.calls: deque[Call] = deque(maxlen=200)
        self.raised: Raised | None = None
        self.used_operators: set[str] = set()
        self.touched: dict[str, None] = {}  # the names called or read, in order
        self.changed_argument = self.started = False
        self.unwritten = self.printed = ""
        self.died: Died | None = None
        self._proxies: dict[int, Proxy] = {0: self.module}
        self._lent: list[Any] = []
        self._sent: dict[int, Any] = {}
        self._shared = Shared()  # what the other side holds too, and the test may change
        self._sent_count = self._read_count = self._depth = 0

    def permits(self, operation: str) -> bool:
        self.used_operators.add(operation)
        return self.operators is None or operation in self.operators

    def request(
        self,
        operation: str,
        target: Proxy,
        name: str = "",
        arguments: tuple[Any, ...] = (),
        keywords: dict[str, Any] | None = None,
    ) -> Any:
        __tracebackhide__ = True
        if self.died:
            raise self.died
        call = Call(operation, target, name, arguments, keywords or {})
        if name or operation == "call":
            self.touched[call.full_name] = None
        self.calls.append(call)
        if self.edits.made:
            with self.edits.hidden_from(self):
                data = self._pack_request(operation, call)
        else:
            data = self._pack_request(operation, call)
        try:
            reply, call.result = self._converse(data, operation)
        except WireError as error:
            self.died = Died("crashed", f"Your code sent the grader {error}.")
            raise self.died from None
        except Died as death:
            self.died = death
            raise
        if reply.raised:
            self.raised = reply.raised
            raise self._exception(reply.raised, operation, call)
        call.returned, self.unwritten = True, ""  # the test coped with any unwritten part
        return call.result

    def _pack_request(self, operation: str, call: Call) -> bytes:
        packer = Packer(self.pack_other)
        arguments = [packer.pack(value) for value in call.arguments]
        keywords = {key: packer.pack(value) for key, value in call.keywords.items()}
        self._sent.update(enumerate(packer.mutables, self._sent_count))
        self._sent_count += len(packer.mutables)
        begin, self.started = None if self.started else self.begin, True
        changed = [(number, packer.pack(value)) for number, value in self._shared.changed()]
        request = Request(
            operation, call.target._handle, call.name, arguments, keywords, begin, changed
        )
        return bounded_frame(request, packer.buffers)

    def _converse(self, data: bytes, operation: str) -> tuple[Reply, Any]:
        while True:
            received = self.exchange(data)
            message = received.message(FROM_SANDBOX)
            unpacker = Unpacker(received.arrays, self._unpack_other)
            if isinstance(message, Reply):
                break
            if not isinstance(message, Callback):
                raise WireError("an unexpected message")
            data = self._call_back(message, unpacker.unpack)
        self.received += len(received.arrays) + 50 * len(received.body)
        if message.printed:
            self.printed = (self.printed + message.printed)[:_MAX_PRINTED]
            if self.echo:
                sys.stdout.write(message.printed)
        for number, packed in message.changed:
            if number not in self._sent:
                raise WireError("a change to an argument that it never had")
            self.changed_argument, content = True, unpacker.unpack(packed)
            if self.write_back:
                self.edits.apply(self, self._sent[number], content)
                self._shared.entries.pop(number, None)
        unpacker.mutables, unpacker.sources = [], self._sent if self.gives_views else {}
        value = unpacker.unpack(message.value)
        for attribute, _ in unpacker.mutables if operation == "get" else ():
            self._read_count += 1
            self._shared.add(-self._read_count, attribute)
        if not self._depth and self._sent:
            self._keep(message.kept)
        return message, value

    def _keep(self, numbers: list[int]) -> None:
        """Of the arguments sent so far, go on watching those that the code still holds."""
        kept, entries = {n: self._sent[n] for n in numbers if n in self._sent}, self._shared.entries
        for number in self._sent.keys() - kept.keys():
            entries.pop(number, None)
        self._sent = kept
        if new := kept.keys() - entries.keys():
            with self.edits.hidden_from(self):
                for number in sorted(new):
                    self._shared.add(number, kept[number])

    def _call_back(self, callback: Callback, unpack: Callable[[Any], Any]) -> bytes:
        if not 0 <= callback.handle < len(self._lent) or self._depth > _MAX_CALLBACK_DEPTH:
            raise WireError("a call to a function that it was not given")
        arguments = [unpack(value) for value in callback.arguments or ()]
        keywords = {key: unpack(value) for key, value in callback.keywords.items()}
        packer = Packer(self.pack_other)
        self._depth += 1
        try:
            value = _member(self._lent[callback.handle], callback.name)
            if callback.arguments is not None:
                value = value(*arguments, **keywords)
            return bounded_frame(Reply(packer.pack(value)), packer.buffers)
        except Exception as error:
            # The text of a failed assertion quotes the test, and may hold what it expects.
            text = "" if isinstance(error, AssertionError) else str(error)[:500]
            return frame(Reply(raised=Raised(class_names(type(error)), text)))
        except BaseException:
            self.abandon()
            raise
        finally:
            self._depth -= 1

    def pack_other(self, value: Any) -> list[Any]:
        if isinstance(value, Method) and value._owner._connection is self:
            value = value._fetch()
        if isinstance(value, Proxy) and value._connection is self:
            return ["object", value._handle]
        if isinstance(value, np.random.Generator | np.random.RandomState):
            legacy = isinstance(value, np.random.RandomState)
            state = value.get_state(legacy=False) if legacy else value.bit_generator.state  # type: ignore[union-attr]
            return ["generator", legacy, json.dumps(state, default=np.ndarray.tolist)]
        if isinstance(value, type) and value.__module__ in ("builtins", "numpy"):
            return ["type", value.__module__, value.__name__]
        if isinstance(value, ModuleType) or value is self.module:
            raise WireError("a module cannot be passed as an argument")
        number = next((n for n, lent in enumerate(self._lent) if lent is value), len(self._lent))
        self._lent[number : number + 1] = [value]
        if isinstance(value, Path):
            return ["file", number, value.name, value.read_bytes()]
        return ["lent", number]

    def _unpack_other(self, packed: list[Any]) -> Any:
        match packed:
            case ["object", int(handle), str(name), list(methods), iterator, list(fields)]:
                if handle not in self._proxies:
                    kind = IteratorProxy if iterator else Proxy
                    self._proxies[handle] = kind(self, handle, name[:100], set(methods), fields)
                return self._proxies[handle]
            case ["lent", int(handle)]:
                return self._lent[handle]
            case ["exception", list(names)]:
                return _exception_class(tuple(names[:12]))
        raise WireError("an unknown kind of value")

    def _exception(self, raised: Raised, operation: str, call: Call) -> BaseException:
        if operation == "__next__" and "StopIteration" in raised.classes:
            return StopIteration()
        if "MemoryError" in raised.classes:
            text = f"Your code used more than the {self.memory >> 20} MB of memory allowed."
            self.died = Died("over_limit", f"{text}\n{raised.traceback[:2000]}".strip())
            return self.died
        kind = _exception_class(tuple(raised.classes[:12]))
        error = kind.__new__(kind)
        error.args = (raised.text[:1000],)
        error.raised, error.connection = raised, self  # type: ignore[attr-defined]
        if kind is NotImplementedError:
            self.unwritten = f"{call.full_name} is not written yet."
        elif kind is AttributeError and operation == "get" and not raised.frames:
            error.missing = f"{call.full_name} is not defined."  # type: ignore[attr-defined]
        return error


def connect(child: Child, callables: frozenset[str]) -> Any:
    """The module that is loaded in this child, for use outside a check."""
    connection = Connection(child.exchange, callables, Begin(0), Edits(), child.meter.memory_mb)
    return connection.module


def _member(lent: Any, name: str) -> Any:
    """The sandbox may call what it was lent, and use public members of the test's own objects."""
    if not name:
        return lent
    if name == "__next__" and isinstance(lent, Iterator):
        return lent.__next__
    if isinstance(lent, Proxy):  # a generator or a frame would lead to the reference's code
        shared = bool(lent._handle and lent._methods)
    else:  # a library's object may have methods that read files or evaluate text
        home = getattr(sys.modules.get(type(lent).__module__), "__file__", None)
        own = home and not home.startswith(_LIBRARIES) and "-packages" not in home
        shared = own or type(lent) is SimpleNamespace
    if name.startswith("_") or not shared:
        raise AttributeError(f"{name} cannot be used from the sandbox")
    return getattr(lent, name)


@lru_cache(maxsize=256)
def _exception_class(names: tuple[str, ...]) -> type[Exception]:
    """The built-in class of that name, or one made here with the same name and bases."""
    if not names:
        return Exception
    known = _NUMPY_ERRORS.get(names[0]) or getattr(builtins, names[0], None)
    if isinstance(known, type) and issubclass(known, Exception) and names[0] not in _NOT_RAISED:
        return known
    name = names[0][:100] if names[0].isidentifier() else "Error"
    return type(name, (_exception_class(names[1:]),), {})
