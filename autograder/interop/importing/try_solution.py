"""Grades the author's own notebooks once they are imported, to say what does not work here."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from autograder.checks.spec import spec_of
from autograder.course.layout import Assignment
from autograder.interop.notebook_tests.grader import ImportedGrader, open_imported_grader
from autograder.interop.notebook_tests.shared_run import last_of_each
from autograder.judges.local import load_cell_server
from autograder.judges.pool import Pool

LONGEST = 600  # seconds for one of the solution's cells
_MAX_LISTED = 30


@dataclass
class Trial:
    """What running the solution showed."""

    notes: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)  # questions that the sandbox may have cost it
    slowest: float = 0  # seconds, of the cells and tests that ended by themselves


def try_solution(assignment: Assignment) -> Trial:
    """Grade the author's own solution."""
    spec = spec_of(assignment)
    seconds = max(LONGEST, spec.limits.cpu_seconds or 0)
    spec = replace(spec, limits=replace(spec.limits, cpu_seconds=seconds))
    with Pool(open_imported_grader, spec, 1, None, load_cell_server) as judges:
        return judges.call(_try).result()


def _try(grader: ImportedGrader) -> Trial:
    """In a judge's process."""
    trial = Trial()
    for notebook in grader.solution.notebooks:
        ended = [run.seconds for run in notebook.runs if run.reply.verdict != "timeout"]
        trial.slowest = max([trial.slowest, *ended])
        failed = {run.turn.question: run for run in last_of_each(notebook.runs) if run.share < 1}
        failed = {name: run for name, run in failed.items() if grader.spec.questions[name].points}
        for name, run in failed.items():
            why = run.reply.summary or f"it ends with the number {run.reply.value:g}"
            trial.notes.append(f"Its own solution fails {name}: {why}")
        if failed:
            stopped = [run for run in notebook.runs if not (run.reply.passed or run.turn.question)]
            trial.notes += [f"{r.turn.step.label} stopped: {r.reply.summary}" for r in stopped[:3]]
        for hold in grader.doubts.of(notebook.runs):
            if hold.cause == "sandbox_refused":
                trial.refused += set(hold.questions).intersection(failed).difference(trial.refused)
    labels = grader.unconfirmable()
    if labels:
        more = f" and {len(labels) - _MAX_LISTED} more" if len(labels) > _MAX_LISTED else ""
        trial.notes.append(
            "These tests cannot be confirmed apart from the student's code, so a pass could be "
            f"forged: {', '.join(labels[:_MAX_LISTED])}{more}."
        )
    return trial
