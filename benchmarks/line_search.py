"""How many real beginners' wrong programs get a line to look at, and at what cost.

    python benchmarks/line_search.py DATA [--each 60] [--skip 0]

DATA is the unpacked data.zip of github.com/githubhuyang/refactory (Hu, Ahmed, Mechtaev, Leong and
Roychoudhury, ASE 2019): five exercises, with fixed inputs, and the programs that students wrote.
Each exercise becomes an assignment of one question, tested with a plain `assert`.
"""

import argparse
import random
import re
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from autograder import Course, Judges


def make_course(data: Path, root: Path) -> Course:
    settings = "seed: any\nassignments:\n"
    for exercise in sorted(data.glob("question_*")):
        name = exercise.name
        settings += f"  {name}: {{questions: {{all: 1}}, limits: {{cpu_seconds: 0.3}}}}\n"
        reference = (exercise / "code/reference/reference.py").read_text()
        suite = f"import pytest\n{given(exercise)}\npytestmark = pytest.mark.question('all')\n"
        for number, path in enumerate(sorted(exercise.glob("ans/input_*"))):
            expected = path.with_name(path.name.replace("input", "output")).read_text().strip()
            call = re.sub(r"^\w+", r"student.\g<0>", path.read_text().strip())
            suite += f"def test_{number}(student):\n    assert {call} == {expected}\n"
        for path, text in (
            (root / "solutions" / name / f"{name}.py", reference),
            (root / "tests/hidden" / name / f"test_{name}.py", suite),
        ):
            path.parent.mkdir(parents=True)
            path.write_text(text)
    (root / "grading.yml").write_text(settings)
    return Course(root)


def given(exercise: Path) -> str:
    path = exercise / "code/global.py"
    return path.read_text() if path.exists() else ""


def cpu_seconds() -> float:
    """Of the judges and their sandboxes, with the children that have ended."""
    time.sleep(0.03)  # a child that has just ended counts once its parent has waited for it
    seconds = 0.0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:4])
    return seconds


def measure(course: Course, exercise: Path, programs: list[Path], verbose: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    with Judges(course.assignment(exercise.name), jobs=1) as judges:
        for path in programs:
            files = {f"{exercise.name}.py": f"{path.read_text()}\n{given(exercise)}".encode()}
            result = judges.submit(path.stem, files).result()
            if result.score == result.max_score:
                continue
            if result.search_due:
                before = cpu_seconds()
                result = judges.search(files, result).result()
                counts["searched"] += 1
                counts["search ms"] += round(1000 * (cpu_seconds() - before))
            question = result.questions[0]
            counts["wrong"] += 1
            counts["with a line"] += bool(question.look_at)
            counts["raised"] += bool(question.raised)
            counts["diagnosed"] += bool(question.diagnosis)
            if verbose:
                print(path, question.mistake, [line.line for line in question.look_at])
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--each", type=int, default=60, help="programs for each exercise")
    parser.add_argument("--skip", type=int, default=0, help="start this far into the sample")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        course = make_course(options.data, Path(folder))
        for exercise in sorted(options.data.glob("question_*")):
            programs = sorted(exercise.glob("code/wrong/*.py"))
            random.Random(0).shuffle(programs)
            chosen = programs[options.skip : options.skip + options.each]
            counts = measure(course, exercise, chosen, options.verbose)
            print(exercise.name, dict(counts))
            total += counts
    print(f"{total['with a line']} of {total['wrong']} get a line, {total['raised']} by raising.")
    print(f"A search takes {total['search ms'] / total['searched']:.0f} ms of CPU on average.")


if __name__ == "__main__":
    main()
