"""Grades submissions to an imported assignment. Scores are kept here, and tests sent when due."""

import builtins
import hashlib
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

from autograder.checks.spec import GradingSpec
from autograder.course.layout import ungraded
from autograder.errors import AutograderError, unknown
from autograder.files.submission import Files
from autograder.interop.notebook_tests import choose_notebook, plan
from autograder.interop.notebook_tests.align import align
from autograder.interop.notebook_tests.plan import Turn
from autograder.interop.notebook_tests.session import Session
from autograder.interop.notebook_tests.steps import GRACE, CellReply, Start, headline
from autograder.interop.notebook_tests.suite import (
    HELD_BACK,
    NEVER_PRELOADED,
    SUITE_FILE,
    every_file,
    imports_of,
    read_suite,
)
from autograder.result import CheckResult, Question, Result, total
from autograder.sandbox.client import Sandbox

DEFAULT_SECONDS = 30
_MAX_NOTES = 12
_MAX_TEXT = 20_000
_DEFINES = re.compile(r"(?m)^\s*(import |from |def |class |[\w, ]+=[^=])")
# An otter bundle does not say what notebooks import. These are preloaded once one is seen to.
_WORTH_PRELOADING = {
    "datascience", "matplotlib.pyplot", "networkx", "pandas", "seaborn", "sklearn.datasets",
    "sklearn.linear_model", "sklearn.metrics", "sklearn.model_selection", "scipy.integrate",
    "scipy.interpolate", "scipy.linalg", "scipy.optimize", "scipy.signal", "scipy.sparse",
    "scipy.spatial", "scipy.special", "scipy.stats", "statsmodels.api", "sympy", "ipywidgets",
}  # fmt: skip


@dataclass
class Ran:
    turn: Turn
    reply: CellReply
    public: CellReply | None = None  # from a process that had seen nothing hidden


@contextmanager
def open_imported_grader(spec: GradingSpec, sandbox: Sandbox) -> Iterator["ImportedGrader"]:
    with ExitStack() as stack:
        yield ImportedGrader(spec, sandbox, stack)


def _read(folder: Path, but: Iterable[str] = ()) -> Files:
    return {name: path.read_bytes() for name, path in every_file(folder).items() if name not in but}


