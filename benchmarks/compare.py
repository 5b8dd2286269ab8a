"""Grades one 40-check assignment with us and with each peer, and checks that the scores agree.

The peers cost the same for each submission, so they get the first few of the same class.
"""

import argparse
import json
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import nbformat
from common import (
    BIN,
    COURSE,
    EXPERIMENTS,
    Cost,
    as_notebook,
    fresh_course,
    grade,
    measure,
    plain_pytest,
    read_scores,
    submission,
    write_class,
)

Run = tuple[Cost, dict[str, float]]
CHECKS = range(40)
SUPPORT = [
    Path(__file__).with_name("direct.py"),
    COURSE / "solutions/ridge/ridge.py",
    COURSE / "tests/hidden/ridge/test_ridge.py",
]
OTTER_API = """
import json, sys
from otter.api import grade_submission
for path in sys.argv[1:]:
    total = grade_submission(path, "autograder.zip", quiet=True).total
    json.dump({"tests": [{"score": total}]}, open(path[:-6] + "/results.json", "w"))
"""


def with_support(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for path in SUPPORT:
        shutil.copy(path, folder)
    return folder


def ours(folder: Path, count: int, cores: int, search: bool = False, **kind: object) -> Run:
    course = fresh_course(folder / "course")
    cost = grade(course, write_class(folder / "class", count, **kind), cores, search=search)
    return cost, read_scores(course / "out/grades.csv")


def floor(folder: Path, count: int, cores: int) -> Run:
    write_class(with_support(folder) / "class", count)
    cost = measure([[sys.executable, "direct.py", "class", "scores.csv"]], folder, 1)
    cost.wall /= cores  # as if it were shared out perfectly
    return cost, read_scores(folder / "scores.csv")


def pytest_each(folder: Path, count: int, cores: int) -> Run:
    files = sorted(write_class(folder / "class", count).iterdir())
    return plain_pytest(fresh_course(folder / "course"), "ridge", files, cores)


def nbgrader(folder: Path, count: int, cores: int, more: str = "") -> Run:
    def cell(source: str, name: str, test: bool) -> nbformat.NotebookNode:
        marks = {"grade": test, "solution": not test, "locked": test, "schema_version": 3}
        marks |= {"grade_id": name} | ({"points": 1} if test else {})
        return nbformat.v4.new_code_cell(source, metadata={"nbgrader": marks})

    notebook = as_notebook("import direct")
    notebook.cells.append(cell("### BEGIN SOLUTION\n### END SOLUTION", "answer", False))
    notebook.cells += [cell(f"direct.check({n}, globals())", f"check{n}", True) for n in CHECKS]
    courses = [folder / str(core) for core in range(cores)]  # it grades one student at a time
    for core, course in enumerate(courses):
        nbformat.write(notebook, with_support(course / "source/ridge") / "ridge.ipynb")
        settings = "c = get_config()\nc.CourseDirectory.course_id = 'benchmark'\n"
        (course / "nbgrader_config.py").write_text(settings)
        measure([[BIN / "nbgrader", "generate_assignment", "ridge"]], course, 1)
        released = nbformat.read(course / "release/ridge/ridge.ipynb", 4)
        for number in range(core, count, cores):
            released.cells[1].source = submission(number) + more
            (target := course / f"submitted/s{number:05}/ridge").mkdir(parents=True)
            nbformat.write(released, target / "ridge.ipynb")
    cost = measure(
        [["env", "-C", c, "nbgrader", "autograde", "ridge"] for c in courses], folder, cores
    )
    scores = {}
    for course in courses:
        measure([[BIN / "nbgrader", "export"]], course, 1)
        scores |= read_scores(course / "grades.csv", "student_id")
    return cost, scores


def otter(folder: Path, count: int, cores: int, api: bool = False) -> Run:
    files = sorted(write_class(folder / "class", count, notebooks=True).iterdir())
    with zipfile.ZipFile(folder / "autograder.zip", "w") as bundle:
        bundle.writestr("otter_config.json", "{}")
        for path in SUPPORT:
            bundle.write(path, f"files/{path.name}")
        head = "from otter.test_files import test_case\nOK_FORMAT = False\nname = 'ridge'\n"
        case = "@test_case(points=1)\ndef test_{0}(env):\n    import direct\n    direct.check({0}, env)\n"
        bundle.writestr("tests/ridge.py", head + "".join(map(case.format, CHECKS)))
    for file in files:
        file.with_suffix("").mkdir()
    commands: list[list[object]] = [
        [BIN / "otter", "run", "-a", "autograder.zip", "-o", f.with_suffix(""), f] for f in files
    ]
    if api:
        commands = [[sys.executable, "-c", OTTER_API, *files[n::cores]] for n in range(cores)]
    cost = measure(commands, folder, cores)
    reports = {f.stem: json.loads((f.with_suffix("") / "results.json").read_text()) for f in files}
    return cost, {s: sum(test.get("score", 0) for test in r["tests"]) for s, r in reports.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=500)
    parser.add_argument("--pytest", type=int, default=200, help="submissions for plain pytest")
    parser.add_argument("--peers", type=int, default=20, help="for nbgrader and otter; 0 skips")
    parser.add_argument("--cores", type=int, default=1, help="for every tool alike")
    options = parser.parse_args()
    count, peers = options.submissions, min(options.peers, options.submissions)
    more, few = f"\n\n{EXPERIMENTS}", min(count, 5 * peers)
    tools: dict[str, tuple[Callable[[Path, int, int], Run], int]] = {
        "autograder, scripts": (ours, count),
        "autograder, notebooks": (partial(ours, notebooks=True), count),
        "autograder, scripts, with the search": (partial(ours, search=True), count),
        "floor: direct calls": (floor, count),
        "a pytest process each": (pytest_each, min(options.pytest, count)),
        "nbgrader autograde": (nbgrader, peers),
        "otter run": (otter, peers),
        "otter's API": (partial(otter, api=True), peers),
        "autograder, notebooks with experiments": (partial(ours, notebooks=True, more=more), few),
        "nbgrader, notebooks with experiments": (partial(nbgrader, more=more), peers),
    }
    print("| Tool | Submissions | Wall ms each | ratio | CPU ms each | ratio | Peak MB | ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    first: tuple[list[float], dict[str, float]] | None = None
    for name, (tool, size) in tools.items():
        if size:
            with tempfile.TemporaryDirectory() as folder:
                cost, scores = tool(Path(folder), size, options.cores)
            figures = [1000 * cost.wall / size, 1000 * cost.cpu / size, cost.megabytes]
            first = first or (figures, scores)
            if len(scores) != size or not scores.items() <= first[1].items():
                raise SystemExit(f"{name} disagrees: {scores.items() - first[1].items()}")
            cells = (f"{x:.1f} | {x / y:.2f}" for x, y in zip(figures, first[0], strict=True))
            print(f"| {name} | {size} | {' | '.join(cells)} |", flush=True)
    assert first
    print(f"\nAll scores agree. {sum(s < 40 for s in first[1].values())} of {count} lose points.")


if __name__ == "__main__":
    main()
