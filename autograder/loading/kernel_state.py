"""Carries the answers that a live notebook holds to the process that checks them.

A check cell must not repeat the student's experiments, so their values travel, not their cells.
This is a pickle, which is safe: it goes from the student's kernel to the student's own process.
"""

import io
import linecache
import marshal
import pickle
from collections.abc import Iterable
from types import CodeType, ModuleType
from typing import Any

from autograder.loading.program import KERNEL_STATE

NOTEBOOK = "notebook.ipynb"  # what tracebacks call the cells that the functions came from
_MODULE_KEYS = {"__package__", "__name__", "__path__", "__file__"}


def capture(namespace: dict[str, Any], names: Iterable[str]) -> tuple[bytes, list[str]]:
    """The values of these names with all that they use, and the cells that their code is in."""
    import cloudpickle

    cells: dict[str, int] = {}  # by the kernel's name for each

    class Pickler(cloudpickle.Pickler):
        """Pickles a kernel's variables so that its functions get the loading module's globals."""

        def persistent_id(self, value: Any) -> str | None:
            # cloudpickle gives functions a new, bare dict of globals. Here they get the module's.
            is_globals = type(value) is dict and value.get("__name__") == "__main__"
            return "globals" if is_globals and value.keys() <= _MODULE_KEYS else None

        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, CodeType) and linecache.getlines(value.co_filename):
                number = cells.setdefault(value.co_filename, len(cells) + 1)
                labelled = _labelled(value, f"{NOTEBOOK}, cell {number}")
                return marshal.loads, (marshal.dumps(labelled),)
            return super().reducer_override(value)

    def dumps(value: Any) -> bytes:
        stream = io.BytesIO()
        Pickler(stream).dump(value)
        return stream.getvalue()

    values, problems = {name: namespace[name] for name in names if name in namespace}, {}
    try:
        data = dumps(values)
    except Exception:
        for name in list(values):
            try:
                dumps(values[name])
            except Exception as error:
                del values[name]
                problems[name] = f"it cannot be copied from the kernel ({error}). Use check_saved"
        data = dumps(values)
    return pickle.dumps((data, problems)), ["".join(linecache.getlines(name)) for name in cells]


def _labelled(code: CodeType, label: str) -> CodeType:
    """The code, with this in place of the kernel's name for its cell."""
    constants = [_labelled(c, label) if isinstance(c, CodeType) else c for c in code.co_consts]
    return code.replace(co_filename=label, co_consts=tuple(constants))


def restore(module: ModuleType) -> dict[str, str]:
    """Give the module the captured values. Returns why each that was left behind was."""

    class Unpickler(pickle.Unpickler):
        """Gives the kernel's functions this module's globals."""

        def persistent_load(self, _: str) -> dict[str, Any]:
            return vars(module)

    with open(KERNEL_STATE, "rb") as file:
        data, problems = pickle.load(file)
    vars(module).update(Unpickler(io.BytesIO(data)).load())
    return problems
