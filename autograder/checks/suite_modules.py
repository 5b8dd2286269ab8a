"""Imports a suite's own modules so that they can be forgotten, and run again cheaply.

Those are its test files, its conftest.py files and whatever they import from the course.
"""

import ast
import os
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType

from autograder.checks.exact_types import with_types_compared_by_value
from autograder.checks.library_state import LibraryState, seed_libraries, with_stores_noted
from autograder.checks.pytest_private import rewrite_asserts
from autograder.checks.rebinding import reaches_into_pytest
from autograder.errors import AutograderError
from autograder.loading.imports import packages_of

_NEVER_OWN = (
    os.path.join(sysconfig.get_path("stdlib"), ""),
    os.path.join(Path(__file__).parents[1], ""),
)
_CLOCKS = {"time", "timeit", "datetime"}
_CPU_CLOCKS = {"process_time", "process_time_ns", "thread_time", "thread_time_ns", "getrusage"}


def is_library(path: str) -> bool:
    """Whether a file is Python's, an installed package's or ours. A course may hold all three."""
    return path.startswith(_NEVER_OWN) or "-packages" + os.sep in path


class SuiteModules:
    """An import finder and loader for a suite's own modules. Each file is compiled once."""

    def __init__(self, root: str, given: Sequence[str], state: LibraryState) -> None:
        self.loaded: dict[str, ModuleType] = {}
        self.reads_clock = self.reaches_into_pytest = False  # in any module so far
        self._root, self._given, self._state = root, given, state
        self._usual_path = set(sys.path)
        self._code: dict[str, CodeType] = {}
        self.outermost: list[ModuleSpec] = []  # those that no other of them imported, in order
        self._depth = 0

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Modules that this process had already imported from the course are set aside."""
        earlier = self._evict()
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self._evict()
            sys.modules.update(earlier)

    def _evict(self) -> dict[str, ModuleType]:
        evicted = {}
        for name, module in list(sys.modules.items()):
            spec = vars(module).get("__spec__") if type(module) is ModuleType else None
            place = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), ""))
            if place and name != "__main__" and self._is_own(place):
                evicted[name] = module
        for name in evicted:  # not sooner: a namespace package's path is read from its parent
            del sys.modules[name]
        return evicted

    def _is_own(self, path: str) -> bool:
        folders = [self._root, *(entry for entry in sys.path if entry not in self._usual_path)]
        inside = any(path.startswith(os.path.join(folder, "")) for folder in folders)
        return inside and not is_library(path)

    def forget(self) -> None:
        """Make the next import of each module run it again."""
        for name, module in self.loaded.items():
            sys.modules.pop(name, None)
            parent, _, attribute = name.rpartition(".")
            if parent in sys.modules:
                vars(sys.modules[parent]).pop(attribute, None)
            vars(module).clear()  # its data is freed now, and not at some later collection
            module.__name__ = name
        self.loaded, self.outermost = {}, []

    def run_again(self, specs: list[ModuleSpec]) -> None:
        """Import these modules as pytest did, though no import statement could find them."""
        for spec in specs:
            if spec.name not in sys.modules:
                module = sys.modules[spec.name] = module_from_spec(spec)
                self.exec_module(module)
                parent, _, attribute = spec.name.rpartition(".")
                if parent in sys.modules:
                    setattr(sys.modules[parent], attribute, module)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if path is None and name in sys.stdlib_module_names:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.origin.endswith(".py") and self._is_own(spec.origin):
            spec.loader = self  # type: ignore[assignment]
            return spec
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        spec = module.__spec__
        assert spec and spec.origin
        if spec.origin not in self._code:
            self._code[spec.origin] = self._compile(spec.origin)
        if not self._depth:
            self.outermost.append(spec)
            seed_libraries(0)
        self.loaded[spec.name] = module
        vars(module).update(self._state.store_functions)
        self._depth += 1
        try:
            exec(self._code[spec.origin], vars(module))
        finally:
            self._depth -= 1

    def _compile(self, path: str) -> CodeType:
        source = Path(path).read_bytes()
        tree = ast.parse(source, path)
        if packages_of(source.decode("utf-8", "replace")) & _CLOCKS:
            self.reads_clock = True
        if reaches_into_pytest(tree):
            self.reaches_into_pytest = True
        if path not in self._given:  # students may use those modules too
            _refuse_cpu_clocks(tree, path)
        with_stores_noted(tree)
        with_types_compared_by_value(tree)
        rewrite_asserts(tree, source, path)
        return compile(tree, path, "exec", dont_inherit=True)


def _refuse_cpu_clocks(tree: ast.Module, path: str) -> None:
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.alias(name=name) if name in _CPU_CLOCKS:
                raise AutograderError(
                    f"{os.path.basename(path)}, line {node.lineno}: {name} would time the test, "
                    "and not the student's code, which runs in another process. Use the `rules` "
                    "fixture: rules.fast(lambda module: module.f(x), times=3)."
                )
