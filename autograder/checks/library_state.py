"""What a suite can leave behind in Python and its libraries, and how that is put back."""

import ast
import copy
import os
import random
import sys
from collections.abc import Callable
from functools import partial
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from autograder.remote.patches import note_patch, patched
from autograder.sandbox.after_import import after_import

_ABSENT = object()
_NOTE_STORE = "@note_store"  # a global of each suite module, which no identifier can clash with


class _Setting(NamedTuple):
    """A global setting. Both functions take the library's module first."""

    library: str
    get: Callable[[Any], Any]
    set: Callable[[Any, Any], object]


def _set_environment(_: object, variables: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(variables)


def _get_rc(matplotlib: Any) -> dict[str, Any]:
    return {key: value for key, value in dict.items(matplotlib.rcParams) if key != "backend"}


def _get_pandas_options(pandas: Any) -> dict[str, Any]:
    return pandas._config.config._global_config  # no public function gives them all


def _get_decimal_context(decimal: Any) -> tuple[int, str, dict[Any, bool]]:
    context = decimal.getcontext()
    return context.prec, context.rounding, dict(context.traps)


def _set_decimal_context(decimal: Any, saved: tuple[int, str, dict[Any, bool]]) -> None:
    context = decimal.getcontext()
    context.prec, context.rounding, context.traps = saved


_SETTINGS = (
    _Setting("os", lambda m: dict(m.environ), _set_environment),
    _Setting("sys", lambda m: m.path, lambda m, v: m.path.__setitem__(slice(None), v)),
    _Setting("sys", lambda m: m.getrecursionlimit(), lambda m, v: m.setrecursionlimit(v)),
    _Setting("decimal", _get_decimal_context, _set_decimal_context),
    _Setting("logging", lambda m: m.root.manager.disable, lambda m, v: m.disable(v)),
    _Setting("logging", lambda m: m.root.level, lambda m, v: m.root.setLevel(v)),
    _Setting("numpy", lambda m: m.geterr(), lambda m, v: m.seterr(**v)),
    _Setting("numpy", lambda m: m.get_printoptions(), lambda m, v: m.set_printoptions(**v)),
    _Setting("pandas", _get_pandas_options, lambda m, v: _get_pandas_options(m).update(v)),
    _Setting("sklearn", lambda m: m.get_config(), lambda m, v: m.set_config(**v)),
    _Setting("matplotlib", _get_rc, lambda m, v: dict.update(m.rcParams, v)),
    _Setting("matplotlib.pyplot", lambda m: m.get_fignums(), lambda m, _: m.close("all")),
    _Setting("torch", lambda m: m.get_default_dtype(), lambda m, v: m.set_default_dtype(v)),
    _Setting("torch", lambda m: m.is_grad_enabled(), lambda m, v: m.set_grad_enabled(v)),
    _Setting("torch", lambda m: m.is_anomaly_enabled(), lambda m, v: m.set_anomaly_enabled(v)),
)


def seed_libraries(seed: int) -> None:
    """Seed the global generators of this process, for data that a module draws as it loads."""
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(seed)


class LibraryState:
    """Remembers each library's settings as they were before the suite could change them."""

    def __init__(self) -> None:
        self._saved: list[tuple[_Setting, ModuleType, Any]] = []
        self._stores: dict[tuple[int, str], tuple[Any, str, Any]] = {}
        self.store_functions = {
            _NOTE_STORE: self._note_store,
            "setattr": lambda owner, name, v: setattr(self._note_store(owner, name), name, v),
            "delattr": lambda owner, name: delattr(self._note_store(owner, name), name),
        }
        for setting in _SETTINGS:
            after_import(setting.library, partial(self._save, setting))
        after_import("torch", lambda torch: torch.default_generator.manual_seed(0))

    def _save(self, setting: _Setting, library: ModuleType) -> None:
        self._saved.append((setting, library, copy.deepcopy(setting.get(library))))

    def _note_store(self, owner: Any, name: str) -> Any:
        """Called before the suite sets or deletes an attribute, as in `np.allclose = ...`."""
        note_patch(owner, name)
        if type(owner) in (ModuleType, FunctionType) or issubclass(type(owner), type):
            self._stores.setdefault(
                (id(owner), name), (owner, name, vars(owner).get(name, _ABSENT))
            )
        return owner

    def restore(self) -> None:
        if "unittest.mock" in sys.modules:
            sys.modules["unittest.mock"].patch.stopall()
        while self._stores:
            owner, name, value = self._stores.popitem()[1]
            if value is not _ABSENT:
                if vars(owner).get(name, _ABSENT) is not value:
                    setattr(owner, name, value)
            elif name in vars(owner):
                delattr(owner, name)
        for key, patch in list(patched.items()):
            if patch.now is patch.stored:  # before the suite's own modules are emptied
                del patched[key]
        for setting, library, value in self._saved:
            if setting.get(library) != value:
                setting.set(library, copy.deepcopy(value))


def with_stores_noted(tree: ast.Module) -> None:
    """Change each `owner.name = value` to `note_store(owner, "name").name = value`."""
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            function = ast.Name(_NOTE_STORE, ast.Load())
            node.value = ast.Call(function, [node.value, ast.Constant(node.attr)], [])
    ast.fix_missing_locations(tree)
