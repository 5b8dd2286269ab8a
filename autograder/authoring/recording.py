"""Records the reference's answers to the public checks, and proves that they can replace it."""

from pathlib import Path

from msgspec.structs import replace

from autograder.authoring.recorder import Recorder, open_recorder, open_replay
from autograder.checks.spec import spec_of, suite_files
from autograder.course.layout import Assignment
from autograder.course.stubs import stub_source
from autograder.course.variants import read_variant
from autograder.errors import AutograderError
from autograder.judges.pool import Pool
from autograder.selfcheck.handout_data import HandoutData, checksum, read_handout_data


def record(assignment: Assignment) -> HandoutData:
    """Raises AutograderError if the reference fails, or if the stub is broken or is an answer."""
    spec = spec_of(assignment)
    for path in suite_files(spec.public_dir):
        if not path.name.startswith("test_public"):
            raise AutograderError(f"Rename {path}: public tests go in files named test_public*.py.")
    stub = {assignment.reference.name: stub_source(assignment).encode("utf-8")}
    with Pool(open_recorder, replace(spec, mistakes={}), 1, None) as judges:
        recorded = judges.call(Recorder.recorded).result()
        failures = judges.call(Recorder.import_failures, stub).result()
        result = judges.call(Recorder.grade, "stub", stub).result()
    if failures or result.status != "graded":
        problem = failures[0] if failures else " ".join([result.reason, *result.flags])
        raise AutograderError(
            f"The stub made from {assignment.reference} does not import: {problem}"
        )
    for question in result.questions:
        if question.score and question.score == question.max_score:
            raise AutograderError(
                f"The stub earns full marks for {question.name}. In {assignment.reference}, put "
                "the answer between ### BEGIN SOLUTION and ### END SOLUTION."
            )
    checksums = {name: checksum(path) for name, path in assignment.given_files().items()}
    checksums.pop("requirements.txt", None)  # the handout adds to it
    return HandoutData(spec.public(), recorded, checksums)


def prove(assignment: Assignment, folder: Path) -> HandoutData:
    """Run right and wrong solutions against the handout in `folder`, as `check` would.

    Returns its data, which now says how the known mistakes fail the public checks.
    """
    handout_data, spec = read_handout_data(folder), spec_of(assignment)
    if not suite_files(spec.public_dir):
        return handout_data
    right = {assignment.reference: spec.reference}
    for path in assignment.variants("alternatives"):
        right[path] = spec.variant(read_variant(assignment, path)[0])
    staged = replace(spec, root=str(folder), hidden_dir="", seed="")
    with Pool(open_replay, staged, 1, None) as judges:
        verdicts = [judges.call(Recorder.first_failure, files) for files in right.values()]
        for path, verdict in zip(right, verdicts, strict=True):
            if verdict.result():
                raise AutograderError(f"In the handout, {path} would fail {verdict.result()}")
        return replace(handout_data, recorded=judges.call(Recorder.recorded).result())
