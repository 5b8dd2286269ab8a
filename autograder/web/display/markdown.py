"""Markdown as Jupyter shows it, but with raw HTML as text, and with links that lead nowhere."""

import base64
import posixpath
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.ruler import StateBase
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from autograder.reports.text import visible
from autograder.web.display.figures import Figures, left_out
from autograder.web.display.mathematics import formula

MAX_CHARACTERS = 100_000  # not counting pictures that are pasted in as data: addresses
PAGE_SECONDS = 3.0  # of CPU time; after it, text is shown as it was typed

_PASTED = re.compile(r"(?<=\]\()data:image/[a-z]+;base64,([A-Za-z0-9+/=]+)")


class _OutOfTime(Exception):
    """The page has used up its time for rendering Markdown."""


class Markdown:
    """Renders the Markdown of one page, until that has used up its time."""

    def __init__(self) -> None:
        self.figures = Figures()
        self._seconds_left = PAGE_SECONDS

    def render(self, text: str, pictures: Mapping[str, bytes] | None = None) -> Markup:
        """`pictures` holds what an image's address may name: attachments, and files handed in."""
        text, pasted = _without_pasted_pictures(text)
        source = visible(text[:MAX_CHARACTERS])
        deadline = time.thread_time() + self._seconds_left
        state = {"text": _Text(self.figures, pasted, pictures or {}, deadline)}
        try:
            shown = Markup(_parser.render(source, state))
        except _OutOfTime:
            shown = Markup('<pre class="text">{}</pre>').format(source)
        self._seconds_left = deadline - time.thread_time()
        if len(text) > MAX_CHARACTERS:
            shown += left_out("The rest", "it is too long for this page")
        return shown


class _Text(NamedTuple):
    """What the parser's rules need to know about the text in hand."""

    figures: Figures
    pasted: Mapping[str, bytes]
    pictures: Mapping[str, bytes]
    deadline: float  # by the thread's CPU clock

    def check_time(self) -> None:
        if time.thread_time() > self.deadline:
            raise _OutOfTime


def _without_pasted_pictures(text: str) -> tuple[str, dict[str, bytes]]:
    """Colab pastes a picture into the text, where it would take all the room and parse slowly."""
    pasted = {}

    def set_aside(found: re.Match[str]) -> str:
        address = f"pasted-picture-{found.start()}"
        with suppress(ValueError):
            pasted[address] = base64.b64decode(found[1])
        return address

    return _PASTED.sub(set_aside, text), pasted


def _watch_time(state: StateBase, *_: object) -> bool:
    """A rule that matches nothing. Some unclosed brackets and dollars take quadratic time."""
    state.env["text"].check_time()
    return False


def _formula(_: object, tokens: Sequence[Token], at: int, __: object, state: dict[str, Any]) -> str:
    state["text"].check_time()
    token = tokens[at]
    if token.type == "math_inline":
        return str(formula(token.content.strip(), display=False))
    return f'<span class="formula">{formula(token.content.strip(), display=True)}</span>'


def _image(_: object, tokens: Sequence[Token], at: int, __: object, state: dict[str, Any]) -> str:
    address = unquote(str(tokens[at].attrs["src"]))
    description = tokens[at].content or "A picture"
    text = state["text"]
    data = text.pasted.get(address) or text.pictures.get(posixpath.normpath(address))
    if data is None:
        return str(left_out(description, f"{address[:200]} was not handed in"))
    return str(text.figures.show(data, description))


def _link(_: object, tokens: Sequence[Token], at: int, *__: object) -> str:
    """A browser may look up a link's host unasked, so the address is only a tooltip."""
    return str(Markup('<a title="{}">').format(tokens[at].attrs["href"]))


def _cell(_: object, tokens: Sequence[Token], at: int, *__: object) -> str:
    """A table's cell, without the inline style that the content security policy would refuse."""
    return f"<{tokens[at].tag}>"


def _make_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True).use(amsmath_plugin)
    parser.block.ruler.before("table", "watch_time", _watch_time)
    parser.inline.ruler.before("text", "watch_time", _watch_time)
    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, _formula)
    parser.add_render_rule("image", _image)
    parser.add_render_rule("link_open", _link)
    parser.add_render_rule("th_open", _cell)
    parser.add_render_rule("td_open", _cell)
    return parser


_parser = _make_parser()
