"""What to say about a result, and in which order. The page and the terminal both follow it."""

from collections import Counter

from msgspec import Struct

from autograder.reports.text import number  # noqa: F401
from autograder.result import CheckResult, Diagnosis, LookAt, Question, Result

STATES = {
    "passed": "Passed",
    "partial": "Partly right",
    "wrong": "Wrong",
    "unfinished": "Partly written",
    "not_written": "Not written yet",
    "waiting": "For staff to mark",
    "unchecked": "No public checks",
    "overridden": "Set by staff",
}
VERDICTS = {
    "wrong": "wrong answer",
    "not_written": "not written yet",
    "error": "raised an error",
    "timeout": "took too long",
    "over_limit": "went over a memory, disk or size limit",
    "crashed": "crashed Python",
    "not_run": "not run, because this question had already stopped",
}
STATUSES = {
    "missing": "Nothing was handed in",
    "unreadable": "Your submission could not be read",
    "grader_fault": "The grader failed, so there is no score yet",
    "queued": "Your work is waiting to be graded",
}
PROVISIONAL = (
    "This score is provisional. Some points may have been lost through no fault of yours, so "
    "staff will look at it before it counts."
)
OVERRIDDEN = "Staff set this score, so the checks below no longer decide it."
_UNTRIED = ("not_written", "not_run")


class CheckGroup(Struct, eq=False):
    """The checks that share a title: the parametrised cases of one test."""

    title: str
    public: bool
    cases: int
    failed: list[CheckResult]
    evidence: CheckResult | None = None  # the first failed case that has something new to show

    @property
    def tried(self) -> list[CheckResult]:
        """The failed cases in which the student's own code ran."""
        return [check for check in self.failed if check.verdict not in _UNTRIED]

    @property
    def hint(self) -> str:
        return self.tried[0].hint if self.tried else ""

    @property
    def outcome(self) -> str:
        """How its cases failed, such as `wrong answer in 2 of 3 cases`."""
        counts = Counter(check.verdict for check in self.failed)
        if len(counts) > 1:
            del counts["not_run"]
        parts = []
        for verdict, count in counts.items():
            if count < self.cases and verdict != "not_run":
                parts.append(f"{VERDICTS[verdict]} in {count} of {self.cases} cases")
            else:
                parts.append(VERDICTS[verdict])
        return "; ".join(parts)


class FeedbackPlan(Struct):
    """What to say about one question."""

    question: Question
    title: str
    state: str  # a key of STATES
    failed: list[CheckGroup]
    passed: list[CheckGroup]
    evidence: list[CheckResult]  # that of the failed tests, public ones first
    diagnoses: list[Diagnosis]  # those that no earlier question has told
    causes: list[str] = []  # the titles of the failed questions that this one builds on
    told_under: list[str] = []  # the titles of earlier questions that have the same mistake

    @property
    def needs_work(self) -> bool:
        return self.state not in ("passed", "waiting", "unchecked", "overridden")

    @property
    def repeats(self) -> bool:
        """Whether all that is known of the mistake stands under an earlier question."""
        return bool(self.told_under) and not self.diagnoses

    @property
    def look_at(self) -> LookAt | None:
        return next(iter(self.question.look_at), None)

    @property
    def unwritten(self) -> str:
        """What is absent, in words: a misspelt name is otherwise a puzzle."""
        cases = [check for test in self.failed for check in test.failed]
        absent = [check for check in cases if check.verdict == "not_written" and check.detail]
        return " ".join(dict.fromkeys(check.detail.splitlines()[-1] for check in absent))

    @property
    def lead(self) -> list[CheckGroup]:
        """The failed tests to read first. One will do if something else already says it all."""
        if self.repeats:
            return []
        shown = [test for test in self.failed if test.evidence]
        stopped = bool(shown) and shown[0].failed[0].verdict != "wrong"
        if self.diagnoses or self.question.example or stopped:
            drawn = [test for test in shown if test.evidence and test.evidence.series]
            return (drawn or shown or self.failed)[:1]
        return self.failed


def diagnoses_of(question: Question) -> list[Diagnosis]:
    """Its mistakes one by one. A result stored by an older version has only the joined text."""
    if question.diagnosis and not question.diagnoses:
        return [Diagnosis(question.mistake, question.diagnosis)]
    return question.diagnoses


