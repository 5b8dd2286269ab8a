"""Inside the sandbox: the few ways in which we are kinder than Python about a rebound name."""

import builtins
from collections.abc import Callable
from typing import Any

from autograder.loading.program import Blanks, Step, Uses

_ABSENT: Any = object()


class Answers:
    """Keeps one module's answers from being replaced by accident.

    An untouched stub, a library's namesake and a stray `Dropout = Dropout(0.5)` each give way to
    the answer that came before. Only a function's stub does so at once. The rest do at the end,
    so that the statements between see what they would see in Python.
    """

    def __init__(
        self,
        namespace: dict[str, Any],
        blanks: Blanks,
        stubs: list[Any],
        is_own: Callable[[Any], bool],
    ) -> None:
        self.namespace, self.blanks, self.is_own = namespace, blanks, is_own
        self.stubs = stubs  # what stubs have made, in any of the student's modules
        self.written: dict[str, Any] = {}  # the last real answer under each name
        self._seen = dict.fromkeys([*blanks.functions, *blanks.variables], _ABSENT)

    def is_undefined(self, name: str) -> bool:
        """Whether the name has no value, or only the stub's."""
        if name in self._seen:
            return name not in self.written
        return name not in self.namespace and not hasattr(builtins, name)

    def note(self, step: Step) -> None:
        """Take note of what this step did to the answers."""
        for name, before in self._seen.items():
            value = self.namespace.get(name, _ABSENT)
            if value is before:
                continue
            if name in step.stub_of:
                self.stubs.append(value)
            if value is _ABSENT:
                self.written.pop(name, None)
            elif self._is_stub(name, value, step):
                if name in self.written and name in self.blanks.functions:
                    value = self.namespace[name] = self.written[name]
            elif not self._is_accident(name, value, step):
                self.written[name] = value
            self._seen[name] = value

    def restore(self) -> None:
        self.namespace.update(self.written)

    def _is_stub(self, name: str, value: Any, step: Step) -> bool:
        if name in step.stub_of:
            return True
        return _may_import(step, name) and any(value is stub for stub in self.stubs)

    def _is_accident(self, name: str, value: Any, step: Step) -> bool:
        if name not in self.written:
            return False
        if _may_import(step, name) and (step.kind == "import" or not self._made_here(value)):
            return not self.is_own(value)
        answer = self.written[name]
        if name in self.blanks.functions and callable(answer):
            return not callable(value) or type(value) is answer
        return False

    def _made_here(self, value: Any) -> bool:
        """For `try: from a import f`, which may define `f` itself instead."""
        home = getattr(value, "__module__", None)
        return not callable(value) or home == self.namespace.get("__name__")


def _may_import(step: Step, name: str) -> bool:
    return name in step.imports or "*" in step.imports


class ReusedNames:
    """Lets a name be both a variable and the built-in or module that it hides.

    `sum = 0` and a later `sum(values)` both work, and likewise `time = 5` after `import time`.

    The name holds the student's value, as in Python, unless the code at hand asks of it only what
    that value lacks and the built-in or import has.
    """

    def __init__(self, namespace: dict[str, Any], functions_use: Uses) -> None:
        self.namespace, self.functions_use = namespace, functions_use
        self._originals = {name: getattr(builtins, name, _ABSENT) for name in functions_use}
        self._set_aside: dict[str, Any] = {}

    def prepare(self, uses: Uses) -> None:
        """Get ready for a statement with these uses, which may call any function."""
        for name, original in self._originals.items():
            attributes = uses.get(name) or self.functions_use[name]
            value = self.namespace.get(name, original)
            if _has(original, attributes) and not _has(value, attributes):
                self._set_aside[name], self.namespace[name] = value, original

    def note(self, step: Step) -> None:
        """Put the student's values back, and take note of what the step imported."""
        for name, value in self._set_aside.items():
            if self.namespace.get(name) is self._originals[name] and name not in step.imports:
                self.namespace[name] = value
        self._set_aside.clear()
        for name in step.imports:
            if name in self._originals and name in self.namespace:
                self._originals[name] = self.namespace[name]


def _has(value: Any, attributes: list[str]) -> bool:
    return value is not _ABSENT and all(hasattr(value, attribute) for attribute in attributes)
