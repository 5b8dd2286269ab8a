"""The plugin that a plain `pytest` command loads, so that it can run a course's suites.

Every pytest run in the environment loads this file, so it imports the rest only when needed.
"""

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from autograder.checks import fixtures

if TYPE_CHECKING:
    from autograder.checks.plain_pytest import PlainSuite

_SUITES = pytest.StashKey[dict[tuple[Path, str], "PlainSuite"]]()


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.register(fixtures)
    group = parser.getgroup("autograder")
    group.addoption("--submission", type=Path, help="run suites on this file, not the reference")
    group.addoption("--no-sandbox", action="store_true", help="do not confine --submission")


def _suite_at(path: Path, config: pytest.Config) -> "PlainSuite | None":
    """The suite that a file or folder belongs to. From now on, its imports can be found."""
    found = _assignment_at(path)
    if found is None:
        return None
    suites = config.stash.setdefault(_SUITES, {})
    if found not in suites:
        from autograder.checks.plain_pytest import PlainSuite

        suites[found] = PlainSuite(*found, config)
    return suites[found]


def _assignment_at(path: Path) -> tuple[Path, str] | None:
    """The course folder and the assignment's name."""
    for folder in path.parents:
        if (folder / "grading.yml").is_file():
            match path.relative_to(folder).parts:
                case ("tests", "hidden", name, *_) if (folder / "tests/hidden" / name).is_dir():
                    return folder, name
                case ("assignments", name, *_) if (folder / "assignments" / name).is_dir():
                    return folder, name
    return None


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    for argument in early_config.known_args_namespace.file_or_dir or ["."]:
        _suite_at(Path(argument.partition("::")[0]).absolute(), early_config)


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> None:
    _suite_at(collection_path, config)  # before the folder's conftest.py is imported


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> None:
    _suite_at(module_path, parent.config)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> bool | None:
    if item.config.option.submission and isinstance(item, pytest.Function):
        suite = _suite_at(item.path, item.config)
        if suite:
            suite.report_on_submission(item)
            return True
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    suite = _suite_at(item.path, item.config)
    if suite and isinstance(item, pytest.Function):
        suite.set_up(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    try:
        return (yield)
    finally:
        suite = _suite_at(item.path, item.config)
        if suite:
            suite.tear_down()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    suite = _suite_at(item.path, item.config) if report.failed else None
    if suite and call.excinfo and (remedy := suite.remedy(call.excinfo.value)):
        report.sections.append(("autograder", remedy))
    return report
