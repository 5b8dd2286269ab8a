"""Where one submission's CPU time goes: in the judge, the fork server and the child."""

import argparse
import os
import tempfile
from pathlib import Path

import common
import psutil
import stacks

from autograder import Course, Judges

WARM_UP = 30  # submissions, in which the known mistakes are learnt


def cpu_seconds() -> dict[str, float]:
    [judge] = psutil.Process().children()
    [server] = judge.children()
    of_judge, of_server = judge.cpu_times(), server.cpu_times()
    return {
        "The judge": of_judge.user + of_judge.system,
        "The fork server": of_server.user + of_server.system,
        "The child, in Python and libraries": of_server.children_user,
        "The child, in the kernel": of_server.children_system,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="ridge", choices=["ridge", *stacks.FAULTS])
    parser.add_argument("--submissions", type=int, default=300)
    options = parser.parse_args()
    name, count = options.name, options.submissions
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        course, folder = common.fresh_course(Path(scratch, "course")), Path(scratch, "class")
        if name == "ridge":
            common.write_class(folder, WARM_UP + count)
        else:
            stacks.write_class(folder, name, WARM_UP + count)
        work = [(None, path.stem, {path.name: path.read_bytes()}) for path in folder.iterdir()]
        with Judges(Course(course).assignment(name), jobs=1) as judges:
            list(judges.grade(work[:WARM_UP]))
            before = cpu_seconds()
            list(judges.grade(work[WARM_UP:]))
            after = cpu_seconds()
    for part, seconds in after.items():
        print(f"| {part} | {1000 * (seconds - before[part]) / count:.1f} |")


if __name__ == "__main__":
    main()
