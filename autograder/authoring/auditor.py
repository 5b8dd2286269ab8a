"""The audit's engine, in each judge's process: a Grader that also runs mutants and other seeds."""

from collections.abc import Iterator
from contextlib import contextmanager

from autograder.checks.spec import GradingSpec
from autograder.errors import AutograderError
from autograder.grading.grader import Grader, open_grader
from autograder.remote.student_process import StudentProcess
from autograder.result import Result
from autograder.sandbox.client import Sandbox


class Auditor:
    def __init__(self, grader: Grader) -> None:
        self.grader, self.runner = grader, grader.runner
        self.hidden = [check for check in grader.checks if not check.public]

    def grade(self, student: str, source: str) -> Result:
        return self.grader.grade(student, self.grader.spec.variant(source), trusted=True)

    def _process(self, source: str) -> StudentProcess:
        files = self.grader.spec.variant(source)
        return self.runner.process(self.grader.load(files, trusted=True).program)

    def survives(self, source: str, function: str) -> bool:
        """Whether every hidden check passes. Those that call the function itself go first."""
        baselines = self.runner.baselines
        checks = sorted(self.hidden, key=lambda check: function not in baselines[check.id].touched)
        with self._process(source) as process:
            return all(
                self.runner.run_check(check, process).verdict == "passed" for check in checks
            )

    def reseeded(self, seed: str, name: str, source: str) -> list[tuple[str, str, str]]:
        """The checks that the reference, or this alternative, fails under another course seed."""
        runner, failures = self.runner, []
        kept = runner.seed, runner.baselines
        runner.seed, runner.baselines = seed, {}
        try:
            with runner.reference_as_student() as model, self._process(source) as other:
                for check in self.hidden:
                    try:
                        runner.set_baseline(check, model)
                    except AutograderError as error:
                        failures.append((check.id, "the reference", str(error).partition("\n")[2]))
                    if name and check.id in runner.baselines:
                        outcome = runner.run_check(check, other)
                        if outcome.verdict != "passed":
                            failures.append((check.id, name, outcome.detail))
        finally:
            runner.seed, runner.baselines = kept
        return failures


@contextmanager
def open_auditor(spec: GradingSpec, sandbox: Sandbox) -> Iterator[Auditor]:
    with open_grader(spec, sandbox) as grader:
        yield Auditor(grader)
