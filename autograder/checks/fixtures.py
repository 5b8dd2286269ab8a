"""What a test can ask pytest for: our fixtures, and the `question` marker.

Every pytest run in the environment loads this file, so it imports nothing else of ours.
"""

from typing import Any

import pytest

NAMES = ("student", "reference", "rng", "rules")
FIXTURES = pytest.StashKey[Any]()  # on a running test: an object with those attributes


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "question(name, weight=1, hint='', example=True): the question that this check belongs to",
    )


def _provided(request: pytest.FixtureRequest) -> Any:
    if FIXTURES not in request.node.stash:
        pytest.fail(
            "These fixtures work in a course's tests/hidden/NAME/ and assignments/NAME/. "
            "In a handout, run `autograder check`.",
            pytrace=False,
        )
    return request.node.stash[FIXTURES]


@pytest.fixture
def student(request: pytest.FixtureRequest) -> Any:
    """The student's module, running in the sandbox."""
    return _provided(request).student


@pytest.fixture
def reference(request: pytest.FixtureRequest) -> Any:
    """The reference solution's module."""
    return _provided(request).reference


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> Any:
    """A numpy Generator derived from the course's seed and this test's id."""
    return _provided(request).rng


@pytest.fixture
def rules(request: pytest.FixtureRequest) -> Any:
    """Assertions about how the student's code is written, and how long it takes."""
    return _provided(request).rules
