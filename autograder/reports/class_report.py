"""The class report for staff, gathered one result at a time in bounded memory."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from autograder.reports.feedback_plan import clip, number, outline
from autograder.reports.pages import document, render
from autograder.result import Question, Result

if TYPE_CHECKING:
    from autograder.course.layout import Assignment

MAX_ROWS = 500  # in one list of students or of notices
MAX_GROUPS = 8  # unexplained groups shown for one question
MAX_MEMBERS = 20  # students named in one group


class Student(NamedTuple):
    id: str
    name: str
    link: str


class Example(NamedTuple):
    student: Student
    code: str
    check: str
    detail: str


@dataclass(slots=True)
class Notice:
    """The students to whom one reason or flag applies."""

    size: int = 0
    members: list[Student] = field(default_factory=list)


@dataclass(slots=True)
class Group:
    """Students who made one known mistake, or who gave the same unexplained wrong answers."""

    question: str
    mistake: str
    diagnosis: str
    size: int = 0
    lost: float = 0.0
    members: list[Student] = field(default_factory=list)
    example: Example | None = None


@dataclass
class Tally:
    """How the class did on one question."""

    title: str
    max_score: float
    earned: float = 0.0
    counts: Counter[str] = field(default_factory=Counter)  # full, part, zero, blank, waiting
    mistakes: dict[str, Group] = field(default_factory=dict)
    unexplained: dict[str, Group] = field(default_factory=dict)
    _reached: Counter[int] = field(default_factory=Counter)  # unexplained groups, by size

    @property
    def mean(self) -> float | None:
        marked = self.counts.total() - self.counts["waiting"]
        return self.earned / marked if marked else None

    def add(self, question: Question, student: Student) -> None:
        if question.score is None:
            self.counts["waiting"] += 1
            return
        self.earned += question.score
        if question.score >= question.max_score:
            self.counts["full"] += 1
            return
        verdicts = {check.verdict for check in question.checks} - {"passed", "not_run"}
        blank = verdicts == {"not_written"}
        self.counts["part" if question.score else "blank" if blank else "zero"] += 1
        if question.diagnosis:
            groups, key = self.mistakes, question.mistake or question.diagnosis
        elif question.behaviour and not blank:
            groups, key = self.unexplained, question.behaviour
        else:
            return
        if (group := groups.get(key)) is None:
            group = groups[key] = Group(self.title, question.mistake, question.diagnosis or "")
        group.size += 1
        group.lost += question.max_score - question.score
        if group.size <= MAX_MEMBERS:
            group.members.append(student)
        if not question.diagnosis:
            self._reached[group.size] += 1
        # A group can be among the largest only if it was among the first to reach its size.
        if not group.example and (question.diagnosis or self._reached[group.size] <= MAX_GROUPS):
            group.example = _example(question, student)

    def largest(self) -> list[Group]:
        groups = (group for group in self.unexplained.values() if group.example)
        return sorted(groups, key=lambda group: -group.size)[:MAX_GROUPS]


def _example(question: Question, student: Student) -> Example:
    evidence = outline(question).evidence
    check, detail = (evidence[0].title, evidence[0].detail) if evidence else ("", "")
    return Example(student, clip(question.code, 80), check, clip(detail))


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
        self.rows: list[tuple[Student, str, float | None, list[float | None]]] = []
        self.attention: dict[str, dict[str, Notice]] = {
            kind: {} for kind in ("grader_fault", "unreadable", "flagged", "missing")
        }
        self.attention_counts: Counter[str] = Counter()
        self.isolations: set[str] = set()
        self.shared_process = False

    def add(self, result: Result, name: str = "", link: str = "") -> None:
        """`link` is where this student's feedback is, relative to the report."""
        student = Student(result.student, "" if name == result.student else name, link)
        self.statuses[result.status] += 1
        self.shared_process |= result.shared_process
        if result.isolation:
            self.isolations.add(result.isolation)
        if len(self.rows) < MAX_ROWS:
            scores = scores_in_order(self.assignment, result)
            self.rows.append((student, result.status, result.score, scores))
        if result.status != "graded":
            self._note(result.status, student, " ".join([result.reason, *result.flags]))
            return
        for flag in result.flags:
            self._note("flagged", student, flag)
        self.scores[result.score or 0.0] += 1
        for question in result.questions:
            if tally := self.questions.get(question.name):
                tally.add(question, student)

    def _note(self, kind: str, student: Student, text: str) -> None:
        self.attention_counts[kind] += 1
        notices, text = self.attention[kind], clip(text, 8)
        if text in notices or len(notices) < MAX_ROWS:
            notice = notices.setdefault(text, Notice())
            notice.size += 1
            if notice.size <= MAX_ROWS:
                notice.members.append(student)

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
        groups = (group for tally in self.questions.values() for group in tally.mistakes.values())
        return sorted(groups, key=lambda group: -group.size)

    def unexplained(self) -> list[Group]:
        groups = (group for tally in self.questions.values() for group in tally.largest())
        return sorted(groups, key=lambda group: -group.size)

    def body(self) -> Markup:
        return render("report.html", report=self, assignment=self.assignment)

    def page(self) -> str:
        return document(f"{self.assignment.title}: class report", self.body())


def scores_in_order(assignment: "Assignment", result: Result) -> list[float | None]:
    """A score for each of today's questions, even if the result is older than some of them."""
    scores = {question.name: question.score for question in result.questions}
    return [scores.get(name) for name in assignment.questions]
