"""The `rules` fixture: assertions about how the student's code is written, and its speed."""

import builtins
import sys
from collections.abc import Callable
from functools import cached_property, reduce
from importlib.util import find_spec
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import pytest

from autograder.checks.broken_rule import BrokenRule
from autograder.checks.code_index import CodeIndex, Meaning
from autograder.checks.code_reach import Reach
from autograder.checks.live_reference import ReferenceProcess
from autograder.checks.run_check import CheckRun
from autograder.errors import AutograderError
from autograder.sandbox import preload
from autograder.sandbox.client import Child

_ROUNDS = 3
_NOISE = 3  # a first try within this factor of the limit is tried again
_SLACK_SECONDS = 0.005
_USUAL_ALIASES = {
    "np": "numpy",
    "pd": "pandas",
    "plt": "matplotlib.pyplot",
    "sns": "seaborn",
    "nn": "torch.nn",
    "F": "torch.nn.functional",
}


class Rules:
    """The `rules` fixture. Each method fails the check if the student's code breaks that rule."""

    def __init__(self, run: CheckRun, reference: ReferenceProcess | None) -> None:
        self._run, self._reference = run, reference
        self.timed = False

    def no_loops(self, function: str) -> None:
        """Neither the function nor its helpers have a `for`, a `while` or a comprehension."""
        __tracebackhide__ = True
        for loop in self._reach(function).loops:
            raise BrokenRule(f"{function} must not have a loop, but there is one.", loop)

    def not_used(self, function: str, *names: str) -> None:
        """Neither the function nor its helpers use these names, under any alias.

        A name is a built-in, a module, something in one, or `.name` for any object's attribute.
        """
        __tracebackhide__ = True
        if not names:
            raise AutograderError("rules.not_used takes a function's name, then the names to ban.")
        banned = {_full_name(name): name for name in names}
        for use in self._reach(function).names:
            for full, name in banned.items():
                if _is_part_of(use.name, full):
                    raise BrokenRule(f"{function} must not use {name}, but does.", use)

    @cached_property
    def _index(self) -> CodeIndex:
        return CodeIndex(self._run.process.program)

    def _reach(self, function: str) -> Reach:
        __tracebackhide__ = True
        if not isinstance(function, str):
            raise AutograderError('A rule takes a name, such as "predict" or "Model.predict".')
        self._run.touch(function)
        reduce(getattr, function.split("."), self._run.student)  # it must be there when run, too
        found: list[Meaning] = [self._index.main]
        for name in function.split("."):
            found = [meaning for owner in found for meaning in self._index.member(owner, name)]
        found = [meaning for meaning in found if meaning != f"builtins.{name}"]
        if not found:
            pytest.fail(f"{function} is not written yet.")
        return Reach(self._index, found)

    def fast(self, use: Callable[[Any], object], times: float = 3) -> None:
        """`use(student)` takes at most this many times the CPU time of `use(reference)`."""
        __tracebackhide__ = True
        if self._reference is None:
            raise AutograderError("rules.fast needs the reference, which a handout does not hold.")
        self.timed = True
        run, theirs, ours = self._run, float("inf"), 0.0
        for _ in range(_ROUNDS):  # a busy machine slows single runs, so the student's best counts
            ours = max(ours, _cpu_seconds(self._reference.child(), use, run.reference))
            theirs = min(theirs, _cpu_seconds(run.process.child(), use, run.student))
            allowed = times * ours + _SLACK_SECONDS
            if theirs <= allowed:
                return
            if theirs > _NOISE * allowed:
                break
        raise BrokenRule(f"Your code took more than {times:g} times as long as the reference's.")


def _full_name(name: str) -> str:
    """`np.sort` gives `numpy.sort`. A name that stands for nothing would ban nothing."""
    if not isinstance(name, str):
        raise AutograderError('rules.not_used takes names as text, such as "np.linalg.norm".')
    first, dot, rest = name.partition(".")
    if not first:
        return name
    if hasattr(builtins, first):
        return f"builtins.{name}"
    full = _USUAL_ALIASES.get(first, first) + dot + rest
    package = full.partition(".")[0]
    try:
        if package in sys.modules:  # any other may take seconds to import
            resolve_name(full)
        elif not (find_spec(package) or package in preload.PACKAGES):
            raise ImportError
    except (ImportError, AttributeError, ValueError):
        raise AutograderError(
            f"rules.not_used does not know {name!r}. Give a built-in, a module, a name in a module "
            'such as "scipy.linalg.solve", or an attribute such as ".sort".'
        ) from None
    return full


def _is_part_of(used: str, banned: str) -> bool:
    """Whether it is that name, a name inside it, or another name for the same object."""
    if f"{used}.".startswith(f"{banned}."):
        return True
    target = _loaded(banned)
    return callable(target) and _loaded(used) is target


def _loaded(name: str) -> object:
    """What a dotted name stands for, if that can be told without importing or running anything."""
    first, *rest = name.split(".")
    value: object = sys.modules.get(first)
    for part in rest:
        value = vars(value).get(part) if isinstance(value, ModuleType) else None
    return value


def _cpu_seconds(child: Child, use: Callable[[Any], object], module: Any) -> float:
    before = child.meter.cpu_seconds()
    use(module)
    return child.meter.cpu_seconds() - before
