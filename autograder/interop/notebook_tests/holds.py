"""Holds an imported assignment's score when a pass, or a loss, is in doubt."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from autograder.grading.holds import hold_for_error, is_prying
from autograder.grading.unfinished_steps import UnfinishedSteps, names_not_found
from autograder.interop.notebook_tests.messages import CellReply
from autograder.interop.notebook_tests.shared_run import Ran, last_of_each
from autograder.loading.statements import Source
from autograder.remote.student_messages import Failure, Ready
from autograder.result import Hold

_SHELL_OUTPUT = re.compile(r"(?m)^[\w, ]+= *!")
_UNCONFIRMED = (
    "A test passed beside the notebook's own code, but not when it was run apart from that code."
)


@dataclass
class Doubts:
    """Looks through the runs of one assignment's notebooks."""

    course_root: str
    assignment: str
    perhaps_given: Collection[str]  # held-back files, if no handout shows that students lack them

    def of(self, runs: list[Ran]) -> Iterator[Hold]:
        """Each reason to doubt one notebook's score, once for each question that it bears on."""
        seen = set(re.findall(r"\w+", " ".join(r.turn.public.text for r in runs if r.turn.public)))
        doubtful = {run: self._from_error(run, seen) for run in runs if not run.reply.passed}
        a_cell_is_doubtful = any(hold for run, hold in doubtful.items() if run.turn.statements)
        for test in last_of_each(runs):
            holds = [doubtful.get(test)]
            if test.confirmation == "failed":
                holds.append(Hold("unconfirmed", _UNCONFIRMED))
            if test.share < 1 and a_cell_is_doubtful:
                holds += map(doubtful.get, _unfinished_behind(test, runs[: runs.index(test)]))
            for hold in filter(None, holds):
                yield Hold(hold.cause, hold.reason, [test.turn.question])

    def pried(self, reply: CellReply) -> bool:
        return is_prying(reply.classes, reply.text, self.course_root, self.assignment)

    def _from_error(self, run: Ran, seen: set[str]) -> Hold | None:
        """For a step that might have finished elsewhere. The reason quotes only words in `seen`."""
        reply, step = run.reply, run.turn.step
        if reply.verdict in ("timeout", "over_limit", "not_run") and not reply.endless:
            what = "A test" if run.turn.question else step.label
            return Hold("given_up", f"{what} passed a limit, and was stopped.")
        if _SHELL_OUTPUT.search(step.text):
            return Hold("sandbox_refused", "Shell commands do not run here.")
        if self.pried(reply):
            return None
        if not {"FileNotFoundError", "ModuleNotFoundError"}.isdisjoint(reply.classes):
            stems = (name.rpartition("/")[2].removesuffix(".py") for name in self.perhaps_given)
            if any(stem in reply.text for stem in stems):
                return Hold("sandbox_refused", "The code needs a file that is kept from students.")
        return hold_for_error(reply.classes, reply.text, seen)


def _unfinished_behind(test: Ran, earlier: list[Ran]) -> list[Ran]:
    """The cells that stopped, and that would have set something that the test needs."""
    ready, statements, by_place = Ready(), [], {}
    for run in earlier:
        reply = run.reply
        for statement in run.turn.statements:
            statements.append(statement)
            if reply.passed or statement.span.stop <= reply.line:
                ready.defined += statement.names.binds
            else:
                line = statement.span.start
                ready.failures.append(Failure(statement.label, line, reply.classes, reply.text))
                by_place[statement.label, line] = run
    steps = UnfinishedSteps([Source("", None, "", statements)], ready)
    needs = test.turn.reads | names_not_found(test.reply.classes, test.reply.text)
    return list(dict.fromkeys(by_place[found.label, found.line] for found in steps.behind(needs)))


def merged(holds: list[Hold]) -> list[Hold]:
    """One hold for each reason."""
    by_reason: dict[str, Hold] = {}
    for hold in holds:
        kept = by_reason.setdefault(hold.reason, Hold(hold.cause, hold.reason))
        kept.questions = list(dict.fromkeys(kept.questions + hold.questions))
    return list(by_reason.values())
