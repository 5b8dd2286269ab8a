"""What to say about a result, and in which order. The page and the terminal both follow it."""

import re
from collections import Counter
from functools import lru_cache

from msgspec import Struct

from autograder.result import CheckResult, Question, Result

STATES = {
    "passed": "Passed",
    "partial": "Partly right",
    "wrong": "Wrong",
    "unfinished": "Partly written",
    "not_written": "Not written yet",
    "waiting": "For staff to mark",
    "unchecked": "No public checks",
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
}
SHARED_PROCESS = (
    "This assignment's tests were imported from another tool and run in the same process as the "
    "submitted code, which could therefore read them or influence their outcome."
)

# Control codes, and the marks that reverse the direction of text.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class CheckGroup(Struct, eq=False):
    """The checks that share a title: the parametrised cases of one test."""

    title: str
    public: bool
    cases: int
    failed: list[CheckResult]
    outcome: str = ""
    hint: str = ""
    example: CheckResult | None = None  # the first failed case that has something new to show


class FeedbackPlan(Struct):
    question: Question
    title: str
    state: str  # a key of STATES
    failed: list[CheckGroup]
    passed: list[CheckGroup]
    evidence: list[CheckResult]  # the failed tests' examples, public ones first
    causes: list[str] = []  # the titles of the failed questions that this one builds on

    @property
    def needs_work(self) -> bool:
        return self.state not in ("passed", "waiting", "unchecked")

    @property
    def unwritten(self) -> str:
        """What is absent, in words: a misspelt name is otherwise a puzzle."""
        cases = (check for test in self.failed for check in test.failed)
        said = (c.detail.splitlines()[-1] for c in cases if c.verdict == "not_written" and c.detail)
        return " ".join(dict.fromkeys(said))

    @property
    def lead(self) -> list[CheckGroup]:
        """The failed tests to read first. One will do if a diagnosis or an error says it all."""
        shown = [test for test in self.failed if test.example]
        if self.question.diagnosis or (shown and shown[0].failed[0].verdict != "wrong"):
            drawn = [test for test in shown if test.example and test.example.series]
            return (drawn or shown or self.failed)[:1]
        return self.failed


def outline(question: Question, points: bool = True) -> FeedbackPlan:
    """Without `points`, as in a self-check, the checks alone decide the state."""
    tests: dict[tuple[str, bool], CheckGroup] = {}
    for check in question.checks:
        if (test := tests.get((check.title, check.public))) is None:
            test = tests[check.title, check.public] = CheckGroup(check.title, check.public, 0, [])
        test.cases += 1
        if check.verdict != "passed":
            test.failed.append(check)
    failed = [test for test in tests.values() if test.failed]
    passed = [test for test in tests.values() if not test.failed]
    attempted, shown = False, {}
    for test in failed:
        test.outcome = _outcome(test)
        tried = [c for c in test.failed if c.verdict not in ("not_written", "not_run")]
        if tried:
            attempted, test.hint = True, tried[0].hint
        example = next((c for c in tried if c.detail or c.printed or c.series), None)
        if example and example.detail not in shown:
            test.example = shown[example.detail] = example
    evidence = sorted(shown.values(), key=lambda check: not check.public)
    state = _state(question, points, bool(failed), attempted)
    return FeedbackPlan(question, question.title or question.name, state, failed, passed, evidence)


def outlines(result: Result, points: bool = True) -> list[FeedbackPlan]:
    """One for each question, in the assignment's order."""
    found = {question.name: outline(question, points) for question in result.questions}
    for item in found.values():
        item.causes = [found[n].title if n in found else n for n in item.question.caused_by]
    return list(found.values())


def root_cause_first(items: list[FeedbackPlan]) -> list[FeedbackPlan]:
    """Mistakes, then what is unwritten, then what builds on either, then the rest."""

    def rank(item: FeedbackPlan) -> int:
        if item.causes or item.question.follow_through:
            return 2 if item.needs_work else 3
        if item.needs_work:
            return int(item.state in ("not_written", "unfinished"))
        return 4 if item.question.marked_by_staff or item.question.comment else 5

    return sorted(items, key=rank)


def _state(question: Question, points: bool, failed: bool, attempted: bool) -> str:
    if question.marked_by_staff and (question.score is None or not points):
        return "waiting"
    if points and question.max_score:
        earned = question.score or 0
        if earned >= question.max_score:
            return "passed"
        if failed and not attempted:
            return "unfinished" if earned else "not_written"
        if question.marked_by_staff and not earned and not question.answer.strip():
            return "not_written"
        return "partial" if earned else "wrong"
    if not failed:
        return "passed" if question.checks or points else "unchecked"
    if attempted:
        return "wrong"
    return "unfinished" if any(c.verdict == "passed" for c in question.checks) else "not_written"


def _outcome(test: CheckGroup) -> str:
    if test.cases == 1:
        return VERDICTS[test.failed[0].verdict]
    counts = Counter(check.verdict for check in test.failed)
    if len(counts) > 1:
        del counts["not_run"]
    return "; ".join(
        f"{VERDICTS[verdict]} in {count} of {test.cases} cases"
        if count < test.cases and verdict != "not_run"
        else VERDICTS[verdict]
        for verdict, count in counts.items()
    )


@lru_cache(1024)
def number(value: float | None, places: int = 2) -> str:
    """3, 2.5 or 0.67, never 3.0 or 1e+06; nothing for no score."""
    return "" if value is None else f"{value:z.{places}f}".rstrip("0").rstrip(".")


def visible(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def clip(text: str, lines: int = 40) -> str:
    """A block to show. Its middle is what gets cut, as an error's last line matters most."""
    rows = text.strip("\n").rstrip().split("\n")
    if (extra := len(rows) - lines) > 1:
        rows[lines // 2 : lines // 2 + extra] = [f"... {extra:,} lines left out ..."]
    return visible("\n".join(row if len(row) <= 1000 else row[:1000] + " ..." for row in rows))
