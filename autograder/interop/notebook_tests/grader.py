"""Grades submissions to an imported assignment. Scores are kept here, and tests sent when due."""

import dataclasses
import hashlib
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from autograder.checks.spec import GradingSpec
from autograder.course.layout import ungraded
from autograder.errors import AutograderError, unknown
from autograder.files.submission import Files
from autograder.grading.holds import PRYING
from autograder.interop.notebook_tests import misplaced, plan, scores
from autograder.interop.notebook_tests.align import Pair, align
from autograder.interop.notebook_tests.author_names import AuthorScope, scopes_of
from autograder.interop.notebook_tests.choose_notebook import (
    ChosenWork,
    Work,
    choose,
    is_for_another_assignment,
)
from autograder.interop.notebook_tests.confirm import Baselines, ConfirmingRun
from autograder.interop.notebook_tests.holds import Doubts, merged
from autograder.interop.notebook_tests.messages import CellStep
from autograder.interop.notebook_tests.notebook_process import Launch, NotebookProcess
from autograder.interop.notebook_tests.shared_run import Ran, explain, run_shared
from autograder.interop.notebook_tests.suite import HELD_BACK, SUITE_FILE, every_file, read_suite
from autograder.interop.notebook_tests.unsolved import looks_inside
from autograder.interop.notebook_tests.written_answers import (
    Answers,
    nbgrader_answers,
    otter_answers,
)
from autograder.loading.imports import imports_of
from autograder.loading.program import ModuleCode, Program
from autograder.result import Hold, Question, Result, max_total, total
from autograder.sandbox.client import Sandbox

DEFAULT_SECONDS = 30
_MAX_NOTES = 12
_IN_NBGRADER = "__import__('os').environ['NBGRADER_EXECUTION'] = 'autograde'"


@dataclass
class NotebookRun:
    """The shared run of one notebook."""

    launch: Launch
    runs: list[Ran]
    work: Work
    pairs: list[Pair]  # nbgrader's


@dataclass
class Solution:
    """What the author's own notebooks show. It is empty if there are none."""

    notebooks: list[NotebookRun] = field(default_factory=list)
    scopes: dict[str, AuthorScope] = field(default_factory=dict)
    baselines: Baselines = field(default_factory=dict)


@contextmanager
def open_imported_grader(spec: GradingSpec, sandbox: Sandbox) -> Iterator["ImportedGrader"]:
    yield ImportedGrader(spec, sandbox)


def _read(folder: Path) -> Files:
    return {name: path.read_bytes() for name, path in every_file(folder).items()}


