"""What the sandbox may do with a function or an object that stays in the test's process.

It may call anything that it is lent. It may use the public members of the test's own objects, but
not a library's, whose methods may read files or evaluate text.
"""

import io
import sys
from types import SimpleNamespace
from typing import Any

from msgspec.structs import replace

from autograder.remote.names import is_library, is_testing_tool
from autograder.remote.operations import SPECIAL_METHODS
from autograder.remote.proxy import Method, is_proxy
from autograder.remote.remote_class import ClassInfo, describe_class

_ALWAYS = frozenset({"__call__", "__iter__", "__next__", "__len__", "__bool__"})
# The text of an object can show its private attributes.
_WHEN_OPEN = SPECIAL_METHODS - {"__repr__", "__str__", "__format__"}
_COPYING = ("__copy__", "__deepcopy__")
_SKLEARN = ("__sklearn_clone__", "__sklearn_tags__", "__sklearn_is_fitted__")
_FILE_MEMBERS = frozenset(
    "read readline readlines write writelines flush close closed getvalue".split()  # noqa: SIM905
)


def _is_mock(value: object) -> bool:
    mock = sys.modules.get("unittest.mock")
    return mock is not None and issubclass(type(value), mock.NonCallableMock)


def _is_open(value: Any) -> bool:
    """Whether any of its members may be used."""
    kind = type(value)
    if is_proxy(value):  # a generator or a frame would lead to the reference's code
        return not any(name.startswith("builtins:") for name in value._info.lineage[:1])
    if kind is SimpleNamespace or issubclass(kind, io.IOBase) or _is_mock(value):
        return True
    if issubclass(kind, type):
        return False
    return not is_library(kind.__module__) and not is_testing_tool(kind.__module__)


def _has_member(value: Any, name: str) -> bool:
    if not _is_open(value):
        return False
    if issubclass(type(value), io.IOBase) and is_library(type(value).__module__):
        return name in _FILE_MEMBERS
    if _is_mock(value) and (hasattr(type(value), name) or name == "method_calls"):
        return False  # a mock's own controls: its calls are for the test to read
    return not name.startswith("_") or name in _SKLEARN


def describe_lent(value: Any) -> ClassInfo:
    """Its class, as far as the sandbox may use it."""
    if type(value) is Method:
        return ClassInfo("function", special_methods=frozenset({"__call__"}))
    info = value._info if is_proxy(value) else describe_class(type(value))
    return replace(
        info,
        methods=frozenset(name for name in info.methods if _has_member(value, name)),
        special_methods=info.special_methods & (_WHEN_OPEN if _is_open(value) else _ALWAYS),
        dataclass_fields=(),
    )


def may_use(value: Any, operation: str, name: str) -> bool:
    if operation == "get" and name == "__name__":
        return True
    if operation in ("get", "call") and name:
        return _has_member(value, name)
    if operation == "set":
        return not name.startswith("_") and _has_member(value, name)
    if operation in ("call", "is_class_of") or operation in _ALWAYS:
        return True
    return _is_open(value) and (operation in _WHEN_OPEN or operation in _COPYING)


def is_its_own_copy(value: Any, operation: str) -> bool:
    """A function is, so that an object which holds one can be copied."""
    return operation in _COPYING and not _is_open(value)
