"""The judge's end of all that is not plain data: how each kind of thing crosses, and its news."""

from collections.abc import Collection
from functools import cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.remote.codec import Packer, Parts, Unpacker
from autograder.remote.edits import Change
from autograder.remote.file_copies import SentPaths
from autograder.remote.forwarding import copy_of
from autograder.remote.handles import PLAIN_TYPES, Handles
from autograder.remote.in_sandbox import SentFunction
from autograder.remote.lending import describe_lent
from autograder.remote.messages import News
from autograder.remote.names import is_library, name_of
from autograder.remote.object_copies import Originals
from autograder.remote.proxy import Method, Proxy, ask_gradient, is_proxy
from autograder.remote.raising import ExceptionClasses
from autograder.remote.refusal import Unsupported
from autograder.remote.tensor_link import TensorLink
from autograder.remote.torch_codec import is_tensor
from autograder.sandbox.wire import WireError


class JudgeObjects:
    """Sends and receives one connection's objects that are not plain data.

    The parts for tensors, copies and files are made when first needed.
    """

    def __init__(
        self, module: Proxy, change: Change, given_modules: Collection[str], gives_views: bool
    ) -> None:
        self.handles = Handles(module._connection, describe_lent, None)
        self.handles.proxies[0] = module
        self.exceptions = ExceptionClasses()
        self.tensors: TensorLink | None = None
        self._originals: Originals | None = None
        self._module = module
        self._change = change
        self._given_modules = given_modules
        self._gives_views = gives_views

    def linked_tensors(self) -> TensorLink:
        if self.tensors is None:
            ask = partial(ask_gradient, self._module)
            self.tensors = TensorLink(1, self._change, ask, self._gives_views)
        return self.tensors

    @cached_property
    def _paths(self) -> SentPaths:
        return SentPaths(self._change)

    def take_apart(self, value: Any) -> Parts:
        """The parts that stand for a value which no codec covers."""
        if (copy := copy_of(value)) is not None:
            value = copy
        kind = type(value)
        if kind is Method and value._owner._connection is self._module._connection:
            return self.handles.take_apart(value._fetch())
        if kind is Method or is_proxy(value):
            return self.handles.take_apart(value)
        if is_tensor(value):
            return self.linked_tensors().take_apart(value)
        if issubclass(kind, Path):
            return self._paths.take_apart(value)
        if issubclass(kind, type) and issubclass(value, BaseException):
            return "exception class", self.exceptions.send(value)
        if issubclass(kind, BaseException):
            return "exception", self.exceptions.send(kind), text_for_sandbox(value)
        if issubclass(kind, ModuleType):
            return "import", self._importable(name_of(value))
        if kind is SentFunction:
            imports = {
                used: self._importable(name, value.place) for used, name in value.imports.items()
            }
            return "function", value.code, imports
        if self._originals is None:
            self._originals = Originals(self._change, self.handles.put_together)
        return self._originals.take_apart(value) or self.handles.take_apart(value)

    def _importable(self, name: str, place: str = "") -> str:
        module = name.partition(":")[0]
        if not is_library(module) and module.partition(".")[0] not in self._given_modules:
            raise Unsupported(
                f"the sandbox does not have the module {module}. It has installed packages, and "
                "the modules that are handed out with the assignment.",
                place,
            )
        return name

    def put_together(self, parts: Parts) -> Any:
        match parts:
            case ("mine" | "yours", *_):
                return self.handles.put_together(parts)
            case ("tensor", *rest):
                return self.linked_tensors().put_together(tuple(rest))
            case ("copy", int(number)) if self._originals:
                return self._originals.original(number)
            case ("path", int(number)):
                return self._paths.original(number)
            case ("type", str(name)):
                return PLAIN_TYPES[name]
            case ("exception class", list(lineage)):
                return self.exceptions.find(lineage)
        raise WireError("an unknown kind of value")

    def news(self, packer: Packer) -> News | None:
        """What the test has done to them since the last message. It is packed before the values."""
        if self._originals is None and self.tensors is None:
            return None
        news = News()
        if self._originals and (changes := self._originals.changes()):
            news.copies = packer.pack(changes)
        if self.tensors:
            if changes := self.tensors.changes():
                news.tensors = packer.pack(changes)
            news.dropped_graphs = self.tensors.graphs.take_unused()
        return news

    def settle(self, sent: bool) -> None:
        """A frame is ready, or could not be made. If not, the sandbox never learns its numbers."""
        for part in (self._originals, self.tensors):
            if part is not None:
                if not sent:
                    part.drop(part.unsent)
                part.unsent = []

    def hear(self, news: News, unpacker: Unpacker) -> None:
        """Take in what the sandbox has changed. It comes before the message's values."""
        try:
            if news.copies is not None and self._originals:
                self._originals.hear(unpacker.unpack(news.copies))
            if news.tensors is not None:
                self.linked_tensors().hear(unpacker.unpack(news.tensors))
            if news.files:
                self._paths.hear(news.files)
        except (LookupError, TypeError, ValueError, AttributeError, RuntimeError, OSError) as error:
            raise WireError("a malformed change to an argument") from error

    def drop(self, news: News | None, memory_mb: int) -> None:
        """Forget the tensors that the sandbox has let go. It comes after the message's values."""
        tensors = self.linked_tensors()
        if news:
            tensors.drop(news.dropped_tensors)
            tensors.graphs.drop(news.dropped_graphs)
        if tensors.size() > memory_mb << 20:
            raise WireError("more tensors than fit in its memory")


def text_for_sandbox(error: BaseException) -> str:
    """The text of a failed assertion quotes the test, and may hold what it expects."""
    if isinstance(error, AssertionError) or not isinstance(error, Exception):
        return ""
    return str(error)[:500].encode("utf-8", "replace").decode("utf-8")
