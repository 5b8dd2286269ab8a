"""Grades whole submissions in this process: load, run the checks, follow through, mark."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from autograder.checks.check import Check
from autograder.checks.outcome import Outcome
from autograder.checks.run_check import Baseline, Draws, RunOptions
from autograder.checks.runner import CheckRunner, limit_own_time
from autograder.checks.spec import GradingSpec
from autograder.checks.suite import collect
from autograder.diagnosis.adviser import Adviser
from autograder.diagnosis.known_mistakes import KnownMistakes
from autograder.diagnosis.practice import Practice
from autograder.diagnosis.search import Searcher, questions_to_search
from autograder.diagnosis.staff_messages import StaffMessages, read_messages
from autograder.diagnosis.student_code import text_of
from autograder.diagnosis.symptoms import Mistake, Symptom, behaviour, same, symptom_of, symptoms_of
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.grading.load_report import LoadReport, unreadable
from autograder.grading.scoring import mark
from autograder.loading.loader import Loaded, load
from autograder.remote.student_messages import Ready
from autograder.remote.student_process import StudentProcess
from autograder.result import Question, Result, max_total, total
from autograder.sandbox.client import Died, Sandbox

_STOPS = 2  # timeouts, or other limits passed, after which a question stops
_VARIATIONS = 6  # runs of a known mistake on a check whose result is random
_READING_SECONDS = 15
_OVER_A_LIMIT = ("timeout", "over_limit")
_NOT_RUN = Outcome("not_run", "Not run, because this question had twice passed a limit.")

Outcomes = dict[Check, Outcome]


class Recorded(Struct):
    """Stands in for the reference and the known mistakes in a handout: public checks only."""

    baselines: dict[str, Baseline]
    callables: frozenset[str]
    mistakes: list[Mistake]


@contextmanager
def open_grader(spec: GradingSpec, sandbox: Sandbox) -> Iterator["Grader"]:
    """A Grader with its suite collected, for the length of a `with` block.

    Raises AutograderError unless the tests load and the reference passes them all.
    """
    with collect(spec, sandbox.folder) as checks:
        grader = Grader(spec, sandbox, checks, None)
        try:
            yield grader
        finally:
            if grader.runner.reference:
                grader.runner.reference.close()


class Grader:
    """Grades submissions to one native assignment. With `recorded`, it is a handout's."""

    def __init__(
        self, spec: GradingSpec, sandbox: Sandbox, checks: list[Check], recorded: Recorded | None
    ) -> None:
        self.spec, self.runner = spec, CheckRunner(spec, sandbox)
        self._recorded_mistakes = recorded.mistakes if recorded else []
        if recorded:
            self.runner.baselines = recorded.baselines
            self.runner.callables = recorded.callables
            checks = [check for check in checks if check.id in recorded.baselines]
            self.checks = [check for check in checks if check.question]
        else:
            self.checks = self._set_baselines(checks)
        practice = Practice(self.runner, self.checks)
        solution_dir = Path(spec.root, "solutions", spec.outline.module)
        messages = read_messages(solution_dir) if spec.hidden_dir else []
        staff_messages = StaffMessages(messages, self._behaviour)
        self._adviser = Adviser(spec, practice, self._mistakes, staff_messages)
        self._searcher = Searcher(practice)

    def _set_baselines(self, checks: list[Check]) -> list[Check]:
        """Run the reference on every check, and return those that count."""
        with self.runner.reference_as_student() as process:
            checks = [c for c in checks if self.runner.set_baseline(c, process) and c.question]
        scored = {check.question for check in checks if not check.public}
        for name, question in self.spec.questions.items():
            if question.marked_by == "tests" and name not in scored:
                raise AutograderError(
                    f"No test in {self.spec.hidden_dir} is marked @pytest.mark.question({name!r})."
                )
        return checks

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
        return self.grade_loaded(student, loaded, only, examples=not trusted)[0]

    def grade_loaded(
        self, student: str, loaded: Loaded, only: Collection[str] = (), examples: bool = True
    ) -> tuple[Result, Ready]:
        """The result, and how the program's own statements went."""
        names = [name for name in self.spec.questions if not only or name in only]
        outcomes, report = self._outcomes(loaded, names)
        questions = [self._question(name, outcomes, loaded) for name in names]
        if any(outcome.verdict != "passed" for outcome in outcomes.values()):
            with self.runner.process(loaded.program) as clean:  # it starts only if it is needed
                for_examples = clean if examples and self.spec.examples else None
                for question in questions:
                    own = _of_question(outcomes, question.name)
                    self._adviser.advise(question, own, loaded, for_examples, report.first_cause)
        result = Result(student, "graded", total(questions), max_total(questions), questions)
        result.isolation = self.runner.sandbox.isolation
        result.search_due = self.spec.look_at and bool(questions_to_search(questions))
        report.add_to(result, outcomes)
        return result, report.process.ready

    def search(self, files: Files, result: Result) -> Result:
        """The result of grading these files, with the faulty lines that a search finds."""
        if self.spec.look_at:
            with suppress(AutograderError):  # the course may have changed since it was graded
                self._searcher.point_to_lines(result.questions, self.load(files, trusted=False))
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

    def _outcomes(self, loaded: Loaded, names: list[str]) -> tuple[Outcomes, LoadReport]:
        with self.runner.process(loaded.program) as process:
            outcomes = self._run(process, names)
        report = LoadReport(self.spec, loaded, process, self.runner.baselines)
        return report.reworded(outcomes), report

    def _run(self, process: StudentProcess, names: list[str]) -> Outcomes:
        """Run the checks of these questions."""
        process.child()
        outcomes: Outcomes = {}
        stops = dict.fromkeys(names, 0)
        for check in self.checks:
            if check.question not in stops:
                continue
            if stops[check.question] >= _STOPS:
                outcomes[check] = _NOT_RUN
                continue
            outcomes[check] = self.runner.run_check(check, process)
            if outcomes[check].verdict in _OVER_A_LIMIT:
                stops[check.question] += 1
        if self.runner.reference:  # last of all, since a stand-in shows the code right answers
            outcomes |= self._follow_through(process, outcomes)
        return outcomes

    def _builds_on(self, name: str) -> list[str]:
        """The questions that this one depends on, directly or not."""
        needed = list(self.spec.questions[name].depends_on)
        for question in needed:
            needed += [n for n in self.spec.questions[question].depends_on if n not in needed]
        return needed

    def _failed_helpers(self, name: str, outcomes: Outcomes) -> list[Check]:
        """The failed checks of the questions that this one builds on."""
        needed = self._builds_on(name)
        return [c for c, o in outcomes.items() if c.question in needed and o.verdict != "passed"]

    def _to_stand_in_for(self, check: Check, outcomes: Outcomes) -> tuple[str, ...]:
        """The functions that failed in earlier questions, short of what the check itself calls."""
        baselines = self.runner.baselines
        failed = self._failed_helpers(check.question, outcomes)
        names = {name for other in failed for name in baselines[other.id].called}
        classes = {name.partition(".")[0] for name in names if "." in name}
        layers = {name for other in failed for name in baselines[other.id].layers}
        names |= {f"{name}.forward" for name in (layers & classes) - {*baselines[check.id].layers}}
        return tuple(sorted(names - classes - set(baselines[check.id].touched)))

    def _follow_through(self, process: StudentProcess, first: Outcomes) -> Outcomes:
        """Try failed checks again, with the reference in place of helpers that failed earlier."""
        retries = {}
        for check, outcome in first.items():
            if outcome.verdict != "passed" and (helpers := self._to_stand_in_for(check, first)):
                retries[check] = helpers
        if any(check.public for check in retries):
            process.close()  # it has seen hidden inputs, and a public check shows what it prints
        retried, stopped = {}, set()
        for check, helpers in retries.items():
            if check.question not in stopped:
                outcome = self._retry(check, process, helpers, first)
                if outcome.verdict in _OVER_A_LIMIT:
                    stopped.add(check.question)
                if outcome.stood_in:
                    retried[check] = outcome
        return retried

    def _retry(
        self, check: Check, process: StudentProcess, helpers: tuple[str, ...], first: Outcomes
    ) -> Outcome:
        """Run a check with stand-ins and, if it fails, with each other way of standing in."""
        outcome = self.runner.run_check(check, process, RunOptions(helpers=helpers))
        if outcome.verdict != "passed" and outcome.verdict not in _OVER_A_LIMIT:
            for options in self._other_stand_ins(check, helpers, outcome, first):
                again = self.runner.run_check(check, process, options)
                if again.verdict == "passed":
                    return again
                if options.whole_classes and outcome.verdict == "error":
                    return first[check]  # the error may be the stand-in's
        return outcome

    def _other_stand_ins(
        self, check: Check, helpers: tuple[str, ...], outcome: Outcome, first: Outcomes
    ) -> Iterator[RunOptions]:
        failed = self._failed_helpers(check.question, first)
        if outcome.verdict == "wrong" and len(outcome.stood_in) > 1:
            # A stand-in for a right method, such as one that reads the object's state, can do harm.
            at_fault = {call.full_name for other in failed for call in first[other].calls[-1:]}
            fewer = tuple(name for name in helpers if name in at_fault)
            if fewer and not at_fault.issuperset(outcome.stood_in):
                yield RunOptions(helpers=fewer)
        # Another module cannot train or load a layer that lives in the reference's process.
        layers = {name for other in failed for name in self.runner.baselines[other.id].layers}
        methods = tuple(f"{name}.forward" if name in layers else name for name in helpers)
        if outcome.used_a_twin or methods != helpers:
            yield RunOptions(helpers=methods, on_twins=False)
        # Some methods, such as an optimiser's `step`, run only on the reference's own object.
        owners = {name.rpartition(".")[0] for name in outcome.stood_in}
        made = {name for other in failed for name in self.runner.baselines[other.id].called}
        classes = (owners & made) - set(self.runner.baselines[check.id].touched)
        if classes and not outcome.used_a_twin:
            yield RunOptions(helpers=helpers, whole_classes=tuple(sorted(classes)))

    def _question(self, name: str, outcomes: Outcomes, loaded: Loaded) -> Question:
        own = _of_question(outcomes, name)
        question = mark(name, self.spec.questions[name], own)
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
        if failed:
            used = [name for check in failed for name in self.runner.baselines[check.id].touched]
            question.code = text_of(loaded, used)
        return question

    def _behaviour(self, files: Files, question: str) -> str:
        """How a student's code, kept with a message from staff, fails a question today."""
        try:
            loaded = self.load(files, trusted=False)
        except AutograderError:
            return ""
        outcomes = self._outcomes(loaded, [*self._builds_on(question), question])[0]
        return behaviour(symptoms_of(_of_question(outcomes, question)))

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
        """Run a known mistake on these questions."""
        variant = self.spec.mistakes[name]
        program = self.load(self.spec.variant(variant.source, variant.file), trusted=True).program
        mistake = Mistake(name, variant.message, {})
        with self.runner.process(program) as process:
            outcomes = self._run(process, questions)
            if process.failures:
                return mistake
            for check, outcome in outcomes.items():
                if outcome.verdict in ("wrong", "error"):
                    mistake.symptoms[check.id] = self._variations(check, process, outcome)
        return mistake

    def _variations(
        self, check: Check, process: StudentProcess, first: Outcome
    ) -> list[Symptom | None]:
        """A failure's symptom and, if it depends on chance, those under other random draws."""
        runs = [symptom_of(first)]
        for salt in range(1, _VARIATIONS):
            options = RunOptions(Draws(salt, even_if_seeded=True), first.stood_in)
            symptom = symptom_of(self.runner.run_check(check, process, options))
            if salt == 1 and same(runs[0], symptom, exactly=True):
                break
            runs.append(symptom)
        return runs


def _of_question(outcomes: Outcomes, name: str) -> Outcomes:
    return {check: outcome for check, outcome in outcomes.items() if check.question == name}
