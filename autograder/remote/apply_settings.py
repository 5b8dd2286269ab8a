"""The caller's settings, in force on the other side for the length of one call."""

import decimal
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from typing import Any

import numpy as np

from autograder.remote.edits import ABSENT
from autograder.remote.messages import Patch, Request, Settings, Warned, WarningFilter
from autograder.remote.names import import_name, lineage_of

_MAX_WARNINGS = 1000
_OUR_FRAMES = 10  # between the test and the call, on both sides together


def replace_attribute(holder: Any, name: str, value: Any) -> Callable[[], object]:
    """Set an attribute of a module or a class, or delete it if given ABSENT. Returns the undo."""
    before = vars(holder).get(name, ABSENT)
    if value is not ABSENT:
        setattr(holder, name, value)
    elif before is not ABSENT:
        delattr(holder, name)
    return lambda: replace_attribute(holder, name, before)


def stack_depth() -> int:
    return sum(1 for _ in traceback.walk_stack(None))


class Patches:
    """The test's patches. They are lifted while the server's code runs, which uses numpy too."""

    def __init__(self) -> None:
        self._wanted: list[tuple[Any, str, Any]] = []
        self._undo: list[Callable[[], object]] = []

    @contextmanager
    def made(self, wanted: list[tuple[Any, str, Any]]) -> Iterator[None]:
        """Meanwhile these are in force, in place of any others."""
        before = self._wanted
        try:
            self._make(wanted)
            yield
        finally:
            self._make(before)

    def _make(self, wanted: list[tuple[Any, str, Any]]) -> None:
        while self._undo:
            self._undo.pop()()
        self._wanted = wanted
        for holder, name, value in wanted:
            self._undo.append(replace_attribute(holder, name, value))


def unpack_patches(
    patches: list[Patch], unpack: Callable[[Any], Any]
) -> list[tuple[Any, str, Any]]:
    wanted = []
    for patch in patches:
        value = ABSENT if patch.deleted else unpack(patch.replacement)
        wanted.append((import_name(patch.holder), patch.attribute, value))
    return wanted


@contextmanager
def applied(settings: Settings, warned: list[Warned]) -> Iterator[None]:
    """All but the patches. The warnings that get past the filters are added to `warned`."""
    with ExitStack() as stack:
        if settings.warning_filters is not None:
            stack.enter_context(_listening(settings.warning_filters, warned))
        if settings.numpy_errors:
            stack.enter_context(np.errstate(**settings.numpy_errors))  # type: ignore[arg-type]
        if not settings.torch_gradients or settings.torch_dtype:
            _apply_to_torch(settings, stack)
        if settings.sklearn_output:
            in_sklearn = import_name("sklearn:config_context")
            stack.enter_context(in_sklearn(transform_output=settings.sklearn_output))
        if settings.decimal_context:
            context = stack.enter_context(decimal.localcontext())
            context.prec, context.rounding = settings.decimal_context
        if settings.recursion_room:
            stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
            sys.setrecursionlimit(stack_depth() + settings.recursion_room + _OUR_FRAMES)
        for name, value in settings.environment.items():
            stack.callback(_set_variable, name, os.environ.get(name))
            _set_variable(name, value)
        yield


@contextmanager
def _listening(filters: list[WarningFilter], warned: list[Warned]) -> Iterator[None]:
    def note(message: Any, category: type, file: str, line: int, *_: object) -> None:
        if len(warned) < _MAX_WARNINGS:
            text = str(message)[:1000].encode("utf-8", "replace").decode("utf-8")
            warned.append(Warned(lineage_of(category), text, os.path.basename(file), line))

    categories = {}
    for entry in filters:
        with suppress(ImportError, AttributeError):  # the test's own class, which no one here has
            categories[entry.category] = import_name(entry.category)
    with warnings.catch_warnings():
        warnings.resetwarnings()
        for entry in filters:
            if category := categories.get(entry.category):
                action: Any = entry.action
                warnings.filterwarnings(
                    action, entry.message, category, entry.module, entry.line, append=True
                )
        warnings.showwarning = note  # type: ignore[assignment]
        yield


def _apply_to_torch(settings: Settings, stack: ExitStack) -> None:
    import torch

    if not settings.torch_gradients:
        stack.enter_context(torch.no_grad())
    if settings.torch_dtype:
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(getattr(torch, settings.torch_dtype))


def callback_settings() -> Settings | None:
    """Of the sandbox's settings, only `torch.no_grad` holds for a function of the test's."""
    torch = sys.modules.get("torch")
    return Settings(torch_gradients=False) if torch and not torch.is_grad_enabled() else None


def gradients_as_in(callback: Request) -> AbstractContextManager[Any]:
    """Turn PyTorch's gradients on or off in the judge, as they were for a callback's sender.

    A request for a gradient says for itself whether it needs a graph.
    """
    if "torch" not in sys.modules or callback.operation == "gradient":
        return nullcontext()
    enabled = callback.settings is None or callback.settings.torch_gradients
    return sys.modules["torch"].set_grad_enabled(enabled)


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value
