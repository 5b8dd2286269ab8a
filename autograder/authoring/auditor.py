"""The audit's engine, in each judge's process: a Grader that also runs mutants and other seeds."""

from collections.abc import Iterator
from contextlib import contextmanager

from autograder.checks.spec import Exam
from autograder.errors import AutograderError
from autograder.grading.grader import Grader, open_grader
from autograder.remote.student_process import Host
from autograder.result import Result
from autograder.sandbox.client import Sandbox


class Auditor:
    def __init__(self, grader: Grader) -> None:
        self.grader, self.examiner = grader, grader.examiner
        self.hidden = [case for case in grader.cases if not case.public]

    def grade(self, student: str, source: str) -> Result:
        return self.grader.grade(student, self.grader.exam.variant(source), trusted=True)

    def _host(self, source: str) -> Host:
        files = self.grader.exam.variant(source)
        return self.examiner.host(self.grader.load(files, trusted=True).program)

    def survives(self, source: str, function: str) -> bool:
        """Whether every hidden check passes. Those that call the function itself go first."""
        baselines = self.examiner.baselines
        cases = sorted(self.hidden, key=lambda case: function not in baselines[case.id].touched)
        with self._host(source) as host:
            return all(self.examiner.check(case, host).verdict == "passed" for case in cases)

    def reseeded(self, seed: str, name: str, source: str) -> list[tuple[str, str, str]]:
        """The checks that the reference, or this alternative, fails under another course seed."""
        examiner, failures = self.examiner, []
        kept = examiner.seed, examiner.baselines
        examiner.seed, examiner.baselines = seed, {}
        try:
            with examiner.reference_as_student() as model, self._host(source) as other:
                for case in self.hidden:
                    try:
                        examiner.set_baseline(case, model)
                    except AutograderError as error:
                        failures.append((case.id, "the reference", str(error).partition("\n")[2]))
                    if name and case.id in examiner.baselines:
                        outcome = examiner.check(case, other)
                        if outcome.verdict != "passed":
                            failures.append((case.id, name, outcome.detail))
        finally:
            examiner.seed, examiner.baselines = kept
        return failures


@contextmanager
def open_auditor(exam: Exam, sandbox: Sandbox) -> Iterator[Auditor]:
    with open_grader(exam, sandbox) as grader:
        yield Auditor(grader)
