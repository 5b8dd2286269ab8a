"""Notices an answer that was written where its test could not see it."""

from collections import Counter
from collections.abc import Iterator

from autograder.grading.unfinished_steps import names_not_found
from autograder.interop.notebook_tests.align import Pair
from autograder.interop.notebook_tests.choose_notebook import DEFINED, OTTER_BLANK, Work, Written
from autograder.interop.notebook_tests.plan import cell_turn
from autograder.interop.notebook_tests.shared_run import Ran, last_of_each
from autograder.interop.notebook_tests.suite import Released, ReleasedCell
from autograder.result import Hold


def in_nbgrader(
    work: Work, pairs: list[Pair], cells: list[ReleasedCell], runs: list[Ran]
) -> Iterator[Hold]:
    """Hold a score whose answer lies where its test could not see it.

    It may be in an added cell, in a text cell, or in a locked cell, which is put back.
    """
    released = Released(cells)
    failed, elsewhere = _failed(runs), {}
    for author, own in pairs if failed else ():
        is_in_its_place = author and author.kind == "answer" and not author.prose
        if own and not is_in_its_place and own.text not in released:
            elsewhere[own] = _defined(own) - _binds(author.released if author else "")
    for test in failed:
        stub, end = test.turn.pair, runs.index(test)
        wanted = names_not_found(test.reply.classes, test.reply.text)
        if stub and stub.author and stub.untouched:
            wanted |= _binds(stub.author.released) & test.turn.reads
        start = next((n for n, run in enumerate(runs[:end]) if run.turn.pair is stub), end)
        between = [run.turn for run in runs[start:end] if run.turn.step.kind == "own"]
        had_effect = {turn.pair.own for turn in between if turn.pair}
        for own, names in elsewhere.items():
            if names & wanted and own not in had_effect:
                yield _hold(f"{work.name}, cell {own.number}", test)
                break


def in_otter(work: Work, handout: list[ReleasedCell], runs: list[Ran]) -> Iterator[Hold]:
    """Hold a score whose answer lies where its check could not see it.

    It may be in a text cell, or below the check, while the stub above is untouched.
    """
    released, code = Released(handout), [cell.released for cell in handout if not cell.prose]
    times_bound = Counter(name for text in code for name in _binds(text))
    in_text = [own for own in work.cells if own.prose and own.text not in released]
    for test in _failed(runs):
        end = runs.index(test)
        unanswered: set[str] = set()
        for turn in (run.turn for run in runs[:end]):
            unanswered -= turn.binds
            if turn.step.text in code and OTTER_BLANK.search(turn.step.text):
                unanswered |= turn.binds
        wanted = {name for name in unanswered & test.turn.reads if times_bound[name] == 1}
        labels = [run.turn.step.label for run in runs[end:] if run.turn.binds & wanted]
        labels += [f"{work.name}, cell {own.number}" for own in in_text if _defined(own) & wanted]
        if labels:
            yield _hold(labels[0], test)


def _failed(runs: list[Ran]) -> list[Ran]:
    return [test for test in last_of_each(runs) if test.share < 1]


def _binds(code: str) -> set[str]:
    return cell_turn("own", "", code).binds


def _defined(own: Written) -> set[str]:
    return set(DEFINED.findall(own.text)) if own.prose else _binds(own.text)


def _hold(label: str, test: Ran) -> Hold:
    reason = f"{label} may hold an answer that is not in its own cell."
    return Hold("cells_unmatched", reason, [test.turn.question])
