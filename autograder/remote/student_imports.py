"""Inside the sandbox: what an `import` in the student's code does."""

import builtins
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib.machinery import FileFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from autograder.loading.choose_file import find_module
from autograder.loading.program import Program

_ONLY_SHOW = ("tqdm", "seaborn", "IPython")
_python_import = builtins.__import__


class Unseen:
    """Stands in for a missing package that only shows things. A progress bar still iterates."""

    def __init__(self, iterable: Iterable[Any] = ()) -> None:
        self.iterable = iterable

    def __getattr__(self, name: str) -> "Unseen":
        if name == "load_dataset":  # that is data, which an answer may need
            raise ModuleNotFoundError("No module named 'seaborn'", name="seaborn")
        if name.startswith("_"):
            raise AttributeError(name)
        return Unseen()

    def __call__(self, iterable: Iterable[Any] = (), *_: object, **__: object) -> "Unseen":
        return Unseen(iterable)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.iterable)

    def __enter__(self) -> "Unseen":
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def trange(self, *bounds: int, **_: object) -> "Unseen":
        return Unseen(range(*bounds))


class Imports:
    """Python's own import, with these differences for the student's modules alone.

    A helper module is run by `run_helper`, and is found in any folder that was handed in. A
    forbidden import fails. A missing package that only shows things is stood in for.
    """

    def __init__(
        self,
        program: Program,
        modules: list[ModuleType],
        run_helper: Callable[[ModuleType, str], None],
    ) -> None:
        self.program, self.modules, self.run_helper = program, modules, run_helper
        self.folder = os.getcwd()

    def install(self) -> None:
        builtins.__import__ = self._import  # type: ignore[assignment]
        sys.path_hooks.insert(0, self._finder)
        sys.path_importer_cache.pop(self.folder, None)

    def _finder(self, folder: str) -> FileFinder:
        if not f"{os.path.abspath(folder)}{os.sep}".startswith(self.folder + os.sep):
            raise ImportError("not the student's folder")
        return FileFinder(folder, (self._loader, [".py"]))  # type: ignore[arg-type]

    def _loader(self, name: str, path: str) -> SourceFileLoader:
        loader = SourceFileLoader(name, path)
        place = os.path.relpath(path, self.folder).replace(os.sep, "/")
        if place not in self.program.given:
            vars(loader)["exec_module"] = lambda module: self.run_helper(module, place)
        return loader

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        caller = sys._getframe(1).f_globals
        if not any(caller is vars(module) for module in self.modules):
            return _python_import(name, globals, locals, fromlist, level)
        self._refuse_if_forbidden(name, fromlist or ())
        if level and not caller.get("__package__"):  # the file was taken out of a package
            if not name:
                return _holder_of({item: self._find(item, caller, ()) for item in fromlist})
            level = 0
        if level:
            return _python_import(name, globals, locals, fromlist, level)
        return self._find(name, caller, fromlist)

    def _find(self, name: str, caller: dict[str, Any], fromlist: Any) -> Any:
        try:
            return _python_import(name, caller, None, fromlist)
        except ModuleNotFoundError:
            if file := find_module(name, list(self.program.files), ""):
                above = file.removesuffix("/__init__.py").split("/")[: -1 - name.count(".")]
                sys.path.append(os.path.join(self.folder, *above))
            elif name.partition(".")[0] in _ONLY_SHOW:
                return Unseen()
            else:
                raise
        return _python_import(name, caller, None, fromlist)

    def _refuse_if_forbidden(self, name: str, fromlist: Iterable[str]) -> None:
        for banned in self.program.forbidden_imports:
            for wanted in (name, *(f"{name}.{item}" for item in fromlist)):
                if f"{wanted}.".startswith(f"{banned}."):
                    raise ImportError(f"this exercise does not allow importing {banned}")


def _holder_of(modules: dict[str, Any]) -> ModuleType:
    holder = ModuleType("submission")
    vars(holder).update(modules)
    return holder
