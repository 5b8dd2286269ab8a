"""Cells with magics, shell lines or pasted prompts. IPython itself turns them into Python."""

import ast
import re
import shlex

from autograder.loading.statements import UNPARSABLE

# A magic, a shell or help line, or a pasted prompt. IPython is slow to import, so it is asked only
# about text that is not Python and has one of these.
_MARK = re.compile(r"^[ \t]*([%!?]|>>>|In \[)|=[ \t]*[%!]|\?[ \t]*$", re.MULTILINE)

# These run their code once, in the notebook's namespace, and then report on it.
WRAPPERS = {"time", "capture", "prun", "python", "python3"}
# These act on the screen, the shell or the installation, so no answer can depend on them.
_WITHOUT_EFFECT = """
    aimport autoreload bash cat clear conda config debug history html HTML javascript js latex
    load_ext ls lsmagic markdown matplotlib mamba pdb pinfo pinfo2 pip pwd reload_ext script sh svg
    SVG system sx uv who whos
"""
WITHOUT_EFFECT = set(_WITHOUT_EFFECT.split())


def has_prompt(text: str) -> bool:
    """Whether it starts as `In [7]: x = 1` does, which Python would take for an annotation."""
    return bool(re.match(r"\s*In \[\d+\]:", text))


def to_python(text: str) -> str | None:
    """IPython's translation, with its lines where they were. None if it has nothing to add."""
    if not _MARK.search(text):
        return None
    try:
        from IPython.core.inputtransformer2 import TransformerManager
    except ImportError:  # in a self-check outside Jupyter; such lines are then reported as broken
        return None
    blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
    try:
        return "\n" * blank_lines + TransformerManager().transform_cell(text)
    except (*UNPARSABLE, RuntimeError):
        return None


class Magic:
    """A statement that IPython made of a magic or a shell line."""

    def __init__(self, name: str, arguments: str, body: str | None = None) -> None:
        self.name, self.arguments, self.body = name, arguments, body

    @classmethod
    def of(cls, node: ast.stmt) -> "Magic | None":
        match node:
            case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), args)):
                texts = [a.value for a in args if isinstance(a, ast.Constant)]
                match method, texts:
                    case "system" | "getoutput", _:
                        return cls("system", "")
                    case "run_line_magic", [str(name), str(arguments)]:
                        return cls(name, arguments)
                    case "run_cell_magic", [str(name), str(arguments), str(body)]:
                        return cls(name, arguments, body)
        return None

    def target(self) -> tuple[str, bool] | None:
        """For `%%writefile`: the file's name, and whether the cell is added to its end."""
        if self.name not in ("writefile", "file") or self.body is None:
            return None
        try:
            words = shlex.split(self.arguments)
        except ValueError:
            return None
        names = [word for word in words if not word.startswith("-")]
        if not names:
            return None
        return names[0].removeprefix("./"), "-a" in words or "--append" in words
