"""A student's written answer and figures, made safe to put in a page."""

import base64
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from autograder.reports.text import visible

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def markdown(text: str) -> Markup:
    """Markdown as HTML. Tags, links and images stay as they were typed, so nothing is fetched."""
    return Markup(_renderer().render(visible(text)))


def figure_address(png: bytes) -> str:
    """The `src` of an <img> that holds this PNG. Empty for any other kind of file."""
    if not png.startswith(_PNG_SIGNATURE):
        return ""
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


@cache
def _renderer() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    renderer = MarkdownIt("js-default", {"html": False, "breaks": True})
    renderer.disable(["link", "image", "autolink", "reference"])
    renderer.disable("escape")  # it would take the backslashes out of LaTeX
    for cell in ("th", "td"):  # an aligned column's `style` is against the web app's policy
        renderer.add_render_rule(f"{cell}_open", lambda *_, cell=cell: f"<{cell}>")
    return renderer
