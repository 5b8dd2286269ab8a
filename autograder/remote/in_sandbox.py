"""`in_sandbox`: a test runs a function of its own beside the student's code."""

import builtins
import dis
import marshal
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from autograder.remote.names import name_of
from autograder.remote.proxy import is_proxy
from autograder.remote.refusal import Unsupported


@dataclass(frozen=True)
class SentFunction:
    """All of a function that the sandbox gets."""

    code: bytes
    imports: dict[str, str]  # its globals, each by the name that the sandbox imports
    names: frozenset[str]  # every name in its code, which stays here
    place: str


def in_sandbox(
    module: Any, function: Callable[..., Any], /, *arguments: Any, **keywords: Any
) -> Any:
    """Return `function(module, *arguments, **keywords)`, run where `module` lives.

    `module` is `student` or `reference`. The function gets the real module, so it can do what a
    proxy cannot. The student's code can read it and tamper with it, so it should only measure:
    the test judges the result.
    """
    __tracebackhide__ = True
    if not is_proxy(module):
        return function(module, *arguments, **keywords)
    sent = _prepare(function)
    return module._connection.request("run", module, "", (sent, *arguments), keywords)


def _prepare(function: Any) -> SentFunction:
    if type(function) is not FunctionType:
        raise Unsupported("in_sandbox runs a plain function, made with `def` or `lambda`.")
    code = function.__code__
    place = f"{Path(code.co_filename).name}, line {code.co_firstlineno}"
    name = function.__name__
    if code.co_freevars:
        outer = ", ".join(code.co_freevars)
        raise Unsupported(
            f"{name} uses {outer} from the function around it, and only its own code goes to the "
            "sandbox. Pass values as arguments, and import modules inside it.",
            place,
        )
    if function.__defaults__ or function.__kwdefaults__:
        raise Unsupported(f"{name} has default values. Pass them as arguments.", place)
    if _asserts(code):
        raise Unsupported(
            f"{name} has an `assert`, which the student's code could read and switch off. "
            "Return what it measures, and assert in the test.",
            place,
        )
    imports = {}
    for used in _globals_of(code):
        if used in function.__globals__:
            imports[used] = _import_name(function, used, place)
    names = frozenset(name for part in _parts(code) for name in part.co_names)
    return SentFunction(_marshalled(code), imports, names, place)


def _import_name(function: FunctionType, used: str, place: str) -> str:
    """The judge checks, when it sends the name, that the sandbox has that module."""
    value = function.__globals__[used]
    importable = type(value) is ModuleType or (callable(value) and hasattr(value, "__qualname__"))
    if not importable or getattr(value, "__module__", None) == function.__module__:
        raise Unsupported(
            f"{function.__name__} uses {used} from the test's file, and only its own code goes to "
            f"the sandbox. Pass {used} as an argument, or define it inside.",
            place,
        )
    module = getattr(value, "__module__", None)
    if module == "torch" or not module:  # compiled functions have a qualname that leads nowhere
        return f"{module or value.__name__}:{value.__name__ if module else ''}"
    return name_of(value)


def _parts(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _parts(constant)


@lru_cache(maxsize=256)
def _globals_of(code: CodeType) -> list[str]:
    instructions = (item for part in _parts(code) for item in dis.get_instructions(part))
    loads = ("LOAD_GLOBAL", "LOAD_NAME")
    return sorted({item.argval for item in instructions if item.opname in loads})


@lru_cache(maxsize=256)
def _asserts(code: CodeType) -> bool:
    """pytest rewrites an `assert` into code that names AssertionError."""
    instructions = (item for part in _parts(code) for item in dis.get_instructions(part))
    return any(
        item.opname == "LOAD_ASSERTION_ERROR" or item.argrepr.endswith("AssertionError")
        for item in instructions
    )


@lru_cache(maxsize=256)
def _marshalled(code: CodeType) -> bytes:
    return marshal.dumps(_without_path(code), 2)  # later versions do not always give equal bytes


def _without_path(code: CodeType) -> CodeType:
    constants = [_without_path(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    return code.replace(co_filename="<test>", co_consts=tuple(constants))


def function_from(code: bytes, namespace: dict[str, Any]) -> FunctionType:
    """Inside the sandbox."""
    return FunctionType(
        marshal.loads(code), {"__builtins__": builtins, "__name__": "test"} | namespace
    )
