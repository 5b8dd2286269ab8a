"""Markdown as Jupyter shows it, but with raw HTML as text, and with links that lead nowhere."""

import base64
import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from autograder.reports.text import visible
from autograder.web.display.figures import Figures, left_out
from autograder.web.display.mathematics import formula

MAX_CHARACTERS = 100_000  # not counting pictures that are pasted in as data: addresses

_PASTED = re.compile(r"(?<=\]\()data:image/[a-z]+;base64,([A-Za-z0-9+/=]+)")


def render(text: str, figures: Figures, pictures: Mapping[str, bytes] | None = None) -> Markup:
    """`pictures` holds what an image's address may name: attachments, and files handed in."""
    pasted_pictures: dict[str, bytes] = {}

    def set_aside(pasted: re.Match[str]) -> str:
        """Colab pastes a picture into the text. It would take all the room, and parse slowly."""
        address = f"pasted-picture-{pasted.start()}"
        with suppress(ValueError):
            pasted_pictures[address] = base64.b64decode(pasted[1])
        return address

    text = _PASTED.sub(set_aside, text)
    state = {"figures": figures, "pasted": pasted_pictures, "pictures": pictures or {}}
    shown = Markup(_parser.render(visible(text[:MAX_CHARACTERS]), state))
    if len(text) > MAX_CHARACTERS:
        shown += left_out("The rest", "it is too long for this page")
    return shown


def _formula(_: object, tokens: Sequence[Token], at: int, *__: object) -> str:
    token = tokens[at]
    if token.type == "math_inline":
        return str(formula(token.content.strip(), display=False))
    return f'<span class="formula">{formula(token.content.strip(), display=True)}</span>'


def _image(_: object, tokens: Sequence[Token], at: int, __: object, state: dict[str, Any]) -> str:
    address = unquote(str(tokens[at].attrs["src"]))
    description = tokens[at].content or "A picture"
    data = state["pasted"].get(address) or state["pictures"].get(posixpath.normpath(address))
    if data is None:
        return str(left_out(description, f"{address[:200]} was not handed in"))
    return str(state["figures"].show(data, description))


def _link(_: object, tokens: Sequence[Token], at: int, *__: object) -> str:
    """A browser may look up a link's host unasked, so the address is only a tooltip."""
    return str(Markup('<a title="{}">').format(tokens[at].attrs["href"]))


def _cell(_: object, tokens: Sequence[Token], at: int, *__: object) -> str:
    """A table's cell, without the inline style that the content security policy would refuse."""
    return f"<{tokens[at].tag}>"


def _make_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True).use(amsmath_plugin)
    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, _formula)
    parser.add_render_rule("image", _image)
    parser.add_render_rule("link_open", _link)
    parser.add_render_rule("th_open", _cell)
    parser.add_render_rule("td_open", _cell)
    return parser


_parser = _make_parser()
