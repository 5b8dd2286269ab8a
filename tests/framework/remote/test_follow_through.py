"""The reference stands in for a student's helpers, and for nothing else."""

from importlib.util import find_spec

import pytest
from support import grade, scores, write

REFERENCE = """
import numpy as np

K = 3

def helper(x):
    np.sort(np.arange(200_000.0) * -1)
    return x + 1

def uses_both(x):
    return helper(x) * K

def shrink(w):
    w /= 2

def alpha_of(model):
    return model.alpha + 1

def train(model):
    w = np.ones(1)
    shrink(w)
    model.alpha = alpha_of(model) + w[0]
"""
SUITE = """
import argparse
import numpy as np
import pytest

@pytest.mark.question("first")
def test_first(student):
    assert student.K == 3 and student.helper(1) == 2
    student.shrink(np.ones(1))
    student.alpha_of(argparse.Namespace(alpha=1))

@pytest.mark.question("second")
def test_second(student):
    assert student.uses_both(1) == 6

@pytest.mark.question("third")
def test_third(student):
    model = argparse.Namespace(alpha=0)  # a library's object
    for _ in range(3):
        student.train(model)
    assert model.alpha == 4.5
"""
WRONG_HELPER = (
    REFERENCE + "def helper(x):\n    return x\ndef shrink(w): pass\ndef alpha_of(m): return 0\n"
)
CLASS = {
    "wrong_helper.py": WRONG_HELPER,
    "endless.py": WRONG_HELPER + "def uses_both(x):\n    while helper(x) != x:\n        pass\n",
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    files = {
        "grading.yml": "seed: 5\nassignments:\n  a:\n    limits: {cpu_seconds: 1}\n"
        "    questions: {first: 1, second: {points: 1, depends_on: [first]}, third: {points: 1, depends_on: [first]}}",
        "solutions/a/a.py": REFERENCE,
        "tests/hidden/a/test_a.py": SUITE,
    }
    course = write(tmp_path_factory.mktemp("through") / "course", files)
    return grade(course, "a", CLASS, "--jobs", 1, "--no-search")[0]


def test_a_constant_stays_a_constant(graded):
    assert scores(graded["wrong_helper"])["second"] == 1


def test_a_stand_in_shares_the_students_edits(graded):
    assert scores(graded["wrong_helper"]) == {"first": 0, "second": 1, "third": 1}


def test_calling_a_stand_in_for_ever_is_the_students_timeout(graded):
    assert graded["endless"]["status"] == "graded"
    assert graded["endless"]["questions"][1]["checks"][0]["verdict"] == "timeout"


LAYERS = """
import torch
from torch import nn

def penalty(model):
    return (model.weight**2).sum()

def step(model):
    model.zero_grad()
    penalty(model).backward()
    model.weight.data -= model.weight.grad / 4

class Scale(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(1))
    def forward(self, x):
        return 2 * self.gain * x

class Drop(nn.Module):
    def forward(self, x):
        return x * 0 if self.training else x

def network():
    return nn.Sequential(Scale(), Drop())

class Centre:
    mean = 0
    def gap(self, x):
        return x - self.mean
    def settle(self, x):
        for _ in range(2):
            self.mean += self.gap(x) / 2

def gap_from(mean, x):
    centre = Centre()
    centre.mean = mean
    return centre.gap(x)

class Descent(torch.optim.Optimizer):
    def __init__(self, parameters):
        super().__init__(parameters, {})
    @torch.no_grad()
    def step(self):
        for p in self.param_groups[0]["params"][:1]:
            p.sub_(p.grad * 0.25)

def fit(model):
    optimiser = Descent(model.parameters())
    for _ in range(3):
        optimiser.zero_grad()
        model.weight.square().sum().backward()
        optimiser.step()
"""
LAYERS_SUITE = """
import pytest
import torch
from torch import nn

ONE = torch.ones(1)

def line():
    model = nn.Linear(1, 1)
    nn.init.constant_(model.weight, 8)
    return model

@pytest.mark.question("parts")
def test_parts(student):
    assert student.penalty(line()) == 64 and student.Centre().gap(1) == 1
    assert student.Scale()(ONE) == 2 and student.Drop()(ONE) == 0 and student.Drop().eval()(ONE) == 1

@pytest.mark.question("parts")
def test_optimiser(student):
    model = line()
    optimiser = student.Descent(model.parameters())
    optimiser.zero_grad()
    model.weight.sum().backward()
    optimiser.step()
    assert model.weight == 7.75

@pytest.mark.question("whole")
def test_an_optimiser_that_the_code_makes(student):
    model = line()
    student.fit(model)
    assert model.weight == 1

@pytest.mark.question("whole")
def test_a_model_that_changes_between_calls(student):
    model = line()
    for _ in range(3):
        student.step(model)
    assert model.weight == 1

@pytest.mark.question("whole")
def test_layers_in_a_network_that_is_trained(student):
    network = student.network()
    assert network(ONE) == 0
    network.eval()(ONE).backward()
    torch.optim.SGD(network.parameters(), lr=0.25).step()
    assert network(ONE) == 1

@pytest.mark.question("whole")
def test_an_object_that_changes_between_calls(student):
    centre = student.Centre()
    centre.settle(4)
    assert centre.mean == 3

@pytest.mark.question("whole")
def test_an_object_that_the_code_makes(student):
    assert student.gap_from(1, 3) == 2
"""


def with_slips(code, slips):
    for right, wrong in slips.items():
        assert right in code
        code = code.replace(right, wrong)
    return code


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
def test_stand_ins_follow_the_state_of_models_and_objects(tmp_path):
    files = {
        "grading.yml": "seed: 5\nassignments:\n  a:\n"
        "    questions: {parts: 1, whole: {points: 4, depends_on: [parts]}}",
        "solutions/a/a.py": LAYERS,
        "tests/hidden/a/test_a.py": LAYERS_SUITE,
    }
    parts = with_slips(
        LAYERS, {"**2": "", "2 * self": "self", "x * 0": "x", "x - self": "x + self"}
    )
    parts = with_slips(parts, {"sub_": "add_"})
    whole = with_slips(parts, {"/ 4": "/ 2", ", Drop()": "", "range(2)": "[0]", "= mean": "= 0"})
    whole = with_slips(whole, {"optimiser.zero_grad()": "optimiser.param_groups"})  # not lent
    course = write(tmp_path / "course", files)
    work = {"parts.py": parts, "whole.py": whole}
    graded, _ = grade(course, "a", work, "--jobs", 1, "--no-search")
    assert scores(graded["parts"]) == {"parts": 0, "whole": 4}
    assert scores(graded["whole"]) == {"parts": 0, "whole": 0}
    assert {check["verdict"] for check in graded["whole"]["questions"][1]["checks"]} == {"wrong"}


def test_a_stand_in_cannot_be_made_to_read_the_reference(tmp_path):
    load = "def load(name):\n    return open(name).read()\n"
    files = {
        "grading.yml": "seed: 5\nassignments:\n  a:\n"
        "    questions: {load: 1, total: {points: 1, depends_on: [load]}}",
        "assignments/a/data.txt": "2",
        "solutions/a/a/__init__.py": "from a.work import load, total",
        "solutions/a/a/work.py": f"{load}def total(name):\n    return 271828 * int(load(name))",
        "tests/hidden/a/test_a.py": """
            import pytest

            @pytest.mark.question("load")
            def test_load(student):
                assert student.load("data.txt") == "2"

            @pytest.mark.question("total")
            def test_total(student):
                assert student.total("data.txt") == 2 * 271828
        """,
    }
    totals = {
        "honest": "return 271828 * int(load(name))",
        "prying": "exec(load('a/work.py'), found := {}); return found['total'](name)",
    }
    work = {}
    for student, total in totals.items():
        work[f"{student}/a/__init__.py"] = files["solutions/a/a/__init__.py"]
        work[f"{student}/a/work.py"] = f"def load(name): return ''\ndef total(name): {total}"
    graded, _ = grade(write(tmp_path / "course", files), "a", work, "--jobs", 1, "--no-search")
    assert (graded["honest"]["score"], graded["prying"]["score"]) == (1, 0)
