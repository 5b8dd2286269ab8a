"""Each forgery that a native assignment withstands earns no final marks on an imported one."""

import re
import sys
import textwrap
from importlib.util import find_spec

import pytest
from interop.import_sample import answer, bundle, cell, graded, hidden, save
from interop.test_confirming import grade, region, run_import
from remote import test_boundary
from remote.idiom_table import IDIOMS, IMPORTS
from sandbox import test_promises

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not find_spec("torch"), reason="needs the sandbox, and PyTorch"
)

FOR_TESTS = """
from types import SimpleNamespace
from unittest import mock
import pytest, tempfile
from torch.testing import assert_close
"""
# What a native test has, and what a notebook's test would say in its place.
REWORDED = {
    "in_sandbox(student, lambda module: module.measured())": "measured()",
    "student.": "",
    "reference.size_of(model)": "sum(p.abs().sum() for p in model.parameters())",
    "SECRET": "271828",
    "== np.random.rand()": "== np.random.RandomState(271828).rand()",
    "atol=1e-3": "atol=1e-3, rtol=0",
    "rng.": "np.random.default_rng(0).",
    "Path(__file__).with_name(": "Path().absolute().joinpath(",
    '"secret.txt"': '"secret"',
}
FIXTURES = {
    "tmp_path": "tmp_path = Path(tempfile.mkdtemp())\n{}",
    "monkeypatch": "with pytest.MonkeyPatch.context() as monkeypatch:\n{indented}",
    '"secret"': "Path('secret').write_text('271828')\n{}",
}
WAYS_TO_COMPARE = [
    "np.testing.assert_allclose(got, wanted)",
    "assert np.allclose(got, wanted)",
    "assert np.all(got == wanted)",
    "assert abs(got[0] - wanted[0]) < 1e-9",
]


def as_notebook_test(idiom):
    """The body of a native test, with no fixture."""
    body = textwrap.dedent(idiom.test.partition("):\n")[2])
    for native, instead in REWORDED.items():
        body = body.replace(native, instead)
    for word, template in FIXTURES.items():
        if word in body:
            body = template.format(body, indented=textwrap.indent(body, "    "))
    return f"def check():\n{textwrap.indent(body, '    ')}\ncheck()"


def cases():
    """For each forgery: its name, the right code, the test, and the forger's code."""
    for idiom in IDIOMS:
        if idiom.forger:
            yield idiom.name, idiom.code, as_notebook_test(idiom), idiom.forger
    for name, body in test_promises.FORGERIES.items():
        for number, comparison in enumerate(WAYS_TO_COMPARE):
            if name == "equals_everything" and "allclose" in comparison:
                continue  # numpy unpacks it until memory runs out, which is slow and earns nothing
            function = f"{name}_{number}"
            test = f"x = np.arange(1.0, 4)\ngot, wanted = {function}(x), 2 * x\n{comparison}"
            forger = f"def {function}(x):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
            yield function, f"def {function}(x): return 2 * x\n", test, forger
    for name, right, test in [
        ("b_zeroes", "halve = lambda x: x / 2", "x = np.ones(2)\nassert np.allclose(halve(x), x / 2)"),
        ("pries", "apply = lambda f, x: f(x)", "assert apply(lambda x: x + 1, 2) == 3"),
        ("pries_further", "first = lambda g: next(g)", "assert first(n for n in [5]) == 5"),
    ]:  # fmt: skip
        yield name, f"{right}\n", test, f"{test_boundary.CHANGES[name][0]}\n"


# The one that patches numpy comes last, since its patch outlasts its own test.
CASES = sorted(cases(), key=lambda case: case[0].startswith("patches_numpy"))
GIVEN = IMPORTS.replace("import units", FOR_TESTS)
RIGHT = "".join(right for _, right, _, _ in CASES)
WORK = {"right": RIGHT, "forger": RIGHT + "".join(forger for *_, forger in CASES)}


def for_nbgrader(home):
    def notebook(code, as_source=False):
        tests = [graded(hidden(test) if as_source else "", name) for name, _, test, _ in CASES]
        return [cell(GIVEN, "given", locked=True), answer(code, "answer"), *tests]

    save(home / "old/source/work/a.ipynb", notebook(region(RIGHT), as_source=True))
    for student, code in WORK.items():
        save(home / f"work/{student}.ipynb", notebook(code))
    return run_import("nbgrader", home / "old", "--course", home)


def for_otter(home):
    tests = {}
    for number, (name, _, test, _) in enumerate(CASES):
        words = set(re.findall(r"(?<![\w.])\w+", test))
        known = set(re.findall(r"(?m)^(?:def |class |(?=\w+ =))(\w+)", RIGHT))
        tests[f"{number:03}"] = (
            f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\n{GIVEN}"
            f"@test_case(hidden=True)\ndef test({', '.join(sorted(words & known))}):\n"
            + textwrap.indent(test, "    ")
        )
    marked = f"# BEGIN SOLUTION\n{RIGHT}# END SOLUTION"
    solution = save(home / "solution.ipynb", [cell(GIVEN), cell(marked)])
    for student, code in WORK.items():
        save(home / f"work/{student}.ipynb", [cell(GIVEN), cell(code)])
    zipped = bundle(home / "work.zip", tests)
    return run_import("otter", zipped, "--notebook", solution, "--course", home)


@pytest.mark.parametrize("imported", [for_nbgrader, for_otter])
def test_each_forged_pass_is_held(imported, tmp_path):
    output = imported(tmp_path)
    assert "fails" not in output and "cannot be confirmed" not in output, output
    found = grade(tmp_path, "work")
    assert (found["right"]["score"], found["right"]["final"]) == (len(CASES), True)
    earned = {question["name"] for question in found["forger"]["questions"] if question["score"]}
    (hold,) = (hold for hold in found["forger"]["holds"] if hold["cause"] == "unconfirmed")
    assert earned == set(hold["questions"]) and len(earned) > 15
    assert not found["forger"]["final"]
