"""Every use of pytest's private API. pyproject.toml pins the versions that it was tried with."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest
from _pytest.config import _prepareconfig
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
        session._setupstate.teardown_exact(None)
        config._ensure_unconfigure()


def plain_arguments(item: pytest.Function, ours: str) -> list[str] | None:
    """The test's argument names, if it needs only parameters and fixtures from module `ours`."""
    info = item._fixtureinfo
    for name in set(info.names_closure) - {"request"}:
        definitions = info.name2fixturedefs.get(name)
        function = definitions[-1].func if definitions else print
        if function.__module__ != ours and function.__name__ != "get_direct_param_fixture_func":
            return None
    return None if "request" in info.argnames else list(info.argnames)


def run_with_fixtures(item: pytest.Function) -> None:
    """Set up, call and tear down. Fixtures of its module and session live on for the next run."""
    item.session._setupstate.teardown_exact(item)
    runtestprotocol(item, log=False, nextitem=item.parent)  # type: ignore[arg-type]
