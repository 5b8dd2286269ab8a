"""The templates and the stylesheet. The web app loads the same ones."""

import re
import shlex
import sys
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from autograder.reports import feedback_plan
from autograder.reports.plot import plot
from autograder.reports.text import clip, number, plural, visible
from autograder.reports.written_work import figure_address, markdown

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = Path(__file__).with_name("templates")
STYLESHEET = TEMPLATES / "style.css"  # styles only what is inside an element of class `ag`
SIGNATURE = Markup('<meta name="generator" content="seeded-autograder">')
_MAX_CODE_LINES = 200


def render(template: str, **values: object) -> Markup:
    return Markup(_environment().get_template(template).render(values))


def document(title: str, body: Markup) -> str:
    """A whole page that runs no script and fetches nothing."""
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">{SIGNATURE}\n'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
        "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'\">\n"
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(visible(title))}</title>\n{style()}</head>\n"
        f'<body class="ag"><main>\n{body}\n</main></body></html>\n'
    )


@cache
def style() -> Markup:
    css = re.sub(r"/\*.*?\*/", "", STYLESHEET.read_text(encoding="utf-8"), flags=re.DOTALL)
    return Markup(f"<style>{' '.join(css.split())}</style>")


@lru_cache(512)
def _prose(text: str) -> Markup:
    """An author's sentence, with `names` set as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(visible(text)))))


def _detail(text: str) -> Markup:
    """A check's account of a failure, with the calls set back so that the finding stands out."""
    safe = str(escape(clip(text)))
    return Markup(re.sub(r"(?m)^Called .*", r'<span class="call">\g<0></span>', safe))


def _code(text: str, marked_line: int) -> Markup:
    """A student's code, with the line of that number marked. 0 marks none."""
    if not marked_line:
        return escape(clip(text, _MAX_CODE_LINES))
    rows = [escape(row) for row in visible(text).split("\n")]
    rows[marked_line - 1] = Markup("<mark>{}</mark>").format(rows[marked_line - 1])
    return Markup("\n").join(rows)


@cache
def _environment() -> "Environment":
    import jinja2

    class Compiled(jinja2.FileSystemBytecodeCache):
        """Compiled templates are kept where, and when, Python keeps compiled modules."""

        def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
            if not sys.dont_write_bytecode:
                with suppress(OSError):
                    super().dump_bytecode(bucket)

    folder = str(TEMPLATES.with_name("__pycache__"))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        bytecode_cache=Compiled(folder, f"%s.jinja-{jinja2.__version__}"),
        autoescape=True,
        auto_reload=False,
        optimized=False,  # constant folding costs more at each start than it ever saves
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(
        number=number,
        clip=clip,
        visible=visible,
        prose=_prose,
        detail=_detail,
        code=_code,
        plot=plot,
        plural=plural,
        markdown=markdown,
        figure_address=figure_address,
        where=feedback_plan.where,
        shell_word=shlex.quote,
    )
    environment.globals.update(
        STATES=feedback_plan.STATES,
        PROVISIONAL=feedback_plan.PROVISIONAL,
        OVERRIDDEN=feedback_plan.OVERRIDDEN,
        STATUSES=feedback_plan.STATUSES,
        staff_notes=feedback_plan.staff_notes,
    )
    return environment
