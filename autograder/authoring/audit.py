"""Tests the tests: is the suite fair to correct work, strict with wrong work, and steady?"""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

from autograder.authoring.auditor import Auditor, open_auditor
from autograder.checks.spec import spec_of
from autograder.course.config import read_yaml
from autograder.course.layout import Assignment
from autograder.course.outline import reference_source
from autograder.course.stubs import stub_source
from autograder.course.variants import read_variant
from autograder.diagnosis.mutants import mutants_of
from autograder.errors import AutograderError
from autograder.judges.pool import Pool
from autograder.result import Result


@dataclass
class Finding:
    claim: str
    problems: list[str] = field(default_factory=list)


def audit(assignment: Assignment, seeds: int, jobs: int | None = None) -> Iterator[Finding]:
    """Each part of the audit, as it finishes."""
    reference, stub = reference_source(assignment), stub_source(assignment)
    alternatives = {
        path.stem: read_variant(assignment, path)[0] for path in assignment.variants("alternatives")
    }
    with Pool(open_auditor, spec_of(assignment), jobs, None) as judges:

        def grade(name: str, source: str) -> Future[Result]:
            return judges.call(Auditor.grade, name, source)

        judges.wait()
        yield Finding(
            "The reference earns everything", _lost(grade("reference", reference).result())
        )
        yield Finding("The stub earns nothing", _earned(grade("stub", stub).result()))
        graded = [grade(f"alternatives/{name}.py", text) for name, text in alternatives.items()]
        problems = [problem for future in graded for problem in _lost(future.result())]
        yield Finding(f"Each alternative earns everything ({len(graded)})", problems)
        mistakes = judges.spec.mistakes
        graded = [grade(name, source) for name, (source, _) in mistakes.items()]
        problems = [problem for future in graded for problem in _missed(future.result())]
        yield Finding(f"Each mistake loses points and is diagnosed ({len(graded)})", problems)
        yield _mutants(assignment, reference, judges)
        yield _seeds(list(alternatives.items()) or [("", reference)], seeds, judges)


def _lost(result: Result) -> list[str]:
    if result.status != "graded":
        return [f"{result.student}: {result.reason} {' '.join(result.flags)}"]
    failed = [c for q in result.questions for c in q.checks if c.verdict != "passed"]
    return [f"{result.student} fails {check.id}\n{check.detail}" for check in failed[:2]]


def _earned(result: Result) -> list[str]:
    if result.status != "graded":
        return _lost(result)
    passed = [
        c for q in result.questions for c in q.checks if c.verdict == "passed" and not c.public
    ]
    return [f"The stub passes {check.id}" for check in passed]


def _missed(result: Result) -> list[str]:
    if result.status != "graded":
        return _lost(result)
    file = f"mistakes/{result.student}.py"
    if broken := [note for note in result.notes if " failed with " in note]:
        return [f"{file} does not load: {broken[0]}"]
    lost = [q for q in result.questions if q.score is not None and q.score < q.max_score]
    if not lost:
        return [f"{file} earns full marks: no hidden check catches it."]
    if any(question.mistake == result.student for question in lost):
        return []
    others = sorted({question.mistake for question in lost} - {""})
    return [
        f"{file} gets {'the diagnosis of ' + ', '.join(others) if others else 'no diagnosis'}. "
        "Does another mistake fail the checks in just the same way? Does this one only time out?"
    ]


def _mutants(assignment: Assignment, reference: str, judges: Pool[Auditor]) -> Finding:
    path = assignment.solution_dir / "equivalent.yml"
    reasons = (read_yaml(path) if path.exists() else None) or {}
    if not isinstance(reasons, dict) or not all(r and isinstance(r, str) for r in reasons.values()):
        raise AutograderError(f"{path}: each entry is a mutant, then why it is still correct.")
    mutants = mutants_of(reference)
    runs = [judges.call(Auditor.survives, m.source, m.function) for m in mutants]
    survivors = [mutant for mutant, run in zip(mutants, runs, strict=True) if run.result()]
    problems = [
        f"A mutant earns full marks: {assignment.reference.name}, line {mutant.line}\n"
        f"- {mutant.before}\n+ {mutant.after}\n"
        f"Add a check that fails it or, if it is correct too, this line to {path.name}:\n"
        f"'{mutant.key.replace(chr(39), chr(39) * 2)}': why it is correct"
        for mutant in survivors
        if mutant.key not in reasons
    ]
    stale = reasons.keys() - {mutant.key for mutant in survivors}
    problems += [
        f"{path.name} lists what is not a surviving mutant: {key}" for key in sorted(stale)
    ]
    excused = sum(mutant.key in reasons for mutant in survivors)
    caught = len(mutants) - len(survivors)
    return Finding(
        f"{caught} of {len(mutants)} mutants are caught, and {excused} equivalent", problems
    )


def _seeds(variants: list[tuple[str, str]], seeds: int, judges: Pool[Auditor]) -> Finding:
    """Each seed tries the reference, and the next alternative in turn."""
    runs = [
        judges.call(Auditor.reseeded, f"audit {n}", *variants[n % len(variants)])
        for n in range(seeds)
    ]
    failures = defaultdict(list)
    for run in runs:
        for check, who, detail in run.result():
            failures[check, who].append(detail)
    problems = [
        f"{check} is flaky: it fails {who} on {len(details)} of the seeds\n{details[0]}"
        for (check, who), details in failures.items()
    ]
    return Finding(f"No check is flaky over {seeds} seeds", problems)
