"""CPU time on an imported numpy assignment, beside the tool that it was written for.

Each pair grades the same distinct notebooks, and must agree on every score. Ours confirms each pass.
"""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path

from common import BIN, grade, measure, read_scores

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "framework"))

from interop import import_sample as sample

# Otter's fastest route: its API, in one process.
OTTER_API = """
import json, pathlib, sys
from otter.api import grade_submission
files = map(pathlib.Path, sys.argv[1:])
scores = {f.stem: grade_submission(str(f), "autograder.zip", quiet=True).total for f in files}
pathlib.Path("scores.json").write_text(json.dumps(scores))
"""


def bodies(number):
    """No two students' functions are the same, and every second student has a fault or two."""
    faulty = random.Random(number).choices(list(sample.BODIES), k=2 * (number % 2))
    return {
        name: f"y{number} = {body}\n    return y{number}{' + 1' * (name in faulty)}"
        for name, body in sample.BODIES.items()
    }


def nbgrader(folder, count, peers, cores):
    sample.nbgrader_course(folder)
    for number in range(count):
        cells = sample.nbgrader_cells(bodies(number))
        for tree in ["class/submitted"] + ["submitted"] * (number < peers):
            sample.save(folder / f"{tree}/s{number:03}/arrays/arrays.ipynb", cells)
    measure([[BIN / "autograder", "import", "nbgrader", ".", "--course", "course"]], folder, cores)
    measure([[BIN / "nbgrader", "generate_assignment", "arrays"]], folder, cores)
    cost = measure([[BIN / "nbgrader", "autograde", "arrays"]], folder, cores)
    measure([[BIN / "nbgrader", "export"]], folder, cores)
    return cost, read_scores(folder / "grades.csv", "student_id")


def otter(folder, count, peers, cores):
    bundle = sample.otter_bundle(folder / "autograder.zip")
    marks = {"assignment_name": "arrays"}
    files = [
        sample.save(folder / f"class/s{n:03}.ipynb", sample.otter_cells(bodies(n)), otter=marks)
        for n in range(count)
    ]
    command = [BIN / "autograder", "import", "otter", bundle, "--name", "arrays"]
    measure([[*command, "--course", "course"]], folder, cores)
    cost = measure([[sys.executable, "-c", OTTER_API, *files[:peers]]], folder, cores)
    return cost, json.loads((folder / "scores.json").read_text(encoding="utf-8"))


def _students(out):
    return json.loads((out / "results.json").read_bytes())["students"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=100)
    parser.add_argument("--peers", type=int, default=100, help="how many the real tool grades")
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    count, peers = options.submissions, min(options.peers, options.submissions)
    print("| Tool | Its CPU ms each | Ours | Share | Students who lose points |")
    print("|---|--:|--:|--:|--:|")
    for tool in (nbgrader, otter):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            theirs, expected = tool(folder, count, peers, options.cores)
            ours = grade(folder / "course", folder / "class", options.cores, "arrays")
            scores = read_scores(folder / "course/out/grades.csv")
            held = [s for s in _students(folder / "course/out") if s["held"]]
        if held:
            raise SystemExit(f"{held[0]['student']} is held: {held[0]['held']}")
        if len(expected) != peers or not expected.items() <= scores.items():
            raise SystemExit(f"{tool.__name__} disagrees: {expected.items() - scores.items()}")
        their_ms, our_ms = 1000 * theirs.cpu / peers, 1000 * ours.cpu / count
        figures = f"{their_ms:.0f} | {our_ms:.1f} | {our_ms / their_ms:.3f}"
        print(
            f"| {tool.__name__} | {figures} | {sum(s < 40 for s in scores.values())} |", flush=True
        )


if __name__ == "__main__":
    main()
