"""Copies a test's formula, such as an integrand, into the student's process.

Any other function of the test's is lent, and each call of it is a round trip. An honest answer that
loops over a million points would then run out of time while its pass is confirmed.
"""

import builtins
import dis
import marshal
import numbers
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from autograder.remote.in_sandbox import in_sandbox
from autograder.remote.names import is_library
from autograder.remote.proxy import Method, is_proxy

_MAX_DEPTH = 3  # of formulas that call formulas
_HAS_AN_EFFECT = {"STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR", "LOAD_ASSERTION_ERROR"}


def copied_if_formula(student: Any, value: Any) -> Any:
    """A proxy of the copy, or else the value itself."""
    if not _is_formula(value, _MAX_DEPTH):
        return value
    names = {name: copied_if_formula(student, held) for name, held in _globals_of(value).items()}
    cells = [copied_if_formula(student, cell.cell_contents) for cell in value.__closure__ or ()]
    defaults = tuple(copied_if_formula(student, held) for held in value.__defaults__ or ())
    return in_sandbox(student, _rebuild, marshal.dumps(value.__code__), names, defaults, cells)


def _is_formula(value: Any, depth: int) -> bool:
    """Whether it is a function of the test's that changes nothing, and reads only fixed things."""
    if type(value) is not FunctionType or is_library(value.__module__) or not depth:
        return False
    if vars(value) or value.__kwdefaults__:
        return False
    if any(item.opname in _HAS_AN_EFFECT for item in _instructions(value.__code__)):
        return False
    try:
        held = [*_globals_of(value).values(), *(value.__defaults__ or ())]
        held += [cell.cell_contents for cell in value.__closure__ or ()]
    except (KeyError, ValueError):  # a name is not bound yet
        return False
    return all(_is_fixed(each) or _is_formula(each, depth - 1) for each in held)


def _is_fixed(value: Any) -> bool:
    kind = type(value)
    if kind is Method or is_proxy(value):
        return True  # it is the student's own
    if kind is ModuleType:
        return is_library(value.__name__)
    if kind in (FunctionType, type(abs)):
        return is_library(value.__module__)
    return kind is np.ufunc or issubclass(kind, numbers.Number | str)


def _globals_of(function: FunctionType) -> dict[str, Any]:
    """Without the built-ins."""
    loads = (item for item in _instructions(function.__code__) if item.opname == "LOAD_GLOBAL")
    found = {}
    for name in sorted({item.argval for item in loads}):
        built_in = vars(builtins).get(name)
        if built_in is None or function.__globals__.get(name, built_in) is not built_in:
            found[name] = function.__globals__[name]
    return found


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _rebuild(
    _: object, code: bytes, names: dict[str, Any], defaults: tuple[Any, ...], cells: list[Any]
) -> FunctionType:
    """Runs in the student's process."""
    import types

    closure = tuple(map(types.CellType, cells))
    return types.FunctionType(marshal.loads(code), dict(names), None, defaults, closure)
