"""The state of the test's process during one check, as far as the student's code should feel it.

In plain Python, a test and the code that it calls share warning filters, `np.errstate`, patches
and the like. Here they are read before each call, and sent along if they are not as usual.
"""

import builtins
import decimal
import os
import sys
import warnings
from _tracemalloc import is_tracing
from collections.abc import Callable, Collection
from typing import Any, Self

import numpy as np

from autograder.remote import figures, patches, random_states
from autograder.remote.apply_settings import stack_depth
from autograder.remote.edits import ABSENT, Edits
from autograder.remote.messages import Patch, Settings, WarningFilter
from autograder.remote.names import is_testing_tool, name_of
from autograder.remote.patches import Patched
from autograder.remote.refusal import Unsupported

_NUMPY_DEFAULTS = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}
_PYTEST_VARIABLE = os.environ.encodekey("PYTEST_CURRENT_TEST")  # it holds a hidden test's name


def _environment() -> dict[Any, Any]:
    """Our only use of this private attribute. `os.environ` is too slow to compare at each call."""
    return os.environ._data  # type: ignore[attr-defined]


def _interpreter_state() -> tuple[Any, ...]:
    return sys.getrecursionlimit(), is_tracing(), sys.getprofile(), sys.gettrace()


class Surroundings:
    """Shared by a check's connections. As a context manager, it leaves no trace of the check."""

    def __init__(self, given_modules: Collection[str] = ()) -> None:
        """`given_modules` are the assignment's own, which the sandbox can import too."""
        self.edits = Edits()
        self._given_modules = given_modules
        self._note_the_usual()

    def _note_the_usual(self) -> None:
        self._filters = warnings.filters
        self._filter_count = len(warnings.filters)
        self._stdout, self._stderr = sys.stdout, sys.stderr
        self._stdin, self._input = sys.stdin, builtins.input
        self._environment = _environment().copy()
        self._interpreter = _interpreter_state()

    def __enter__(self) -> Self:
        patches.begin_check()
        figures.watch_pyplot()
        random_states.watch_seeding()
        random_states.begin_check()
        self._caught = warnings.catch_warnings(record=True)
        self._caught.__enter__()
        warnings.resetwarnings()
        self._note_the_usual()
        return self

    def __exit__(self, *_: object) -> None:
        self._caught.__exit__(None, None, None)
        patches.end_check()
        random_states.end_check()
        self.edits.undo()
        figures.close_figures()

    @property
    def output_is_redirected(self) -> bool:
        return sys.stdout is not self._stdout or sys.stderr is not self._stderr

    def settings(self, pack_replacement: Callable[[Patched], Any], echo: bool) -> Settings | None:
        """The settings to send with a call. None if all is as usual, as it nearly always is."""
        found: dict[str, Any] = {}
        if warnings.filters is not self._filters or len(self._filters) != self._filter_count:
            found["warning_filters"] = [_filter(*entry) for entry in warnings.filters]
        if (errors := np.geterr()) != _NUMPY_DEFAULTS:
            found["numpy_errors"] = dict(errors.items() - _NUMPY_DEFAULTS.items())
        if "torch" in sys.modules:
            found |= _torch_settings(sys.modules["torch"])
        if "sklearn" in sys.modules:
            found |= _sklearn_settings(sys.modules["sklearn"])
        if (context := decimal.getcontext()).prec != 28 or context.rounding != "ROUND_HALF_EVEN":
            found["decimal_context"] = context.prec, context.rounding
        if _environment() != self._environment and (changes := self._changed_variables()):
            found["environment"] = changes
        if _interpreter_state() != self._interpreter:
            found |= self._interpreter_settings()
        if echo or self.output_is_redirected:
            found["reads_output"] = True
        if patches.patched or sys.stdin is not self._stdin or builtins.input is not self._input:
            found["patches"] = [_patch(patch, pack_replacement) for patch in self._patches()]
        return Settings(**found) if found else None

    def _interpreter_settings(self) -> dict[str, Any]:
        limit, *watchers = _interpreter_state()
        usual_limit, *usual_watchers = self._interpreter
        tracer = getattr(sys.gettrace(), "__self__", None)
        is_a_tools = is_testing_tool(type(tracer).__module__)  # a debugger's, or Hypothesis's
        if any(watchers) and watchers != usual_watchers and not is_a_tools:
            raise Unsupported(
                "tracemalloc, a profiler or a tracer sees only the test's process. Start it inside "
                "a function that `in_sandbox` runs, and return what it measured."
            )
        return {} if limit == usual_limit else {"recursion_room": limit - stack_depth()}

    def _changed_variables(self) -> dict[str, str | None]:
        changed = {key for key, _ in _environment().items() ^ self._environment.items()}
        names = sorted(map(os.environ.decodekey, changed - {_PYTEST_VARIABLE}))
        return {name: os.environ.get(name) for name in names}

    def _patches(self) -> list[Patched]:
        always = [
            Patched(sys, "stdin", self._stdin, self._stdin),
            Patched(builtins, "input", self._input, self._input),
        ]
        return patches.in_force(always, self._given_modules)


def _filter(action: str, message: Any, category: Any, module: Any, line: int) -> WarningFilter:
    message, module = (getattr(part, "pattern", part) or "" for part in (message, module))
    return WarningFilter(action, message, name_of(category), module, line)


def _torch_settings(torch: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if not torch.is_grad_enabled():
        found["torch_gradients"] = False
    if torch.get_default_dtype() is not torch.float32:
        found["torch_dtype"] = str(torch.get_default_dtype()).removeprefix("torch.")
    return found


def _sklearn_settings(sklearn: Any) -> dict[str, Any]:
    output = sklearn.get_config()["transform_output"]
    return {} if output == "default" else {"sklearn_output": output}


def _patch(patch: Patched, pack_replacement: Callable[[Patched], Any]) -> Patch:
    if patch.now is ABSENT:
        return Patch(name_of(patch.holder), patch.attribute, None, deleted=True)
    return Patch(name_of(patch.holder), patch.attribute, pack_replacement(patch))
