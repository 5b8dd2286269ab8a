"""Runs a function once a library is imported, whoever imports it and whenever."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

Hook = Callable[[ModuleType], None]


def after_import(name: str, hook: Hook) -> None:
    """Call `hook` with the module of this name: now if it is imported, or else as soon as it is."""
    if sys.modules.get(name):
        hook(sys.modules[name])
        return
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    _finder.waiting.setdefault(name, []).append(hook)


class _Finder:
    """An import finder that runs a module's hooks once the module has loaded."""

    def __init__(self) -> None:
        self.waiting: dict[str, list[Hook]] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.waiting:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_then_hooks(module: ModuleType) -> None:
            execute(module)
            for hook in self.waiting.pop(name, ()):
                hook(module)

        spec.loader.exec_module = execute_then_hooks  # type: ignore[method-assign]
        return spec


_finder = _Finder()
