"""Collects an assignment's tests with pytest, and renews them for each student.

A renewed suite is what a new pytest process would find: its modules have just been imported, no
fixture is set up, and the libraries' settings and the working folder are as they were.
"""

import copy
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import ModuleSpec
from typing import Any

import numpy as np
import pytest

from autograder.checks import fixtures
from autograder.checks.check import Check, check_id
from autograder.checks.library_state import LibraryState
from autograder.checks.pytest_private import open_session, tear_down_fixtures
from autograder.checks.rebinding import CannotRebind, Rebinding
from autograder.checks.spec import GradingSpec, suite_files
from autograder.checks.student_imports import StudentImports
from autograder.checks.suite_folder import SuiteFolder
from autograder.checks.suite_modules import SuiteModules
from autograder.errors import AutograderError

_UNUSED_PLUGINS = """
    cacheprovider doctest faulthandler junitxml logging pastebin stepwise terminal terminalprogress
    threadexception unraisableexception warnings
"""
_FIXED = {int, float, str, bool, type(None)}


def make_importable(*folders: str) -> None:
    """Tests may import the modules beside them, and the assignment's helper modules."""
    sys.path += [folder for folder in folders if folder and folder not in sys.path]


@contextmanager
def collect(spec: GradingSpec, temporary: str | None = None) -> Iterator[list[Check]]:
    """The checks, public ones first. No ini file, environment variable or other plugin has a say.

    The suite's files go inside `temporary`, a private folder that the caller will delete.
    """
    with ExitStack() as stack:
        if temporary is None:
            own = tempfile.TemporaryDirectory(prefix="autograder-", ignore_cleanup_errors=True)
            temporary = os.path.realpath(stack.enter_context(own))
        yield Suite(spec, temporary, stack).checks


class _CollectionErrors:
    """A pytest plugin that keeps what went wrong while the tests were imported."""

    def __init__(self) -> None:
        self.problems: list[str] = []

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        if isinstance(report, pytest.CollectReport):
            self.problems.append(f"{node.path}: {_described(call.excinfo.value)}")


def _described(error: BaseException) -> str:
    cause = error.__cause__ or error
    return str(cause) if isinstance(cause, AutograderError) else f"{type(cause).__name__}: {cause}"


