"""Classes, functions and modules by name, written as "module:qualname"."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_MAX_LINEAGE = 32
_TESTING = {"autograder", "pytest", "_pytest", "pluggy", "unittest", "mock", "hypothesis"}
_TESTING |= {"bdb", "pdb"}


def name_of(value: Any) -> str:
    if type(value) is ModuleType or not hasattr(value, "__qualname__"):
        return f"{value.__name__}:"
    return f"{value.__module__}:{value.__qualname__}"


def lineage_of(kind: type) -> list[str]:
    """The names of the class and of its bases, nearest first."""
    return [name_of(base) for base in kind.__mro__[:-1]][:_MAX_LINEAGE]


def is_testing_tool(module_name: str) -> bool:
    return module_name.partition(".")[0] in _TESTING


def is_library(module_name: Any) -> bool:
    """Whether the module is installed, and so is the same on both sides of the boundary."""
    if not isinstance(module_name, str) or is_testing_tool(module_name):
        return False
    package = module_name.partition(".")[0]
    if package in sys.stdlib_module_names:
        return True
    module = sys.modules.get(package)
    return is_installed(vars(module).get("__file__") or "") if module else False


def is_installed(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file


def loaded_class(name: str) -> type | None:
    """The class of that name, if this process has it already.

    The name may be hostile, so this imports nothing, and runs no module's `__getattr__`.
    """
    module_name, _, qualname = name.partition(":")
    found: Any = sys.modules.get(module_name)
    if not issubclass(type(found), ModuleType) or is_testing_tool(module_name):
        return None
    for part in qualname.split("."):
        found = vars(found).get(part)
        if not issubclass(type(found), type):
            return None
    return found if name_of(found) == name else None


def import_name(name: str) -> Any:
    """Import what "module:qualname" names. Only for the sandbox, which trusts the judge."""
    module_name, _, qualname = name.partition(":")
    found = import_module(module_name)
    for part in filter(None, qualname.split(".")):
        found = getattr(found, part)
    return found
