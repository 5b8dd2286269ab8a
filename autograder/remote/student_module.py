"""Inside the sandbox: runs the student's whole program, carrying on after a step that fails."""

import builtins
import inspect
import linecache
import marshal
import os
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from autograder.errors import AutograderError
from autograder.loading import kernel_state
from autograder.loading.code_file import read_code_file
from autograder.loading.program import KERNEL_STATE, SHOW, Blanks, Kind, ModuleCode, Program, Step
from autograder.loading.steps import module_code
from autograder.remote import student_for_staff
from autograder.remote.names import is_library
from autograder.remote.student_imports import Imports, Unseen
from autograder.remote.student_messages import Failure, Load, Progress, Ready, StepId
from autograder.remote.student_names import Answers, ReusedNames
from autograder.sandbox import seeding
from autograder.sandbox.wire import frame

MAX_FAILURES = 1000
_MAX_TEXT = 300


class Modules:
    """The student's main module, and those of their own that it has imported."""

    def __init__(self, load: Load, send: Callable[[bytes], None]) -> None:
        self.program, self._load, self._send = load.program, load, send
        self.failures: list[Failure] = []
        self.main = ModuleType(_main_name(self.program))
        self.all = [self.main]
        self._stubs: list[Any] = []
        self._unanswered: list[str] = []
        self._running: list[Progress] = []  # a step, and those of the helpers that it imports
        self._hidden = _take_off_the_disk(self.program) if load.hides_source else {}

    def run(self) -> Ready:
        """Run every step of the program, and report which of them failed."""
        program = self.program
        for label, text in self.program.sources.items():
            remember_source(label, text)
        Imports(program, self.all, self._run_helper).install()
        vars(builtins).update({"display": Unseen(), SHOW: _show})
        self._prepare_main()
        if program.is_package:
            self._import_package()
        if KERNEL_STATE in program.files:
            self.attempt(StepId(program.file, 0, 1), "import", self._restore_kernel_state)
        own = self.all[0]
        self._run_module(own, program.code, program.blanks.get("", Blanks()))
        ready = Ready(self.failures, unanswered=self._unanswered)
        if self._load.wants_answers:
            self._gather_for_staff(vars(self.main) | vars(own), ready)
        ready.callables = [name for name, value in vars(self.main).items() if _is_function(value)]
        ready.defined = [name for module in self.all for name in vars(module)]
        return ready

    def attempt(self, step: StepId, kind: Kind, action: Callable[[], object]) -> None:
        """Do one thing that may fail or never end, with the judge watching its time."""
        if step in self._load.skip:
            return
        if self._load.only_definitions and kind == "statement":
            self._fail(Failure(step.label, step.line, [], "The program had used up its time."))
            return
        self._running.append(Progress(step, kind))
        self._send(frame(self._running[-1]))
        try:
            action()
        except BaseException as error:
            classes = [base.__name__ for base in type(error).__mro__[:12]]
            self._fail(Failure(step.label, step.line, classes, _text_of(error)))
        finally:
            self._running.pop()

    def _fail(self, failure: Failure) -> None:
        if len(self.failures) < MAX_FAILURES:
            self.failures.append(failure)

    def _prepare_main(self) -> None:
        program, main = self.program, self.main
        if program.is_notebook or program.is_package:
            sys.modules["__main__"] = main
        else:
            main.__file__ = os.path.abspath(os.path.basename(program.file))
            sys.modules.setdefault(main.__name__, main)
        sys.argv = [os.path.basename(program.file)]
        if program.has_shell:
            vars(main)["get_ipython"] = partial(_shell_of, main)

    def _import_package(self) -> None:
        """The package is then what tests see. A notebook beside it runs as a module of its own."""
        name = self.program.module
        for number, below in enumerate(self.program.blanks):
            module = f"{name}.{below}".rstrip(".")
            self.attempt(StepId(module, number, 1), "import", partial(import_module, module))
        self.main = sys.modules.get(name, self.main)

    def _restore_kernel_state(self) -> None:
        for name, problem in kernel_state.restore(self.all[0]).items():
            self._fail(Failure(name, 0, ["RuntimeError"], problem))

    def _run_helper(self, module: ModuleType, place: str) -> None:
        label = self.program.labels.get(place, place)
        if module not in self.all:
            self.all.append(module)
        data = self._hidden.get(place) or Path(str(module.__file__)).read_bytes()
        try:
            helper = read_code_file(label, data, self.program.encodings, self.program.written)
        except AutograderError:
            return  # it is empty, or the loader has said what is wrong with it
        self.program.sources[label] = helper.code
        remember_source(label, helper.code)
        below = module.__name__.partition(".")[2] if self.program.is_package else ""
        blanks = self.program.blanks.get(below, Blanks())
        code = module_code({source: source.statements for source in helper.sources}, blanks)
        code.main_block = []
        self._run_module(module, code, blanks)
        if self._running:
            self._send(frame(self._running[-1]))  # the importing statement goes on

    def _run_module(self, module: ModuleType, code: ModuleCode, blanks: Blanks) -> None:
        namespace = vars(module)
        answers = Answers(namespace, blanks, self._stubs, partial(self._is_own, module))
        reused = ReusedNames(namespace, code.reused)

        def run_steps(label: str, steps: list[Step], first_number: int) -> None:
            for number, step in enumerate(steps, first_number):
                if step.repair_of and not answers.is_undefined(step.repair_of):
                    continue  # Python would have kept the earlier one
                reused.prepare(step.uses)
                action = partial(execute, step, namespace)
                self.attempt(StepId(label, number, step.line), step.kind, action)
                reused.note(step)
                answers.note(step)

        for cell in code.cells:
            run_steps(cell.label, cell.steps, 0)
            if module.__name__ == "__main__":
                student_for_staff.close_figures()
        if code.main_block and any(map(answers.is_undefined, code.main_block_defines)):
            run_steps(code.cells[0].label, code.main_block, len(code.cells[0].steps))
        reused.prepare({})
        answers.restore()
        holds_answers = (module is self.all[0]) != self.program.is_package
        if holds_answers and KERNEL_STATE not in self.program.files:
            self._unanswered += filter(answers.is_undefined, blanks.unwritten)
        elif holds_answers and not self.program.is_package:  # only the values are known
            self._unanswered += [name for name in blanks.variables if namespace.get(name) is None]

    def _is_own(self, importer: ModuleType, value: Any) -> bool:
        """Whether an imported value comes from one of the student's other modules."""
        others = (module for module in self.all if module is not importer)
        return any(value is held for module in others for held in vars(module).values())

    def _gather_for_staff(self, namespace: dict[str, Any], ready: Ready) -> None:
        def read(name: str) -> None:
            if name in self.program.figures:
                ready.figures[name] = student_for_staff.pictures_of(namespace[name])
            else:
                ready.written[name] = student_for_staff.text_of(namespace[name])

        for name in (*self.program.written, *self.program.figures):
            if name in namespace:
                self.attempt(StepId(name, 0, 0), "import", partial(read, name))


