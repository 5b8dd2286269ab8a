"""Grades whole submissions in this process: load, run the checks, follow through, mark."""

import textwrap
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property, partial

from msgspec import Struct
from msgspec.structs import replace

from autograder.checks.run_check import Baseline, Draws, Outcome
from autograder.checks.runner import Examiner, limit_own_time
from autograder.checks.spec import Exam
from autograder.checks.suite import Case, collect
from autograder.course.layout import ungraded
from autograder.diagnosis.known_mistakes import Catalogue
from autograder.diagnosis.symptoms import Mistake, same, symptom_of
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.grading.scoring import mark
from autograder.loading.loader import Loaded, load
from autograder.remote.student_process import Host
from autograder.result import Question, Result, total
from autograder.sandbox.client import Died, Sandbox

_STOPS = 2  # timeouts, or other limits passed, after which a question stops
_VARIATIONS = 6  # runs of a known mistake on a check whose result is random
_READING_SECONDS = 15
_MAX_CODE = 6000
_NOT_RUN = Outcome("not_run", "Not run, because this question had twice passed a limit.")

Outcomes = dict[Case, Outcome]


class Recorded(Struct):
    """Stands in for the reference and the known mistakes in a handout: public checks only."""

    baselines: dict[str, Baseline]
    callables: frozenset[str]
    mistakes: list[Mistake]


@contextmanager
def open_grader(exam: Exam, sandbox: Sandbox) -> Iterator["Grader"]:
    """Raises AutograderError unless the tests load and the reference passes them all."""
    with collect(exam) as cases:
        grader = Grader(exam, sandbox, cases, None)
        try:
            yield grader
        finally:
            if grader.examiner.reference:
                grader.examiner.reference.close()