def _unconfirmed(result: Result) -> str:
    """The imported tests that passed only beside the student's code, if any did."""
    titles = [c.title for question in result.questions for c in question.checks if c.unconfirmed]
    if not titles:
        return ""
    passes = "1 pass was" if len(titles) == 1 else f"{len(titles)} passes were"
    return f"{passes} not confirmed apart from the student's code: {', '.join(titles)}."


def staff_notes(result: Result) -> list[str]:
    """What only staff are told about a graded result."""
    return [*result.flags, *filter(None, [_unconfirmed(result)])]


def where(line: LookAt) -> str:
    """`line 3 of cell 7 in work.ipynb`."""
    if line.cell is None:
        return f"line {line.line} of {line.file}"
    return f"line {line.line} of cell {line.cell} in {line.file}"


def plan_question(question: Question, points: bool = True) -> FeedbackPlan:
    """Plan one question. Without `points`, as in a self-check, the checks decide its state."""
    tests: dict[tuple[str, bool], CheckGroup] = {}
    for check in question.checks:
        key = (check.title, check.public)
        if key not in tests:
            tests[key] = CheckGroup(check.title, check.public, 0, [])
        tests[key].cases += 1
        if check.verdict != "passed":
            tests[key].failed.append(check)
    failed = [test for test in tests.values() if test.failed]
    passed = [test for test in tests.values() if not test.failed]

    shown: dict[str, CheckResult] = {}
    for test in failed:
        telling = [check for check in test.tried if check.detail or check.printed or check.series]
        if telling and telling[0].detail not in shown:
            test.evidence = shown[telling[0].detail] = telling[0]
    evidence = sorted(shown.values(), key=lambda check: not check.public)
    state = _state(question, points, failed)
    title = question.title or question.name
    return FeedbackPlan(question, title, state, failed, passed, evidence, diagnoses_of(question))


def plan_result(result: Result, points: bool = True) -> list[FeedbackPlan]:
    """A plan for each question, in the assignment's order, which tells each mistake once."""
    plans = [plan_question(question, points) for question in result.questions]
    titles = {plan.question.name: plan.title for plan in plans}
    for place, plan in enumerate(plans):
        plan.causes = [titles.get(name, name) for name in plan.question.caused_by]
        for earlier in plans[:place]:
            _leave_out_repeats(plan, earlier)
    return plans


def _leave_out_repeats(plan: FeedbackPlan, earlier: FeedbackPlan) -> None:
    if earlier.repeats:
        return
    same_line = plan.look_at is not None and plan.look_at == earlier.look_at
    related = same_line or earlier.question.name in plan.question.caused_by
    told = {diagnosis.message for diagnosis in earlier.diagnoses}
    new = []
    for diagnosis in plan.diagnoses:
        # "Your code returns None" may be true of two functions, and is then two mistakes.
        if diagnosis.general and same_line:
            continue
        if diagnosis.message not in told or (diagnosis.general and not related):
            new.append(diagnosis)
    if same_line or new != plan.diagnoses:
        plan.diagnoses = new
        plan.told_under.append(earlier.title)


def root_cause_first(plans: list[FeedbackPlan]) -> list[FeedbackPlan]:
    """Mistakes, then what is unwritten, then what builds on either, then the rest."""

    def rank(plan: FeedbackPlan) -> int:
        if plan.causes or plan.repeats or plan.question.follow_through:
            return 2 if plan.needs_work else 3
        if plan.needs_work:
            return 1 if plan.state in ("not_written", "unfinished") else 0
        if plan.question.marked_by_staff or plan.question.comment:
            return 4
        return 5

    return sorted(plans, key=rank)


def _state(question: Question, points: bool, failed: list[CheckGroup]) -> str:
    if question.overridden:
        return "overridden"
    if question.marked_by_staff and (question.score is None or not points):
        return "waiting"
    if points and question.max_score:
        return _state_by_score(question, failed)
    if not failed:
        return "passed" if question.checks or points else "unchecked"
    if any(test.tried for test in failed):
        return "wrong"
    if any(check.verdict == "passed" for check in question.checks):
        return "unfinished"
    return "not_written"


def _state_by_score(question: Question, failed: list[CheckGroup]) -> str:
    earned = question.score or 0
    if earned >= question.max_score:
        return "passed"
    if failed and not any(test.tried for test in failed):
        return "unfinished" if earned else "not_written"
    if earned:
        return "partial"
    if question.marked_by_staff and not (question.answer.strip() or question.figures):
        return "not_written"
    return "wrong"
