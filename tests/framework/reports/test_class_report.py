import random
from collections import Counter

from autograder.reports.class_report import MAX_GROUPS, MAX_ROWS, ClassReport
from autograder.result import CheckResult


def wrong(behaviour, **fields):
    check = CheckResult("id", "Fits.", "wrong", detail=f"detail of {behaviour}.")
    code = f"code of {behaviour}."
    return {"score": 0, "checks": [check], "behaviour": behaviour, "code": code, **fields}


def test_students_are_grouped_by_mistake_and_else_by_behaviour(assignment, graded):
    report = ClassReport(assignment)
    for student in "abc":
        report.add(graded(student, fit=wrong(student, diagnosis="Halved.", mistake="half")))
    for student, behaviour in zip("def", "yxx", strict=True):
        report.add(graded(student, fit=wrong(behaviour)))
    report.add(graded("g", fit=wrong("stub", checks=[CheckResult("id", "Fits.", "not_written")])))
    assert [(group.mistake, group.size) for group in report.mistakes()] == [("half", 3)]
    groups = report.questions["fit"].largest()
    assert [[student.id for student in group.members] for group in groups] == [["e", "f"], ["d"]]
    page = report.page()
    for shown in ("Halved.", "code of a.", "code of x.", "detail of x.", "explain curves x "):
        assert page.count(shown) == 1
    assert "code of b." not in page and "code of stub." not in page


def test_only_marked_work_counts_in_averages(assignment, graded):
    report = ClassReport(assignment)
    report.add(graded("a"))
    report.add(graded("b", fit=wrong("x"), curve={"score": None}))
    report.add(graded("c", fit=wrong("x"), curve={"score": 2}))
    report.add(assignment.ungraded("d", "missing", ""))
    report.add(assignment.ungraded("e", "grader_fault", "No sandbox."))
    assert report.averages() == {"mean": 3, "median": 2, "lowest": 0, "highest": 7}
    assert [tally.mean for tally in report.questions.values()] == [1, 3]
    assert {edge: n for edge, n in report.histogram() if n} == {"0": 1, "1.4": 1, "7": 1}
    assert "No sandbox." in report.page()


def test_a_large_class_keeps_few_examples_yet_finds_the_largest_groups(assignment, graded):
    rng = random.Random(0)
    for kinds in (5, 300, 10**6):
        behaviours = [str(int(kinds * rng.random() ** 2)) for _ in range(3000)]
        report = ClassReport(assignment)
        for student, behaviour in enumerate(behaviours):
            report.add(graded(str(student), fit=wrong(behaviour), flags=["Two files."]))
        tally = report.questions["fit"]
        expected = [size for _, size in Counter(behaviours).most_common(MAX_GROUPS)]
        assert [group.size for group in tally.largest()] == expected
        assert sum(bool(group.sample) for group in tally.unexplained.values()) < 100
        page = report.page()
        assert len(page) < 100_000 and f"and {3000 - MAX_ROWS} more" in page
