"""One check's conversation with one process: the student's, or the reference's."""

import sys
import warnings
from collections.abc import Callable, Collection
from contextlib import nullcontext
from typing import Any, Protocol

from msgspec import Struct

from autograder.remote import figures, random_states
from autograder.remote.apply_settings import gradients_as_in
from autograder.remote.call_log import Call, CallFailure, CallLog, frozen, without_graphs
from autograder.remote.codec import Packer, Unpacker
from autograder.remote.containers import repeats_in
from autograder.remote.edits import Attribute, Contents, Place
from autograder.remote.judge_objects import JudgeObjects, text_for_sandbox
from autograder.remote.lending import is_its_own_copy, may_use
from autograder.remote.messages import (
    FROM_SANDBOX,
    Begin,
    News,
    Raised,
    Reply,
    Request,
    bounded_frame,
)
from autograder.remote.operations import perform
from autograder.remote.patches import Patched, replacement_for
from autograder.remote.proxy import Proxy
from autograder.remote.proxy_classes import module_proxy
from autograder.remote.refusal import Unsupported
from autograder.remote.sent_values import SentValues
from autograder.remote.spies import call_mock, is_mock
from autograder.remote.surroundings import Surroundings
from autograder.sandbox.client import Child, Died, Fault
from autograder.sandbox.wire import Frame, WireError

_MAX_CALLBACK_DEPTH = 20


class Line(Protocol):
    """Carries frames to a process: a sandbox's child, or a recording of one."""

    def exchange(self, data: bytes, /) -> Frame: ...
    def close(self) -> object: ...


class ReferenceStopped(Fault):
    """The reference passed a limit or crashed. In a callback, that is the student's doing."""


class Terms(Struct, frozen=True):
    """What a connection allows, and what it keeps."""

    memory_mb: int = 1024
    guarded_uses: Collection[str] | None = None  # those allowed (see operations.py); None is all
    write_back: bool = True  # whether the test sees what the code does to its arguments
    gives_views: bool = False  # a result that views an argument there does so here too
    echo: bool = False  # what the code prints is printed here
    calls_kept: int | None = 0  # in the log; None is all
    freezes_calls: bool = False  # the log keeps copies of arguments and results
    given_modules: Collection[str] = ()  # the assignment's own, which both sides can import


