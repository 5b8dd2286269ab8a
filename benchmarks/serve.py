"""The web app under load, on loopback: python benchmarks/serve.py [--students N] [--class-size N]

The server, the test LMS and the students all run on this machine. It exits with an error if any
acknowledged upload is lost, graded twice, or missing from the LMS.
"""

import argparse
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import requests
import yaml

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests" / "framework"))

from support import autograder  # noqa: E402
from web.driver import Person, Server  # noqa: E402
from web.lms import INSTRUCTOR, Lms, until  # noqa: E402

from autograder.course.layout import Course  # noqa: E402
from autograder.files.submission import Submission  # noqa: E402
from autograder.gradebook import (  # noqa: E402
    attempts,
    grades,
)
from autograder.gradebook.database import Gradebook, chunks  # noqa: E402

NAME = "regularization"
RUSH_SECONDS = 10
START_SECONDS = 10  # between the server's start and its first student


def copy_course(folder):
    for part in ("assignments", "solutions", "tests/hidden"):
        shutil.copytree(ROOT / part, folder / part)
    config = yaml.safe_load((ROOT / "grading.yml").read_text(encoding="utf-8"))
    config["assignments"] = {NAME: config["assignments"][NAME]}
    (folder / "grading.yml").write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    return Course(folder).assignment(NAME)


def work(assignment, number):
    """Every student's file differs, and every other one has a known mistake."""
    code = assignment.reference.read_text(encoding="utf-8")
    if number % 2:
        mistakes = assignment.variants("mistakes")
        wrong = mistakes[number // 2 % len(mistakes)].read_text(encoding="utf-8")
        files = {
            "given.py": code,
            f"{NAME}.py": code + wrong.replace(f"from {NAME} ", "from given "),
        }
    else:
        files = {f"{NAME}.py": code}
    return [("files", (name, f"{text}\n# {number}\n")) for name, text in files.items()]


def spread(seconds):
    ms = sorted(1000 * each for each in seconds)
    return f"median {statistics.median(ms):.0f} ms, slowest {ms[-1]:.0f} ms"


def idle(assignment, lms):
    time.sleep(START_SECONDS)
    times = []
    for number in range(21):
        person = Person().launch(lms, f"s{number}", NAME, course="idle")
        files = work(assignment, number)
        time.sleep(0.7)  # the last student's grade is passed back meanwhile
        start = time.perf_counter()
        page = person.post(files=files)
        while 'class="feedback"' not in page.text:
            page = person.get("attempts/1")
        times.append(time.perf_counter() - start)
    print(f"Idle, upload to feedback page, 20 students: {spread(times[1:])}")
    print(f"  the server's very first upload: {1000 * times[0]:.0f} ms")


def rush(assignment, lms, server, book, count, kill):
    course = "killed" if kill else "rush"
    people = [Person().launch(lms, f"s{n}", NAME, course=course) for n in range(count)]
    uploads = [work(assignment, n) for n in range(count)]
    start = time.perf_counter()

    def hand_in(number):
        """Like a person: send again if the server is away, then wait on the receipt page."""
        time.sleep(max(0, start + RUSH_SECONDS * number / count - time.perf_counter()))
        began, acknowledged, person = time.perf_counter(), None, people[number]
        while time.perf_counter() < start + 600:
            try:
                if acknowledged is None:
                    reply = person.post(files=uploads[number], follow=False)
                    assert reply.status_code == 303, reply.status_code
                    acknowledged = time.perf_counter() - began
                page = person.get("attempts/1")
                assert page.ok, "an acknowledged upload is gone"
                if 'class="feedback"' in page.text:
                    return acknowledged, time.perf_counter() - began
                time.sleep(int(re.search(r'"refresh" content="(\d+)', page.text)[1]))
            except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                time.sleep(2)
        raise AssertionError("no feedback in ten minutes")

    with ThreadPoolExecutor(count) as pool:
        jobs = [pool.submit(hand_in, number) for number in range(count)]
        if kill:
            time.sleep(RUSH_SECONDS / 2)
            server.kill()
            server.start()
        receipts, feedback = zip(*(job.result() for job in jobs), strict=True)
    graded = time.perf_counter() - start
    column = f"{course}.{NAME}"
    until(lambda: sum(item == column for item, _ in lms.grades.copy()) == count, 600)
    posted = time.perf_counter() - start

    prefix = f"lti-{people[0].url.split('/')[4]}-"
    ours = [grade for grade in grades.read(book, assignment) if grade.student.startswith(prefix)]
    assert len(ours) == count and all(len(grade.attempts) == 1 for grade in ours)
    assert all(len(attempts.history(book, grade.attempt)) == 1 for grade in ours)
    for grade in ours:
        percent = round(100 * grade.result.score / assignment.max_score, 6)
        assert grade.result.status == "graded" and lms.grades[column, grade.name.lower()] == percent
    how = ", with kill -9 and a restart midway" if kill else ""
    print(f"{count} students in {RUSH_SECONDS} s{how}: each has one attempt and one result")
    print(f"  acknowledged: {spread(receipts)}\n  feedback: {spread(feedback)}")
    print(
        f"  all had feedback after {graded:.1f} s; all grades were in the LMS after {posted:.1f} s"
    )


def large_class(assignment, lms, book, size):
    """The students get copies of the results so far."""
    staff = Person().launch(lms, "teacher", NAME, roles=[INSTRUCTOR], course="large")
    prefix, now = f"lti-{staff.url.split('/')[4]}-", datetime.now(UTC)
    samples = [grade.attempt for grade in grades.read(book, assignment) if grade.attempt]
    files = attempts.files(book, samples[0])
    students = [f"{prefix}{10**6 + number}" for number in range(size)]
    with book.writing(assignment):
        attempts.add(book, assignment, (Submission(s, lambda: files, s, now) for s in students))
        for chunk in chunks(students):
            found = attempts.read(book, assignment, chunk)
            done = [(found[s][0], samples[n % len(samples)].result) for n, s in enumerate(chunk)]
            attempts.finish(book, assignment, done, assignment.version())
    print(f"Staff pages with {size:,} students (first load, then the median of 5):")
    pages = {"table": "", "search": "?q=1000042", "by score, page 100": "?sort=score&page=100"}
    for label, path in (
        pages | {"a student": f"student?id={students[0]}", "report": "report"}
    ).items():
        times = []
        for _ in range(6):
            start = time.perf_counter()
            assert staff.get(path).ok
            times.append(1000 * (time.perf_counter() - start))
        print(f"  {label}: {times[0]:.0f} ms, {statistics.median(times[1:]):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--class-size", type=int, default=10_000)
    options = parser.parse_args()
    os.environ.pop("AUTOGRADER_DATABASE", None)  # never touch a real gradebook
    with tempfile.TemporaryDirectory() as folder:
        assignment, lms = copy_course(Path(folder)), Lms("moodle")
        autograder("lti", "add", *lms.arguments(), cwd=folder)
        server = Server(Path(folder))
        server.connect(lms)
        try:
            with Gradebook(assignment.course) as book:
                idle(assignment, lms)
                for kill in (False, True):
                    rush(assignment, lms, server, book, options.students, kill)
                large_class(assignment, lms, book, options.class_size)
        finally:
            lms.close()
            server.stop()


if __name__ == "__main__":
    main()
