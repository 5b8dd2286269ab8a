"""Every use of pytest's private API. pyproject.toml pins the versions that it was tried with."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pytest
from _pytest import pathlib
from _pytest.assertion import rewrite
from _pytest.config import _prepareconfig, parse_warning_filter
from _pytest.fixtures import FixtureFunctionDefinition
from _pytest.mark import ParameterSet
from _pytest.runner import runtestprotocol


@contextmanager
def open_session(arguments: list[str], plugins: list[Any]) -> Iterator[pytest.Session]:
    """A session that has collected its tests, and stays open so that they can be run often."""
    config = _prepareconfig(arguments, plugins)
    session = pytest.Session.from_config(config)
    try:
        config._do_configure()
        config.hook.pytest_sessionstart(session=session)
        session.perform_collect()
        yield session
    finally:
        tear_down_fixtures(session)
        config._ensure_unconfigure()


@contextmanager
def no_test_package_named(name: str) -> Iterator[None]:
    """Keep pytest from importing a folder of tests under the name of the student's module.

    With an `__init__.py`, tests/hidden/NAME/ would be imported as NAME, which is the student's
    module. Have pytest name it by its whole path, as it does a folder without one.
    """
    resolve = pathlib.resolve_pkg_root_and_module_name

    def resolve_others(path: Path, **options: Any) -> tuple[Path, str]:
        root, module = resolve(path, **options)
        if module.partition(".")[0] == name:
            raise pathlib.CouldNotResolvePathError
        return root, module

    pathlib.resolve_pkg_root_and_module_name = resolve_others
    try:
        yield
    finally:
        pathlib.resolve_pkg_root_and_module_name = resolve


def tear_down_fixtures(session: pytest.Session) -> bool:
    """End the fixtures of every scope. False if that failed, and so some may live on."""
    with suppress(BaseException):  # one may call a student's process, which is gone
        session._setupstate.teardown_exact(None)
        return True
    return False


def fixtures_of(item: pytest.Function) -> list[pytest.FixtureDef[Any]]:
    """Every fixture that a test needs, directly or not, but not its parameters."""
    info = item._fixtureinfo
    return [
        definition
        for name in info.names_closure
        for definition in info.name2fixturedefs.get(name, ())
        if definition.func.__name__ != "get_direct_param_fixture_func"
    ]


def argument_names(item: pytest.Function) -> tuple[str, ...]:
    return tuple(item._fixtureinfo.argnames)


def fixture_function(value: object) -> object:
    """What `@pytest.fixture` was applied to, or else the value itself."""
    if isinstance(value, FixtureFunctionDefinition):
        return value._get_wrapped_function()
    return value


def replace_class(item: pytest.Function, cls: type) -> None:
    """Make a test a method of a new object of this class."""
    item.parent.obj = cls  # type: ignore[union-attr]
    vars(item).pop("_instance", None)
    item.obj = item._getobj()


def row_values(row: object) -> object:
    """What `pytest.param` was given, or else the row itself."""
    return row.values if isinstance(row, ParameterSet) else row


def run_with_fixtures(item: pytest.Function) -> None:
    """Set up, call and tear down. Fixtures of its class, module and session live on."""
    item.session._setupstate.teardown_exact(item)
    runtestprotocol(item, log=False, nextitem=item.parent)  # type: ignore[arg-type]


def apply_warning_filter(text: str) -> None:
    """Apply an argument of `@pytest.mark.filterwarnings`."""
    warnings.filterwarnings(*parse_warning_filter(text, escape=False))


def rewrite_asserts(tree: ast.Module, source: bytes, path: str) -> None:
    """Make a module's failed assertions show their values."""
    rewrite.rewrite_asserts(tree, source, path)
