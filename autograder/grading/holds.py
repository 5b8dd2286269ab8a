"""Holds a score when the grader, and not the student, may be why points were lost.

The cause must be tied to the loss: a failed check met that error, or needed something that a
failed statement would have set. An ordinary wrong answer, exception or endless loop stays final.
"""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from autograder.checks.outcome import Outcome
from autograder.grading.other_versions import name_of_another_version, parses_in_a_newer_python
from autograder.grading.unfinished_steps import Unfinished, UnfinishedSteps, names_not_found
from autograder.loading.blanks import is_stub
from autograder.loading.choose_file import HandIn
from autograder.loading.loader import Loaded
from autograder.loading.markdown_code import code_in_markdown
from autograder.loading.program import Blanks
from autograder.remote.student_messages import Ready
from autograder.result import Hold, Question

PRYING = "The code tried to read the course's own files, and the sandbox refused."
_NO_NETWORK = {"gaierror", "URLError", "ConnectionError", "ConnectError"}
_REFUSED = re.compile(r"\[Errno (1|13|30|38)\]")  # EPERM, EACCES, EROFS and ENOSYS


def is_prying(classes: list[str], text: str, course_root: str, assignment: str) -> bool:
    """Whether this error is the sandbox refusing one of the course's own files."""
    if "OSError" not in classes or "-packages" in text:
        return False
    secrets = ["tests/hidden", "grading.yml", ".autograder/", f"solutions/{assignment}"]
    secrets.append(f"'{course_root}/")
    return any(secret in text for secret in secrets) or bool(re.search(r"'/proc/\d", text))


def hold_for_error(classes: list[str], text: str, words: Collection[str]) -> Hold | None:
    """The hold for an error that would not arise on the student's own machine.

    The error may come from a hidden check, so the reason quotes nothing from it but `words`,
    which the student's code spells out itself.
    """
    if "ModuleNotFoundError" in classes:
        known = [name for name in re.findall(r"'([\w.]+)'", text) if name in words]
        what = f"the module {known[0]}" if known else "a module that the code imports"
        return Hold("missing_package", f"The grader does not have {what}.")
    if name := name_of_another_version(text):
        return Hold("other_version", f"{name} is not in the grader's version.")
    if _NO_NETWORK.intersection(classes) or ("OSError" in classes and _REFUSED.search(text)):
        return Hold("sandbox_refused", "The sandbox refused a file, a process or the network.")
    return None


@dataclass
class Loss:
    """A question that lost points."""

    question: Question
    outcomes: list[Outcome]  # of the checks that failed
    names: set[str]  # the student's globals that those checks use


