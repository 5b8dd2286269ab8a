"""Shared by the benchmarks: a class of distinct submissions, and measuring a whole process tree."""

import csv
import ctypes
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import nbformat
import psutil

COURSE = Path(__file__).with_name("course")
REFERENCE = (COURSE / "solutions/ridge/ridge.py").read_text(encoding="utf-8")
BIN = Path(sys.executable).parent
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
ENVIRONMENT |= {"OPENBLAS_NUM_THREADS": "1", "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}

_SET_CHILD_SUBREAPER = 36  # a process whose parent ends becomes this one's child

FAULTS = [  # the first six are known mistakes, and the rest are not
    ("2 * self.l2", "self.l2"),
    ("np.abs(self.weights)", "self.weights"),
    ("> ratio", "< ratio"),
    ("x * (1 - ratio)", "x"),
    ("share * len(X)", "0.5 * len(X)"),
    ("** 2) / 2", "** 2)"),
    ("[0.0] +", "[1.0] +"),
    ("X[order[cut:]]", "X[order[cut + 1 :]]"),
    ("data_gradient + self.gradient()", "data_gradient"),
    ("theta[0] + X", "X"),
]
METHODS = [  # other correct ways, most of which round or draw differently
    ("(self.weights**2).sum()", "np.linalg.norm(self.weights) ** 2", "np.vdot(self.weights, self.weights)"),
    ("2 * self.l2 * self.weights", "2 * (self.l2 * self.weights)", "self.weights / (0.5 / self.l2)"),
    ("rate * (data_gradient + self.gradient())", "rate * data_gradient - rate * self.gradient()"),
    ("np.random.rand(*x.shape)", "np.random.default_rng().random(x.shape)", "1 - np.random.random(x.shape)"),
    ("x * (1 - ratio)", "x - ratio * x"),
    ("np.random.default_rng(seed)", "np.random.RandomState(seed)", "np.random.default_rng(seed + 1)"),
    ("np.linalg.solve(design.T @ design + penalty, design.T @ y)",
     "np.linalg.inv(design.T @ design + penalty) @ design.T @ y",
     "np.linalg.pinv(design.T @ design + penalty) @ (design.T @ y)"),
    ("theta[0] + X @ theta[1:]", "np.c_[np.ones(len(X)), X] @ theta", "theta[0] + (X * theta[1:]).sum(1)"),
]  # fmt: skip


EXPERIMENTS = """
import matplotlib.pyplot as plt

X = np.random.default_rng(0).normal(size=(200, 5))
y = X @ np.arange(5) + np.random.default_rng(1).normal(size=200)
errors = [error(fit(X, y, lam), X, y) for lam in np.logspace(-2, 3, 30)]
plt.semilogx(np.logspace(-2, 3, 30), errors)
plt.xlabel("lambda")
plt.show()


model, sizes = Penalty(np.ones(5), 0.01, 0.1), []
for epoch in range(500):
    model.step(X.T @ (X @ model.weights - y) / 200, 0.05)
    sizes.append(model.value())
figure, axes = plt.subplots(1, 2)
axes[0].plot(sizes)
axes[1].hist(dropout(y, 0.3, True))
plt.show()
"""


def submission(number: int) -> str:
    """Every second one has a fault, and no two return the same last digits."""
    choose = random.Random(number).choice
    source = REFERENCE.replace(*choose(FAULTS)) if number % 2 else REFERENCE
    for methods in METHODS:
        source = source.replace(methods[0], choose(methods))
    nudge = repr(1 + (number + 1) * 1e-15)
    source = re.sub(
        r"(?m)(return|self.weights =) (?!X\[|self.weights$)(.*)", rf"\1 {nudge} * (\2)", source
    )
    source = source.replace("(seed", f"({number} + seed")
    for name in ("order", "design", "cut", "penalty"):
        source = source.replace(name, f"{name}_{number}")
    return f"{source}\n\nprint(split(np.arange({number + 5}), 0.5, {number}))\n"


def as_notebook(source: str) -> nbformat.NotebookNode:
    cells = [nbformat.v4.new_code_cell(part) for part in source.split("\n\n\n")]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def write_class(folder: Path, count: int, notebooks: bool = False, more: str = "") -> Path:
    folder.mkdir(parents=True)
    for number in range(count):
        if notebooks:
            nbformat.write(as_notebook(submission(number) + more), folder / f"s{number:05}.ipynb")
        else:
            (folder / f"s{number:05}.py").write_text(submission(number), encoding="utf-8")
    return folder


def fresh_course(folder: Path) -> Path:
    return shutil.copytree(COURSE, folder, ignore=shutil.ignore_patterns("gradebook.db", ".*"))


def read_scores(path: Path, key: str = "student") -> dict[str, float]:
    with path.open(encoding="utf-8") as file:
        return {row[key]: float(row["score"]) for row in csv.DictReader(file)}


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float  # the peak of the process tree, with shared pages shared out (PSS)


def measure(commands: list[list[object]], cwd: Path, cores: int, check: bool = True) -> Cost:
    """Run the commands, `cores` at a time, with every process held to that many processors."""
    everywhere = os.sched_getaffinity(0)

    def run(command: list[object]) -> None:
        os.sched_setaffinity(0, sorted(everywhere)[:cores])  # this thread, and so its children
        words = list(map(str, command))
        done = subprocess.run(words, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
        if check and done.returncode:
            raise SystemExit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")

    def timed(pool: ThreadPoolExecutor) -> float:
        list(pool.map(run, commands))
        return time.perf_counter()

    os.sync()
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1)
    before, peak = resource.getrusage(resource.RUSAGE_CHILDREN), 0
    with ThreadPoolExecutor(cores) as pool, ThreadPoolExecutor(1) as clock:
        started, pause = time.perf_counter(), 0.05
        finished = clock.submit(timed, pool)
        while wait([finished], pause).not_done:
            pause = min(1.5 * pause, 3)
            peak = max(peak, sum(map(_memory, psutil.Process().children(recursive=True))))
    _wait_for_orphans()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(finished.result() - started, cpu, peak / 2**20)


def _wait_for_orphans() -> None:
    """A process's CPU time is counted only once it has been waited for."""
    with suppress(ChildProcessError):
        while True:
            os.wait()


def _memory(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss
    except psutil.Error:
        return 0


def grade(
    course: Path, submissions: Path, cores: int, name: str = "ridge", search: bool = False
) -> Cost:
    command = [BIN / "autograder", "grade", name, submissions, "--out", course / "out"]
    if not search:
        command.append("--no-search")
    return measure([command], course, cores)


def plain_pytest(
    course: Path, name: str, files: list[Path], cores: int
) -> tuple[Cost, dict[str, float]]:
    """A pytest process for each file, with no sandbox, and the scores that they give."""
    shutil.copy(Path(__file__).with_name("no_sandbox.py"), course)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no_sandbox", "-p", "no:cacheprovider"]
    command += ["--disable-plugin-autoload", f"--reference=solutions/{name}/{name}.py"]
    commands = [[*command, f"--file={file}", f"tests/hidden/{name}"] for file in files]
    cost = measure(commands, course, cores, check=False)
    return cost, {file.stem: float(file.with_suffix(".score").read_text()) for file in files}
