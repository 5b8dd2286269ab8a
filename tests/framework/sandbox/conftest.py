import pytest

from autograder.course.outline import Outline
from autograder.loading.loader import load
from autograder.remote.client import connect
from autograder.remote.student_process import StudentProcess


@pytest.fixture
def start():
    """start(sandbox, code, files) gives the module of a program that defines `f`."""
    processes = []

    def start(sandbox, code, files=None, seconds=60):
        outline = Outline("a", {"f": []}, encodings=["utf_8"])
        program = load({"a.py": code.encode(), **(files or {})}, outline).program
        processes.append(process := StudentProcess(sandbox, program, 1, 60))
        child = process.child()
        assert not process.failures
        child.allow(seconds)
        return connect(child, process.callables)

    start.processes = processes
    yield start
    for process in processes:
        process.close()
