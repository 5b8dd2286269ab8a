"""Grades whole submissions in this process: load, run the checks, follow through, mark."""

import textwrap
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property, partial

from msgspec import Struct
from msgspec.structs import replace

from autograder.checks.run_check import Baseline, Draws, Outcome
from autograder.checks.runner import CheckRunner, limit_own_time
from autograder.checks.spec import GradingSpec
from autograder.checks.suite import Check, collect
from autograder.diagnosis.known_mistakes import KnownMistakes
from autograder.diagnosis.symptoms import Mistake, same, symptom_of
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.grading.load_report import LoadReport, unreadable
from autograder.grading.scoring import mark
from autograder.loading.loader import Loaded, load
from autograder.remote.student_messages import Ready
from autograder.remote.student_process import StudentProcess
from autograder.result import Question, Result, total
from autograder.sandbox.client import Died, Sandbox

_STOPS = 2  # timeouts, or other limits passed, after which a question stops
_VARIATIONS = 6  # runs of a known mistake on a check whose result is random
_READING_SECONDS = 15
_MAX_CODE = 6000
_NOT_RUN = Outcome("not_run", "Not run, because this question had twice passed a limit.")

Outcomes = dict[Check, Outcome]


class Recorded(Struct):
    """Stands in for the reference and the known mistakes in a handout: public checks only."""

    baselines: dict[str, Baseline]
    callables: frozenset[str]
    mistakes: list[Mistake]


@contextmanager
def open_grader(spec: GradingSpec, sandbox: Sandbox) -> Iterator["Grader"]:
    """Raises AutograderError unless the tests load and the reference passes them all."""
    with collect(spec, sandbox.folder) as checks:
        grader = Grader(spec, sandbox, checks, None)
        try:
            yield grader
        finally:
            if grader.runner.reference:
                grader.runner.reference.close()