class Grader:
    def __init__(
        self, exam: Exam, sandbox: Sandbox, cases: list[Case], recorded: Recorded | None
    ) -> None:
        self.exam, self.examiner = exam, Examiner(exam, sandbox)
        self._recorded_mistakes = recorded.mistakes if recorded else []
        if recorded:
            self.examiner.baselines, self.examiner.callables = (
                recorded.baselines,
                recorded.callables,
            )
            self.cases = [case for case in cases if case.id in recorded.baselines and case.question]
            return
        with self.examiner.reference_as_student() as host:
            self.cases = [c for c in cases if self.examiner.set_baseline(c, host) and c.question]
        scored = {case.question for case in self.cases if not case.public}
        for name, question in exam.questions.items():
            if question.marked_by == "tests" and name not in scored:
                raise AutograderError(
                    f"No test in {exam.hidden_dir} is marked @pytest.mark.question({name!r})."
                )

    def grade(
        self, student: str, files: Files, only: Collection[str] = (), trusted: bool = False
    ) -> Result:
        """`only` names the questions to grade. The author's `trusted` code may import anything."""
        exam = self.exam
        try:
            loaded = self.load(files, trusted)
        except AutograderError as error:
            result = ungraded(exam.questions, student, "unreadable", str(error))
        else:
            names = [name for name in exam.questions if not only or name in only]
            with self.examiner.host(loaded.program) as host:
                outcomes = self._run(host, names)
            questions = [self._question(name, outcomes, loaded) for name in names]
            most = round(sum(question.max_score for question in questions), 6)
            result = Result(student, "graded", total(questions), most, questions)
            result.file, result.flags = loaded.program.file, loaded.flags
            result.notes = host.failures + loaded.notes
        result.isolation = self.examiner.sandbox.isolation
        return result

    def load(self, files: Files, trusted: bool) -> Loaded:
        try:
            with limit_own_time(_READING_SECONDS):
                loaded = load(files, self.exam.outline)
        except Died:
            raise AutograderError(
                "There is too much code to read. Hand in only your answers."
            ) from None
        if trusted:
            loaded.program = replace(loaded.program, forbidden_imports=[])
        return loaded

    def _run(self, host: Host, names: list[str]) -> Outcomes:
        host.child()
        outcomes: Outcomes = {}
        stops = dict.fromkeys(names, 0)
        for case in self.cases:
            if case.question in stops:
                stopped = stops[case.question] >= _STOPS
                outcomes[case] = _NOT_RUN if stopped else self.examiner.check(case, host)
                stops[case.question] += outcomes[case].verdict in ("timeout", "over_limit")
        if self.examiner.reference:  # last of all, since a stand-in shows the code right answers
            outcomes |= self._follow_through(host, outcomes)
        return outcomes

    def _failed_helpers(self, name: str, outcomes: Outcomes) -> list[Case]:
        """The failed checks of the questions that this one builds on, directly or not."""
        needed = list(self.exam.questions[name].depends_on)
        for question in needed:
            needed += set(self.exam.questions[question].depends_on).difference(needed)
        return [c for c, o in outcomes.items() if c.question in needed and o.verdict != "passed"]

    def _follow_through(self, host: Host, first: Outcomes) -> Outcomes:
        baselines, suspects = self.examiner.baselines, {}
        for name in self.exam.questions:
            names = {n for c in self._failed_helpers(name, first) for n in baselines[c.id].touched}
            suspects[name] = names - {n.partition(".")[0] for n in names if "." in n}  # no classes
        retries = {
            case: helpers
            for case, outcome in first.items()
            if outcome.verdict != "passed"
            # Never stand in for what the check itself calls.
            and (helpers := suspects[case.question].difference(baselines[case.id].touched))
        }
        if any(case.public for case in retries):
            host.close()  # it has seen hidden inputs, and a public check shows what it prints
        retried, stopped = {}, set()
        for case, helpers in retries.items():
            if case.question not in stopped:
                outcome = self.examiner.check(case, host, helpers=tuple(sorted(helpers)))
                if outcome.verdict in ("timeout", "over_limit"):
                    stopped.add(case.question)
                if outcome.stood_in:
                    retried[case] = outcome
        return retried

    def _question(self, name: str, outcomes: Outcomes, loaded: Loaded) -> Question:
        own = {case: outcome for case, outcome in outcomes.items() if case.question == name}
        question = mark(name, self.exam.questions[name], own, partial(self._mistakes, name))
        question.answer = loaded.answers.get(name, "")
        failed = [case for case, outcome in own.items() if outcome.verdict != "passed"]
        helpers = sorted({helper for outcome in own.values() for helper in outcome.stood_in})
        if failed or helpers:
            causes = self._failed_helpers(name, outcomes)
            question.caused_by = list(dict.fromkeys(case.question for case in causes))
        if helpers:
            question.follow_through = (
                f"So that one mistake is charged once, this was checked again with a correct "
                f"{' and '.join(helpers)} in place of yours. "
                f"The first fault is in {' and '.join(question.caused_by)}."
            )
        called = {n: None for case in failed for n in self.examiner.baselines[case.id].touched}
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
    def _catalogue(self) -> Catalogue:
        uses: dict[str, set[str]] = {name: set() for name in self.exam.questions}
        for case in self.cases:
            touched = self.examiner.baselines[case.id].touched
            uses[case.question].update(name.partition(".")[0] for name in touched)
        return Catalogue(self.exam, uses, self._learn)

    def _mistakes(self, question: str) -> list[Mistake]:
        return self._recorded_mistakes or self._catalogue.of(question)

    def learn_all(self) -> list[Mistake]:
        """Work out now what would otherwise wait for the first wrong answer."""
        return [self._mistakes(question) for question in self.exam.questions][-1]

    def _learn(self, name: str, questions: list[str]) -> Mistake:
        """Run a known mistake, and again with other random draws wherever it fails."""
        source, message = self.exam.mistakes[name]
        program = self.load(self.exam.variant(source), trusted=True).program
        mistake = Mistake(name, message, {})
        with self.examiner.host(program) as host:
            outcomes = self._run(host, questions)
            for case, outcome in () if host.failures else outcomes.items():
                if outcome.verdict in ("wrong", "error"):
                    runs = mistake.symptoms[case.id] = [symptom_of(outcome)]
                    for salt in range(1, _VARIATIONS):
                        again = self.examiner.check(case, host, Draws(salt, True), outcome.stood_in)
                        runs.append(symptom_of(again))
                        if salt == 1 and same(runs[0], runs[1], exactly=True):
                            del runs[1]
                            break
        return mistake
