"""Records the reference's answers to the public checks, and proves that they can replace it."""

import ast
from pathlib import Path

from msgspec.structs import replace

from autograder.authoring.lesson import lesson_cells
from autograder.authoring.pages import notebook
from autograder.authoring.recorder import Recorder, open_recorder, open_replay
from autograder.authoring.stub_rules import refuse_hidden_answers
from autograder.checks.spec import GradingSpec, spec_of, suite_files
from autograder.course.layout import Assignment
from autograder.course.solution import bound_names, main_file, reference_files, reference_source
from autograder.course.variants import read_variant
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.judges.pool import Pool
from autograder.result import Result
from autograder.selfcheck.handout_data import HandoutData, checksum, read_handout_data


def record(assignment: Assignment) -> HandoutData:
    """Run the public checks on the reference, and return what a handout needs of them.

    Raises AutograderError if the reference fails, or if the stub is broken or is an answer.
    """
    spec = spec_of(assignment)
    for path in suite_files(spec.public_dir):
        if not path.name.startswith("test_public"):
            raise AutograderError(f"Rename {path}: public tests go in files named test_public*.py.")
    with Pool(open_recorder, replace(spec, mistakes={}), 1, None) as judges:
        recorded = judges.call(Recorder.recorded).result()
        refuse_hidden_answers(assignment, judges.call(Recorder.names_used).result())
        _check_stub(assignment, judges.call(Recorder.grade, "stub", stub_of(spec)).result())
        solved = judges.call(Recorder.grade, "solved", _solved(assignment, spec), trusted=True)
        _check_solved(assignment, solved.result())
    checksums = {name: checksum(path) for name, path in assignment.given_files().items()}
    checksums.pop("requirements.txt", None)  # the handout adds to it
    return HandoutData(spec.public(), recorded, checksums)


def stub_of(spec: GradingSpec) -> Files:
    """What a student who wrote nothing would hand in."""
    return {file: source.encode("utf-8") for file, source in spec.outline.stubs.items()}


def _check_stub(assignment: Assignment, result: Result) -> None:
    """Its given code may fail, since that can use answers which are still blank."""
    if result.status != "graded":
        problem = " ".join([result.reason, *result.flags])
        raise AutograderError(f"The stub of {assignment.name} cannot be graded: {problem}")
    for question in result.questions:
        if question.score and question.score == question.max_score:
            raise AutograderError(
                f"The stub earns full marks for {question.name}. In {assignment.solution_dir}, put "
                "the answer between ### BEGIN SOLUTION and ### END SOLUTION."
            )


def _solved(assignment: Assignment, spec: GradingSpec) -> Files:
    """The handout with the solutions filled in. One file is handed in as its notebook."""
    if spec.outline.is_package:
        return spec.reference
    cells = lesson_cells(assignment, reference_source(assignment))
    helpers = {file: data for file, data in spec.reference.items() if file != main_file(assignment)}
    return helpers | {f"{assignment.name}.ipynb": notebook(assignment, cells).encode("utf-8")}


def _check_solved(assignment: Assignment, result: Result) -> None:
    failed = [c for question in result.questions for c in question.checks if c.verdict != "passed"]
    problems = [result.reason, *result.load_errors, *(f"{c.id}: {c.detail}" for c in failed)]
    if any(problems):
        problem, lesson = next(filter(None, problems)), assignment.solution_dir / "lesson.md"
        advice = "It must also run as a notebook."
        if "name '__file__'" in problem:
            advice = 'A notebook has no __file__: open a data file by its name, as in "data.csv".'
        elif lesson.exists():
            advice = f"Does {lesson} place each definition before the code that needs it?"
        raise AutograderError(
            f"With the solutions filled in, the handout fails. {advice}\n{problem}"
        )
    defined = bound_names(ast.parse(reference_files(assignment)[main_file(assignment)]))
    for question in result.questions:
        is_drawn = (
            question.name in defined and assignment.questions[question.name].answer == "figure"
        )
        if is_drawn and not question.figures:
            raise AutograderError(
                f"The reference's {question.name} gives staff no figure. It must be a matplotlib "
                "Figure or Axes, or a function that draws one when it is called with no arguments."
            )


def prove(assignment: Assignment, folder: Path) -> HandoutData:
    """Run right and wrong solutions against the handout in `folder`, as `check` would.

    Returns its data, which now says how the known mistakes fail the public checks.
    """
    handout_data, spec = read_handout_data(folder), spec_of(assignment)
    if not suite_files(spec.public_dir):
        return handout_data
    right = {"the reference": spec.reference}
    for path in assignment.variants("alternatives"):
        variant = read_variant(assignment, path)
        right[str(path)] = spec.variant(variant.source, variant.file)
    staged = replace(spec, root=str(folder), hidden_dir="", seed="")
    with Pool(open_replay, staged, 1, None) as judges:
        failures = {who: judges.call(Recorder.first_failure, files) for who, files in right.items()}
        for who, failure in failures.items():
            if failure.result():
                raise AutograderError(f"In the handout, {who} would fail {failure.result()}")
        return replace(handout_data, recorded=judges.call(Recorder.recorded).result())
