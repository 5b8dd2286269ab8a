"""One self-check: the grader's own loader and comparison, against the recorded answers."""

from collections.abc import Collection
from contextlib import ExitStack

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from autograder.course.layout import ungraded
from autograder.errors import AutograderError, unknown
from autograder.files.submission import Files
from autograder.grading.unfinished_steps import UnfinishedSteps
from autograder.loading.loader import Loaded, load
from autograder.loading.program import KERNEL_STATE
from autograder.remote.launch import load_server
from autograder.remote.student_messages import Ready
from autograder.result import Result
from autograder.sandbox.client import Fault, Sandbox
from autograder.selfcheck.environment import differences
from autograder.selfcheck.handout_data import HandoutData

HIDDEN = "Hidden checks also count: your mark comes from them, and they try other inputs."


class Report(Struct):
    """What one self-check found."""

    passed: bool
    result: Result
    closing: list[str]  # sentences that sum it up


def self_check(handout_data: HandoutData, files: Files, only: Collection[str] = ()) -> Report:
    """Run the public checks on these files: all of them, or those of the questions in `only`."""
    spec = handout_data.spec
    for name in set(only).difference(spec.questions):
        raise AutograderError(unknown("question", name, spec.questions))
    try:
        loaded = load(files, spec.outline)
    except AutograderError as error:
        return Report(False, ungraded(spec.questions, "", "unreadable", str(error)), [])
    packages = {module.partition(".")[0] for module in loaded.program.imports}
    # Preloading saves time over a class; for one student it would only import what is not used.
    preload = [name for name in spec.setup.preload if name.partition(".")[0] in packages]
    with ExitStack() as stack:
        setup = replace(spec.setup, preload=preload)
        sandbox = stack.enter_context(Sandbox(setup, load_server, confine=False))
        from autograder.checks.suite import collect  # numpy loads here and in the child at once
        from autograder.grading.grader import Grader, Recorded

        recorded = msgspec.msgpack.decode(handout_data.recorded, type=Recorded)
        checks = stack.enter_context(collect(spec, sandbox.folder)) if recorded.baselines else []
        for lost in recorded.baselines.keys() - {check.id for check in checks}:
            raise AutograderError(f"The check {lost} is gone. Copy it back from the handout's zip.")
        grader = Grader(spec, sandbox, checks, recorded)
        try:
            result, ready = grader.grade_loaded("", loaded, only)
            if result.search_due:
                result = grader.search(files, result)
        except Fault as fault:
            raise AutograderError(f"The checker itself failed: {fault}") from None
    report = _sum_up(result, loaded, ready, whole=not only)
    own = {place.partition("/")[0].removesuffix(".py") for place in (*files, *spec.outline.given)}
    report.closing += differences(handout_data.environment, (packages | {"numpy"}) - own)
    report.closing.append(HIDDEN)
    return report


def _sum_up(result: Result, loaded: Loaded, ready: Ready, whole: bool) -> Report:
    result.flags = []  # the notes say what a student should know of them
    verdicts = [check.verdict for question in result.questions for check in question.checks]
    passed = verdicts.count("passed")
    report = Report(passed == len(verdicts), result, ["No public checks ran."])
    if verdicts:
        report.closing = [f"{passed} of {len(verdicts)} public checks passed."]
    if whole and report.passed:  # an answer may have no public check
        report.closing += _answers_missing(loaded, ready)
        report.passed = len(report.closing) == 1
    if KERNEL_STATE not in loaded.program.files:  # a kernel does not hold Markdown cells
        for question in result.questions:
            if question.marked_by_staff and not (question.answer or question.figures):
                report.closing.append(f"Your answer for staff, `{question.name}`, is still empty.")
    if loaded.program.labels and not loaded.program.is_package:
        helpers = ", ".join(sorted(loaded.program.labels.values()))
        report.closing.append(f"Your code imports {helpers}: hand that in too.")
    return report


def _answers_missing(loaded: Loaded, ready: Ready) -> list[str]:
    """Sentences about the answers that failed to load, or are still the stub."""
    steps = UnfinishedSteps(loaded.sources, ready)
    blanks = [name for module in loaded.program.blanks.values() for name in module.unwritten]
    asked = [name for name in blanks if name not in loaded.hand_in.outline.written]
    failed = [name for name in asked if steps.last_to_bind(name) or steps.does_not_parse(name)]
    unwritten = [name for name in asked if name in ready.unanswered and name not in failed]
    sentences = []
    if failed:
        sentences.append(f"Failed to load: {', '.join(failed)}. The notes say why.")
    if unwritten:
        sentences.append(f"Not written yet: {', '.join(unwritten)}.")
    return sentences
