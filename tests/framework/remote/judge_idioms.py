"""Run by idiom_table.py. It judges as `grade` does, but carries on after a test is refused."""

import json
import sys
from pathlib import Path

from autograder.checks.runner import CheckRunner
from autograder.checks.spec import spec_of
from autograder.checks.suite import collect
from autograder.course.layout import Course
from autograder.errors import AutograderError
from autograder.loading.loader import load
from autograder.remote.launch import load_server
from autograder.sandbox.client import Sandbox


def judge(folder, cases):
    spec = spec_of(Course(folder / "course").assignment("work"))
    verdicts = {}
    with Sandbox(spec.setup, load_server) as sandbox, collect(spec, sandbox.folder) as collected:
        checks = {check.id.partition("::test_")[2]: check for check in collected}
        runner = CheckRunner(spec, sandbox)
        with runner.reference_as_student() as process:
            for name, check in checks.items():
                try:
                    runner.set_baseline(check, process)
                except AutograderError as error:
                    verdicts[f"{name} right"] = "refused", str(error)
        for work in dict.fromkeys(work for _, work in cases):
            files = {"work.py": (folder / "plain" / f"{work}.py").read_bytes()}
            with runner.process(load(files, spec.outline).program) as process:
                for name in (name for name, its_work in cases if its_work == work):
                    if checks[name].id in runner.baselines:
                        outcome = runner.run_check(checks[name], process)
                        verdicts[f"{name} {work}"] = outcome.verdict, outcome.detail
        runner.reference.close()
    (folder / "verdicts.json").write_text(json.dumps(verdicts), encoding="utf-8")


if __name__ == "__main__":
    judge(Path.cwd(), json.loads(sys.argv[1]))