class Suite:
    """An open pytest session, which belongs to one run of a program at a time: its `owner`."""

    def __init__(self, spec: GradingSpec, temporary: str, stack: ExitStack) -> None:
        self.spec = spec
        self.owner: object = None
        # A test may change its parameters, and be run again for the same student.
        self._first_parameters: dict[Check, dict[str, Any]] = {}
        os.environ.pop("PYTEST_ADDOPTS", None)
        os.environ.pop("PYTEST_PLUGINS", None)
        stack.callback(sys.path.__setitem__, slice(None), list(sys.path))
        stack.callback(os.chdir, os.getcwd())
        make_importable(spec.hidden_dir, spec.public_dir)
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(np.printoptions(threshold=12, edgeitems=2))  # in failed assertions
        self._state = LibraryState()
        stack.callback(self._state.restore)
        self._folder = SuiteFolder(spec, temporary)
        self._modules = SuiteModules(spec.root, list(spec.setup.given.values()), self._state)
        stack.enter_context(self._modules.installed())
        self._imports = StudentImports(spec.outline.module, lambda: spec.outline)
        stack.enter_context(self._imports.installed())
        self._open = stack.enter_context(ExitStack())  # holds the session
        self._folder.reset()
        items = self._collect()
        checks = [Check(item, spec, self) for item in items]
        shared = {c.id for c in checks if c.public} & {c.id for c in checks if not c.public}
        if shared:
            raise AutograderError(f"{min(shared)} is both public and hidden. Rename one file.")
        self.checks = sorted(checks, key=lambda check: not check.public)
        self._prepare_rebinding(items)

    def _prepare_rebinding(self, items: list[pytest.Function]) -> None:
        self._collected: list[ModuleSpec] = list(self._modules.outermost)
        self._has_hooks = any(
            name.startswith("pytest_")
            for module in self._modules.loaded.values()
            for name in vars(module)
        )
        self._rebinding: Rebinding | None = None
        if not self._has_hooks:
            with suppress(CannotRebind):
                self._rebinding = Rebinding(items, self._modules.loaded)

    @property
    def reads_clock(self) -> bool:
        return self._modules.reads_clock

    @property
    def has_read_hidden_files(self) -> bool:
        """Since it was last renewed. A module or a fixture may have kept what was read."""
        return self._folder.has_read_hidden_files

    @property
    def imports_student(self) -> bool:
        """Whether it imports the student's module, and so may keep their objects between checks."""
        return self._imports.in_use

    def _collect(self) -> list[pytest.Function]:
        spec, errors = self.spec, _CollectionErrors()
        files = [*suite_files(spec.public_dir), *suite_files(spec.hidden_dir)]
        if not spec.hidden_dir:  # in a handout, the student's own tests may lie beside ours
            files = [path for path in files if path.name.startswith("test_public")]
        if not files:
            raise AutograderError(
                f"There are no test_*.py files in {spec.hidden_dir or spec.root}."
            )
        arguments = ["-c", os.devnull, "--rootdir", spec.root, "--confcutdir", spec.root, "-s"]
        arguments += ["--import-mode=importlib", "--disable-plugin-autoload"]
        arguments += ["--assert=plain", f"--basetemp={self._folder.for_pytest}"]  # we rewrite them
        arguments += [f"-pno:{name}" for name in _UNUSED_PLUGINS.split()]
        try:
            with self._folder.in_use(), warnings.catch_warnings():
                opened = open_session([*arguments, *map(str, files)], [fixtures, errors])
                self._session = self._open.enter_context(opened)
        except Exception as error:
            errors.problems.append(str(error))
        if errors.problems:
            raise AutograderError(f"The tests cannot be loaded. {errors.problems[0]}")
        self._session.config.pluginmanager.unregister(errors)
        return [item for item in self._session.items if isinstance(item, pytest.Function)]

    def renew_for(self, owner: object) -> None:
        """Give the suite a new owner, who meets nothing that an earlier one left behind."""
        used, self.owner = self.owner is not None, owner
        self._first_parameters.clear()
        if used and not self._rebind():
            self._collect_again()

    def _clear(self) -> None:
        self._state.restore()
        self._modules.forget()
        self._folder.reset()

    def _rebind(self) -> bool:
        """Renew the suite the quick way, if it allows that."""
        if self._rebinding is None or self._modules.reaches_into_pytest:
            return False
        with self._folder.in_use():
            if not tear_down_fixtures(self._session):
                return False
        self._clear()
        try:
            with self._folder.in_use(), warnings.catch_warnings():
                self._modules.run_again(self._collected)
            self._rebinding.apply(self._modules.loaded)
        except (Exception, pytest.skip.Exception):  # pytest knows what to make of it
            return False
        return True

    def _collect_again(self) -> None:
        with self._folder.in_use():
            self._open.close()
        self._clear()
        items = {check_id(item, self.spec): item for item in self._collect()}
        for check in self.checks:
            if check.id not in items:
                raise AutograderError(
                    f"{check.id} is not collected under that name every time. Seed what it is "
                    "parametrized with, or give it `ids`."
                )
            check.item = items[check.id]
        self._prepare_rebinding(list(items.values()))

    def run(self, check: Check, provided: Any) -> None:
        """Run a check, and raise whatever it raises. `provided` holds our fixtures' values."""
        if check in self._first_parameters:
            check.parameters.update(copy.deepcopy(self._first_parameters[check]))
        else:
            self._first_parameters[check] = _copy_of_containers(check.parameters)
        modules = list(self._modules.loaded.values())
        with self._folder.in_use(), self._imports.bound(provided.student, modules, check.item):
            check.call(provided, self._has_hooks)


def _copy_of_containers(parameters: dict[str, Any]) -> dict[str, Any]:
    copies = {}
    for name, value in parameters.items():
        if type(value) is tuple and _FIXED.issuperset(map(type, value)):  # such as a shape
            continue
        if isinstance(value, list | tuple | dict | set) or hasattr(type(value), "__array__"):
            with suppress(TypeError, RuntimeError):  # it holds something that cannot be copied
                copies[name] = copy.deepcopy(value)
    return copies
