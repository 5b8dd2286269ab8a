"""From the runs of a submission's notebooks to its questions and notes."""

import builtins
from collections.abc import Iterator

from autograder.course.config import QuestionConfig
from autograder.grading.scoring import points_for
from autograder.grading.unfinished_steps import names_not_found
from autograder.interop.notebook_tests.messages import CellReply
from autograder.interop.notebook_tests.shared_run import Ran, last_of_each
from autograder.interop.notebook_tests.suite import ImportedSuite
from autograder.interop.notebook_tests.written_answers import Answers
from autograder.result import CheckResult, Question, total

_MAX_TEXT = 20_000
_NO_INPUT = "nobody is there to answer input() when work is graded"


def questions_of(
    configs: dict[str, QuestionConfig], suite: ImportedSuite, runs: list[Ran], answers: Answers
) -> list[Question]:
    """Score each question from the runs of its tests."""
    tests = last_of_each(runs)
    all_or_nothing = {file.question for file in suite.checks.values() if file.all_or_nothing}
    questions = []
    for name, config in configs.items():
        own = [run for run in tests if run.turn.question == name]
        failed = [run for run in own if run.share < 1]
        question = Question(name, 0.0, config.points, title=config.title)
        question.checks = [check for run in own for check in _checks(run)]
        if failed:
            question.code = _answer_above(failed[0])
        if config.marked_by == "staff":
            answer = answers.get(name, "")
            question.marked_by_staff = True
            question.score = 0.0 if answer is None else None
            question.answer = (answer or question.code).strip()[:_MAX_TEXT]
        elif own and not failed:
            question.score = config.points
        elif name not in all_or_nothing:
            earned = sum(run.turn.points * run.share for run in own)
            question.score = points_for(config.points, earned, sum(r.turn.points for r in own))
        questions.append(question)
    return questions


def apply_threshold(questions: list[Question], threshold: float) -> str:
    """Otter's pass or fail. Returns a note for the student."""
    tested = [question for question in questions if not question.marked_by_staff]
    earned, most = total(tested), sum(question.max_score for question in tested)
    passed = earned >= threshold * most - 1e-4 * len(tested)  # part marks are rounded down
    for question in tested:
        question.score = question.max_score if passed else 0.0
    return f"This is pass or fail at {threshold:.0%}. The tests gave {earned:g} of {most:g}."


def _answer_above(run: Ran) -> str:
    pair = run.turn.pair
    return pair.own.text[:_MAX_TEXT] if pair and pair.own else ""


def _checks(run: Ran) -> Iterator[CheckResult]:
    """A test cell with a hidden part is two checks: the part that students have, and the whole."""
    turn, reply, label = run.turn, run.reply, run.turn.step.label
    verdict, detail = reply.verdict, reply.detail
    if reply.passed and run.share < 1:
        verdict, detail = "wrong", f"The test awarded {reply.value:g} of {turn.points:g} points."
    unconfirmed = run.confirmation in ("cannot be", "failed")
    if turn.public and (run.public or not turn.hidden):
        shown = run.public or CellReply(verdict)
        check = CheckResult(f"{label} (public)", label, shown.verdict, public=True)
        if not turn.hidden:
            check.verdict, check.unconfirmed = verdict, unconfirmed
        if check.verdict != "passed":
            check.detail = detail if reply.passed else shown.detail
            check.printed, check.hint = shown.printed, turn.failure_message
        yield check
    if turn.hidden:
        check = CheckResult(label, label, verdict, unconfirmed=unconfirmed)
        if verdict != "passed":
            check.detail = f"{turn.failure_message}\n{detail}".strip()
            check.printed = reply.printed
        yield check


def notes_of(runs: list[Ran]) -> list[str]:
    """A sentence for each cell that stopped.

    Exercises often ask for `input()`, which is no mistake. So a cell that stops there, or for want
    of what such a cell would have set, is mentioned only if a test failed for the same want.
    """
    notes, about_input, unset, costs_points = [], [], set[str](), False
    for run in runs:
        turn, reply = run.turn, run.reply
        if reply.passed:
            continue
        follows = not unset.isdisjoint(names_not_found(reply.classes, reply.text))
        if turn.question:
            costs_points = costs_points or not unset.isdisjoint(turn.reads) or follows
        elif _wanted_input(run):
            about_input.append(f"{_where(run)} stopped: {_NO_INPUT}.")
            unset |= turn.binds
        elif follows:
            unset |= turn.binds
        else:
            notes.append(f"{_where(run)} stopped: {_why(run)}")
    return about_input + notes if costs_points else notes


def _wanted_input(run: Ran) -> bool:
    """A loop that asks until it gets an answer runs out of time."""
    reply = run.reply
    if "EOFError" in reply.classes and "reading a line" in reply.text:
        return True
    stopped = "EOFError" in reply.classes or reply.verdict == "timeout"
    return stopped and not run.turn.reads.isdisjoint({"input", "getpass"})


def _where(run: Ran) -> str:
    step = run.turn.step
    if step.text or not (step.steps or step.unparsed):
        return step.label
    line = step.unparsed.line if step.unparsed else step.steps[0].line  # a script's statement
    return f"{step.label}, line {line}"


def _why(run: Ran) -> str:
    """In the judge's own words, unless the process had seen nothing hidden."""
    reply = run.reply
    if run.turn.step.unparsed and not run.turn.hidden:
        return f"SyntaxError: {run.turn.step.unparsed.message}"
    if run.public and run.public.verdict == reply.verdict and not run.turn.hidden:
        return run.public.summary
    known = [name for name in reply.classes if isinstance(getattr(builtins, name, None), type)]
    return known[0] if known else reply.verdict.replace("_", " ")
