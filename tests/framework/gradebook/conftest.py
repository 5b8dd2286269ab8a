import os
import shutil
import subprocess
import tempfile
import uuid
from datetime import datetime
from pathlib import Path

import pytest
from support import write

from autograder.course.layout import Course
from autograder.files.submission import Submission
from autograder.gradebook import attempts, grades, grading_queue, staff_decisions
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Mark
from autograder.result import Hold, Question, Result


@pytest.fixture(autouse=True)
def no_database_of_the_developer(monkeypatch):
    monkeypatch.delenv("AUTOGRADER_DATABASE", raising=False)


@pytest.fixture(scope="session")
def postgres_server():
    """A real server of our own, on a socket in a private folder."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    initdb = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *debian]))
    if not initdb:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs PostgreSQL")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(prefix="pg") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        run("initdb", "--username=staff", "--auth=trust", "--encoding=UTF8", "--locale=C", "-N")
        options = f"-k {folder} -c listen_addresses='' -c fsync=off"
        run("pg_ctl", "start", "--log=log", "-o", options)
        try:
            yield folder
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, monkeypatch):
    """Run the test on each kind of database, empty."""
    if request.param == "postgresql":
        import psycopg

        host, name = request.getfixturevalue("postgres_server"), f"t{uuid.uuid4().hex}"
        with psycopg.connect(host=host, user="staff", dbname="postgres", autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name}")
        monkeypatch.setenv("AUTOGRADER_DATABASE", f"postgresql://staff@/{name}?host={host}")


class Lab:
    """A gradebook whose results are given, not judged: `code` is worth 8 and `essay` 2."""

    def __init__(self, root):
        self.root = root
        self.configure()
        self.book = Gradebook(self.assignment.course)

    def configure(self, **keys):
        keys = {"questions": "{code: 8, essay: {points: 2, marked_by: staff}}", **keys}
        lines = "".join(f"\n    {key}: {value}" for key, value in keys.items())
        yml = f"seed: 1\ntimezone: Asia/Seoul\nassignments:\n  lab:{lines}\n"
        self.assignment = Course(write(self.root, {"grading.yml": yml})).assignment("lab")

    def submission(self, student, code, at=None, essay="", **more):
        files = {"code": str(code).encode(), "essay": essay.encode()}
        time = at and datetime.fromisoformat(f"{at}+09:00")
        return Submission(student, lambda: files, submitted_at=time, **more)

    def hand_in(self, *arguments, **keywords):
        self.download(self.submission(*arguments, **keywords))

    def download(self, *submissions):
        superseded = attempts.add(self.book, self.assignment, submissions, queue=True)
        for attempt in grading_queue.claim(self.book, self.assignment, 1000):
            attempts.finish(self.book, self.assignment, [(attempt, self.result(attempt))], "v1")
        return superseded

    def result(self, attempt):
        files = {name: data.decode() for name, data in attempts.files(self.book, attempt).items()}
        if files["code"] == "fault":
            return self.assignment.ungraded(attempt.student, "grader_fault", "It broke.")
        score, _, cause = files["code"].partition(" ")  # as in "3 missing_package"
        answer = files["essay"]
        essay = Question("essay", None if answer else 0, 2, marked_by_staff=True, answer=answer)
        questions = [Question("code", float(score), 8), essay]
        holds = [Hold(cause, f"Because of {cause}.", ["code"])] if cause else []
        return Result(attempt.student, "graded", float(score), 10, questions, holds=holds)

    def staff(self, *arguments, **keywords):
        return staff_decisions.add(self.book, self.assignment, [Mark(*arguments, **keywords)], "ta")

    def grade(self, student):
        return grades.read_one(self.book, self.assignment, student)

    def score(self, student):
        """None unless it is final."""
        grade = self.grade(student)
        return grade.result.score if grade.final else None


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    with lab.book:
        yield lab