class Grader:
    def __init__(
        self, spec: GradingSpec, sandbox: Sandbox, checks: list[Check], recorded: Recorded | None
    ) -> None:
        self.spec, self.runner = spec, CheckRunner(spec, sandbox)
        self._recorded_mistakes = recorded.mistakes if recorded else []
        if recorded:
            self.runner.baselines, self.runner.callables = (
                recorded.baselines,
                recorded.callables,
            )
            self.checks = [
                check for check in checks if check.id in recorded.baselines and check.question
            ]
            return
        with self.runner.reference_as_student() as process:
            self.checks = [c for c in checks if self.runner.set_baseline(c, process) and c.question]
        scored = {check.question for check in self.checks if not check.public}
        for name, question in spec.questions.items():
            if question.marked_by == "tests" and name not in scored:
                raise AutograderError(
                    f"No test in {spec.hidden_dir} is marked @pytest.mark.question({name!r})."
                )

    def grade(
        self, student: str, files: Files, only: Collection[str] = (), trusted: bool = False
    ) -> Result:
        """`only` names the questions to grade. The author's `trusted` code may import anything."""
        try:
            loaded = self.load(files, trusted)
        except AutograderError as error:
            result = unreadable(self.spec, student, error)
            result.isolation = self.runner.sandbox.isolation
            return result
        return self.grade_loaded(student, loaded, only)[0]

    def grade_loaded(
        self, student: str, loaded: Loaded, only: Collection[str] = ()
    ) -> tuple[Result, Ready]:
        """The result, and how the program's own statements went."""
        names = [name for name in self.spec.questions if not only or name in only]
        with self.runner.process(loaded.program) as process:
            outcomes = self._run(process, names)
        report = LoadReport(self.spec, loaded, process, self.runner.baselines)
        outcomes = report.reworded(outcomes)
        questions = [self._question(name, outcomes, loaded) for name in names]
        most = round(sum(question.max_score for question in questions), 6)
        result = Result(student, "graded", total(questions), most, questions)
        result.isolation = self.runner.sandbox.isolation
        report.add_to(result, outcomes)
        return result, process.ready

    def search(self, files: Files, result: Result) -> Result:
        """The result of grading these files, with the faulty lines that a search finds."""
        return replace(result, search_due=False)

    def load(self, files: Files, trusted: bool) -> Loaded:
        try:
            with limit_own_time(_READING_SECONDS):
                loaded = load(files, self.spec.outline)
        except Died:
            raise AutograderError(
                "There is too much code to read. Hand in only your answers."
            ) from None
        if trusted:
            loaded.program = replace(loaded.program, forbidden_imports=[])
        return loaded

    def _run(self, process: StudentProcess, names: list[str]) -> Outcomes:
        process.child()
        outcomes: Outcomes = {}
        stops = dict.fromkeys(names, 0)
        for check in self.checks:
            if check.question in stops:
                stopped = stops[check.question] >= _STOPS
                outcomes[check] = _NOT_RUN if stopped else self.runner.run_check(check, process)
                stops[check.question] += outcomes[check].verdict in ("timeout", "over_limit")
        if self.runner.reference:  # last of all, since a stand-in shows the code right answers
            outcomes |= self._follow_through(process, outcomes)
        return outcomes

    def _failed_helpers(self, name: str, outcomes: Outcomes) -> list[Check]:
        """The failed checks of the questions that this one builds on, directly or not."""
        needed = list(self.spec.questions[name].depends_on)
        for question in needed:
            needed += set(self.spec.questions[question].depends_on).difference(needed)
        return [c for c, o in outcomes.items() if c.question in needed and o.verdict != "passed"]

    def _follow_through(self, process: StudentProcess, first: Outcomes) -> Outcomes:
        baselines, suspects = self.runner.baselines, {}
        for name in self.spec.questions:
            names = {n for c in self._failed_helpers(name, first) for n in baselines[c.id].touched}
            suspects[name] = names - {n.partition(".")[0] for n in names if "." in n}  # no classes
        retries = {
            check: helpers
            for check, outcome in first.items()
            if outcome.verdict != "passed"
            # Never stand in for what the check itself calls.
            and (helpers := suspects[check.question].difference(baselines[check.id].touched))
        }
        if any(check.public for check in retries):
            process.close()  # it has seen hidden inputs, and a public check shows what it prints
        retried, stopped = {}, set()
        for check, helpers in retries.items():
            if check.question not in stopped:
                outcome = self.runner.run_check(check, process, helpers=tuple(sorted(helpers)))
                if outcome.verdict in ("timeout", "over_limit"):
                    stopped.add(check.question)
                if outcome.stood_in:
                    retried[check] = outcome
        return retried

    def _question(self, name: str, outcomes: Outcomes, loaded: Loaded) -> Question:
        own = {check: outcome for check, outcome in outcomes.items() if check.question == name}
        question = mark(name, self.spec.questions[name], own, partial(self._mistakes, name))
        failed = [check for check, outcome in own.items() if outcome.verdict != "passed"]
        helpers = sorted({helper for outcome in own.values() for helper in outcome.stood_in})
        if failed or helpers:
            causes = self._failed_helpers(name, outcomes)
            question.caused_by = list(dict.fromkeys(check.question for check in causes))
        if helpers:
            question.follow_through = (
                f"So that one mistake is charged once, this was checked again with a correct "
                f"{' and '.join(helpers)} in place of yours. "
                f"The first fault is in {' and '.join(question.caused_by)}."
            )
        called = {n: None for check in failed for n in self.runner.baselines[check.id].touched}
        code = loaded.definitions
        shown = [
            f"{n}.__init__" if any(other.startswith(f"{n}.") for other in called) else n
            for n in called
        ]
        question.code = "\n\n".join(textwrap.dedent(code[n]) for n in shown if n in code)[
            :_MAX_CODE
        ]
        return question

    @cached_property
    def _known_mistakes(self) -> KnownMistakes:
        uses: dict[str, set[str]] = {name: set() for name in self.spec.questions}
        for check in self.checks:
            touched = self.runner.baselines[check.id].touched
            uses[check.question].update(name.partition(".")[0] for name in touched)
        return KnownMistakes(self.spec, uses, self._learn)

    def _mistakes(self, question: str) -> list[Mistake]:
        return self._recorded_mistakes or self._known_mistakes.of(question)

    def prepare(self) -> None:
        """Work out now what would otherwise wait for the first wrong answer."""
        self.learn_all()

    def learn_all(self) -> list[Mistake]:
        """How every known mistake fails the checks."""
        return [self._mistakes(question) for question in self.spec.questions][-1]

    def _learn(self, name: str, questions: list[str]) -> Mistake:
        """Run a known mistake, and again with other random draws wherever it fails."""
        variant = self.spec.mistakes[name]
        program = self.load(self.spec.variant(variant.source, variant.file), trusted=True).program
        mistake = Mistake(name, variant.message, {})
        with self.runner.process(program) as process:
            outcomes = self._run(process, questions)
            for check, outcome in () if process.failures else outcomes.items():
                if outcome.verdict in ("wrong", "error"):
                    runs = mistake.symptoms[check.id] = [symptom_of(outcome)]
                    for salt in range(1, _VARIATIONS):
                        again = self.runner.run_check(
                            check, process, Draws(salt, True), outcome.stood_in
                        )
                        runs.append(symptom_of(again))
                        if salt == 1 and same(runs[0], runs[1], exactly=True):
                            del runs[1]
                            break
        return mistake
