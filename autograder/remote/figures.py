"""Once the student's code has drawn with pyplot, the test's `plt.gca()` gives those axes."""

import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from autograder.remote.proxy import Proxy
from autograder.sandbox.after_import import after_import

_PYPLOT = "matplotlib.pyplot"


class _Drawing:
    """The processes that have figures open, each by the proxy of its module."""

    def __init__(self) -> None:
        self.modules: list[Proxy] = []
        self.current: Proxy | None = None  # None: the test's own figure is the current one


_drawing = _Drawing()


def note_drawing(module: Proxy) -> None:
    if not any(module is other for other in _drawing.modules):
        _drawing.modules.append(module)
    _drawing.current = module


def close_figures() -> None:
    """Between checks, on both sides."""
    _drawing.modules.clear()
    _drawing.current = None
    if has_figures():
        sys.modules[_PYPLOT].close("all")


def has_figures() -> bool:
    pyplot = sys.modules.get(_PYPLOT)
    return pyplot is not None and bool(pyplot.get_fignums())


@cache
def watch_pyplot() -> None:
    after_import(_PYPLOT, _redirect_pyplot)


def _redirect_pyplot(pyplot: Any) -> None:
    """pyplot's other functions, such as `gca` and `xlim`, go through these."""
    for name in ("gcf", "get_fignums"):
        setattr(pyplot, name, _reading(getattr(pyplot, name)))
    vars(pyplot).update(figure=_choosing(pyplot.figure), close=_closing(pyplot.close))


def _there(module: Proxy, name: str, *arguments: Any, **keywords: Any) -> Any:
    function = f"{_PYPLOT}:{name}"
    return module._connection.request("call_library", module, function, arguments, keywords)


def _reading(here: Callable[[], Any]) -> Callable[[], Any]:
    @wraps(here)
    def read() -> Any:
        return here() if _drawing.current is None else _there(_drawing.current, here.__name__)

    return read


def _choosing(here: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(here)
    def figure(num: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if _drawing.current is not None and isinstance(num, int | str):
            return _there(_drawing.current, "figure", num)
        for module in _drawing.modules:  # so that what they draw next is on a new figure too
            _there(module, "figure")
        _drawing.current = None
        return here(num, *arguments, **keywords)

    return figure


def _closing(here: Callable[..., None]) -> Callable[..., None]:
    @wraps(here)
    def close(fig: Any = None) -> None:
        if isinstance(fig, Proxy):
            _there(fig, "close", fig)
        elif isinstance(fig, str) and fig == "all":
            for module in _drawing.modules:
                _there(module, "close", "all")
            here("all")
        elif _drawing.current is not None:
            _there(_drawing.current, "close", fig)
        else:
            here(fig)

    return close
