"""The patches of library code that a test has in force, which the sandbox then makes too.

This file and spies.py have our only uses of the private parts of `unittest.mock`.
"""

import builtins
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, wraps
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from autograder.remote.edits import ABSENT
from autograder.remote.names import is_library, name_of
from autograder.remote.proxy import Proxy
from autograder.remote.refusal import Unsupported
from autograder.remote.spies import spy_on
from autograder.sandbox.after_import import after_import

_NOT_SENT = {("sys:", "stdout"), ("sys:", "stderr")}  # what is printed comes back to them instead
_BUILT_INS = ("input", "print")


@dataclass(eq=False)
class Patched:
    """An attribute of a module or a class, and what it was before the test replaced it."""

    holder: Any
    attribute: str
    original: Any  # as `getattr` gave it
    stored: Any  # as the holder's own dict had it

    @classmethod
    def before(cls, holder: Any, attribute: str) -> "Patched":
        original = getattr(holder, attribute, ABSENT)
        return cls(holder, attribute, original, vars(holder).get(attribute, ABSENT))

    @property
    def now(self) -> Any:
        return vars(self.holder).get(self.attribute, ABSENT)

    @property
    def module(self) -> str:
        return name_of(self.holder).partition(":")[0]


patched: dict[tuple[int, str], Patched] = {}  # some may have been undone since
_in_a_check = False


def note_patch(holder: Any, attribute: str) -> None:
    """Call this just before a test sets or deletes the attribute."""
    if type(holder) is ModuleType or issubclass(type(holder), type):
        known = patched.get((id(holder), attribute))
        if known is None or known.now is known.stored:
            patched[id(holder), attribute] = Patched.before(holder, attribute)


def begin_check() -> None:
    global _in_a_check
    _watch_patching()
    _in_a_check = True


def end_check() -> None:
    """Other tests in this process, as under plain pytest, may patch whatever they like."""
    global _in_a_check
    _in_a_check = False


@cache
def _watch_patching() -> None:
    """Have `monkeypatch` and `mock.patch` say what they are about to replace."""
    after_import("pytest", _watch_monkeypatch)
    after_import("unittest.mock", _watch_mock)


def _before(kind: type, method: str, look: Callable[..., None]) -> None:
    original = getattr(kind, method)

    @wraps(original)
    def watched(self: Any, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        look(self, *arguments, **keywords)
        return original(self, *arguments, **keywords)

    setattr(kind, method, watched)


def _watch_monkeypatch(pytest: Any) -> None:
    def look(_: object, target: Any, name: Any = None, *rest: Any, **keywords: Any) -> None:
        if isinstance(target, str):
            path, _, name = target.rpartition(".")
            target = resolve_name(path)
        note_patch(target, name)

    def look_at_item(_: object, dic: Any, name: Any, *rest: Any, **keywords: Any) -> None:
        _refuse_modules(dic)

    monkeypatch = pytest.MonkeyPatch
    _before(monkeypatch, "setattr", look)
    _before(monkeypatch, "delattr", look)
    _before(monkeypatch, "setitem", look_at_item)


def _watch_mock(mock: Any) -> None:
    _before(mock._patch, "__enter__", lambda patch: note_patch(patch.getter(), patch.attribute))
    _before(mock._patch_dict, "_patch_dict", lambda patch: _refuse_modules(patch.in_dict))


def _refuse_modules(mapping: Any) -> None:
    is_modules = mapping is sys.modules or (isinstance(mapping, str) and mapping == "sys.modules")
    if is_modules and _in_a_check:
        raise Unsupported(
            "a change to sys.modules does not reach the student's code. To forbid an import, "
            "list it under forbidden_imports in grading.yml."
        )


def in_force(always: list[Patched], given_modules: Collection[str]) -> list[Patched]:
    """The patches that the student's code would notice. `always` are looked at without a note."""
    for key in [key for key, patch in patched.items() if patch.now is patch.stored]:
        del patched[key]
    patches = {(id(patch.holder), patch.attribute): patch for patch in always} | patched
    found = []
    for patch in patches.values():
        is_shared = is_library(patch.module) or patch.module.partition(".")[0] in given_modules
        is_sent = (name_of(patch.holder), patch.attribute) not in _NOT_SENT
        if is_shared and is_sent and patch.now is not patch.stored:
            _refuse_built_in(patch)
            found.append(patch)
    return found


def _refuse_built_in(patch: Patched) -> None:
    if patch.holder is not builtins or patch.attribute in _BUILT_INS:
        return
    if patch.attribute == "open":
        remedy = "Write the file under tmp_path, and pass its Path."
    else:
        remedy = "To forbid it, use a rule about the code (see docs/tests.md)."
    raise Unsupported(
        f"the grader needs `{patch.attribute}` too, so it cannot be patched. {remedy}"
    )


def replacement_for(patch: Patched, module: Proxy) -> Any:
    """What the sandbox is to use in place of the original."""
    replacement = patch.now
    if isinstance(replacement, staticmethod | classmethod | property):
        raise Unsupported(
            f"{patch.attribute} cannot be replaced with a {type(replacement).__name__}. "
            "Use a plain function, or patch it inside a function that `in_sandbox` runs."
        )
    return spy_on(patch.original, f"{name_of(patch.holder)}.{patch.attribute}", replacement, module)
