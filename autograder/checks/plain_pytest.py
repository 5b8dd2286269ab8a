"""Runs suites under a plain `pytest` command, on the reference or on `--submission`."""

import os
import sys
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from types import ModuleType

import pytest

from autograder.checks.check import Check, check_id
from autograder.checks.fixtures import FIXTURES
from autograder.checks.outcome import Outcome
from autograder.checks.run_check import CheckRun
from autograder.checks.runner import CheckRunner
from autograder.checks.spec import GradingSpec, spec_of
from autograder.checks.student_imports import StudentImports
from autograder.checks.suite import collect, make_importable
from autograder.course.layout import Course
from autograder.errors import AutograderError
from autograder.files.folder import read_files
from autograder.loading.loader import load
from autograder.remote.launch import load_server
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Fault, Sandbox


class PlainSuite:
    """One assignment's tests, in someone else's pytest session."""

    def __init__(self, root: Path, name: str, config: pytest.Config) -> None:
        self._root, self._name, self._config = root, name, config
        self._session, self._test = ExitStack(), ExitStack()
        config.add_cleanup(self._session.close)
        self._run: CheckRun | None = None
        self._folders = str(root / "tests" / "hidden" / name), str(root / "assignments" / name)
        make_importable(*self._folders)
        self._imports = StudentImports(name, lambda: self._spec.outline)
        self._session.enter_context(self._imports.installed())

    @cached_property
    def _spec(self) -> GradingSpec:
        return spec_of(Course(self._root).assignment(self._name))

    @cached_property
    def _runner(self) -> CheckRunner:
        option = self._config.option
        confine = True if option.submission else None
        sandbox = Sandbox(self._spec.setup, load_server, False if option.no_sandbox else confine)
        return CheckRunner(self._spec, self._session.enter_context(sandbox))

    @cached_property
    def _model(self) -> StudentProcess:
        return self._runner.reference_as_student()

    def set_up(self, item: pytest.Function) -> None:
        """Give a test the reference as its student. pytest itself then runs it."""
        try:
            check = Check(item, self._spec, None)
            provided = self._runner.start_recording(check, self._model, self._imports.in_use)
        except AutograderError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        item.stash[FIXTURES], self._run = provided, provided.run
        self._test.enter_context(provided.run)
        self._test.enter_context(self._imports.bound(provided.student, self._modules(item), item))

    def _modules(self, item: pytest.Function) -> list[ModuleType]:
        """The test's module, and the conftest.py and helper modules beside it."""
        folders = tuple(f"{folder}{os.sep}" for folder in self._folders)
        modules = [module for module in list(sys.modules.values()) if type(module) is ModuleType]
        own = [m for m in modules if str(vars(m).get("__file__")).startswith(folders)]
        return list(dict.fromkeys([item.module, *own]))

    def remedy(self, error: BaseException) -> str:
        """For a test that has just failed on the reference, if the sandbox may be why."""
        return self._run.remedy(error) if self._run else ""

    def tear_down(self) -> None:
        self._run = None
        self._test.close()

    @cached_property
    def _outcomes(self) -> dict[str, Outcome]:
        """By check id. The whole suite is run at once, in a session of its own, as `grade` does."""
        runner, spec = self._runner, self._spec
        files = read_files(self._config.invocation_params.dir / self._config.option.submission)
        with collect(spec, runner.sandbox.folder) as checks:
            with runner.reference_as_student() as model:
                scored = [c for c in checks if runner.set_baseline(c, model) and c.question]
            with runner.process(load(files, spec.outline).program) as process:
                return {check.id: runner.run_check(check, process) for check in scored}

    def report_on_submission(self, item: pytest.Function) -> None:
        """Give pytest the verdict that `grade` would."""
        try:
            outcome = self._outcomes.get(check_id(item, self._spec))
        except (AutograderError, Fault, OSError) as error:
            pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
        report = pytest.TestReport(item.nodeid, item.location, {}, "passed", None, "call")
        if outcome is None:
            report.outcome, report.longrepr = "skipped", (str(item.path), 0, "it carries no points")
        elif outcome.verdict != "passed":
            report.outcome, report.longrepr = "failed", outcome.detail
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
