"""What the sandbox may do with a function or an object that stays in the test's process.

It may call anything that it is lent. It may use the public members of the test's own objects, but
not a library's, whose methods may read files or evaluate text.
"""

import io
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from msgspec.structs import replace

from autograder.remote.messages import Request
from autograder.remote.names import is_library, is_testing_tool
from autograder.remote.object_copies import can_copy
from autograder.remote.operations import SPECIAL_METHODS
from autograder.remote.proxy import Method, is_proxy
from autograder.remote.refusal import Unsupported
from autograder.remote.remote_class import ClassInfo, describe_class
from autograder.remote.spies import is_mock, wrapped_by

_ALWAYS = frozenset({"__call__", "__iter__", "__next__", "__len__", "__bool__"})
# The text of an object can show its private attributes.
_WHEN_OPEN = SPECIAL_METHODS - {"__repr__", "__str__", "__format__"}
_COPYING = ("__copy__", "__deepcopy__")
_SKLEARN = ("__sklearn_clone__", "__sklearn_tags__", "__sklearn_is_fitted__")
_FILE_MEMBERS = frozenset(
    "read readline readlines write writelines flush close closed getvalue".split()  # noqa: SIM905
)
# What a class inherits from these packages only computes, bar the members below: `compile` runs a
# compiler, `memory` is a folder of pickles, and `input` makes an estimator read files.
_COMPUTING = {"torch", "sklearn", "scipy", "collections", "builtins", "enum", "random"}
_REACHING_OUT = {"compile", "memory", "input"}


def _is_open(value: Any) -> bool:
    """Whether any of its members may be used."""
    kind = type(value)
    if is_proxy(value):  # a generator or a frame would lead to the reference's code
        return not any(name.startswith("builtins:") for name in value._info.lineage[:1])
    if kind is SimpleNamespace or issubclass(kind, io.IOBase) or is_mock(value):
        return True
    if issubclass(kind, type):
        return False
    return not is_library(kind.__module__) and not is_testing_tool(kind.__module__)


def _has_member(value: Any, name: str) -> bool:
    if not _is_open(value) or (name.startswith("_") and name not in _SKLEARN):
        return False
    if issubclass(type(value), io.IOBase) and is_library(type(value).__module__):
        return name in _FILE_MEMBERS
    return _mock_has_member(value, name) if is_mock(value) else True


def _mock_has_member(mock: Any, name: str) -> bool:
    if hasattr(type(mock), name) or name == "method_calls":
        return False  # its own controls: its calls are for the test to read
    wrapped = wrapped_by(mock)
    if wrapped is None:
        return True
    if _is_open(wrapped):
        return _has_member(wrapped, name)
    return callable(getattr(type(wrapped), name, None))  # a method, and not a way to other objects


def _reaches_out(value: Any, name: str, keywords: Any) -> bool:
    """Whether this member comes from a library's class, and may do more than compute."""
    if is_mock(value):
        wrapped = wrapped_by(value)
        return _is_open(wrapped) and _reaches_out(wrapped, name, keywords)
    if is_proxy(value):
        modules = [base.partition(":")[0] for base in value._info.lineage]
    else:
        bases = type(value).__mro__[:-1]
        modules = [base.__module__ for base in bases]
        home = next((base.__module__ for base in bases if name in vars(base)), "")
        is_file = name in _FILE_MEMBERS and issubclass(type(value), io.IOBase)
        if is_library(home) and home.partition(".")[0] not in _COMPUTING and not is_file:
            return True
    if not any(module.startswith(("torch.", "sklearn.")) for module in modules):
        return False
    names = [key.rpartition("__")[2] for key in keywords] if name == "set_params" else [name]
    return not _REACHING_OUT.isdisjoint(names)


def describe_lent(value: Any) -> ClassInfo:
    """Its class, as far as the sandbox may use it."""
    if type(value) is Method:
        return ClassInfo("function", special_methods=frozenset({"__call__"}))
    if is_mock(value) and issubclass(type(wrapped_by(value)), ModuleType):
        raise Unsupported(
            "a mock that wraps a module would let the student's code run any of it in the test's "
            "process. Patch the functions that you want to watch, one by one."
        )
    info = value._info if is_proxy(value) else describe_class(type(value))
    return replace(
        info,
        methods=frozenset(name for name in info.methods if _has_member(value, name)),
        special_methods=info.special_methods & (_WHEN_OPEN if _is_open(value) else _ALWAYS),
        dataclass_fields=(),
    )


def may_use(value: Any, request: Request, permits: Callable[[str], bool]) -> bool:
    """`permits` says whether the check needed that for the reference."""
    operation, name = request.operation, request.name
    if operation == "get" and name == "__name__":
        return True
    if operation in ("get", "set") or (operation == "call" and name):
        if not _has_member(value, name) or (operation == "set" and name.startswith("_")):
            return False
        # A method that is fetched may be called with any keywords.
        keywords = request.keywords if operation == "call" else _REACHING_OUT
        if _reaches_out(value, name, keywords) and not permits(f"inherited {name}"):
            return False
        # A library's function that the object holds is fetched, and the sandbox calls its copy.
        return operation != "call" or not can_copy(getattr(value, name))
    if operation in ("call", "is_class_of") or operation in _ALWAYS:
        return True
    return _is_open(value) and (operation in _WHEN_OPEN or operation in _COPYING)


def is_its_own_copy(value: Any, operation: str) -> bool:
    """A function is, so that an object which holds one can be copied."""
    return operation in _COPYING and not _is_open(value)
