"""The class report for staff, gathered one result at a time."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from autograder.reports.feedback_plan import diagnoses_of, plan_question, plan_result, staff_notes
from autograder.reports.pages import document, render
from autograder.reports.text import clip, number
from autograder.result import Cause, Diagnosis, Question, Result

if TYPE_CHECKING:
    from autograder.course.layout import Assignment

MAX_ROWS = 500  # in one list of students or of notices
MAX_GROUPS = 8  # unexplained groups shown for one question
_NEED_ATTENTION = ("grader_fault", "queued", "unreadable", "flagged", "missing")
CAUSES: dict[Cause, str] = {
    "sandbox_refused": "The sandbox refused something that works on a laptop",
    "missing_package": "A package is not installed here",
    "other_version": "The code is valid in another version of Python or numpy",
    "given_up": "A top-level statement passed a limit, and was given up",
    "two_files": "Two files hold different answers",
    "answer_in_markdown": "An answer is in a Markdown cell",
    "damaged_file": "The file is damaged",
    "unconfirmed": "An imported test passed only beside the student's code",
    "cells_unmatched": "The answers are not in the cells where they were expected",
    "unmatched_work": "Nothing was found for them, but some work matches no student",
    "not_submitted": "The LMS lists the work as a draft, reopened or removed",
    "not_downloaded": "The LMS lists work that the download lacks",
    "unread_date": "A date that decides lateness could not be read",
    "typed_text": "An answer typed into the LMS could not be graded as a file",
}


class Student(NamedTuple):
    """A student as the report names them, with the link to their page."""

    id: str
    name: str
    link: str

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


class Row(NamedTuple):
    """One line of the table of students."""

    student: Student
    status: str  # the result's, or `held`
    score: float | None
    scores: list[float | None]


class Sample(NamedTuple):
    """One member's work, which stands for the group."""

    student: Student
    code: str
    marked_line: int
    check: str
    detail: str


@dataclass(slots=True)
class Notice:
    """The students to whom one reason or flag applies."""

    size: int = 0
    members: list[Student] = field(default_factory=list)

    def add(self, student: Student) -> None:
        self.size += 1
        if self.size <= MAX_ROWS:
            self.members.append(student)


@dataclass
class Notices:
    """Notices of one kind, by their text. Beyond MAX_ROWS texts, students are only counted."""

    count: int = 0
    by_text: dict[str, Notice] = field(default_factory=dict)

    def add(self, student: Student, text: str) -> None:
        self.count += 1
        text = clip(text, 8)
        if text in self.by_text or len(self.by_text) < MAX_ROWS:
            self.by_text.setdefault(text, Notice()).add(student)


@dataclass(slots=True)
class Group:
    """Students who made one mistake, or who gave the same unexplained wrong answers."""

    key: str  # the same in every report, and safe in an address
    mistake: str = ""
    diagnosis: str = ""
    behaviour: str = ""  # what `explain` takes; empty for a mistake that was recognised
    raised: str = ""
    questions: list[str] = field(default_factory=list)  # the titles of those where it cost points
    members: list[Student] = field(default_factory=list)
    lost: float = 0.0
    sample: Sample | None = None

    @property
    def size(self) -> int:
        return len(self.members)

    @property
    def question(self) -> str:
        return " and ".join(self.questions)

    def add(self, student: Student, title: str, lost: float) -> None:
        """Count a loss. A student who loses points on two questions is still one member."""
        if self.members[-1:] != [student]:
            self.members.append(student)
        if title not in self.questions:
            self.questions.append(title)
        self.lost += lost


@dataclass
class Tally:
    """How the class did on one question."""

    title: str
    max_score: float
    earned: float = 0.0
    counts: Counter[str] = field(default_factory=Counter)  # full, part, zero, blank, waiting
    unexplained: dict[str, Group] = field(default_factory=dict)
    _reached: Counter[int] = field(default_factory=Counter)  # unexplained groups, by size

    @property
    def mean(self) -> float | None:
        marked = self.counts.total() - self.counts["waiting"]
        return self.earned / marked if marked else None

    def add_unexplained(self, question: Question, student: Student, lost: float) -> None:
        behaviour = question.behaviour
        if behaviour not in self.unexplained:
            key = _key(question.name, behaviour)
            self.unexplained[behaviour] = Group(key, behaviour=behaviour, raised=question.raised)
        group = self.unexplained[behaviour]
        group.add(student, self.title, lost)
        self._reached[group.size] += 1
        # A group can be among the largest only if it was among the first to reach its size.
        if not group.sample and self._reached[group.size] <= MAX_GROUPS:
            group.sample = _sample(question, student)

    def largest(self) -> list[Group]:
        groups = (group for group in self.unexplained.values() if group.sample)
        return sorted(groups, key=lambda group: -group.size)[:MAX_GROUPS]


