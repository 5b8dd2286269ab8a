"""What release 0.1.0 stored opens whole, and grades, after every migration."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sql
import yaml
from support import autograder, results, write

from autograder.course.layout import Course
from autograder.gradebook import attempts, grades, schema, student_ids, term, web_tables
from autograder.gradebook.database import Gradebook, upgrade

RELEASED = Path(__file__).with_name("released")
SCORES = {  # as that release listed them
    "stats": {"37": 6, "38": 10, "39": 8, "40": 0, "lti-1-1": 10},
    "essay": {"101": 9, "102": 10, "103": 0},
}


def unpack(folder):
    """The course, with its gradebook in SQLite."""
    write(folder, yaml.safe_load((RELEASED / "course.yml").read_text(encoding="utf-8")))
    with closing(sqlite3.connect(folder / "gradebook.db")) as connection:
        connection.executescript((RELEASED / "gradebook.sql").read_text(encoding="utf-8"))
    return Course(folder)


@pytest.fixture
def released(database, tmp_path, request):
    """The same, with its rows copied into a schema 0002 of PostgreSQL's if the test is for that."""
    course = unpack(tmp_path)
    if request.node.callspec.params["database"] == "postgresql":
        source, tables = sql.create_engine(f"sqlite:///{tmp_path}/gradebook.db"), sql.MetaData()
        tables.reflect(source, only=lambda name, _: name != "alembic_version")
        with Gradebook(course) as book, book.engine.begin() as new, source.connect() as old:
            new.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
            upgrade(new, "0002")
            for table in tables.sorted_tables:
                new.execute(table.insert(), old.execute(table.select()).mappings().all())
        source.dispose()
    return course


def test_it_opens_whole(released):
    stats, essay = released.assignments
    with Gradebook(released) as book:
        for assignment in (stats, essay):
            final = {g.student: g.result.score for g in grades.read(book, assignment) if g.final}
            assert final == SCORES[assignment.name]
        bo = grades.read_one(book, stats, student_ids.identifier(book, stats)("bo@example.edu"))
        assert (bo.student, bo.attempt.student, bo.marks[0].comment) == ("39", "38", "Did less")
        assert (bo.origin.lms, bo.origin.group, bo.origin.label) == ("moodle", "2", "Red")
        assert b"max(x) - min(x)" in attempts.files(book, bo.attempt)["stats.py"]
        ann = grades.read_one(book, essay, "102")
        assert (ann.origin.late, ann.deadline.day) == (True, 6)
        assert ann.enrolment.identity.ids == ("s2", "ann@example.edu")
        assert grades.read_one(book, essay, "101").result.questions[1].comment == "Say why."
        rows = term.table(book, [stats, essay])
        totals = {"Ada": 10, "Ann Lee": 20, "Bo Ek": 8, "Cy Dahl": 0, "Mira Okafor": 15}
        assert {row.name: row.total for row in rows} == totals
        with book.reading() as connection:
            (lms_class,) = connection.execute(web_tables.classes.select())
            people = connection.execute(sql.select(*web_tables.people.c["name", "staff"])).all()
            (link,) = connection.execute(web_tables.links.select())
    assert (lms_class.title, lms_class.approved) == ("Machine Learning C1", True)
    assert sorted(people) == [("Ada", False), ("Teacher", True)]
    assert link.line_item.endswith("/items/c1.stats") and '"given":10.0' in link.sent


def test_its_downloads_grade_and_export_as_the_same_attempts(tmp_path):
    course = unpack(tmp_path)
    for name, lms, roster in (
        ("stats", "moodle", "worksheet.csv"),
        ("essay", "canvas", "canvas.csv"),
    ):
        files = ("--roster", roster, "--out", name)
        autograder("grade", name, lms, *files, "--jobs=1", "--no-search", cwd=tmp_path)
        scores = {student: result["score"] for student, result in results(tmp_path / name).items()}
        assert scores == {s: score for s, score in SCORES[name].items() if s != "lti-1-1"}
    said = autograder("export", "essay", "--to=canvas", *files, cwd=tmp_path)
    assert "Filled 3 of 3 rows" in said
    with Gradebook(course) as book, book.reading() as connection:
        assert connection.scalar(sql.select(sql.func.count(schema.attempts.c.id))) == 5
