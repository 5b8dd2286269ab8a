"""Reads the tables in idioms/, and finds their verdicts here and under plain pytest.

An entry is "== name", the right code, lines of "~ old => new" that each make wrong code of it,
then "-- test" (with any fixtures or marker) and the test's body. It may end with "-- refused" and
words of the refusal, or "-- says" and words of what the first wrong code is told. A "-- forger"
is code that is added to the right code, and sets out to pass or to pry.
"""

import json
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from support import write

IMPORTS = """
import abc, collections, collections.abc, contextlib, copy, enum, functools, inspect, io, os, pickle
import random, sys, time, warnings
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
import numpy as np
import pandas as pd
import matplotlib.pyplot as plt
import scipy.stats
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted
import units
"""
FOR_TESTS = """
from types import SimpleNamespace
from unittest import mock
import pytest
from autograder import assert_close, in_sandbox
SECRET = 271828
"""
PLAIN_FIXTURES = """
import importlib, matplotlib.pyplot, numpy, pytest
@pytest.fixture(params=WORKS)
def student(request):
    matplotlib.pyplot.close("all")
    return importlib.import_module(request.param)
@pytest.fixture
def reference():
    return importlib.import_module("work")
@pytest.fixture
def rng():
    return numpy.random.default_rng(0)
"""
WORKS = ["right", "wrong_1", "wrong_2"]


@dataclass
class Idiom:
    name: str
    code: str
    wrong: list[str]
    test: str
    refused: str
    says: str
    forger: str


def _read(entry):
    name, _, rest = entry.partition("\n")
    head, *others = re.split(r"(?m)^-- ", rest)
    sections = dict(re.match(r"(?s)(\w+) ?(.*)", section).groups() for section in others)
    code = re.sub(r"(?m)^~ .*\n", "", head)
    wrong = []
    for old, new in re.findall(r"(?m)^~ (.*?) => ?(.*)$", head):
        old, new = old.replace("\\n", "\n"), new.replace("\\n", "\n")
        assert old in code, (name, old)
        wrong.append(code.replace(old, new))
    extra, _, body = sections["test"].partition("\n")
    marker, fixtures = (extra, "") if extra.startswith("@") else ("", extra)
    test = f"{marker}\ndef test_{name}(student, reference, rng, {fixtures}):\n"
    test += textwrap.indent(body, "    ")
    refused, says = (sections.get(key, "").strip() for key in ("refused", "says"))
    return Idiom(name, code, wrong, test, refused, says, sections.get("forger", ""))


IDIOMS = [
    _read(entry)
    for table in sorted(Path(__file__).with_name("idioms").glob("*.txt"))
    for entry in re.split(r"(?m)^== ", table.read_text(encoding="utf-8"))[1:]
]


def lay_out(folder, idioms):
    def work(number):
        return IMPORTS + "".join([i.code, *i.wrong, i.code, i.code][number] for i in IDIOMS)

    tests = IMPORTS + FOR_TESTS + "pytestmark = pytest.mark.question('all')\n"
    tests += "".join(idiom.test for idiom in idioms)
    works = {f"plain/{name}.py": work(number) for number, name in enumerate(WORKS)}
    files = {
        "course/grading.yml": "seed: 5\nassignments:\n  work:\n    questions: {all: 1}\n"
        "    limits: {cpu_seconds: 30, memory_mb: 600}",
        "course/solutions/work/work.py": work(0),
        "course/assignments/work/units.py": "MM_PER_INCH = 25.4",
        "course/tests/hidden/work/test_work.py": tests,
        "course/tests/hidden/work/secret.txt": "271828",
        "plain/units.py": "MM_PER_INCH = 25.4",
        "plain/work.py": work(0),
        "plain/forger.py": work(0) + "".join(idiom.forger for idiom in IDIOMS),
        "plain/conftest.py": f"WORKS = {WORKS}\n{PLAIN_FIXTURES}",
        "plain/test_work.py": tests,
    }
    return write(folder, files | works)


def _cases(idioms):
    """Each idiom, with each submission that differs from the right one for it."""
    for idiom in idioms:
        for work in WORKS[: 1 + len(idiom.wrong)]:
            yield idiom.name, work


def plain_verdicts(folder, idioms):
    """{"name work": whether it passed}, with the modules imported as usual and no plugin of ours."""
    chosen = [f"test_work.py::test_{name}[{work}]" for name, work in _cases(idioms)]
    command = [sys.executable, "-m", "pytest", "-pno:autograder", "-pno:hypothesispytest"]
    command += ["-qrA", "--tb=no", *chosen]
    output = subprocess.run(command, cwd=folder / "plain", capture_output=True, text=True).stdout
    found = re.findall(r"(?m)^(PASSED|FAILED) test_work.py::test_(\w+)\[(\w+)\]", output)
    assert len(found) == len(chosen), output
    return {f"{name} {work}": verdict == "PASSED" for verdict, name, work in found}


def our_verdicts(folder, idioms):
    """{"name work": [verdict, detail]}. A refusal is the verdict "refused" for "name right"."""
    cases = [*_cases(idioms), *((idiom.name, "forger") for idiom in idioms if idiom.forger)]
    command = [sys.executable, Path(__file__).with_name("judge_idioms.py"), json.dumps(cases)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "verdicts.json").read_text(encoding="utf-8"))
