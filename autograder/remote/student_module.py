"""Inside the sandbox: runs a Program's steps as modules, where each step may fail alone."""

import builtins
import marshal
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

from autograder.loading.program import Program, Step
from autograder.remote.messages import Raised
from autograder.remote.student_messages import Load, Progress, Ready
from autograder.sandbox import seeding
from autograder.sandbox.wire import frame

_MAX_TEXT = 1000
_MAX_FRAMES = 6
_ONLY_SHOW = ("tqdm", "seaborn", "IPython")


class _Unseen:
    """Stands in for a missing package that only shows things. A progress bar still iterates."""

    def __init__(self, iterable: Iterable[Any] = ()) -> None:
        self.iterable = iterable

    def __getattr__(self, name: str) -> "_Unseen":
        if name.startswith("_"):
            raise AttributeError(name)
        return _Unseen()

    def __call__(self, iterable: Iterable[Any] = (), *_: object, **__: object) -> "_Unseen":
        return _Unseen(iterable)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.iterable)

    def __enter__(self) -> "_Unseen":
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def trange(self, *bounds: int, **_: object) -> "_Unseen":
        return _Unseen(range(*bounds))


class Modules:
    """The student's module, and an import hook for their helper files."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.failures: list[str] = []
        self.main = ModuleType(
            "submission" if program.module in program.helpers else program.module
        )
        self.all = [self.main]

    def run(self, skip: list[int], announce: Callable[[int], None]) -> None:
        program = self.program
        for name, data in program.files.items():
            try:
                if not (os.path.isabs(name) or ".." in name.split("/")):
                    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
                    with open(name, "xb") as file:
                        file.write(data)
            except (OSError, ValueError):
                pass  # whatever needs the file will say that it is missing
        if program.helpers:
            sys.meta_path.insert(0, self)
        sys.modules.setdefault(self.main.__name__, self.main)
        namespace = self._prepare(self.main, os.path.basename(program.file))
        usable: dict[str, Any] = {}
        for number, step in enumerate(program.steps):
            if number in skip:
                continue
            announce(number)
            before = {name: namespace[name] for name in program.protected if name in namespace}
            self._run(step, namespace)
            for name, answer in before.items():
                replaced = callable(answer) and not callable(namespace.get(name))
                if replaced or step.kind == "import":
                    namespace[name] = answer
            for name, attributes in program.reused.items():
                value = namespace.get(name, getattr(builtins, name, None))
                if all(hasattr(value, attribute) for attribute in attributes):
                    usable[name] = value
        namespace.update(usable)

    def _prepare(self, module: ModuleType, file: str) -> dict[str, Any]:
        module.__file__ = os.path.abspath(file)
        own = {"__import__": self._import, "display": _Unseen()}  # a notebook has `display`
        vars(module)["__builtins__"] = vars(builtins) | own
        return vars(module)

    def _run(self, step: Step, namespace: dict[str, Any]) -> None:
        try:
            exec(marshal.loads(step.code), namespace)
        except BaseException as error:
            raised = self.describe(error)
            self.failures.append(f"{step.where} failed with {raised.classes[0]}: {raised.text}")

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        for wanted in (name, *(f"{name}.{item}" for item in fromlist or ())):
            for banned in self.program.forbidden_imports:
                if f"{wanted}.".startswith(f"{banned}."):
                    raise ImportError(f"this exercise does not allow importing {banned}")
        if level and name and not (globals or {}).get("__package__"):
            level = 0  # the graded file may have been part of a package
        try:
            return __import__(name, globals, locals, fromlist, level)
        except ModuleNotFoundError:
            if name.partition(".")[0] in _ONLY_SHOW:
                return _Unseen()
            raise

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        helpers = self.program.helpers
        is_package = any(other.startswith(f"{name}.") for other in helpers)
        if is_package or name in helpers:
            return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self.all.append(module)
        namespace = self._prepare(module, f"{module.__name__}.py")
        for step in self.program.helpers.get(module.__name__, ()):
            self._run(step, namespace)

    def describe(self, error: BaseException) -> Raised:
        """The exception, with only those lines of its traceback that the student wrote."""
        frames, entry = [], error.__traceback__
        while entry:
            code = entry.tb_frame.f_code
            if code.co_filename in self.program.sources:
                frames.append((code.co_filename, entry.tb_lineno or 1, code.co_name))
            entry = entry.tb_next
        lines = []
        for file, number, function in frames[-_MAX_FRAMES:]:
            text = self.program.sources[file].split("\n")[number - 1 : number]
            lines.append(f"{file}, line {number}, in {function}\n    {''.join(text).strip()[:200]}")
        try:
            message = str(error)[:_MAX_TEXT].encode("utf-8", "replace").decode("utf-8")
        except BaseException:
            message = ""
        return Raised(class_names(type(error)), message, "\n".join(lines))


def class_names(kind: type) -> list[str]:
    return [base.__name__ for base in kind.__mro__[:12]]


def load_program(message: Load, send: Callable[[bytes], None]) -> Modules:
    """Run the student's program, and tell the judge how it went."""
    seeding.reseed(message.seed)
    modules = Modules(message.program)
    modules.run(message.skip, lambda step: send(frame(Progress(step))))
    names = [
        name
        for name, value in vars(modules.main).items()
        if type(value) is FunctionType
        or (isinstance(value, type) and not issubclass(value, BaseException))
    ]
    send(frame(Ready(modules.failures[:20], names)))
    return modules
