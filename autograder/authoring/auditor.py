"""The audit's engine, in each judge's process: a Grader that also runs mutants and other seeds."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from autograder.checks.spec import GradingSpec
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.grading.grader import Grader, open_grader
from autograder.remote.student_process import StudentProcess
from autograder.result import Result
from autograder.sandbox.client import Sandbox


@dataclass(frozen=True)
class CorrectWork:
    """A correct piece of work: the reference or an alternative."""

    name: str
    files: Files


@dataclass(frozen=True)
class UnfairFailure:
    """A check that a correct solution failed."""

    check: str
    solution: str
    detail: str


class Auditor:
    """Runs the author's own code, which may import anything, against the hidden checks."""

    def __init__(self, grader: Grader) -> None:
        self.grader, self.runner = grader, grader.runner
        self.hidden = [check for check in grader.checks if not check.public]

    def grade(self, name: str, files: Files) -> Result:
        return self.grader.grade(name, files, trusted=True)

    def _process(self, files: Files) -> StudentProcess:
        return self.runner.process(self.grader.load(files, trusted=True).program)

    def survives(self, files: Files, function: str) -> bool:
        """Whether every hidden check passes. Those that call the function itself go first."""
        baselines = self.runner.baselines
        checks = sorted(self.hidden, key=lambda check: function not in baselines[check.id].touched)
        with self._process(files) as process:
            return all(
                self.runner.run_check(check, process).verdict == "passed" for check in checks
            )

    def reseeded(self, seed: str, alternative: CorrectWork | None) -> list[UnfairFailure]:
        """The checks that the reference, or this alternative, fails under another course seed."""
        runner, failures = self.runner.on_seed(seed), []
        with runner.reference_as_student() as process:
            for check in self.hidden:
                try:
                    runner.set_baseline(check, process)
                except AutograderError as error:
                    failures.append(UnfairFailure(check.id, "the reference", str(error)))
        if alternative:
            with self._process(alternative.files) as process:
                for check in (check for check in self.hidden if check.id in runner.baselines):
                    outcome = runner.run_check(check, process)
                    if outcome.verdict != "passed":
                        failures.append(UnfairFailure(check.id, alternative.name, outcome.detail))
        return failures


@contextmanager
def open_auditor(spec: GradingSpec, sandbox: Sandbox) -> Iterator[Auditor]:
    with open_grader(spec, sandbox) as grader:
        yield Auditor(grader)