def load_program(message: Load, send: Callable[[bytes], None]) -> Modules:
    """Run the student's program, and tell the judge how it went."""
    seeding.reseed(message.seed)
    modules = Modules(message, send)
    send(frame(modules.run()))
    return modules


def _take_off_the_disk(program: Program) -> dict[str, bytes]:
    """The source of the program's modules. Their files stay, empty, so that `import` finds them."""
    sources = {}
    for place in program.files:
        if place.endswith(".py") and place not in program.given:
            sources[place] = Path(place).read_bytes()
            Path(place).write_bytes(b"")
    return sources


def _main_name(program: Program) -> str:
    if program.is_notebook or program.is_package:
        return "__main__"
    stem = os.path.basename(program.file).partition(".")[0]
    if stem.isidentifier() and stem not in sys.modules and f"{stem}.py" not in program.files:
        return stem
    if f"{program.module}.py" in program.files:
        return "submission"
    return program.module


def execute(step: Step, namespace: dict[str, Any]) -> None:
    """Run one step, and raise whatever it raises."""
    try:
        outcome = eval(marshal.loads(step.code), namespace)
    except (NameError, AttributeError):
        if not step.with_lazy_annotations:
            raise
        outcome = eval(marshal.loads(step.with_lazy_annotations), namespace)
    if inspect.iscoroutine(outcome):  # a notebook may `await` at the top level
        import asyncio

        asyncio.run(outcome)


def _show(value: Any) -> None:
    if value is not None:
        vars(builtins)["_"] = value


def _shell_of(module: ModuleType) -> Any:
    from autograder.remote.student_shell import shell_of

    return shell_of(module)


def remember_source(label: str, text: str) -> None:
    """For `inspect.getsource`, which numba and TorchScript rely on."""
    linecache.cache[label] = len(text), None, f"{text}\n".splitlines(keepends=True), label


def _text_of(error: BaseException) -> str:
    try:
        return str(error)[:_MAX_TEXT].encode("utf-8", "replace").decode("utf-8")
    except BaseException:
        return ""


def _is_function(value: object) -> bool:
    if type(value) is FunctionType:
        return True
    if not isinstance(value, type) or issubclass(value, BaseException):
        return False
    return not is_library(value.__module__)
