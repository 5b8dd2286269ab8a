"""What recording.py runs in a judge's process."""

import marshal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from autograder.checks.reference_recording import NotRecorded
from autograder.checks.run_check import Draws
from autograder.checks.spec import Exam
from autograder.checks.suite import collect
from autograder.diagnosis.symptoms import Mistake
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.grading.grader import Grader, Recorded
from autograder.loading.program import Step
from autograder.remote.messages import FROM_SANDBOX
from autograder.sandbox.client import Sandbox
from autograder.sandbox.wire import Frame
from autograder.selfcheck.handout_data import read_kit

_DRAWS = 3


class _Builder(Grader):
    def recorded(self) -> bytes:
        baselines = {}
        for case in self.cases:
            if case.public:
                baseline = self.examiner.baselines[case.id]
                recording = [(sent, _without_source(reply)) for sent, reply in baseline.recording]
                baselines[case.id] = replace(baseline, recording=recording)
        callables = self.examiner.callables.intersection(self.exam.outline.names)
        visible = [self._at_its_root(mistake) for mistake in self.learn_all() if mistake.symptoms]
        return msgspec.msgpack.encode(
            Recorded(baselines, callables, visible), order="deterministic"
        )

    def _at_its_root(self, mistake: Mistake) -> Mistake:
        """No reference stands in during a self-check, so a fault also fails the questions that
        build on it, and there it looks like any other."""
        question_of = {case.id: case.question for case in self.cases}
        failed, spoiled = {question_of[check] for check in mistake.symptoms}, set[str]()
        for name, question in self.exam.questions.items():
            if (failed | spoiled).intersection(question.depends_on):
                spoiled.add(name)
        own = {c: runs for c, runs in mistake.symptoms.items() if question_of[c] not in spoiled}
        return replace(mistake, symptoms=own)

    def import_failures(self, files: Files) -> list[str]:
        """Runs the whole file, as a student's `import` would, not only what the loader picks."""
        program = self.load(files, trusted=False).program
        code = marshal.dumps(compile(files[program.file], program.file, "exec"))
        with self.examiner.host(replace(program, steps=[Step(code, "import", "it")])) as host:
            host.child()
            return host.failures

    def first_failure(self, files: Files) -> str:
        with self.examiner.host(self.load(files, trusted=True).program) as host:
            for draw in range(_DRAWS):
                for case in self.cases:
                    outcome = self.examiner.check(case, host, Draws(draw))
                    if outcome.problem == str(NotRecorded()):
                        return (
                            f"{case.id}. A handout holds only a recording of `reference`, so what "
                            "a public test passes to it must not depend on the student's method, "
                            "on their random draws, or on the time."
                        )
                    if outcome.verdict != "passed":
                        return (
                            f"{case.id}{' with other random draws' * bool(draw)}.\n{outcome.detail}"
                        )
        return ""


def _without_source(reply: Frame) -> Frame:
    """An exception from the reference quotes the lines that raised it."""
    message = reply.message(FROM_SANDBOX)
    if not getattr(message, "raised", None):
        return reply
    message.raised.frames = ""
    return Frame(msgspec.msgpack.encode(message), reply.arrays)


@contextmanager
def open_recorder(exam: Exam, sandbox: Sandbox) -> Iterator[Grader]:
    with collect(exam) as cases:
        yield _Builder(exam, sandbox, cases, None)


@contextmanager
def open_replay(exam: Exam, sandbox: Sandbox) -> Iterator[Grader]:
    """Sees only the handout at `exam.root`, but can run the exam's known mistakes on it."""
    kit = read_kit(Path(exam.root))
    recorded = msgspec.msgpack.decode(kit.recorded, type=Recorded)
    with collect(kit.exam) as cases:
        for lost in recorded.baselines.keys() - {case.id for case in cases}:
            raise AutograderError(f"{lost} is not collected under that name every time.")
        builder = _Builder(kit.exam, sandbox, cases, recorded)
        builder.exam = exam
        yield builder
