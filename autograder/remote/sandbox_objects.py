"""The sandbox's end of all that is not plain data: how each kind of thing crosses, and its news."""

from functools import partial
from pathlib import Path
from typing import Any

from autograder.remote.codec import Packer, Parts, Unpacker
from autograder.remote.edits import change_at_once
from autograder.remote.file_copies import ReceivedPaths
from autograder.remote.handles import PLAIN_TYPES, Handles
from autograder.remote.in_sandbox import function_from
from autograder.remote.messages import News, Raised
from autograder.remote.names import import_name, lineage_of, name_of
from autograder.remote.object_copies import Copies
from autograder.remote.proxy import Method, Peer, ask_gradient
from autograder.remote.proxy_classes import module_proxy
from autograder.remote.raising import ExceptionClasses
from autograder.remote.random_states import set_states
from autograder.remote.remote_class import describe_class
from autograder.remote.tensor_link import TensorLink
from autograder.remote.torch_codec import is_tensor


class SandboxObjects:
    """Sends and receives one check's objects that are not plain data.

    The parts for tensors, copies and files are made when first needed.
    """

    def __init__(self, judge: Peer, module: object) -> None:
        self.handles = Handles(judge, lambda value: describe_class(type(value)), module)
        self.exceptions = ExceptionClasses()
        self.paths: ReceivedPaths | None = None
        self._tensors: TensorLink | None = None
        self._copies: Copies | None = None
        self._judge = judge

    def linked_tensors(self) -> TensorLink:
        if self._tensors is None:
            judge = module_proxy(self._judge, frozenset())
            self._tensors = TensorLink(-1, change_at_once, partial(ask_gradient, judge))
        return self._tensors

    def take_apart(self, value: Any) -> Parts:
        kind = type(value)
        if is_tensor(value):
            return self.linked_tensors().take_apart(value)
        if issubclass(kind, type):
            if issubclass(value, BaseException):
                return "exception class", lineage_of(value)
            if PLAIN_TYPES.get(name_of(value)) is value:
                return "type", name_of(value)
        if self._copies and (number := self._copies.number_of(value)) is not None:
            return "copy", number
        if self.paths and issubclass(kind, Path) and value in self.paths.numbers:
            return "path", self.paths.numbers[value]
        return self.handles.take_apart(value._fetch() if kind is Method else value)

    def put_together(self, parts: Parts) -> Any:
        """The object for the parts that JudgeObjects.take_apart made."""
        match parts:
            case ("tensor", *rest):
                return self.linked_tensors().put_together(tuple(rest))
            case ("pickle", *rest):
                return self._object_copies().unpickle(*rest)
            case ("copy", number):
                return self._object_copies().copy(number)
            case ("path", *rest):
                self.paths = self.paths or ReceivedPaths()
                return self.paths.put_together(*rest)
            case ("import", name):
                return import_name(name)
            case ("function", code, imports):
                return function_from(
                    code, {used: import_name(name) for used, name in imports.items()}
                )
            case ("exception class", lineage):
                return self.exceptions.find(lineage)
            case ("exception", lineage, text):
                return self.exceptions.rebuild(Raised(lineage, text))
        return self.handles.put_together(parts)

    def _object_copies(self) -> Copies:
        if self._copies is None:
            self._copies = Copies(self.handles.take_apart)
        return self._copies

    @property
    def may_have_news(self) -> bool:
        return bool(self._copies or self._tensors or self.paths)

    def tell(self, news: News, packer: Packer) -> None:
        """Add what the code has done to them. It is packed before the message's values."""
        if self._copies and (changes := self._copies.changes()):
            news.copies = packer.pack(changes)
        if self._tensors and (changes := self._tensors.changes()):
            news.tensors = packer.pack(changes)
        if self.paths:
            news.files = self.paths.changes()

    def tell_dropped(self, news: News) -> None:
        """Add what the code no longer holds, once the message's values are packed."""
        if self._tensors:
            news.dropped_tensors = self._tensors.unheld()
            news.dropped_graphs = self._tensors.graphs.take_unused()

    def settle(self, sent: bool) -> None:
        """A frame is ready, or could not be made. If not, the judge never learns its numbers."""
        if self._tensors:
            if not sent:
                self._tensors.drop(self._tensors.unsent)
            self._tensors.unsent = []

    def hear(self, news: News, unpacker: Unpacker) -> None:
        if news.copies is not None:
            self._object_copies().hear(unpacker.unpack(news.copies))
        if news.tensors is not None:
            self.linked_tensors().hear(unpacker.unpack(news.tensors))
        if news.random_states is not None:
            set_states(unpacker.unpack(news.random_states))
        if self._tensors:
            self._tensors.graphs.drop(news.dropped_graphs)
