"""What a check refuses stays allowed for the other tests in its process."""

import sys

import pytest

from autograder.remote.refusal import Unsupported
from autograder.remote.surroundings import Surroundings

pytestmark = pytest.mark.quick


def test_sys_modules_is_refused_only_during_a_check(monkeypatch):
    with pytest.raises(Unsupported, match="forbidden_imports"), Surroundings():
        monkeypatch.setitem(sys.modules, "no_such_module", None)
    monkeypatch.setitem(sys.modules, "no_such_module", None)
    assert "no_such_module" in sys.modules
