"""Lets a suite say `from NAME import f` or `import NAME`, in place of the `student` fixture.

The module that it gets is a stand-in. While a check runs, its attributes are the student's.
Before then they are placeholders, which are swapped for the student's values during each check.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

import pytest

from autograder.checks.pytest_private import no_test_package_named
from autograder.checks.reachable_names import reachable_names
from autograder.course.outline import Outline
from autograder.course.solution import module_name
from autograder.errors import AutograderError

Path = tuple[str, ...]  # attributes, from the student's module down


class StudentImports:
    """An import finder and loader for the assignment's module and its submodules."""

    def __init__(self, name: str, outline: Callable[[], Outline]) -> None:
        self.name, self._outline = name, outline
        self.in_use = False
        self.student: Any = None  # during a check
        self.last_read: dict[ModuleType, dict[str, Any]] = {}  # one attribute, of one module
        self._last_missing: AttributeError | None = None
        self._reachable: dict[str, set[str]] = {}  # by test

    @contextmanager
    def installed(self) -> Iterator[None]:
        earlier = self._evict()
        sys.meta_path.insert(0, self)
        try:
            with no_test_package_named(self.name):
                yield
        finally:
            sys.meta_path.remove(self)
            self._evict()
            sys.modules.update(earlier)

    def _evict(self) -> dict[str, ModuleType]:
        names = [name for name in sys.modules if name.partition(".")[0] == self.name]
        return {
            name: sys.modules.pop(name) for name in names if isinstance(sys.modules[name], _Module)
        }

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != self.name or self.name in sys.stdlib_module_names:
            return None
        modules = [self.name, *map(module_name, self._outline().stubs)]
        if any(f"{module}.".startswith(f"{name}.") for module in modules):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        self.in_use = True
        module = _Module(spec.name)
        prefix = f"{spec.name}.".removeprefix(f"{self.name}.")
        names = [n.removeprefix(prefix) for n in self._outline().names if n.startswith(prefix)]
        public = [name for name in names if "." not in name and not name.startswith("_")]
        _own_names(module).update(__student_imports__=self, __all__=public)
        return module

    def exec_module(self, module: ModuleType) -> None:
        pass

    def value(self, path: Path) -> Any:
        """The student's own value. Raises AttributeError if they have none."""
        if self.student is None:
            self.refuse(path)
        try:
            return reduce(getattr, path, self.student)
        except AttributeError as error:
            self._last_missing = error
            raise

    def refuse(self, path: Path) -> NoReturn:
        raise AutograderError(
            f"{'.'.join((self.name, *path))} is used while the tests are being imported, when "
            "there is no student yet. Use it inside a test or a fixture."
        )

    @contextmanager
    def bound(
        self, student: Any, modules: list[ModuleType], item: pytest.Function
    ) -> Iterator[None]:
        """One check, in which the modules' placeholders are this student's values."""
        self.student, self._last_missing = student, None
        places = list(_placeholders_in(modules if self.in_use else ()))
        try:
            if places:
                if item.nodeid not in self._reachable:
                    self._reachable[item.nodeid] = reachable_names(item, modules)
                reachable = self._reachable[item.nodeid]
                self._swap(place for place in places if place.name not in reachable)
                student._connection.log.start_afresh()  # those are other tests' names
                self._swap(place for place in places if place.name in reachable)
            yield
        except ImportError as error:
            if self._last_missing and (error.name or "").partition(".")[0] == self.name:
                raise self._last_missing from None  # the student's omission, not the test's
            raise
        finally:
            self.student, self.last_read = None, {}
            for namespace, name, placeholder in places:
                namespace[name] = placeholder

    def _swap(self, places: Iterable["_Place"]) -> None:
        for namespace, name, placeholder in places:
            with suppress(AttributeError):  # it costs only the checks that use it
                namespace[name] = self.value(placeholder._path)


class _Place(NamedTuple):
    """A global of the suite's that holds a placeholder."""

    namespace: dict[str, Any]
    name: str
    placeholder: "_Placeholder"


def _placeholders_in(modules: Iterable[ModuleType]) -> Iterator[_Place]:
    for namespace in map(vars, modules):
        for name, value in namespace.items():
            if type(value) is _Placeholder:
                yield _Place(namespace, name, value)


def _is_probe(name: str) -> bool:
    """Whether it is Python or pytest that asks for this attribute, and not the suite."""
    return name.startswith(("__", "_pytest")) or name in ("pytestmark", "pytest_plugins")


class _Module(ModuleType):
    """Stands for the student's module, or for one in their package."""

    __student_imports__: StudentImports

    def __getattr__(self, name: str) -> Any:
        if _is_probe(name):
            raise AttributeError(name)
        imports, path = self.__student_imports__, (*self.__name__.split(".")[1:], name)
        if imports.student is None:
            return _Placeholder(imports, path)
        value = imports.value(path)
        imports.last_read = {self: {name: value}}
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__") or isinstance(value, _Module):
            super().__setattr__(name, value)
        else:
            setattr(_students_module(self, name), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_students_module(self, name), name)

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        """`monkeypatch` reads an attribute, and then looks for it here. What it does not find,
        it deletes afterwards. Looking here must not ask the sandbox anything: see names.py."""
        own = _own_names(self)
        imports = own.get("__student_imports__")
        last_read = imports.last_read.get(self) if imports else None
        return own | last_read if last_read else own

    def __dir__(self) -> list[str]:
        if self.__student_imports__.student is None:
            return list(vars(self))
        return dir(_students_module(self, "__dir__"))


def _own_names(module: _Module) -> dict[str, Any]:
    return vars(ModuleType)["__dict__"].__get__(module)


def _students_module(module: _Module, attribute: str) -> Any:
    imports, path = module.__student_imports__, tuple(module.__name__.split(".")[1:])
    if imports.student is None:
        imports.refuse((*path, attribute))
    imports.last_read = {}
    return imports.value(path)


class _Placeholder:
    """A name that was imported before there was a student. One in a list can still be called."""

    def __init__(self, imports: StudentImports, path: Path) -> None:
        self._imports, self._path, self.__name__ = imports, path, path[-1]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or _is_probe(name):
            raise AttributeError(name)
        if self._imports.student is None:
            return _Placeholder(self._imports, (*self._path, name))
        return self._imports.value((*self._path, name))

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        return self._imports.value(self._path)(*arguments, **keywords)

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, self._imports.value(self._path))

    def _as_a_value(self, *_: object) -> NoReturn:
        self._imports.value(self._path)  # raises if there is no student, or they lack it
        self._imports.refuse(self._path)

    __bool__ = __iter__ = __len__ = __getitem__ = __float__ = __index__ = _as_a_value
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _as_a_value
    __truediv__ = __rtruediv__ = __lt__ = __gt__ = __le__ = __ge__ = _as_a_value
    __mro_entries__ = _as_a_value

    def __eq__(self, other: object) -> bool:
        if self._imports.student is None:  # pytest compares what it collects
            return self is other
        return self._imports.value(self._path) == other

    def __deepcopy__(self, _: object) -> "_Placeholder":
        return self

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return ".".join(self._path)
