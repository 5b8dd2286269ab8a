"""The boundary as a confirming test uses it, eased where it would hold an honest answer.

A native test refuses an operator on the student's object unless the solution needed it too. Here a
number from another library, such as sympy, is asked for its value without being shown the other
operand, and the test computes with that. Formulas are copied, not lent (see formulas.py).
"""

import operator
from typing import Any

from autograder.interop.notebook_tests.formulas import copied_if_formula
from autograder.remote.client import Connection
from autograder.remote.operations import GUARDED_OPERATORS
from autograder.remote.proxy import Proxy, is_proxy

_ARITHMETIC = GUARDED_OPERATORS - {"__contains__"}
_KINDS: dict[str, Any] = {"__index__": operator.index, "__float__": float, "__bool__": bool}


class LenientConnection(Connection):
    """The confirming process's connection to the student's.

    It decides on an operator in `request`, which knows the object, and not in `permits`.
    """

    def permits(self, use: str) -> bool:
        return use.partition(" ")[0] in _ARITHMETIC or super().permits(use)

    def request(
        self,
        operation: str,
        target: Proxy,
        name: str = "",
        arguments: tuple[Any, ...] = (),
        keywords: dict[str, Any] | None = None,
    ) -> Any:
        if operation in _ARITHMETIC:
            (other,) = arguments
            if not super().permits(f"{operation} {'handle' if is_proxy(other) else 'value'}"):
                return _on_its_value(operation, target, other)
        if operation == "call":
            arguments = tuple(copied_if_formula(self.module, value) for value in arguments)
            keywords = {k: copied_if_formula(self.module, v) for k, v in (keywords or {}).items()}
        return super().request(operation, target, name, arguments, keywords)


def _on_its_value(operation: str, target: Any, other: Any) -> Any:
    kinds = (kind for method, kind in _KINDS.items() if hasattr(type(target), method))
    try:
        value = next(kinds)(target)
    except (StopIteration, TypeError):
        return NotImplemented
    name = operation.strip("_")
    if name.startswith("r") and name != "rshift":
        return getattr(operator, f"__{name[1:]}__")(other, value)
    return getattr(operator, operation)(value, other)
