"""Finds an answer that was typed into a Markdown cell, where it is never run."""

import re
import textwrap
from collections.abc import Collection, Iterator

from autograder.files.notebook import Notebook
from autograder.loading.blanks import is_stub
from autograder.loading.parse import parse
from autograder.loading.program import Blanks
from autograder.loading.statements import Source

_FENCE = re.compile(r"^[ \t]*(?:```|~~~).*$", re.MULTILINE)


def code_in_markdown(
    notebook: Notebook, blanks: Blanks, unanswered: Collection[str]
) -> Iterator[tuple[int, str]]:
    """Each cell's number, with a name that it defines and that the assignment asks for.

    A variable counts only if the code leaves it unanswered, as prose may well say `x = 3`.
    """
    forms = [rf"(def|class) +{re.escape(name)}\b" for name in blanks.functions]
    forms += [rf"[\w, ]*\b{re.escape(name)}\b[\w, ]*=" for name in unanswered]
    if not forms:
        return
    start = re.compile(rf"^[ \t]*({'|'.join(forms)})", re.MULTILINE)
    for cell in notebook.cells:
        if cell.kind == "code":
            continue
        for part in filter(start.search, _FENCE.split(cell.source[:50_000])):
            for statement in parse(Source("", cell.number, textwrap.dedent(part))).statements:
                if not is_stub(statement, blanks):
                    names = statement.names.binds & {*blanks.functions, *unanswered}
                    yield from ((cell.number, name) for name in sorted(names))
