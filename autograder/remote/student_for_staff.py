"""Inside the sandbox: the text and the figures that staff will mark."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from autograder.loading.written_answers import MAX_ANSWER

MAX_FIGURES = 6  # for one answer
MAX_FIGURE_BYTES = 2_000_000
_MAX_PIXELS = 1400  # on the longer side


def text_of(value: Any) -> str:
    if value is None or value is ...:
        return ""
    return str(value).strip()[:MAX_ANSWER].encode("utf-8", "replace").decode("utf-8")


def close_figures() -> None:
    """Close pyplot's figures, as Jupyter does after each cell.

    A figure that a variable holds can still be drawn.
    """
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def pictures_of(answer: Any) -> list[bytes]:
    """PNGs of the figures in this value, or of those that this function draws."""
    pictures: dict[Any, bytes] = {}

    def take(figures: Iterable[Any]) -> None:
        for figure in filter(_shows_something, figures):
            if figure not in pictures and len(pictures) < MAX_FIGURES:
                pictures[figure] = _picture_of(figure)

    figures = _figures_in(answer)
    if callable(answer) and not figures:
        close_figures()
        with _watching_pyplot(take):
            figures = _figures_in(answer())
        figures += _open_figures()
    take(figures)
    close_figures()
    return [picture for picture in pictures.values() if len(picture) <= MAX_FIGURE_BYTES]


def _picture_of(figure: Any) -> bytes:
    stream = io.BytesIO()
    dpi = min(110, _MAX_PIXELS / max(figure.get_size_inches()))
    figure.savefig(stream, format="png", dpi=dpi, bbox_inches="tight")
    return stream.getvalue()


def _open_figures() -> list[Any]:
    """In the order that they were made. The current one stays so."""
    from matplotlib import pyplot

    if not pyplot.get_fignums():
        return []
    current = pyplot.gcf()
    figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
    pyplot.figure(current)
    return figures


@contextmanager
def _watching_pyplot(take: Callable[[Iterable[Any]], None]) -> Iterator[None]:
    """Figures are taken when they are shown, as in Jupyter, and before they are closed."""
    from matplotlib import pyplot

    show, close = pyplot.show, pyplot.close

    def showing(*_: object, **__: object) -> None:
        take(_open_figures())
        close("all")

    def closing(fig: Any = None) -> None:
        before = _open_figures()
        close(fig)
        take(figure for figure in before if not pyplot.fignum_exists(figure.number))

    vars(pyplot).update(show=showing, close=closing)
    try:
        yield
    finally:
        vars(pyplot).update(show=show, close=close)


def _shows_something(figure: Any) -> bool:
    """Whether it is more than the empty axes that a handout may set up."""
    kinds = "lines", "patches", "images", "texts", "artists", "collections", "tables", "child_axes"
    holders = [figure, *figure.get_axes()]
    return any(len(getattr(holder, kind, ())) for holder in holders for kind in kinds)


def _figures_in(value: Any, depth: int = 2) -> list[Any]:
    """A Figure, anything drawn on one (Axes, lines, a seaborn grid), or a few of those."""
    if hasattr(value, "figure") and hasattr(value.figure, "savefig"):
        return [value.figure]
    if getattr(value, "dtype", None) == "object" and hasattr(value, "flat"):
        value = list(value.flat)
    if depth and isinstance(value, list | tuple):
        return [figure for item in value[:100] for figure in _figures_in(item, depth - 1)]
    return []