class ImportedGrader:
    def __init__(self, spec: GradingSpec, sandbox: Sandbox, stack: ExitStack) -> None:
        self.spec, self.sandbox, self.stack = spec, sandbox, stack
        self.suite = suite = read_suite(Path(spec.hidden_dir))
        self.cases = {name: list(plan.case_turns(name, f)) for name, f in suite.checks.items()}
        self.held_back = _read(Path(spec.hidden_dir, HELD_BACK))
        self.given = _read(Path(spec.public_dir), but=spec.setup.given)
        self.seed = int.from_bytes(hashlib.sha256(f"cells {spec.seed}".encode()).digest()[:8])
        self.seconds = spec.limits.cpu_seconds or DEFAULT_SECONDS
        self.untried = _WORTH_PRELOADING.union(suite.needs) - NEVER_PRELOADED
        self.untried.difference_update(spec.setup.preload, ["numpy"])
        cells = [cell for cells in suite.notebooks.values() for cell in cells if cell.question]
        tested = {c.question for c in cells if c.kind == "test"}
        tested |= {file.question for file in suite.checks.values()}
        for name, question in spec.questions.items():
            if question.marked_by == "tests" and name not in tested:
                problem = unknown("question", name, sorted(tested))
                raise AutograderError(f"{Path(spec.hidden_dir, SUITE_FILE)}: {problem}")

    def grade(self, student: str, files: Files) -> Result:
        result, missing = self.run(student, files)
        if missing and _lost(result) & self._spoiled:
            reason = f"The grader lacks the package {missing}. That is not your fault."
            result = ungraded(self.spec.questions, student, "grader_fault", reason)
            result.flags = [f"Install {missing} beside autograder, then grade again."]
        result.isolation, result.shared_process = self.sandbox.isolation, True
        return result

    def prepare(self) -> None:
        """An imported assignment has no known mistakes to learn."""

    @cached_property
    def _spoiled(self) -> set[str]:
        """The questions that the author's own solution fails here; all, if there is none."""
        solution = _read(Path(self.spec.root, "solutions", self.spec.outline.module))
        return _lost(self.run("", solution)[0]) if solution else set(self.spec.questions)

    def run(self, student: str, files: Files) -> tuple[Result, str]:
        """The result, and any package that the author counts on and this machine lacks."""
        spec, suite = self.spec, self.suite
        try:
            given = {*spec.setup.given, *self.given}
            works, notes = choose_notebook.read_works(files, given, spec.outline.encodings)
            found = {"": choose_notebook.for_otter(works, suite)}
            found = choose_notebook.for_nbgrader(works, suite) if suite.notebooks else found
            if not any(found.values()):
                raise AutograderError(f"Hand in {' and '.join(found)}, with your answers.")
        except AutograderError as error:
            return ungraded(spec.questions, student, "unreadable", str(error)), ""
        flags, runs, answers = notes[:], list[Ran](), dict[str, str | None]()
        for name, versions in found.items():
            if not versions:
                notes.append(f"{name} was not handed in.")
                answers |= {cell.question: None for cell in suite.notebooks[name]}
                continue
            work, *others = versions
            flags += [f"{work.file} was graded, not {o.file}." for o in others if not o.script]
            if suite.assignment_name and work.assignment_name not in ("", suite.assignment_name):
                flags.append(f"{work.file} says that it is for {work.assignment_name[:80]!r}.")
            notes += work.problems
            pairs = align(suite.notebooks[name], work) if name else []
            answers.update(plan.written_answers(pairs))
            turns = plan.nbgrader_turns(pairs) if name else plan.otter_turns(work, suite)
            runs += self._run_notebook(work, turns, files)
        questions = self._questions(runs, answers)
        most = round(sum(question.max_score for question in questions), 6)
        notes += [_note(r) for r in runs if not r.turn.question and r.reply.verdict != "passed"]
        notes = notes[:_MAX_NOTES] + self._apply_threshold(questions)
        result = Result(student, "graded", total(questions), most, questions, notes=notes)
        result.file = ", ".join(versions[0].file for versions in found.values() if versions)
        result.flags = flags[:_MAX_NOTES] + sorted(set(self._flags(runs)))
        missing = {run.reply.missing.partition(".")[0] for run in runs}.intersection(suite.needs)
        return result, next((name for name in sorted(missing) if not find_spec(name)), "")

    def _run_notebook(
        self, work: choose_notebook.Work, turns: Iterable[Turn], files: Files
    ) -> list[Ran]:
        self._preload(work.code)
        folder = posixpath.join(posixpath.dirname(work.file), "")
        own = {name.removeprefix(folder): data for name, data in files.items()}
        largest = self.spec.limits.disk_mb << 18  # a quarter, so that outputs never fill the disk
        own = {
            n: data for n, data in own.items() if n not in self.held_back and len(data) < largest
        }
        start = Start(not self.suite.notebooks, self.seed, self.given, own)
        runs: list[Ran] = []
        with closing(Session(self.sandbox, start, self.seconds)) as session:
            clean, killed = True, Counter[str]()
            for turn in self._in_order(turns, runs):
                step = replace(turn.step, files=self.held_back if turn.question else {})
                if killed[turn.question] >= 2:
                    step.seconds = GRACE
                clean = clean and not (turn.hidden or step.files)
                reply = session.run(step)
                killed[turn.question] += (reply.error, reply.verdict) == ("Died", "timeout")
                runs.append(Ran(turn, reply, reply if clean else None))
        self._explain(runs, start)
        return runs

    def _in_order(self, turns: Iterable[Turn], runs: list[Ran]) -> Iterator[Turn]:
        """Otter's tests are due where the notebook asks for them, and otherwise at its end."""
        unasked, broken = dict(self.cases), False
        for turn in turns:
            if not (turn.continues and broken):
                yield turn
                broken = runs[-1].reply.verdict != "passed"
                for name in dict.fromkeys(runs[-1].reply.checks + turn.checks):
                    unasked.pop(name, None)
                    yield from self.cases.get(name, ())
        for cases in unasked.values():
            yield from cases

    def _explain(self, runs: list[Ran], start: Start) -> None:
        """Code that has seen a hidden test could repeat it in any later error message. So what a
        student reads about a public test comes from a second run, without the hidden ones."""
        last = -1
        for number, run in enumerate(runs):
            public, reply = run.turn.public, run.reply
            if not public or run.public or not run.turn.question:
                continue
            seen = public.code.rstrip()
            beyond = run.turn.step.code.startswith(seen) and reply.line > seen.count("\n") + 1
            if reply.verdict == "passed" or (run.turn.hidden and beyond):
                run.public = CellReply("passed")
            elif reply.verdict in ("wrong", "error"):
                last = number
        with closing(Session(self.sandbox, start, self.seconds)) as session:
            for run in runs[: last + 1]:
                public, stopped = run.turn.public, run.reply.verdict == "timeout"
                if not public or run.reply.error == "Died":
                    continue
                asked = not run.public and run.reply.verdict in ("wrong", "error")
                sets_up = public.kind == "test" and not stopped and _DEFINES.search(public.code)
                if asked or sets_up or not run.turn.question:
                    reply = session.run(replace(public, seconds=GRACE * stopped))
                    if reply.error == run.reply.error or reply.verdict == "passed":
                        run.public = run.public or reply

    def _preload(self, code: str) -> None:
        setup = self.sandbox.setup
        used = imports_of(code) & self.untried
        self.untried -= used
        due = [module for module in sorted(used) if find_spec(module.partition(".")[0])]
        if due and self.sandbox.isolation != "none":
            richer = self.stack.enter_context(
                Sandbox(replace(setup, preload=setup.preload + due), self.sandbox.load_server)
            )
            with suppress(AutograderError):  # then each notebook meets the error itself
                if richer.isolation:
                    self.sandbox.close()
                    self.sandbox = richer

    def _questions(self, runs: list[Ran], answers: dict[str, str | None]) -> list[Question]:
        tests: dict[str, list[Ran]] = {name: [] for name in self.spec.questions}
        for run in {run.turn: run for run in runs}.values():  # a repeated check's last result
            tests.get(run.turn.question, []).append(run)
        strict = {file.question for file in self.suite.checks.values() if file.all_or_nothing}
        questions = []
        for name, config in self.spec.questions.items():
            own, answer = tests[name], answers.get(name, "")
            question = Question(name, 0.0, config.points, title=config.title)
            question.checks = [check for run in own for check in _checks(run)]
            failed = [run for run in own if _share(run) < 1]
            question.code = failed[0].turn.answer[:_MAX_TEXT] if failed else ""
            if config.marked_by == "staff":
                question.marked_by_staff, question.score = True, 0.0 if answer is None else None
                question.answer = (answer or question.code).strip()[:_MAX_TEXT]
            elif own and not failed:
                question.score = config.points
            elif name not in strict and (possible := sum(run.turn.points for run in own)):
                earned = sum(run.turn.points * _share(run) for run in own)
                question.score = round(config.points * earned / possible, 6)
            questions.append(question)
        return questions

    def _apply_threshold(self, questions: list[Question]) -> list[str]:
        if (threshold := self.suite.score_threshold) is None:
            return []
        tested = [question for question in questions if not question.marked_by_staff]
        earned, most = total(tested), sum(question.max_score for question in tested)
        for question in tested:
            question.score = question.max_score * (earned >= threshold * most - 1e-6)
        return [f"This is pass or fail at {threshold:.0%}. The tests gave {earned:g} of {most:g}."]

    def _flags(self, runs: list[Ran]) -> Iterator[str]:
        for run in runs:
            if run.reply.verdict in ("timeout", "over_limit", "not_run"):
                yield "A cell or test passed a limit; grading.yml sets the limits."
            if run.reply.error == "PermissionError":
                yield "The code tried something that the sandbox refuses."
            if run.turn.question and (run.reply.value or 0) > run.turn.points:
                yield f"{run.turn.question} ended with more than its points, and got its points."


