"""The objects that stay on their own side for the length of a check, by number."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograder.remote.codec import Parts
from autograder.remote.names import name_of
from autograder.remote.proxy import Peer, Proxy, is_proxy
from autograder.remote.proxy_classes import proxy_class
from autograder.remote.remote_class import ClassInfo
from autograder.sandbox.wire import WireError

_BUILT_IN_TYPES = (bool, int, float, complex, str, bytes, list, tuple, dict, set)
# The only classes that the sandbox sends as themselves, not as handles. Calling one does no harm.
PLAIN_TYPES = {name_of(kind): kind for kind in (*_BUILT_IN_TYPES, *np.sctypeDict.values())}


class Handles:
    """One side's table: its own objects that the other side holds, and its proxies of theirs."""

    def __init__(self, peer: Peer, describe: Callable[[Any], ClassInfo], first: Any) -> None:
        """`first` is the object numbered 0."""
        self._peer = peer
        self._describe = describe
        self._own = [first]
        # `first` gets another number if it is sent as a value: 0 is exempt from guards.
        self._numbers: dict[int, int] = {}
        self._classes: dict[type, bytes] = {}
        self.proxies: dict[int, Proxy] = {}

    def own(self, number: Any) -> Any:
        if type(number) is not int or not 0 <= number < len(self._own):
            raise WireError("a handle that it was not given")
        return self._own[number]

    def take_apart(self, value: Any) -> Parts:
        if is_proxy(value) and value._connection is self._peer:
            return "yours", value._handle
        number = self._numbers.setdefault(id(value), len(self._own))
        if number == len(self._own):
            self._own.append(value)
        kind = type(value)
        if kind not in self._classes:
            self._classes[kind] = self._describe(value).encode()
        return "mine", number, self._classes[kind]

    def put_together(self, parts: Parts) -> Any:
        match parts:
            case ("yours", number):
                return self.own(number)
            case ("mine", int(number), bytes(info)) if number > 0:
                if number not in self.proxies:
                    kind = proxy_class(info)
                    self.proxies[number] = kind(self._peer, number, kind._info.methods)
                return self.proxies[number]
        raise WireError("an unknown kind of value")
