"""What a check asked of one process, and what happened there."""

import copy
from collections import deque
from dataclasses import dataclass
from typing import Any

from autograder.remote.codec import library_of
from autograder.remote.describe import brief
from autograder.remote.messages import Raised
from autograder.remote.proxy import Proxy, is_module, name_after
from autograder.remote.torch_codec import is_tensor

MAX_HISTORY = 200  # calls that a check's outcome keeps
_MAX_PRINTED = 2000
_MAX_KEPT_BYTES = 16 * 2**20  # after so much has crossed, only the last few calls are kept
_LAST_FEW = 4


@dataclass(slots=True)
class Call:
    """One request: a call, the reading or setting of an attribute, or a special method."""

    operation: str  # "call", "get", "set", or a name such as "__len__"
    target: Proxy
    name: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    result: Any = None
    returned: bool = False

    @property
    def full_name(self) -> str:
        """Such as "f", "layers.f", or "Net.forward" for a method of an instance."""
        owner = self.target._class_name if self.target._path is None else self.target._path
        return f"{owner}.{self.name}" if owner and self.name else owner or self.name

    def __str__(self) -> str:
        values = [brief(value) for value in self.arguments]
        values += [f"{key}={brief(value)}" for key, value in self.keywords.items()]
        return f"{self.full_name}({', '.join(values)})"


@dataclass(slots=True)
class CallFailure:
    """An exception from the code under test."""

    error: BaseException  # as it was raised in the test
    raised: Raised
    call: Call


class CallLog:
    """The calls that one check made to one process, and the exceptions that they raised."""

    def __init__(self, length: int | None) -> None:
        """`length` is how many calls to keep. None keeps all, whatever their size."""
        self.calls: deque[Call] = deque(maxlen=length)
        self.touched: dict[str, bool] = {}  # the names used, in order, and whether each was called
        self.layers: set[str] = set()  # the classes of the PyTorch modules that were called
        self.guarded_uses: set[str] = set()
        self.failures: deque[CallFailure] = deque(maxlen=16)
        self.unwritten: Call | None = None  # the last call, if it met a stub
        self.printed = ""
        self.broken_by: BaseException | None = None  # what ended the conversation
        self.started = False  # a request has been sent
        self.count = 0
        self._uncounted = 0
        self.bytes_sent = 0
        self.bytes_received = 0  # roughly, as Python objects

    def add(self, call: Call) -> None:
        self.count += 1
        if call.operation == "call":
            self.touched[call.full_name] = True
            if not call.name and _is_own_layer(call.target):
                self.layers.add(call.full_name)
        elif call.operation in ("get", "set"):
            self.touched.setdefault(call.full_name, False)
        elif call.operation == "run":
            self.touched |= dict.fromkeys(
                sorted(call.arguments[0].names & call.target._methods), True
            )
        self.calls.append(call)
        if self.bytes_sent + self.bytes_received > _MAX_KEPT_BYTES and self.calls.maxlen:
            while len(self.calls) > _LAST_FEW:
                self.calls.popleft()

    def start_afresh(self) -> None:
        """The requests so far were made for the check, and not by it."""
        self._uncounted = self.count
        self.calls.clear()
        self.touched.clear()
        self.failures.clear()

    @property
    def was_used(self) -> bool:
        return self.count > self._uncounted

    def add_read(self, call: Call, value: Any) -> None:
        """A package's module is only the way to what a check uses."""
        name_after(value, call.full_name)
        if is_module(value):
            self.touched.pop(call.full_name, None)

    def add_printed(self, text: str) -> None:
        self.printed = (self.printed + text)[:_MAX_PRINTED]

    def failure_of(self, error: BaseException) -> CallFailure | None:
        """The failed call that raised this error, or None if the test itself raised it."""
        return next((failure for failure in self.failures if failure.error is error), None)


def _is_own_layer(proxy: Proxy) -> bool:
    return "torch.nn.modules.module:Module" in proxy._info.lineage and not proxy._info.from_library


def without_graphs(value: Any) -> Any:
    """A tensor in the log must not keep its graph alive in the sandbox."""
    if type(value) is tuple:
        return tuple(map(without_graphs, value))
    return value.detach() if is_tensor(value) and not value.is_leaf else value


def frozen(value: Any) -> Any:
    """A copy of the data in a value, which later edits leave alone. Objects are not copied."""
    kind: type = type(value)
    if kind in (tuple, list):
        return kind(map(frozen, value))
    if kind is dict:
        return {key: frozen(item) for key, item in value.items()}
    if is_tensor(value):
        return value.detach().clone().requires_grad_(value.requires_grad)
    if kind is set or (library_of(kind) and hasattr(kind, "copy")):
        return value.copy()
    if kind.__module__.startswith("numpy.random"):
        return copy.deepcopy(value)
    return value
