"""Tests the tests: is the suite fair to correct work, strict with wrong work, and steady?"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

from autograder.authoring.auditor import Auditor, CorrectWork, open_auditor
from autograder.authoring.recording import stub_of
from autograder.checks.spec import spec_of
from autograder.course.config import read_yaml
from autograder.course.layout import Assignment
from autograder.course.solution import (
    dotted_name,
    lines_that_make,
    reference_files,
    solution_regions,
)
from autograder.course.variants import read_variant
from autograder.diagnosis.mutants import Mutant, mutants_of
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.judges.pool import Pool
from autograder.result import Result


@dataclass
class Criterion:
    """One thing that the audit checks. It holds if there are no problems."""

    claim: str
    problems: list[str] = field(default_factory=list)


def audit(assignment: Assignment, seeds: int, jobs: int | None = None) -> Iterator[Criterion]:
    """Each part of the audit, as it finishes."""
    spec, alternatives = spec_of(assignment), {}
    for path in assignment.variants("alternatives"):
        variant = read_variant(assignment, path)
        alternatives[f"alternatives/{path.name}"] = spec.variant(variant.source, variant.file)
    mistakes = {name: spec.variant(m.source, m.file) for name, m in spec.mistakes.items()}
    with Pool(open_auditor, spec, jobs, None) as judges:

        def graded(work: dict[str, Files], judge: Callable[[Result], list[str]]) -> list[str]:
            runs = [judges.call(Auditor.grade, name, files) for name, files in work.items()]
            return [problem for run in runs for problem in _problems(run.result(), judge)]

        judges.wait()
        problems = graded({"reference": spec.reference}, _failed_checks)
        yield Criterion("The reference earns everything", problems)
        yield Criterion("The stub earns nothing", graded({"stub": stub_of(spec)}, _free_points))
        problems = graded(alternatives, _failed_checks)
        yield Criterion(f"Each alternative earns everything ({len(alternatives)})", problems)
        problems = graded(mistakes, _undiagnosed)
        yield Criterion(f"Each mistake loses points and is diagnosed ({len(mistakes)})", problems)
        yield _mutants(assignment, judges)
        yield _seeds(
            [CorrectWork(name, files) for name, files in alternatives.items()], seeds, judges
        )


def _problems(result: Result, judge: Callable[[Result], list[str]]) -> list[str]:
    if result.status != "graded":
        return [f"{result.student}: {result.reason} {' '.join(result.flags)}"]
    return judge(result)


def _failed_checks(result: Result) -> list[str]:
    failed = [c for q in result.questions for c in q.checks if c.verdict != "passed"]
    problems = [f"{result.student} does not load: {error}" for error in result.load_errors]
    problems += [f"{result.student} fails {check.id}\n{check.detail}" for check in failed]
    return problems[:2]


def _free_points(result: Result) -> list[str]:
    hidden = [check for q in result.questions for check in q.checks if not check.public]
    return [f"The stub passes {check.id}" for check in hidden if check.verdict == "passed"]


def _undiagnosed(result: Result) -> list[str]:
    file = f"mistakes/{result.student}.py"
    if result.load_errors:
        return [f"{file} does not load: {result.load_errors[0]}"]
    lost = [q for q in result.questions if q.score is not None and q.score < q.max_score]
    if not lost:
        return [f"{file} earns full marks: no hidden check catches it."]
    others = sorted({diagnosis.name for question in lost for diagnosis in question.diagnoses})
    if result.student in others:
        return []
    given = f"the diagnosis of {', '.join(others)}" if others else "no diagnosis"
    return [
        f"{file} gets {given}. "
        "Does another mistake fail the checks in just the same way? Does this one only time out?"
    ]


@dataclass(frozen=True)
class _FileMutant:
    """A mutant of one of the reference's files."""

    file: str
    mutant: Mutant

    @property
    def key(self) -> str:
        """How equivalent.yml names it. In a package, that begins with its module."""
        return dotted_name(self.file, "") + self.mutant.key


def _mutants_to_catch(assignment: Assignment) -> Iterator[_FileMutant]:
    """Those of the solution, less the figures and other answers that staff mark."""
    sources = reference_files(assignment)
    marked = {name for name, q in assignment.questions.items() if q.marked_by == "staff"}
    with_regions = [file for file, source in sources.items() if solution_regions(source, file)]
    for file in with_regions or sources:
        for_staff = lines_that_make(marked, sources[file])
        for mutant in mutants_of(sources[file]):
            if mutant.line not in for_staff:
                yield _FileMutant(file, mutant)


def _mutants(assignment: Assignment, judges: Pool[Auditor]) -> Criterion:
    path = assignment.solution_dir / "equivalent.yml"
    excused, mutants = _equivalent_mutants(path), list(_mutants_to_catch(assignment))
    runs = []
    for each in mutants:
        files = judges.spec.variant(each.mutant.source, each.file)
        runs.append(judges.call(Auditor.survives, files, each.mutant.function))
    survivors = [each for each, run in zip(mutants, runs, strict=True) if run.result()]
    unexplained = [each for each in survivors if each.key not in excused]
    problems = [_describe(each, path) for each in unexplained]
    for key in sorted(excused - {each.key for each in survivors}):
        problems.append(f"{path.name} lists what is not a surviving mutant: {key}")
    caught, equivalent = len(mutants) - len(survivors), len(survivors) - len(unexplained)
    claim = f"{caught} of {len(mutants)} mutants are caught, and {equivalent} equivalent"
    return Criterion(claim, problems)


def _equivalent_mutants(path: Path) -> set[str]:
    reasons = (read_yaml(path) if path.exists() else None) or {}
    if not isinstance(reasons, dict) or not all(r and isinstance(r, str) for r in reasons.values()):
        raise AutograderError(f"{path}: each entry is a mutant, then why it is still correct.")
    return set(reasons)


def _describe(survivor: _FileMutant, path: Path) -> str:
    mutant, quoted = survivor.mutant, survivor.key.replace("'", "''")
    return (
        f"A mutant earns full marks: {survivor.file}, line {mutant.line}\n"
        f"- {mutant.before}\n+ {mutant.after}\n"
        f"Add a check that fails it or, if it is correct too, this line to {path.name}:\n"
        f"'{quoted}': why it is correct"
    )


def _seeds(alternatives: list[CorrectWork], seeds: int, judges: Pool[Auditor]) -> Criterion:
    """Each seed tries the reference, and the next alternative in turn."""
    turns = cycle(alternatives)
    runs = [judges.call(Auditor.reseeded, f"audit {n}", next(turns, None)) for n in range(seeds)]
    details = defaultdict(list)
    for run in runs:
        for failure in run.result():
            details[failure.check, failure.solution].append(failure.detail)
    problems = [
        f"{check} is flaky: it fails {who} on {len(seen)} of the seeds\n{seen[0]}"
        for (check, who), seen in details.items()
    ]
    return Criterion(f"No check is flaky over {seeds} seeds", problems)
