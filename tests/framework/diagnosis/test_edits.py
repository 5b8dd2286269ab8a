"""The search's edits, and the step counts that keep an edited loop from running for ever."""

import ast
import marshal
from types import FunctionType

import pytest

from autograder.course.outline import Outline
from autograder.diagnosis.edited_code import FunctionCompiler
from autograder.diagnosis.edits import ROUNDS, Editor
from autograder.diagnosis.search import only_computes
from autograder.diagnosis.student_code import StudentFunction, statements_behind
from autograder.loading.loader import load
from autograder.loading.statements import Source

pytestmark = pytest.mark.quick


def parsed(body):
    return ast.parse("def f(x, n):\n" + "\n".join(f" {line}" for line in body.split("|"))).body[0]


@pytest.mark.parametrize(
    ("wrong", "right", "line"),
    [
        ("for i in x:| n += i| return n", "for i in x:| n += i|return n", 4),
        ("for i in x:| y = i|n += y|return n", "for i in x:| y = i| n += y|return n", 4),
        ("for i in x:| if i: return 1| else: return 0", "for i in x:| if i: return 1|return 0", 4),
        ("for i in x:| t = 0| t += i|return t", "t = 0|for i in x:| t += i|return t", 3),
        ("y = x + n", "y = x + n|return y", 2),
        ("print(x + n)", "return x + n", 2),
        ("return x.sort()", "x.sort()|return x", 2),
        ("y = x|y[0] = n|return y", "y = x.copy()|y[0] = n|return y", 2),
        ("x *= n|return x", "x = x * n|return x", 2),
        ("return x - n", "return x - n.reshape(-1, 1)", 2),
        ("return x.sum() / n", "return x.sum(axis=1) / n", 2),
        ("return 1 / 2 * n", "return 1 / (2 * n)", 2),
        ("return list(range(n))", "return list(range(n + 1))", 2),
        ("return g(x)", "return g(x, n)", 2),
        ("return (x,|  x - n)", "return (x, x + n)", 3),
    ],
)
def test_a_beginners_slip_is_one_edit_from_right(wrong, right, line):
    function = parsed(wrong)
    before, editor = ast.dump(function), Editor(function, [], numeric=True)
    edits = [edit for number in range(ROUNDS) for edit in editor.edits(number)]
    assert line in [edit.line for edit in edits if ast.dump(edit.node) == ast.dump(parsed(right))]
    assert ast.dump(function) == before


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("best_model = x|model = n|return g(model)", "return g(best_model)"),
        ("X, y = x|Xv, yv = n|g(X, y)|return g(X, y)", "return g(Xv, yv)"),
        ("X, y = x|g(X[:n], y[:n])|return h(X, y)", "return h(X[:n], y[:n])"),
        ("X, y = x|return h(X[:n], y[:n])", "return h(X, y)"),
        ("g(x[0], x[1], n[0])|return g(x[0], x[1])", "return g(n[0], n[1])"),
        ("i = g(len(x), n).argmin()|return i, 0", "return x[i], 0"),
        ("g(x[:n])|m = 2|return x[n:m]", "return x[n:m + n]"),
        ("slope = x + n|return x", "return x * slope"),
        ("h(n)|return g(x, rate=n)", "return g(x, n=n)"),
        ("h(n)|return g(x, 1)", "return g(x, 1, n)"),
        ("g(n)|return x == 'a' or 'b'", "return x == 'a' or x == 'b'"),
        ("return x - n * a + b", "return x - n * (a + b)"),
        ("return x + n * self.l1_loss()", "return x + n * self.l2_loss()"),
    ],
)
def test_a_mix_up_in_the_last_line_is_mended_in_the_first_two_rounds(wrong, right):
    editor = Editor(parsed(wrong), [], numeric=True, methods=["l1_loss", "l2_loss"])
    edited = [ast.dump(edit.node) for number in range(2) for edit in editor.edits(number)]
    assert ast.dump(parsed("|".join([*wrong.split("|")[:-1], right]))) in edited


def test_an_endless_loop_runs_out_of_steps():
    function = StudentFunction(parsed("while x:| n += 1|return n"), None, Source("a.py", None, ""))
    counted = FunctionType(marshal.loads(FunctionCompiler(function).compile(function.node, 50)), {})
    assert counted(False, 3) == 3
    with pytest.raises(TimeoutError):
        counted(True, 3)


@pytest.mark.parametrize(
    ("code", "harmless"),
    [
        ("import os, numpy as np\ndef f(x): return np.sum(x)", True),
        ("import os\ndef f(x): return g(x)\ndef g(x): os.remove(x)", False),
        ("from os import *\ndef f(x): remove(x)", False),
        ("import numpy as np\ndef f(x): np.save(x, 1)", False),
        ("def f(x): open(x, 'w')", False),
    ],
)
def test_without_a_sandbox_only_code_that_merely_computes_is_edited(code, harmless):
    loaded = load({"m.py": code.encode()}, Outline("m", {"f": []}))
    assert only_computes(list(statements_behind(loaded, ["f"])), loaded) == harmless
