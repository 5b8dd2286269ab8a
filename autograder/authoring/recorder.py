"""What recording.py runs in a judge's process."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from autograder.checks.reference_recording import NotRecorded, without_source
from autograder.checks.run_check import Draws, RunOptions
from autograder.checks.spec import GradingSpec
from autograder.checks.suite import collect
from autograder.diagnosis.symptoms import Mistake
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.grading.grader import Grader, Recorded
from autograder.sandbox.client import Sandbox
from autograder.selfcheck.handout_data import read_handout_data

_DRAWS = 3


class Recorder(Grader):
    """A grader that can also write down what a handout needs in place of the reference."""

    def recorded(self) -> bytes:
        """The public checks' baselines, and how the known mistakes fail those checks."""
        baselines = {}
        for check in self.checks:
            if check.public:
                baseline = self.runner.baselines[check.id]
                recording = [(sent, without_source(reply)) for sent, reply in baseline.recording]
                baselines[check.id] = replace(baseline, recording=recording)
        callables = self.runner.callables.intersection(self.spec.outline.names)
        visible = [self._at_its_root(mistake) for mistake in self.learn_all() if mistake.symptoms]
        return msgspec.msgpack.encode(
            Recorded(baselines, callables, visible), order="deterministic"
        )

    def _at_its_root(self, mistake: Mistake) -> Mistake:
        """Keep a mistake's symptoms only in the first questions that it fails.

        No reference stands in during a self-check, so a fault also fails the questions that build
        on it, and there it looks like any other.
        """
        question_of = {check.id: check.question for check in self.checks}
        failed, spoiled = {question_of[check] for check in mistake.symptoms}, set[str]()
        for name, question in self.spec.questions.items():
            if (failed | spoiled).intersection(question.depends_on):
                spoiled.add(name)
        own = {c: runs for c, runs in mistake.symptoms.items() if question_of[c] not in spoiled}
        return replace(mistake, symptoms=own)

    def names_used(self) -> set[str]:
        """The names that the checks call or read on `student`."""
        return {name for baseline in self.runner.baselines.values() for name in baseline.touched}

    def first_failure(self, files: Files) -> str:
        """Describe the first check that this work fails, under any of a few sets of draws."""
        with self.runner.process(self.load(files, trusted=True).program) as process:
            for draw in range(_DRAWS):
                for check in self.checks:
                    outcome = self.runner.run_check(check, process, RunOptions(draws=Draws(draw)))
                    if isinstance(outcome.error, NotRecorded):
                        return (
                            f"{check.id}. A handout holds only a recording of `reference`, so what "
                            "a public test passes to it must not depend on the student's method, "
                            "on their random draws, or on the time."
                        )
                    if outcome.verdict != "passed":
                        draws = " with other random draws" if draw else ""
                        return f"{check.id}{draws}.\n{outcome.detail}"
        return ""


@contextmanager
def open_recorder(spec: GradingSpec, sandbox: Sandbox) -> Iterator[Recorder]:
    with collect(spec, sandbox.folder) as checks:
        yield Recorder(spec, sandbox, checks, None)


@contextmanager
def open_replay(spec: GradingSpec, sandbox: Sandbox) -> Iterator[Recorder]:
    """Sees only the handout at `spec.root`, but can run the spec's known mistakes on it."""
    handout_data = read_handout_data(Path(spec.root))
    recorded = msgspec.msgpack.decode(handout_data.recorded, type=Recorded)
    with ExitStack() as stack:
        try:
            checks = stack.enter_context(collect(handout_data.spec, sandbox.folder))
        except AutograderError as error:
            problem = str(error).replace(spec.root, spec.public_dir)
            raise AutograderError(f"{problem}\nA handout has nothing from tests/.") from None
        for lost in recorded.baselines.keys() - {check.id for check in checks}:
            raise AutograderError(f"{lost} is not collected under that name every time.")
        builder = Recorder(handout_data.spec, sandbox, checks, recorded)
        builder.spec = spec
        yield builder
