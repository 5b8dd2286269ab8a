"""Inside the sandbox: gives some of the student's functions edited code, for one check."""

import gc
import marshal
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import partial
from types import CodeType, FunctionType

_Place = tuple[str, str, int]


def _place(code: CodeType) -> _Place:
    return code.co_filename, code.co_qualname, code.co_firstlineno


class CodeSwapper:
    """Finds the student's functions once, wherever decorators or classes have put them."""

    def __init__(self, files: Collection[str]) -> None:
        self._functions: dict[_Place, list[FunctionType]] = defaultdict(list)
        for value in gc.get_objects():
            if type(value) is FunctionType and value.__code__.co_filename in files:
                self._functions[_place(value.__code__)].append(value)

    def swap(self, marshalled: bytes) -> list[Callable[[], None]]:
        """Put this code in each function that was defined at the same place. Returns the undo."""
        code = marshal.loads(marshalled)
        undo: list[Callable[[], None]] = []
        for function in self._functions[_place(code)]:
            undo.append(partial(setattr, function, "__code__", function.__code__))
            function.__code__ = code
        return undo
