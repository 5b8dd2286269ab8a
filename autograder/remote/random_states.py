"""When a test seeds a global generator, the next call on each side starts from that state.

The state never comes back, or the student's code could choose the test's next "random" inputs.
"""

import random
import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numpy as np

from autograder.remote.refusal import Unsupported
from autograder.sandbox.after_import import after_import

seedings: list[str] = []  # the generators that the running check has seeded, in order
_read: set[str] | None = None  # the functions by which it has read a state; None between checks


def begin_check() -> None:
    global _read
    seedings.clear()
    _read = set()


def end_check() -> None:
    global _read
    _read = None


@cache
def watch_seeding() -> None:
    """Seeding twice with one seed leaves no trace in the state, so the calls are noted."""
    _watch("random", random, "seed", "setstate")
    _watch("numpy", np.random, "seed", "set_state")
    _watch_reading(random, "getstate")
    _watch_reading(np.random, "get_state")
    after_import("torch", _watch_torch)


def _watch_torch(torch: Any) -> None:
    for module in (torch, torch.random):
        _watch("torch", module, "manual_seed", "set_rng_state")
        _watch_reading(module, "get_rng_state")


def _watch(generator: str, module: Any, *names: str) -> None:
    for name in names:
        setattr(module, name, _noting(generator, getattr(module, name)))


def _noting(generator: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def noted(*arguments: Any, **keywords: Any) -> Any:
        seedings.append(generator)
        return function(*arguments, **keywords)

    return noted


def _watch_reading(module: Any, name: str) -> None:
    """A test that reads the state twice means to see whether the code has changed it."""
    function = getattr(module, name)

    @wraps(function)
    def read(*arguments: Any, **keywords: Any) -> Any:
        if _read is not None and sys._getframe(1).f_code.co_name.startswith("test"):
            if name in _read:
                raise Unsupported(
                    f"{name} gives the state of the test's generator, which the student's code "
                    "never changes. Compare the states in a function that `in_sandbox` runs."
                )
            _read.add(name)
        return function(*arguments, **keywords)

    setattr(module, name, read)


def states_of(generators: list[str]) -> dict[str, Any]:
    states: dict[str, Any] = {}
    if "random" in generators:
        states["random"] = random.getstate()
    if "numpy" in generators:
        states["numpy"] = np.random.get_state()
    if "torch" in generators:
        states["torch"] = sys.modules["torch"].get_rng_state().numpy()
    return states


def set_states(states: dict[str, Any]) -> None:
    """Inside the sandbox."""
    if "random" in states:
        random.setstate(states["random"])
    if "numpy" in states:
        np.random.set_state(states["numpy"])
    if "torch" in states:
        import torch

        torch.set_rng_state(torch.from_numpy(states["torch"]))
