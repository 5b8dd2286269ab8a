"""Words a failing example, with lines that a student can run to see it again."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.diagnosis.comparisons import holds_objects
from autograder.diagnosis.examples import Example
from autograder.remote.call_log import Call
from autograder.remote.describe import brief
from autograder.remote.proxy import is_proxy

_MAX_NUMBERS = 150  # in one array that is written out
_MAX_LINES = 20_000  # characters in the lines to run
_MAX_CALLS = 12
_CALLS_SHOWN = 4
_MAX_TEXT = 1500
_WIDTH = 50  # of a call's arguments, beyond which each gets a line


class _Unwritable(Exception):
    """There is no way to write this value as Python."""


def example_text(example: Example, module: str | None) -> str:
    """`module` is what a script is imported as. In a notebook, it is None."""
    outcome, calls = example.outcome, _needed_calls(example)
    lines = [f"Called    {call}"[:_MAX_TEXT] for call in calls[-_CALLS_SHOWN:]]
    if example.call.returned:
        lines.append(f"Returned  {brief(example.call.result)}"[:_MAX_TEXT])
    if example.expected is not None and not holds_objects(example.expected):
        lines.append(f"Expected  {brief(example.expected)}"[:_MAX_TEXT])
    if outcome.verdict == "timeout":
        lines.append("It was still running long after a right answer would have come back.")
    else:
        lines.append(example.problem[:_MAX_TEXT])
    if outcome.printed.strip():
        lines += ["Your code printed:", *outcome.printed[:_MAX_TEXT].splitlines()[:8]]
    try:
        script = _Script(module).of(calls)
    except _Unwritable:
        return "\n".join(lines)
    return "\n".join([*lines, "", script])


def _needed_calls(example: Example) -> list[Call]:
    """The failing call, after those that made and used the objects in it."""
    needed, objects = [example.call], _objects_in(example.call)
    for call in reversed(example.outcome.history[: example.place]):
        made = is_proxy(call.result) and id(call.result) in objects
        if made or (id(call.target) in objects and call.operation in ("call", "set")):
            needed.insert(0, call)
            objects |= _objects_in(call)
    return needed


def _objects_in(call: Call) -> set[int]:
    used = [call.target, *call.arguments, *call.keywords.values()]
    return {id(value) for value in used if is_proxy(value) and value._handle}


class _Script:
    """Writes calls as Python."""

    def __init__(self, module: str | None) -> None:
        self.module = module
        self.variables: dict[int, str] = {}  # by the id of the object
        self.made_up = False

    def of(self, calls: list[Call]) -> str:
        if len(calls) > _MAX_CALLS:
            raise _Unwritable
        body = [self._statement(call, call is calls[-1]) for call in calls]
        text = "\n".join(body)
        if len(text) > _MAX_LINES:
            raise _Unwritable
        return "\n".join([*self._opening(calls, text), text])

    def _opening(self, calls: list[Call], text: str) -> Iterator[str]:
        where = "beside your file" if self.module else "in a new cell"
        yield f"# To see it yourself, run this {where}."
        if self.made_up:
            yield "# Other random values stand in for those that are too many to write out."
        for package, statement in (
            ("np.", "numpy as np"),
            ("pd.", "pandas as pd"),
            ("torch.", "torch"),
        ):
            if package in text:
                yield f"import {statement}"
        if self.module:
            names = [call.name.partition(".")[0] for call in calls if not call.target._handle]
            yield f"from {self.module} import {', '.join(dict.fromkeys(names))}"

    def _statement(self, call: Call, is_last: bool) -> str:
        path = [self._value(call.target)] if call.target._handle else []
        subject = ".".join(filter(None, [*path, call.name]))
        values = [self._value(value) for value in call.arguments]
        values += [f"{key}={self._value(value)}" for key, value in call.keywords.items()]
        if call.operation == "set":
            return f"{subject} = {values[0]}"
        if call.operation == "get":
            expression = subject
        elif call.operation != "call":
            raise _Unwritable
        elif sum(map(len, values)) > _WIDTH:
            expression = "".join([f"{subject}(\n", *(f"    {value},\n" for value in values), ")"])
        else:
            expression = f"{subject}({', '.join(values)})"
        if is_last:
            return f"result = {expression}\nprint(result)"
        if is_proxy(call.result) and id(call.result) not in self.variables:
            name = f"obj{len(self.variables) + 1}" if self.variables else "obj"
            self.variables[id(call.result)] = name
            return f"{name} = {expression}"
        return expression

    def _value(self, value: Any) -> str:
        if is_proxy(value) and id(value) in self.variables:
            return self.variables[id(value)]
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, np.generic):
            return self._value(value.item())
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or type(value) in (bool, int, float, complex, str, bytes, range, slice):
            return repr(value)
        if type(value) in (list, tuple, set, dict):
            return self._container(value)
        return self._library_value(value)

    def _container(self, value: Any) -> str:
        if isinstance(value, dict):
            items = [f"{self._value(key)}: {self._value(item)}" for key, item in value.items()]
        else:
            items = [self._value(item) for item in value]
        text = ", ".join(items)
        if isinstance(value, list):
            return f"[{text}]"
        if isinstance(value, tuple):
            return f"({text},)" if len(items) == 1 else f"({text})"
        return f"{{{text}}}" if items else repr(value)

    def _library_value(self, value: Any) -> str:
        kind = f"{type(value).__module__.partition('.')[0]}.{type(value).__name__}"
        if kind == "numpy.Generator":
            self.made_up = True
            return "np.random.default_rng(0)"
        if kind == "torch.Tensor":
            gradient = ", requires_grad=True" if value.requires_grad else ""
            return f"torch.tensor({self._array(value.detach().numpy())}{gradient})"
        if kind == "pandas.DataFrame":
            columns = {name: value[name].to_numpy() for name in value.columns}
            return f"pd.DataFrame({self._value(columns)}, index={self._value(list(value.index))})"
        if kind == "pandas.Series":
            return f"pd.Series({self._array(value.to_numpy())}, {self._value(list(value.index))})"
        raise _Unwritable

    def _array(self, array: np.ndarray) -> str:
        usual = array.dtype in (np.float64, np.int64, np.bool_) and array.size
        dtype = "" if usual else f", dtype={str(array.dtype)!r}"
        if not array.size:
            return f"np.empty({array.shape}{dtype})"
        if array.size <= _MAX_NUMBERS:
            return f"np.array({self._value(array.tolist())}{dtype})"
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise _Unwritable
        self.made_up = True
        if array.dtype.kind == "f":
            drawn = f"np.random.uniform({array.min():.3g}, {array.max():.3g}, {array.shape})"
        else:
            drawn = f"np.random.randint({int(array.min())}, {int(array.max()) + 1}, {array.shape})"
        if array.dtype in (np.float64, np.int64):
            return drawn
        return f"{drawn}.astype({str(array.dtype)!r})"
