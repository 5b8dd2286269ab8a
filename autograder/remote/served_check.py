"""Inside the sandbox: one check's requests, and the callbacks that the student's code makes."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from autograder.remote import figures
from autograder.remote.apply_settings import (
    Patches,
    applied,
    callback_settings,
    replace_attribute,
    unpack_patches,
)
from autograder.remote.codec import Packer, Parts, Unpacker
from autograder.remote.containers import with_repeats
from autograder.remote.edits import ABSENT, Attribute
from autograder.remote.messages import News, Reply, Request, Settings, Warned, bounded_frame
from autograder.remote.names import import_name, is_library
from autograder.remote.operations import perform
from autograder.remote.pandas_codec import is_table
from autograder.remote.printed import MAX_PRINTED, MAX_READ_BY_A_TEST, Printed
from autograder.remote.proxy import Proxy
from autograder.remote.raising import describe_error, details_of
from autograder.remote.sandbox_objects import SandboxObjects
from autograder.remote.shared_values import RESULTS_WATCHED, Shared, assign
from autograder.sandbox.wire import Frame, WireError

_one_callback_at_a_time = threading.RLock()


@dataclass
class _Own:
    """The student's own subclass of a container. It stays here, so that it keeps its methods."""

    container: Any


class ServedCheck:
    """The other end of a Connection. It is also the peer of the proxies of what the test lends."""

    def __init__(
        self,
        module: ModuleType,
        sources: Mapping[str, str],
        streams: tuple[Printed, Printed],
        ask: Callable[[bytes], tuple[Reply, bytes]],
    ) -> None:
        self.objects = SandboxObjects(self, module)
        self._undo: list[Callable[[], object]] = []
        self._sources = sources
        self._stdout, self._stderr = streams
        self._ask = ask
        self._arguments = Shared()
        self._received = 0  # arguments, numbered as in sent_values.py
        self._lent: list[Any] = []  # arrays and containers that the test may change, from -1 down
        self._results: deque[range] = deque()  # where the last few results are in `_lent`
        self._patches = Patches()
        self._warned: list[Warned] = []
        self._ended = False

    def end(self) -> None:
        self._ended = True
        while self._undo:
            self._undo.pop()()
        if self.objects.paths:
            self.objects.paths.remove()

    def answer(self, request: Request, received: Frame) -> bytes:
        """Carry out one request, and return the reply's frame."""
        reply = Reply()
        try:
            value = self._carry_out(request, received)
        except BaseException as error:
            cause = error.__cause__ if isinstance(error, WireError) else None  # from unpacking
            reply.raised = describe_error(cause or error, self._sources)
            value = details_of(cause or error)
            del cause
        else:
            if request.operation == "call" and sys.getrefcount(value) > 2:  # those two are ours
                reply.holds_value = self._is_the_codes_own(value)
        drew = request.operation in ("call", "run") and self._has_drawn(request)
        try:
            return self._frame(reply, drew, self._fill_reply, value, request.operation == "get")
        except Exception as error:
            failed = Reply(raised=reply.raised or describe_error(error, self._sources))
            failed.kept = list(self._arguments.entries)
            return bounded_frame(failed, [])

    def _is_the_codes_own(self, value: Any) -> bool:
        """Whether it is an array, a table or a container, other than one of the test's."""
        is_mutable = type(value) in (list, dict, set, np.ndarray) or is_table(value)
        return is_mutable and id(value) not in self._arguments.numbers()

    def _has_drawn(self, request: Request) -> bool:
        """Reading a figure that is already there is not drawing."""
        if not figures.has_figures():
            return False
        target = self.objects.handles.own(request.handle)
        return not type(getattr(target, "__self__", target)).__module__.startswith("matplotlib")

    def _carry_out(self, request: Request, received: Frame) -> Any:
        unpacker = self._hear(request, received.arrays)
        arguments = [unpacker.unpack(argument) for argument in request.arguments]
        if request.repeats:
            arguments = with_repeats(arguments, request.arguments, request.repeats)
        keywords = {key: unpacker.unpack(value) for key, value in request.keywords.items()}
        self._add_arguments(unpacker)
        settings = request.settings
        patches = unpack_patches(settings.patches, unpacker.unpack) if settings else []
        self._follow(request, unpacker)
        received.arrays = unpacker.arrays = b""  # they are freed before the code needs the room
        target = self.objects.handles.own(request.handle)
        if request.operation == "call_library":  # looked up before it is patched
            target = import_name(request.name)
        if settings is None:
            return self._perform(request, target, arguments, keywords)
        self._keep_output(settings)
        with applied(settings, self._warned), self._patches.made(patches):
            return self._perform(request, target, arguments, keywords)

    def _keep_output(self, settings: Settings) -> None:
        if settings.reads_output and self._stdout.limit == MAX_PRINTED:
            for stream in (self._stdout, self._stderr):
                self._undo.append(replace_attribute(stream, "limit", MAX_READ_BY_A_TEST))

    def _perform(
        self, request: Request, target: Any, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        operation, name = request.operation, request.name
        if operation == "call":
            function = getattr(target, name) if name else target
            value = function(*arguments, **keywords)
            if type(value) is function and _is_own_container(value):
                return _Own(value)
            return value
        if operation == "set":
            return self._set_attribute(target, name, arguments[0])
        if operation == "delete":
            return self._set_attribute(target, name, ABSENT)
        if operation == "run":
            return arguments[0](target, *arguments[1:], **keywords)
        if operation == "call_library":
            return target(*arguments, **keywords)
        if operation == "call_copy":
            return arguments[0](*arguments[1:], **keywords)
        if operation == "gradient":
            return self.objects.linked_tensors().graphs.gradient(*arguments)
        return perform(operation, target, name, arguments, keywords)

    def _set_attribute(self, holder: Any, name: str, value: Any) -> None:
        """What is set on a module or a class lasts only for the check. ABSENT deletes."""
        if isinstance(holder, ModuleType | type):
            self._undo.append(replace_attribute(holder, name, value))
        else:
            Attribute(holder, name).write(value)

    # Callbacks

    def permits(self, use: str) -> bool:
        return True

    def request(
        self,
        operation: str,
        target: Proxy,
        name: str = "",
        arguments: tuple[Any, ...] = (),
        keywords: dict[str, Any] | None = None,
    ) -> Any:
        """The student's code uses something that the test lent it."""
        if self._ended:
            raise ReferenceError("this was an argument in an earlier check, which has ended")
        with _one_callback_at_a_time, self._patches.made([]):
            first = len(self._lent)
            request = Request(operation, target._handle, name, settings=callback_settings())
            data = self._frame(request, False, self._fill_request, arguments, keywords or {})
            sent = range(first, len(self._lent))
            reply, arrays = self._ask(data)
            unpacker = self._hear(reply, arrays)
            value = unpacker.unpack(reply.value)
            if operation == "get":
                self._add_arguments(unpacker)
            self._follow(reply, unpacker)
            self._let_go(sent)
        if not reply.raised:
            return value
        if "StopIteration" in reply.raised.classes:
            raise StopIteration
        raise self.objects.exceptions.rebuild(reply.raised)

    # Receiving

    def _hear(self, message: Request | Reply, arrays: bytes) -> Unpacker:
        unpacker = Unpacker(arrays, self.objects.put_together)
        if message.news:
            self.objects.hear(message.news, unpacker)
            unpacker.mutables.clear()
        return unpacker

    def _add_arguments(self, unpacker: Unpacker) -> None:
        for value, position in unpacker.mutables:
            self._arguments.add(self._received, value, unpacker.arrays, position)
            self._received += 1

    def _follow(self, message: Request | Reply, unpacker: Unpacker) -> None:
        """The test changed arguments that it passed, or (below 0) values that it was sent."""
        for number, packed in message.changed:
            content = unpacker.unpack(packed)
            if number < 0:
                assign(self._lent[-1 - number], content)
            elif entry := self._arguments.entries.get(number):
                assign(entry.value, content)
                self._arguments.add(number, entry.value)

    # Sending

    def _frame(
        self, message: Request | Reply, drew: bool, fill: Callable[..., None], *values: Any
    ) -> bytes:
        """Pack the news, the changes and then the values, in the order that they are unpacked."""
        packer = Packer(self._take_apart)
        lent = len(self._lent)
        try:
            news = message.news = self._news(packer, drew)
            if self._arguments.entries:
                message.changed = [(n, packer.pack(item)) for n, item in self._arguments.changed()]
            packer.mutables.clear()
            fill(message, packer, *values)
            if self.objects.may_have_news:
                message.news = news = news or News()
                self.objects.tell_dropped(news)
            data = bounded_frame(message, packer.buffers)
        except BaseException:
            self.objects.settle(sent=False)
            del self._lent[lent:]
            raise
        self.objects.settle(sent=True)
        if type(message) is Reply and message.holds_value:
            self._note_result(lent)
        return data

    def _news(self, packer: Packer, drew: bool) -> News | None:
        printed = self._stdout.text or self._stderr.text
        if not (printed or drew or self._warned or self.objects.may_have_news):
            return None
        news = News(stdout=self._stdout.take(), stderr=self._stderr.take(), drew=drew)
        news.warnings = self._warned[:]
        self._warned.clear()
        self.objects.tell(news, packer)
        return news

    def _take_apart(self, value: Any) -> Parts:
        if type(value) is _Own:
            return self.objects.handles.take_apart(value.container)
        return self.objects.take_apart(value)

    def _fill_reply(self, reply: Reply, packer: Packer, value: Any, is_attribute: bool) -> None:
        if self._arguments.entries:
            reply.kept = list(self._arguments.entries)
            packer.arguments = self._arguments.numbers()
        reply.value = packer.pack(value)
        if (is_attribute and not reply.raised) or reply.holds_value:
            self._lent += packer.mutables

    def _note_result(self, first: int) -> None:
        """Only the last few are kept in step with the test's copies."""
        self._results.append(range(first, len(self._lent)))
        if len(self._results) > RESULTS_WATCHED:
            self._let_go(self._results.popleft())

    def _let_go(self, places: range) -> None:
        for place in places:
            self._lent[place] = None

    def _fill_request(
        self, request: Request, packer: Packer, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> None:
        request.arguments = [packer.pack(value) for value in arguments]
        request.keywords = {key: packer.pack(value) for key, value in keywords.items()}
        self._lent += packer.mutables


def _is_own_container(value: Any) -> bool:
    return isinstance(value, (list, dict, set, deque)) and not is_library(type(value).__module__)
