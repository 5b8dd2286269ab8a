"""The templates and the stylesheet. The web app loads the same ones."""

import re
import sys
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from autograder.reports import feedback_plan
from autograder.reports.plot import plot

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = Path(__file__).with_name("templates")
STYLESHEET = TEMPLATES / "style.css"  # styles only what is inside an element of class `ag`
SIGNATURE = Markup('<meta name="generator" content="seeded-autograder">')


def render(template: str, **values: object) -> Markup:
    return Markup(_environment().get_template(template).render(values))


def document(title: str, body: Markup) -> str:
    """A whole page that runs no script and fetches nothing."""
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">{SIGNATURE}\n'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
        "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n"
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(feedback_plan.visible(title))}</title>\n{style()}</head>\n"
        f'<body class="ag"><main>\n{body}\n</main></body></html>\n'
    )


@cache
def style() -> Markup:
    css = re.sub(r"/\*.*?\*/", "", STYLESHEET.read_text(encoding="utf-8"), flags=re.DOTALL)
    return Markup(f"<style>{' '.join(css.split())}</style>")


@lru_cache(512)
def _prose(text: str) -> Markup:
    """An author's sentence, with `names` set as code."""
    return Markup(
        re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(feedback_plan.visible(text))))
    )


def _detail(text: str) -> Markup:
    """A check's account of a failure, with the calls set back so that the finding stands out."""
    safe = str(escape(feedback_plan.clip(text)))
    return Markup(re.sub(r"(?m)^Called .*", r'<span class="call">\g<0></span>', safe))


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
        number=feedback_plan.number,
        clip=feedback_plan.clip,
        visible=feedback_plan.visible,
        prose=_prose,
        detail=_detail,
        plot=plot,
    )
    environment.globals.update(
        STATES=feedback_plan.STATES,
        STATUSES=feedback_plan.STATUSES,
        SHARED_PROCESS=feedback_plan.SHARED_PROCESS,
    )
    return environment
