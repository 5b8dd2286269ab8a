"""Every package that the source imports is declared, with a bound."""

import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT

from autograder.loading.imports import packages_of

pytestmark = pytest.mark.quick
USERS_OWN = {"google", "pandas", "sklearn", "torch"}  # used only where a course has them


def test_every_import_is_declared_and_bounded():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [lines for name, lines in project["optional-dependencies"].items() if name != "dev"]
    requirements = map(Requirement, sum(extras, project["dependencies"]))
    bounded = {canonicalize_name(each.name) for each in requirements if each.specifier}
    sources = [path.read_text(encoding="utf-8") for path in (ROOT / "autograder").rglob("*.py")]
    imported = set().union(*map(packages_of, sources)) - sys.stdlib_module_names - USERS_OWN
    homes = packages_distributions()
    undeclared = {
        name
        for name in imported & homes.keys() - {"autograder"}
        if bounded.isdisjoint(map(canonicalize_name, homes[name]))
    }
    assert "numpy" in imported and not undeclared
