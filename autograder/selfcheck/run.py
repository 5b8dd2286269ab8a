"""One self-check: the grader's own loader and comparison, against the recorded answers."""

import re
from collections.abc import Collection
from contextlib import ExitStack

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from autograder.errors import AutograderError, unknown
from autograder.files.submission import Files
from autograder.loading.loader import Loaded
from autograder.remote.launch import load_server
from autograder.result import Result
from autograder.sandbox.client import Fault, Sandbox
from autograder.selfcheck.handout_data import HandoutData
from autograder.selfcheck.work import code_of, imported_by

HIDDEN = "Hidden checks also count: your mark comes from them, and they try other inputs."


class Report(Struct):
    passed: bool
    result: Result
    closing: list[str]  # sentences that sum it up


def self_check(handout_data: HandoutData, files: Files, only: Collection[str] = ()) -> Report:
    spec = handout_data.spec
    for name in set(only).difference(spec.questions):
        raise AutograderError(unknown("question", name, spec.questions))
    # Preloading saves time over a class; for one student it would only import what is not used.
    used = imported_by(code_of(files, spec.outline.encodings)) | {"pandas"}
    preload = [name for name in spec.setup.preload if name.partition(".")[0] in used]
    with ExitStack() as stack:
        sandbox = stack.enter_context(
            Sandbox(replace(spec.setup, preload=preload), load_server, confine=False)
        )
        from autograder.checks.suite import collect  # numpy loads here and in the child at once
        from autograder.grading.grader import Grader, Recorded

        recorded = msgspec.msgpack.decode(handout_data.recorded, type=Recorded)
        checks = stack.enter_context(collect(spec)) if recorded.baselines else []
        for lost in recorded.baselines.keys() - {check.id for check in checks}:
            raise AutograderError(f"The check {lost} is gone. Copy it back from the handout's zip.")
        grader = Grader(spec, sandbox, checks, recorded)
        try:
            result = grader.grade("", files, only)
        except Fault as fault:
            raise AutograderError(f"The checker itself failed: {fault}") from None
        if result.status != "graded":
            return Report(False, result, [])
        return _sum_up(result, grader.load(files, trusted=False), bool(only))


def _sum_up(result: Result, loaded: Loaded, partial: bool) -> Report:
    result.notes = [note.replace(" was graded, ", " was checked, ") for note in result.notes]
    result.flags = []  # the notes repeat them
    verdicts = [shown.verdict for question in result.questions for shown in question.checks]
    passed, count = verdicts.count("passed"), len(verdicts)
    closing = [f"{passed} of {count} public checks passed." if count else "No public checks ran."]
    blank = [] if count or partial else _left_blank(loaded)
    if blank:
        closing.append(f"Not written yet: {', '.join(blank)}.")
    for question in result.questions:
        if question.marked_by_staff and not question.answer:
            closing.append(f"Your written answer, `{question.name}`, is still empty.")
    if helpers := sorted(set(loaded.program.sources).intersection(loaded.program.files)):
        closing.append(f"Your code imports {', '.join(helpers)}: hand that in too.")
    return Report(passed == count and not blank, result, [*closing, HIDDEN])


def _left_blank(loaded: Loaded) -> list[str]:
    stub = re.compile(r"^\s*raise NotImplementedError", re.MULTILINE)
    code = loaded.definitions
    return [name for name in code if "." not in name and stub.search(code[name])]
