"""The pytest plugin: the `student`, `reference` and `rng` fixtures, and the `question` marker.

Every pytest run in the environment loads this file, so it imports the rest only when needed.
"""

from pathlib import Path
from typing import Any, Protocol

import pytest


class Fixtures(Protocol):
    @property
    def student(self) -> Any: ...
    @property
    def reference(self) -> Any: ...
    @property
    def rng(self) -> Any: ...


FIXTURES = pytest.StashKey[Fixtures]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("autograder")
    group.addoption("--submission", type=Path, help="run suites on this file, not the reference")
    group.addoption("--no-sandbox", action="store_true", help="do not confine --submission")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "question(name, weight=1, hint='', example=True): the question that this check belongs to",
    )


def pytest_pycollect_makemodule(module_path: Path) -> None:
    if found := suite_of(module_path):
        from autograder.checks.suite import make_importable

        root, name = found
        make_importable(str(module_path.parent), str(root / "assignments" / name))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> bool | None:
    if item.config.option.submission and item.get_closest_marker("question"):
        from autograder.checks.plain_pytest import report_on_submission

        report_on_submission(item)
        return True
    return None


def suite_of(path: Path) -> tuple[Path, str] | None:
    """The course folder and the assignment that a test file belongs to."""
    for folder in path.parents:
        if (folder / "grading.yml").is_file():
            match path.relative_to(folder).parts:
                case ("tests", "hidden", name, _, *_) | ("assignments", name, _, *_):
                    return folder, name
    return None


def _fixtures(request: pytest.FixtureRequest) -> Fixtures:
    item = request.node
    if FIXTURES not in item.stash:
        from autograder.checks.plain_pytest import reference_run

        item.stash[FIXTURES] = check_run = reference_run(item)
        request.addfinalizer(check_run.edits.undo)
    return item.stash[FIXTURES]


@pytest.fixture
def student(request: pytest.FixtureRequest) -> Any:
    """The student's module, running in the sandbox."""
    return _fixtures(request).student


@pytest.fixture
def reference(request: pytest.FixtureRequest) -> Any:
    """The reference solution's module."""
    return _fixtures(request).reference


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> Any:
    """A numpy Generator derived from the course's seed and this test's id."""
    return _fixtures(request).rng
