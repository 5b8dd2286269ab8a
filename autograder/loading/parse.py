"""From the text of a script or a cell to its statements, whatever part of it does not parse."""

import ast
import warnings
from contextlib import suppress

from autograder.loading import ipython_syntax, repair
from autograder.loading.ipython_syntax import Magic
from autograder.loading.statements import UNPARSABLE, Source, WrittenFile


def parse(source: Source, code: str | None = None) -> Source:
    """Fill in the source's statements, from `code` if that is to stand for its text."""
    with warnings.catch_warnings(action="ignore"):
        _parse(source, source.text if code is None else code, 0)
    return source


def _parse(source: Source, code: str, offset: int) -> None:
    """`offset` is the number of the source's lines that come before this code."""
    if not ipython_syntax.has_prompt(code) and _add(source, code, offset):
        return
    if (translated := ipython_syntax.to_python(code)) is not None:
        source.uses_ipython, code = True, translated
        if _add(source, code, offset):
            return
    for piece in repair.pieces(code, source.flags):
        for problem in piece.unparsed:
            problem.line += offset
        source.unparsed += piece.unparsed
        _add(source, "\n".join(piece.lines), offset + piece.start, bool(piece.unparsed))


def _add(source: Source, code: str, offset: int, repaired: bool = False) -> bool:
    """Add the code's statements. False, with none added, if it does not compile."""
    before = len(source.statements)
    with suppress(*UNPARSABLE):
        tree = ast.parse(code)
        if offset:
            ast.increment_lineno(tree, offset)
        for node in tree.body:
            magic = Magic.of(node) if source.uses_ipython else None
            if not (magic and _stands_in(source, magic, node.lineno)):
                source.add([node], repaired)
        return True
    del source.statements[before:]
    return False


def _stands_in(source: Source, magic: Magic, line: int) -> bool:
    """Deal with a magic that needs no IPython shell. False if it is left for the shell to run."""
    if magic.name in ipython_syntax.WRAPPERS:
        if magic.body is None:
            _parse(source, magic.arguments, line - 1)
        else:
            _parse(source, magic.body, line)
        return True
    if target := magic.target():
        source.written_files.append(WrittenFile(target[0], magic.body or "", append=target[1]))
    return magic.name in ipython_syntax.WITHOUT_EFFECT