class ImportedGrader:
    """What a judge holds for one imported assignment."""

    def __init__(self, spec: GradingSpec, sandbox: Sandbox) -> None:
        self.spec, self.sandbox = spec, sandbox
        self.suite = suite = read_suite(Path(spec.hidden_dir))
        self.cases = {name: list(plan.case_turns(name, f)) for name, f in suite.checks.items()}
        self.held_back = _read(Path(spec.hidden_dir, HELD_BACK))
        public = every_file(Path(spec.public_dir))
        self.given = list(public)
        # The sandbox leaves out test_*.py and dot files, which the other tools hand out.
        self.also_given = {
            n: p.read_bytes() for n, p in public.items() if n not in spec.setup.given
        }
        perhaps_given = () if suite.notebooks or suite.handout else self.held_back
        self.doubts = Doubts(spec.root, spec.outline.module, perhaps_given)
        cells = [cell for cells in suite.notebooks.values() for cell in cells]
        tested = {cell.question for cell in cells if cell.kind == "test"}
        tested |= {file.question for file in suite.checks.values()}
        for name, question in spec.questions.items():
            if question.marked_by == "tests" and name not in tested:
                problem = unknown("question", name, sorted(tested))
                raise AutograderError(f"{Path(spec.hidden_dir, SUITE_FILE)}: {problem}")

    def prepare(self) -> None:
        """Run the author's solution now, which would otherwise wait for the first submission."""
        _ = self.solution

    def grade(self, student: str, files: Files) -> Result:
        choice = self._choose(files)
        try:
            choice.require_work(self.suite)
        except AutograderError as error:
            result = ungraded(self.spec.questions, student, "unreadable", str(error))
        else:
            notebooks = self._run_notebooks(choice, files)
            for notebook in notebooks:
                with self._confirming(notebook, self.solution.scopes) as confirming:
                    confirming.of_student(self.solution.baselines)
            result = self._result(student, choice, notebooks)
        result.holds = merged(result.holds + list(_holds_for_files(choice, result.questions)))
        result.isolation, result.shared_process = self.sandbox.isolation, True
        return result

    @cached_property
    def solution(self) -> Solution:
        files = _read(Path(self.spec.root, "solutions", self.spec.outline.module))
        solution = Solution(self._run_notebooks(self._choose(files), files))
        cells = [cell for cells in self.suite.notebooks.values() for cell in cells]
        code = [cell.released for cell in cells + self.suite.handout if not cell.prose]
        handout = [plan.cell_turn("own", "handout", text) for text in code]
        released = {statement.text for turn in handout for statement in turn.statements}
        if not solution.notebooks:
            cases = [turn for turns in self.cases.values() for turn in turns]
            solution.scopes = scopes_of(handout + cases, released)
        for notebook in solution.notebooks:
            solution.scopes |= scopes_of([run.turn for run in notebook.runs], released)
            with self._confirming(notebook, solution.scopes) as confirming:
                solution.baselines |= confirming.of_solution()
        return solution

    def unconfirmable(self) -> list[str]:
        """The labels of the tests whose passes rest, wholly or in part, on the shared run."""
        tests = [run.turn for n in self.solution.notebooks for run in n.runs if run.turn.question]
        tests += [turn for turns in self.cases.values() for turn in turns]
        baselines, labels = self.solution.baselines, {}
        for test in tests:
            if test.key in baselines:
                needed = baselines[test.key]
                is_in_doubt = needed is None or bool(needed.may_fail)
            else:
                is_in_doubt = looks_inside(test, [*self.given, *self.held_back])
            if is_in_doubt:
                labels[test.key] = test.step.label
        return list(labels.values())

    def _choose(self, files: Files) -> ChosenWork:
        return choose(files, self.suite, self.given, self.spec.outline.encodings)

    def _confirming(self, notebook: NotebookRun, scopes: dict[str, AuthorScope]) -> ConfirmingRun:
        test_files = self.also_given | self.held_back
        return ConfirmingRun(notebook.launch, notebook.runs, scopes, test_files)

    def _run_notebooks(self, choice: ChosenWork, files: Files) -> list[NotebookRun]:
        """In order of name, each finding the files that the earlier ones wrote, as in nbgrader."""
        notebooks, names = [], sorted(choice.notebooks)
        written: Files = {}
        written_in_public: Files = {}  # by runs that saw no hidden test
        for name in names:
            work, is_last = choice.notebooks[name].work, name == names[-1]
            if self.suite.notebooks:
                pairs = align(self.suite.notebooks[name], work.cells)
                turns = list(plan.nbgrader_turns(work, pairs))
            else:
                pairs, turns = [], list(plan.otter_turns(work, self.suite))
            launch = self._launch(work, turns, files, written)
            with NotebookProcess(launch) as process:
                runs = run_shared(process, turns, self.cases, self.held_back, clean=not written)
                if not is_last:
                    written = written | process.written_files()
            in_public = dataclasses.replace(launch, opening=self._opening(written_in_public))
            with NotebookProcess(in_public) as process:
                passes_files_on = bool(written) and not is_last
                explain(process, runs, to_the_end=passes_files_on)
                if passes_files_on:
                    written_in_public = written_in_public | process.written_files()
            notebooks.append(NotebookRun(launch, runs, work, pairs))
        return notebooks

    def _launch(self, work: Work, turns: list[plan.Turn], files: Files, written: Files) -> Launch:
        spec, folder = self.spec, posixpath.join(posixpath.dirname(work.name), "")
        own = {name.removeprefix(folder): data for name, data in files.items()}
        own = {name: data for name, data in own.items() if name not in self.held_back}
        modules = [name for name in own if name.endswith(".py") and name not in self.given]
        sources = {name: own[name].decode("utf-8", "replace") for name in modules}
        if work.file.notebook is None:
            sources[work.name] = work.file.code
        program = Program(
            spec.outline.module,
            work.name,
            ModuleCode([]),
            is_notebook=True,
            has_shell=True,
            needs_shell=any("get_ipython" in turn.reads for turn in turns),
            sources=sources,
            files=own | self.also_given,
            imports=sorted(imports_of("\n".join([work.file.code, *sources.values()]))),
        )
        seed = int.from_bytes(hashlib.sha256(f"cells {spec.seed}".encode()).digest()[:7])
        seconds = spec.limits.cpu_seconds or DEFAULT_SECONDS
        return Launch(self.sandbox, program, self._opening(written), seed, seconds)

    def _opening(self, written: Files) -> CellStep:
        prelude = _IN_NBGRADER if self.suite.notebooks else ""
        return CellStep("own", "opening", "", prelude=prelude, files=written, keeps_files=True)

    def _result(self, student: str, choice: ChosenWork, notebooks: list[NotebookRun]) -> Result:
        suite, notes = self.suite, list(choice.unreadable)
        answers: Answers = {}
        for name in sorted(suite.notebooks.keys() - choice.notebooks.keys()):
            notes.append(f"{name} was not handed in.")
            answers |= {cell.question: None for cell in suite.notebooks[name]}
        runs: list[Ran] = []
        holds: list[Hold] = []
        for name, notebook in zip(sorted(choice.notebooks), notebooks, strict=True):
            work, pairs = notebook.work, notebook.pairs
            if not suite.notebooks:
                answers |= otter_answers(work, suite.handout)
                holds += misplaced.in_otter(work, suite.handout, notebook.runs)
            elif work.file.notebook:
                cells = suite.notebooks[name]
                answers |= nbgrader_answers(pairs, cells)
                holds += misplaced.in_nbgrader(work, pairs, cells, notebook.runs)
            runs += notebook.runs
            notes += scores.notes_of(notebook.runs)
            holds += self.doubts.of(notebook.runs)
        questions = scores.questions_of(self.spec.questions, suite, runs, answers)
        notes = notes[:_MAX_NOTES]
        if suite.score_threshold is not None:
            notes.append(scores.apply_threshold(questions, suite.score_threshold))
        result = Result(
            student, "graded", total(questions), max_total(questions), questions, notes=notes
        )
        result.file = ", ".join(chosen.work.name for chosen in choice.notebooks.values())
        result.flags = list(dict.fromkeys(self._flags(choice, runs)))[:_MAX_NOTES]
        at_stake = {q.name for q in questions if q.max_score and not q.marked_by_staff}
        result.holds = [hold for hold in holds if at_stake.intersection(hold.questions)]
        return result

    def _flags(self, choice: ChosenWork, runs: list[Ran]) -> Iterator[str]:
        yield from choice.unreadable
        for chosen in choice.notebooks.values():
            work = chosen.work
            yield from (f"{work.name} was graded, not {rival}." for rival in chosen.rivals)
            if is_for_another_assignment(work, self.suite):
                yield f"{work.name} says that it is for {work.assignment_name[:80]!r}."
        for run in runs:
            if self.doubts.pried(run.reply):
                yield PRYING
            if run.turn.question and (run.reply.value or 0) > run.turn.points:
                yield f"{run.turn.question} ended with more than its points, and got its points."


def _holds_for_files(choice: ChosenWork, questions: list[Question]) -> Iterator[Hold]:
    """Where points were lost, another file or a lost cell may have held the answer."""
    lost = [q.name for q in questions if q.score is not None and q.score < q.max_score]
    if not lost:
        return
    for name in choice.damaged:
        reason = f"{name} is damaged, so some of its cells could not be read."
        yield Hold("damaged_file", reason, lost)
    for chosen in choice.notebooks.values():
        for rival in chosen.rivals:
            yield Hold("two_files", f"{chosen.work.name} and {rival} hold different answers.", lost)
