"""Do real nbgrader and otter give our bundles the scores that `autograder grade` gives?

    python benchmarks/agreement.py [ASSIGNMENT ...] [--every N] [--course DIR]

For each assignment, the stub, the reference and every alternative and mistake (or every Nth) is
typed into the notebook that the tool released, and graded by that tool. Exits 1 on any difference.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from autograder import Course
from autograder.course.solution import is_package

sys.path.append(str(Path(__file__).parents[1] / "tests" / "framework"))

from bundling import by_nbgrader, by_otter, by_us, submissions_of
from support import ROOT


def copy_of(course: Path, folder: Path) -> Path:
    """So that grading leaves no gradebook in the original."""
    for name in ("assignments", "solutions", "tests/hidden"):
        shutil.copytree(course / name, folder / name)
    shutil.copy(course / "grading.yml", folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--course", type=Path, default=ROOT)
    parser.add_argument("--every", type=int, default=1)
    options, differences = parser.parse_args(), 0
    assignments = Course(options.course).assignments
    for name in options.names or [each.name for each in assignments if not is_package(each)]:
        with tempfile.TemporaryDirectory() as scratch:
            course = copy_of(options.course, Path(scratch, "course"))
            work = submissions_of(course, name, options.every)
            ours = by_us(course, name, work)
            for tool, grade in (("nbgrader", by_nbgrader), ("otter", by_otter)):
                theirs = grade(course, name, work, Path(scratch, tool))
                wrong = [
                    f"  {who}, {question}: {score} here, {theirs[who][question]} there"
                    for who in work
                    for question, score in ours[who].items()
                    if abs(theirs[who][question] - score) > 1e-4  # we round down to four places
                ]
                summary = f"{name}, {tool}: {len(work)} submissions, {len(wrong)} differences"
                print(summary, *wrong, sep="\n", flush=True)
                differences += len(wrong)
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
