"""The reference's process, and when a recording may answer in its place.

Each student meets a reference that has just been loaded. A recording gives the same answers as long
as the reference keeps nothing from one check to the next, or has been asked exactly what it had
been asked before the recording was made. Otherwise the process answers.
"""

import ast
import re
from pathlib import Path

from autograder.checks.reference_recording import REFERENCE_SECONDS, RecordedReference
from autograder.checks.spec import GradingSpec
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Child

# Calls that may leave something behind in a library, a module or a file.
_LASTING = re.compile(
    r"_*(set(?!$)|save|dump|write|open$|to_(?!numpy)|globals|vars|exec|cache|lru)"
)
_PLAIN_DECORATORS = {"property", "staticmethod", "dataclass"}


class ReferenceProcess:
    """The child in which the reference runs.

    It starts when a recording first fails to answer, and then catches up on what it missed.
    """

    def __init__(self, process: StudentProcess, keeps_state: bool) -> None:
        self._process, self._keeps_state = process, keeps_state
        self.seconds = process.seconds
        self._recorded_after: dict[object, tuple[object, ...]] = {}
        # The runs whose whole recordings the reference has been through, or None after any other.
        self._history: tuple[object, ...] | None = ()
        self._missed: list[bytes] = []  # requests that a recording answered
        self._asked = False

    def restart(self) -> None:
        """Begin again, for another student."""
        if self._asked:
            self._process.close()
        self._history, self._missed, self._asked = (), [], False

    def close(self) -> None:
        self._process.close()

    def child(self) -> Child:
        child, self._asked = self._process.child(), True
        missed, self._missed = self._missed, []
        for request in missed:
            child.allow(max(REFERENCE_SECONDS, self.seconds))
            child.exchange(request)
        return child

    def may_play(self, key: object) -> bool:
        """Whether the recording of this run is what the process would answer now."""
        if not self._keeps_state:
            return True
        return self._history is not None and self._recorded_after.get(key) == self._history

    def finished(self, key: object, used: RecordedReference) -> None:
        """Note what one run of a check asked of the reference."""
        if not self._keeps_state or not (used.is_live or used.position):
            return
        if not used.is_live:
            self._missed += [request for request, _ in used.recording[: used.position]]
        if used.record:
            self._recorded_after.pop(key, None)
        if self._history is None:
            return
        if used.record:
            self._recorded_after[key] = self._history
            self._history += (key,)
        elif not used.is_live and used.position == len(used.recording):
            self._history += (key,)
        else:
            self._history = None


def may_keep_state(spec: GradingSpec) -> bool:
    """Whether the reference may remember something from one call to the next.

    False only for plain functions, classes and constants. A needless True only costs time.
    """
    helpers = [Path(path) for path in spec.setup.given.values() if path.endswith(".py")]
    for source in [*spec.reference.values(), *map(Path.read_bytes, helpers)]:
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError):
            return True
        if not all(map(_is_fixed, tree.body)) or any(map(_may_last, ast.walk(tree))):
            return True
    return False


def _is_fixed(node: ast.AST | None) -> bool:
    """Whether a statement of a module or class, or its value, holds nothing that can change."""
    match node:
        case None | ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Constant() | ast.Name():
            return True
        case ast.Expr(value) | ast.Assign(value=value) | ast.AnnAssign(value=value):
            return _is_fixed(value)
        case ast.UnaryOp(operand=value):
            return _is_fixed(value)
        case ast.BinOp(left, _, right):
            return _is_fixed(left) and _is_fixed(right)
        case ast.Tuple(parts):
            return all(map(_is_fixed, parts))
        case ast.FunctionDef(args=arguments, decorator_list=decorators):
            defaults = [*arguments.defaults, *arguments.kw_defaults]
            return all(map(_is_fixed, defaults)) and _are_plain(decorators)
        case ast.ClassDef(body=body, decorator_list=decorators):
            return all(map(_is_fixed, body)) and _are_plain(decorators)
    return False


def _are_plain(decorators: list[ast.expr]) -> bool:
    return all(ast.unparse(decorator) in _PLAIN_DECORATORS for decorator in decorators)


def _may_last(node: ast.AST) -> bool:
    """Whether this code may change something that outlives the objects that a check makes."""
    match node:
        case ast.Global() | ast.Attribute(attr="__dict__" | "environ" | "modules" | "rcParams"):
            return True
        case ast.Attribute(value=ast.Name("self")):
            return False
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            return True
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return bool(_LASTING.match(name))
    return False