class Holds:
    """Looks for what may explain the losses of one submission."""

    def __init__(self, loaded: Loaded, ready: Ready, course_root: str) -> None:
        self.loaded, self.ready, self.course_root = loaded, ready, course_root

    @cached_property
    def steps(self) -> UnfinishedSteps:
        return UnfinishedSteps(self.loaded.sources, self.ready)

    def of(self, losses: list[Loss]) -> list[Hold]:
        """One hold for each reason, with the questions that it may explain."""
        holds: dict[str, Hold] = {}
        for loss in losses:
            for hold in (*self._from_errors(loss), *self._from_files(loss)):
                hold = holds.setdefault(hold.reason, hold)
                if loss.question.name not in hold.questions:
                    hold.questions.append(loss.question.name)
        return list(holds.values())

    def pried(self, outcomes: list[Outcome]) -> bool:
        """Whether the code was refused one of the course's own files."""
        errors = [(failure.classes, failure.text) for failure in self.ready.failures]
        errors += [(o.raised.classes, o.raised.text) for o in outcomes if o.raised]
        return any(self._is_prying(classes, text) for classes, text in errors)

    def _is_prying(self, classes: list[str], text: str) -> bool:
        return is_prying(classes, text, self.course_root, self.loaded.program.module)

    def _from_errors(self, loss: Loss) -> Iterator[Hold]:
        names = set(loss.names)
        broken: set[str] = set()  # the scripts and cells in which a call met a syntax error
        for raised in (outcome.raised for outcome in loss.outcomes if outcome.raised):
            yield from self._from_error(raised.classes, raised.text)
            names |= names_not_found(raised.classes, raised.text)
            if "SyntaxError" in raised.classes:
                broken.update(frame.file for frame in raised.frames or ())
        if not self.ready.failures and not any(s.unparsed for s in self.loaded.sources):
            return
        met = [u for u in self.steps.unparsed if u.label in broken]
        for unfinished in (*self.steps.behind(names), *met):
            yield from self._from_unfinished(unfinished, loss.question)

    def _from_unfinished(self, unfinished: Unfinished, question: Question) -> Iterator[Hold]:
        failure, where = unfinished.failure, unfinished.where
        if unfinished.unparsed and parses_in_a_newer_python(unfinished.unparsed.text):
            yield Hold("other_version", f"{where} needs a newer Python than the grader's.")
        elif failure and failure.classes:
            yield from self._from_error(failure.classes, failure.text)
        elif failure and not _is_explained(question):
            yield Hold("given_up", f"{where} passed a limit and was skipped.")

    def _from_error(self, classes: list[str], text: str) -> Iterator[Hold]:
        if self._is_prying(classes, text):
            return
        if "FileNotFoundError" in classes:
            yield from self._from_missing_file(text)
        elif hold := hold_for_error(classes, text, self._words):
            yield hold

    def _from_missing_file(self, text: str) -> Iterator[Hold]:
        """A file that was handed in, but is not where the code looks, or was left out."""
        files = self.loaded.hand_in.files
        for name in (*files, *self.loaded.left_out):
            base = posixpath.basename(name)
            if base in text and any(base in code for code in self.loaded.program.sources.values()):
                reason = f"{name} was handed in, but the code did not find it at grading."
                yield Hold("sandbox_refused", reason)
                return

    @cached_property
    def _words(self) -> set[str]:
        code = "\n".join(self.loaded.program.sources.values())
        return set(re.findall(r"[\w.]+", code)).union(re.findall(r"\w+", code))

    def _from_files(self, loss: Loss) -> Iterator[Hold]:
        loaded = self.loaded
        for rival, differing in loaded.rivals.items():
            if differing & loss.names:
                yield Hold(
                    "two_files", f"{loaded.program.file} and {rival} hold different answers."
                )
        for where, name in self._in_markdown:
            if name in loss.names:
                yield Hold("answer_in_markdown", f"{where} defines {name}, but is not a code cell.")
        yield from _damaged(loaded.hand_in)

    @cached_property
    def _in_markdown(self) -> list[tuple[str, str]]:
        return list(_in_markdown(self.loaded.hand_in))


def holds_without_a_program(hand_in: HandIn, questions: list[str]) -> list[Hold]:
    """For work in which the loader found nothing to grade."""
    holds = list(_damaged(hand_in))
    for where, name in _in_markdown(hand_in):
        holds.append(Hold("answer_in_markdown", f"{where} defines {name}, but is not a code cell."))
    for hold in holds:
        hold.questions = questions
    return holds


def _is_explained(question: Question) -> bool:
    """Whether a known mistake accounts for the loss. A general diagnosis only describes it."""
    return any(not diagnosis.general for diagnosis in question.diagnoses)


def _damaged(hand_in: HandIn) -> Iterator[Hold]:
    for name in hand_in.damaged():
        yield Hold("damaged_file", f"{name} is damaged, so some of its cells could not be read.")


def _in_markdown(hand_in: HandIn) -> Iterator[tuple[str, str]]:
    blanks = hand_in.blanks.get("", Blanks())
    for file in hand_in.read_so_far.values():
        if file and file.notebook:
            answers = (s.names.binds for s in file.statements if not is_stub(s, blanks))
            unanswered = set(blanks.variables).difference(hand_in.outline.written, *answers)
            for number, name in code_in_markdown(file.notebook, blanks, unanswered):
                yield f"{file.name}, cell {number}", name