def _lost(result: Result) -> set[str]:
    return {q.name for q in result.questions if any(c.verdict != "passed" for c in q.checks)}


def _share(run: Ran) -> float:
    """For nbgrader, a test cell that ends with a number has awarded that many points."""
    value, points = run.reply.value, run.turn.points
    if run.reply.verdict != "passed":
        return 0
    return value / points if value is not None and 0 <= value < points else 1


def _checks(run: Ran) -> Iterator[CheckResult]:
    turn, reply, label = run.turn, run.reply, run.turn.step.label
    verdict, detail = reply.verdict, reply.detail
    if verdict == "passed" and _share(run) < 1:
        verdict, detail = "wrong", f"The test awarded {reply.value:g} of {turn.points:g} points."
    if turn.public and (run.public or not turn.hidden):
        shown = run.public or CellReply(verdict)
        check = CheckResult(
            f"{label} (public)", label, shown.verdict if turn.hidden else verdict, True
        )
        if check.verdict != "passed":
            check.detail = detail if reply.verdict == "passed" else shown.detail
            check.printed, check.hint = shown.printed, turn.failure_message
        yield check
    if turn.hidden:
        check = CheckResult(label, label, verdict)
        if verdict != "passed":
            check.detail = f"{turn.failure_message}\n{detail}".strip()
            check.printed = reply.printed
        yield check


def _note(run: Ran) -> str:
    """In the judge's own words, unless the process had seen nothing hidden."""
    step, reply = run.turn.step, run.reply
    if run.public and run.public.verdict == reply.verdict and not run.turn.hidden:
        return f"{step.label} stopped: {headline(run.public.detail)}"
    known = isinstance(getattr(builtins, reply.error, None), type) and reply.verdict != "timeout"
    return f"{step.label} stopped: {reply.error if known else reply.verdict.replace('_', ' ')}"