class Connection:
    """Turns what a test does with proxies into requests, and answers the sandbox's callbacks."""

    def __init__(
        self,
        line: Line,
        callables: frozenset[str],
        begin: Begin,
        terms: Terms,
        surroundings: Surroundings,
    ) -> None:
        """`callables` are the module's functions and classes."""
        self.module = module_proxy(self, callables)
        self.objects = JudgeObjects(
            self.module, self._change, terms.given_modules, terms.gives_views
        )
        self._line = line
        self._values = SentValues()
        self._depth = 0  # of callbacks
        self._has_begun = False
        self.begin_check(begin, terms, surroundings)

    def begin_check(self, begin: Begin, terms: Terms, surroundings: Surroundings) -> None:
        """Start another check, in which the proxies from the earlier ones are still good."""
        self.log = CallLog(terms.calls_kept)
        self.begin = begin  # it goes with the check's first request
        begin.carry_on = self._has_begun
        self._terms = terms
        self._surroundings = surroundings
        self._seedings = 0  # how many of the test's the sandbox has been told of

    def permits(self, use: str) -> bool:
        self.log.guarded_uses.add(use)
        return self._terms.guarded_uses is None or use in self._terms.guarded_uses

    def request(
        self,
        operation: str,
        target: Proxy,
        name: str = "",
        arguments: tuple[Any, ...] = (),
        keywords: dict[str, Any] | None = None,
    ) -> Any:
        """Have the process do this, and return the result or raise what it raised."""
        __tracebackhide__ = True
        log = self.log
        if log.broken_by:
            raise log.broken_by
        keywords = keywords or {}
        call = Call(operation, target, name, self._for_log(arguments), keywords)
        if keywords and self._terms.freezes_calls:
            call.keywords = frozen(keywords)
        log.add(call)
        request = Request(operation, target._handle, name)
        outbox = [self._frame(request, self._fill_request, arguments, keywords)]
        log.started = self._has_begun = True
        try:
            reply, value = self._converse(outbox, operation)
        except BaseException as error:
            raise self._break_off(error) from None
        if reply.raised:
            raise self._exception(reply.raised, value, call)
        call.result, call.returned = self._for_log(value), True
        if operation == "get":
            log.add_read(call, value)
        log.unwritten = None  # the test coped with any unwritten part
        if operation == "__next__" and log.bytes_received > self._terms.memory_mb << 20:
            raise AssertionError("The generator went on for far too long. Does it ever end?")
        return value

    def _break_off(self, error: BaseException) -> BaseException:
        """The two sides are out of step, so the process must go, and the check cannot pass."""
        self._line.close()
        if isinstance(error, WireError):
            error = Died("crashed", f"Your code sent the grader {error}.")
        self.log.broken_by = error
        return error

    def _for_log(self, value: Any) -> Any:
        if self._terms.freezes_calls:
            return frozen(value)
        return without_graphs(value) if "torch" in sys.modules else value

    # Sending

    def _frame(self, message: Request | Reply, fill: Callable[..., Any], *values: Any) -> bytes:
        """Pack the news, the values and then the changes, in the order that they are unpacked."""
        packer = Packer(self.objects.take_apart)
        edits, watched = self._surroundings.edits, self._values.watched
        try:
            with edits.as_seen_by(self) if edits else _NOTHING_TO_HIDE:
                message.news = self._news(packer)
                packer.mutables.clear()
                sent = fill(message, packer, *values)
                if watched.entries:
                    message.changed = [(n, packer.pack(value)) for n, value in watched.changed()]
                data = bounded_frame(message, packer.buffers)
        except BaseException:
            self.objects.settle(sent=False)
            raise
        self.objects.settle(sent=True)
        self._values.add_arguments(sent)
        self.log.bytes_sent += len(data)
        return data

    def _news(self, packer: Packer) -> News | None:
        news = self.objects.news(packer)
        if len(random_states.seedings) > self._seedings:
            news = news or News()
            states = random_states.states_of(random_states.seedings[self._seedings :])
            news.random_states = packer.pack(states)
            self._seedings = len(random_states.seedings)
        return news

    def _fill_request(
        self, request: Request, packer: Packer, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> list[Any]:
        """Returns the arrays and containers that the code may change."""
        request.arguments = [packer.pack(value) for value in arguments]
        if len(packer.mutables) > 1:
            request.repeats = repeats_in(arguments)
        if keywords:
            request.keywords = {key: packer.pack(value) for key, value in keywords.items()}
        sent, packer.mutables = packer.mutables, []

        def pack_replacement(patch: Patched) -> Any:
            return packer.pack(replacement_for(patch, self.module))

        request.settings = self._surroundings.settings(pack_replacement, self._terms.echo)
        if not self.log.started:
            request.begin = self.begin
        return sent

    # Receiving

    def _converse(self, outbox: list[bytes], operation: str) -> tuple[Reply, Any]:
        """Send a request, and answer callbacks until its reply comes.

        The frame is taken out of `outbox`, so that a large one is freed as soon as it is sent.
        """
        while True:
            received = self._line.exchange(outbox.pop())
            self.log.bytes_received += len(received.arrays) + 50 * len(received.body)
            message = received.message(FROM_SANDBOX)
            if type(message) is Reply:
                break
            if type(message) is not Request:
                raise WireError("an unexpected message")
            outbox.append(self._call_back(message, received.arrays))
        unpacker = self._hear(message, received.arrays)
        if self._terms.gives_views:
            unpacker.sources = self._values.up_to_date()
        value = unpacker.unpack(message.value)
        if operation == "get" and not message.raised:
            self._values.add_received(attribute for attribute, _ in unpacker.mutables)
        elif message.holds_value:
            self._values.add_result(result for result, _ in unpacker.mutables)
        if self.objects.tensors:
            self.objects.drop(message.news, self._terms.memory_mb)
        if not self._depth and self._values.arguments:
            self._keep(message.kept)
        return message, value

    def _hear(self, message: Request | Reply, arrays: bytes) -> Unpacker:
        """Take in the news and the changed arguments. The unpacker is then at the values."""
        unpacker = Unpacker(arrays, self.objects.put_together)
        if message.news:
            self.objects.hear(message.news, unpacker)
            self._show(message.news)
        for number, packed in message.changed:
            if self._change(Contents(self._values.argument(number)), unpacker.unpack(packed)):
                self._values.watched.entries.pop(number, None)
            else:
                self._values.stale.add(number)
        unpacker.mutables.clear()
        return unpacker

    def _show(self, news: News) -> None:
        self.log.add_printed(news.stdout + news.stderr)
        if self._terms.echo or self._surroundings.output_is_redirected:
            for text, stream in ((news.stdout, sys.stdout), (news.stderr, sys.stderr)):
                if text:
                    stream.write(text)
        for warned in news.warnings:
            category = self.objects.exceptions.find(warned.lineage)
            if issubclass(category, Warning):
                warning: Any = self.objects.exceptions.rebuild(Raised(warned.lineage, warned.text))
                warnings.showwarning(warning, category, warned.file, warned.line)
        if news.drew:
            figures.note_drawing(self.module)

    def _keep(self, numbers: list[int]) -> None:
        """Go on watching the arguments that the code still holds, as it has them."""
        if unwatched := self._values.keep(numbers):
            edits = self._surroundings.edits
            with edits.as_seen_by(self) if edits else _NOTHING_TO_HIDE:
                self._values.watch(unwatched)

    def _change(self, place: Place, state: Any) -> bool:
        """Make one of the code's edits in the test's own value, if the terms allow."""
        if self._terms.write_back:
            try:
                self._surroundings.edits.apply(self, place, state)
            except (ValueError, TypeError, AttributeError, RuntimeError):
                raise AssertionError("Your code reshaped or changed an argument.") from None
        return self._terms.write_back

    def _exception(self, raised: Raised, details: Any, call: Call) -> BaseException:
        classes = raised.classes
        if call.operation == "__next__" and "StopIteration" in classes:
            return StopIteration()
        if "MemoryError" in classes:
            text = f"Your code used more than the {self._terms.memory_mb} MB of memory allowed."
            return self._break_off(Died("over_limit", f"{text}\n{raised.traceback[:2000]}".strip()))
        error = self.objects.exceptions.rebuild(raised, details)
        self.log.failures.append(CallFailure(error, raised, call))
        if classes[:1] == ["NotImplementedError"] and raised.deliberate:
            self.log.unwritten = call
        return error

    # Callbacks

    def _call_back(self, request: Request, arrays: bytes) -> bytes:
        """Answer the sandbox's request on something that it was lent."""
        if self._depth > _MAX_CALLBACK_DEPTH:
            raise WireError("calls that are nested too deeply")
        target = self.objects.handles.own(request.handle)
        unpacker = self._hear(request, arrays)
        arguments = [unpacker.unpack(value) for value in request.arguments]
        keywords = {key: unpacker.unpack(value) for key, value in request.keywords.items()}
        received = self._values.add_received(value for value, _ in unpacker.mutables)
        if self.objects.tensors:
            self.objects.drop(request.news, self._terms.memory_mb)
        self._depth += 1
        try:
            with gradients_as_in(request):
                value = self._perform(request, target, arguments, keywords)
            return self._frame(Reply(), self._fill_reply, value, request.operation == "get")
        except (Exception, Unsupported) as error:
            sent = TypeError(error.problem) if isinstance(error, Unsupported) else error
            raised = Raised(self.objects.exceptions.send(type(sent)), text_for_sandbox(sent))
            return self._frame(Reply(raised=raised), self._fill_reply, None, False)
        except ReferenceStopped:
            text = "Your code kept the grader's own functions busy for too long. Does it ever stop?"
            raise Died("timeout", text) from None
        finally:
            self._depth -= 1
            self._values.forget(received)

    def _perform(
        self, request: Request, target: Any, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        operation, name = request.operation, request.name
        if operation == "gradient":
            with self._surroundings.edits.acting_for(self):  # the graph may go on in a stand-in
                return self.objects.linked_tensors().graphs.gradient(*arguments)
        if is_its_own_copy(target, operation):
            return target
        allowed = may_use(target, request, self.permits)
        if operation == "set":
            return allowed and self._change(Attribute(target, name), *arguments)
        if not allowed:
            raise AttributeError(f"{name or operation} cannot be used from the sandbox")
        if operation == "call" and is_mock(called := getattr(target, name) if name else target):
            return call_mock(called, self.module, arguments, keywords)
        return perform(operation, target, name, arguments, keywords)

    def _fill_reply(
        self, reply: Reply, packer: Packer, value: Any, is_attribute: bool
    ) -> list[Any]:
        reply.value = packer.pack(value)
        return packer.mutables[:] if is_attribute else []


_NOTHING_TO_HIDE = nullcontext()


def connect(child: Child, callables: frozenset[str]) -> Any:
    """The module that is loaded in this child, for use outside a check."""
    terms = Terms(child.meter.memory_mb)
    return Connection(child, callables, Begin(0), terms, Surroundings()).module
