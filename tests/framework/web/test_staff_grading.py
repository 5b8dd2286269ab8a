"""The order in which the web app's judges work."""

from concurrent.futures import Future

from web.lms import until
from web.sample import MEAN, RIGHT, make_course

from autograder.course.layout import Course
from autograder.files.submission import Submission
from autograder.gradebook import attempts, grades
from autograder.gradebook.database import Gradebook
from autograder.judges.local import Judges
from autograder.web.grading import Grading
from autograder.web.site import Site

SLIP = MEAN + "def spread(x):\n    return max(x) + min(x)\n"


def test_scores_do_not_wait_for_the_search_for_a_faulty_line(tmp_path, monkeypatch):
    monkeypatch.delenv("AUTOGRADER_DATABASE", raising=False)
    course, search, held_back = Course(make_course(tmp_path)), Judges.search, []
    assignment = course.assignment("stats")

    def search_slowly(*arguments):
        held_back.append((search(*arguments), Future()))
        return held_back[-1][1]

    def result_of(student):
        return grades.read_one(book, assignment, student).result

    def hand_in(student, code):
        work = Submission(student, lambda: {"stats.py": code.encode()})
        attempts.add(book, assignment, [work], queue=True)
        grading.worker(assignment).wake.set()
        return until(lambda: result_of(student).score if result_of(student).file else None)

    monkeypatch.setattr(Judges, "search", search_slowly)
    with Gradebook(course) as book:
        site = Site(course, book, "http://127.0.0.1")
        grading = Grading(site, jobs=1)
        try:
            assert hand_in("ann", SLIP) == 6
            [(found, awaited)] = until(lambda: held_back)
            assert hand_in("bob", RIGHT) == 10
            assert result_of("ann").search_due
            awaited.set_result(found.result(60))
            [line] = until(lambda: result_of("ann").questions[1].look_at)
            assert (line.line, result_of("ann").score) == (4, 6)
        finally:
            site.stopping.set()
            grading.close()
