"""Runs suites under a plain `pytest` command, on the reference or on `--submission`."""

from contextlib import ExitStack
from typing import Any

import pytest

from autograder.checks.pytest_plugin import suite_of
from autograder.checks.reference_recording import REFERENCE_SECONDS
from autograder.checks.run_check import Baseline, CheckRun
from autograder.checks.runner import CheckRunner
from autograder.checks.spec import spec_of
from autograder.checks.suite import Check
from autograder.course.layout import Course
from autograder.errors import AutograderError
from autograder.loading.loader import load
from autograder.remote.launch import load_server
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Fault, Sandbox

_OPEN = pytest.StashKey[dict[object, tuple[CheckRunner, StudentProcess, StudentProcess]]]()


def _open(item: Any) -> tuple[CheckRunner, StudentProcess, StudentProcess]:
    """The item's examiner, the reference as a student, and the submission."""
    found, option = suite_of(item.path), item.config.option
    if found is None:
        raise AutograderError(
            "These fixtures work in a course's tests/hidden/NAME/ and assignments/NAME/. "
            "In a handout, run `autograder check`."
        )
    opened = item.config.stash.setdefault(_OPEN, {})
    if found not in opened:
        spec, stack = spec_of(Course(found[0]).assignment(found[1])), ExitStack()
        item.config.add_cleanup(stack.close)
        confine = False if option.no_sandbox else bool(option.submission) or None
        runner = CheckRunner(spec, stack.enter_context(Sandbox(spec.setup, load_server, confine)))
        submission = model = runner.reference_as_student()
        if option.submission:
            from autograder.files.folder import read_files

            files = read_files(item.config.invocation_params.dir / option.submission)
            submission = runner.process(load(files, spec.outline).program)
        opened[found] = runner, model, submission
    return opened[found]


def reference_run(item: Any) -> CheckRun:
    try:
        runner, model, _ = _open(item)
        check = Check(item, runner.spec)
    except AutograderError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    seconds = runner.spec.limits.cpu_seconds or REFERENCE_SECONDS
    return runner.check_run(check, model, Baseline(seconds), record=True)


def report_on_submission(item: Any) -> None:
    """Judge the check exactly as `grade` does, and give pytest the verdict."""
    verdict: Any
    text: Any
    try:
        runner, model, submission = _open(item)
        check = Check(item, runner.spec)
        if runner.set_baseline(check, model):
            outcome = runner.run_check(check, submission)
            verdict, text = (
                ("passed", None) if outcome.verdict == "passed" else ("failed", outcome.detail)
            )
        else:
            verdict, text = "skipped", (str(item.path), 0, "skipped for the reference")
    except (AutograderError, Fault, OSError) as error:
        pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
    report = pytest.TestReport(item.nodeid, item.location, {}, verdict, text, "call")
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
