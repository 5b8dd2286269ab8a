"""Answers for staff to mark: in a Markdown cell, or in a string variable."""

import io
import re
import tokenize
from collections.abc import Sequence

from autograder.course.outline import ANSWER_PLACEHOLDER
from autograder.files.notebook import Notebook, dig

MAX_ANSWER = 20_000  # characters

_MARKER = re.compile(r"\s*<!--\s*answer:\s*(\S+)\s*-->[ \t]*\n?")
_RAW_STRING = re.compile(r"""(?<![\w'"])(?i:r|rf|fr)["']""")
_BACKSLASH = re.compile(
    r"""\\(?:
        (?P<meant> \\ | \n | ['"] | u[0-9a-fA-F]{4} | t(?![a-z])
                 | n(?!(?:abla|e|eg|eq|ewline|geq|i|leq|mid|orm|ot|otin|u)(?![a-zA-Z])) )
    )?""",
    re.VERBOSE,
)


def with_backslashes_kept(code: str, names: Sequence[str]) -> str:
    r"""The code, with LaTeX's backslashes doubled in the assignments to these variables.

    In a plain string Python reads `\frac` as a form feed and `rac`, and refuses `\underline`.
    A `\n` that starts no LaTeX command is still a new line.
    """
    if not names or "\\" not in code:
        return code
    assignment = re.compile(rf"^(?:{'|'.join(map(re.escape, names))}) *(?:: *str *)?\+?=", re.M)
    parts, position = [], 0
    while found := assignment.search(code, position):
        end = _end_of_statement(code, found.start())
        statement = code[found.start() : end]
        if not _RAW_STRING.search(statement):
            statement = _BACKSLASH.sub(_keep_backslash, statement)
        parts += [code[position : found.start()], statement]
        position = end
    return "".join([*parts, code[position:]])


def _keep_backslash(found: re.Match[str]) -> str:
    if found["meant"]:
        return found[0]
    return "\\\\"


def _end_of_statement(code: str, start: int) -> int:
    stream = io.StringIO(code[start:])
    try:
        for token in tokenize.generate_tokens(stream.readline):
            if token.type == tokenize.NEWLINE:
                break
    except (tokenize.TokenError, SyntaxError):
        pass  # the parser will say what is wrong
    return start + stream.tell()


def markdown_answers(notebook: Notebook, names: Sequence[str]) -> dict[str, str]:
    """What the student wrote in the handout's answer cells, and in any copy of one."""
    found: dict[str, list[str]] = {}
    for cell in notebook.cells:
        name, text = dig(cell.metadata, str, "autograder", "answer"), cell.source
        if marker := _MARKER.match(text):
            name, text = marker[1], text[marker.end() :]
        text = text.replace(ANSWER_PLACEHOLDER, "").strip()
        if name in names and text:
            found.setdefault(name, []).append(text)
    return {name: "\n\n".join(dict.fromkeys(texts))[:MAX_ANSWER] for name, texts in found.items()}