class ClassReport:
    """Feed it each student's result with `add`, then take `page()`, or `body()` to embed."""

    def __init__(self, assignment: "Assignment") -> None:
        self.assignment = assignment
        self.statuses: Counter[str] = Counter()
        self.scores: Counter[float] = Counter()  # of graded work only
        self.questions = {
            name: Tally(question.title or name, question.points)
            for name, question in assignment.questions.items()
        }
        self.rows: list[Row] = []
        self.attention = {kind: Notices() for kind in _NEED_ATTENTION}
        self.held: dict[Cause, Notices] = {}
        self.held_count = 0
        self.isolations: set[str] = set()
        self._mistakes: dict[str, Group] = {}

    def add(self, result: Result, name: str = "", link: str = "") -> None:
        """Count one student. `link` is where their feedback is, relative to the report."""
        student = Student(result.student, "" if name == result.student else name, link)
        self.statuses[result.status] += 1
        if result.isolation:
            self.isolations.add(result.isolation)
        if len(self.rows) < MAX_ROWS:
            status = "held" if result.holds else result.status
            scores = scores_in_order(self.assignment, result)
            self.rows.append(Row(student, status, result.score, scores))
        self._add_holds(result, student)
        if result.status != "graded":
            self.attention[result.status].add(student, " ".join([result.reason, *result.flags]))
            return
        for flag in staff_notes(result):
            self.attention["flagged"].add(student, flag)
        self.scores[result.score or 0.0] += 1
        self._add_questions(result, student)

    def _add_holds(self, result: Result, student: Student) -> None:
        if result.holds:
            self.held_count += 1
        for cause in dict.fromkeys(hold.cause for hold in result.holds):
            reasons = " ".join(hold.reason for hold in result.holds if hold.cause == cause)
            self.held.setdefault(cause, Notices()).add(student, reasons)

    def _add_questions(self, result: Result, student: Student) -> None:
        losses = []
        for question in result.questions:
            if question.name in self.questions:
                tally, band = self.questions[question.name], _band(question)
                tally.counts[band] += 1
                tally.earned += question.score or 0.0
                if band in ("part", "zero"):
                    losses.append(question.name)
        if not losses:
            return
        for plan in plan_result(result):
            if plan.question.name in losses:
                self._add_loss(plan.question, student, plan.repeats)

    def _add_loss(self, question: Question, student: Student, repeats: bool) -> None:
        tally = self.questions[question.name]
        lost = question.max_score - (question.score or 0.0)
        # The class of an exception is all that its student can be told. Staff can say more.
        diagnoses = [] if question.raised else diagnoses_of(question)
        for diagnosis in diagnoses:
            if not (diagnosis.general and repeats):
                group = self._group_for(diagnosis, question, student)
                group.add(student, tally.title, lost / len(diagnoses))
        if not diagnoses and question.behaviour and not repeats:
            tally.add_unexplained(question, student, lost)

    def _group_for(self, diagnosis: Diagnosis, question: Question, student: Student) -> Group:
        key = _key(question.name if diagnosis.general else "", diagnosis.name or diagnosis.message)
        if key not in self._mistakes:
            group = Group(key, diagnosis.name, diagnosis.message, sample=_sample(question, student))
            if diagnosis.name == question.behaviour:  # a message from staff is named for its group
                group.behaviour = question.behaviour
            self._mistakes[key] = group
        return self._mistakes[key]

    def averages(self) -> dict[str, float]:
        scores = sorted(self.scores.elements())
        if not scores:
            return {}
        ends = {"lowest": scores[0], "highest": scores[-1]}
        return {"mean": fmean(scores), "median": median(scores), **ends}

    def histogram(self) -> list[tuple[str, int]]:
        """Each bar's lower edge and height: ten equal bands, then full marks on their own."""
        top = self.assignment.max_score or 1.0
        heights = [0] * 11
        for score, count in self.scores.items():
            heights[max(0, min(10, int(score / top * 10 + 1e-9)))] += count
        return [(number(top * band / 10), height) for band, height in enumerate(heights)]

    def mistakes(self) -> list[Group]:
        return sorted(self._mistakes.values(), key=lambda group: -group.size)

    def unexplained(self) -> list[Group]:
        groups = (group for tally in self.questions.values() for group in tally.largest())
        return sorted(groups, key=lambda group: -group.size)

    def group(self, key: str) -> Group | None:
        """The group with this key, whether or not it is large enough to be shown."""
        groups = list(self._mistakes.values())
        for tally in self.questions.values():
            groups += tally.unexplained.values()
        return next((group for group in groups if group.key == key), None)

    def body(self, group_link: Callable[[Group], str] | None = None) -> Markup:
        """The report, to embed. `group_link` gives the address of a group's own page."""
        return render(
            "report.html",
            report=self,
            assignment=self.assignment,
            group_link=group_link,
            CAUSES=CAUSES,
        )

    def page(self) -> str:
        return document(f"{self.assignment.title}: class report", self.body())


def scores_in_order(assignment: "Assignment", result: Result) -> list[float | None]:
    """A score for each of today's questions, even if the result is older than some of them."""
    scores = {question.name: question.score for question in result.questions}
    return [scores.get(name) for name in assignment.questions]


def _band(question: Question) -> str:
    """Which of a Tally's counts this answer falls in."""
    if question.score is None:
        return "waiting"
    if question.score >= question.max_score:
        return "full"
    if question.score:
        return "part"
    verdicts = {check.verdict for check in question.checks} - {"passed", "not_run"}
    return "blank" if verdicts == {"not_written"} else "zero"


def _key(question: str, name: str) -> str:
    return hashlib.sha256(ascii((question, name)).encode()).hexdigest()[:12]


def _sample(question: Question, student: Student) -> Sample:
    plan = plan_question(question)
    check, detail = "", ""
    if plan.evidence:
        check, detail = plan.evidence[0].title, clip(plan.evidence[0].detail)
    return Sample(student, question.code, question.marked_line, check, detail)
