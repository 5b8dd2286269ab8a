import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from autograder.errors import AutograderError
from autograder.gradebook import attempts, enrolments, grading_queue, schema
from autograder.gradebook.database import Gradebook, upgrade


def empty(book):
    with book.engine.begin() as connection:
        schema.metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")


def test_the_first_schema_migrates_to_what_a_new_gradebook_has(database, lab):
    empty(lab.book)
    with lab.book.engine.begin() as connection:
        upgrade(connection, "0001")
    with Gradebook(lab.assignment.course) as book, book.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        for table in schema.metadata.sorted_tables:
            key = sql.inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            assert key == table.primary_key.columns.keys()
    lab.hand_in("ann", 7)
    assert lab.score("ann") == 7


def test_many_open_a_new_gradebook_and_work_off_one_queue(database, lab):
    empty(lab.book)
    download = [lab.submission(f"s{n}", n % 9) for n in range(30)]

    def work(_):
        taken = []
        with Gradebook(lab.assignment.course) as book:
            attempts.add(book, lab.assignment, download, queue=True)
            while claimed := grading_queue.claim(book, lab.assignment, 2):
                attempts.finish(book, lab.assignment, [(a, lab.result(a)) for a in claimed], "v1")
                taken += [attempt.student for attempt in claimed]
        return taken

    with ThreadPoolExecutor(4) as threads:
        taken = [student for each in threads.map(work, range(4)) for student in each]
    assert sorted(taken) == sorted(submission.student for submission in download)
    assert [lab.score(f"s{n}") for n in range(30)] == [n % 9 for n in range(30)]


def test_an_abandoned_claim_returns_and_is_recorded_once(database, lab):
    book, assignment = lab.book, lab.assignment
    attempts.add(book, assignment, [lab.submission("ann", 5)], queue=True)
    waiting = lab.grade("ann")
    assert (waiting.result.status, waiting.result.score, waiting.final) == ("queued", None, False)
    [attempt] = grading_queue.claim(book, assignment, seconds=-1)
    assert grading_queue.claim(book, assignment) == [attempt]
    assert grading_queue.claim(book, assignment) == []
    for _ in range(2):
        attempts.finish(book, assignment, [(attempt, lab.result(attempt))], "v1")
    assert len(attempts.history(book, attempt)) == 1


def test_a_fault_stays_in_the_queue(lab, monkeypatch):
    monkeypatch.setattr(attempts, "RETRY_SECONDS", 0)
    lab.hand_in("ann", "fault")
    assert [attempt.student for attempt in grading_queue.claim(lab.book, lab.assignment)] == ["ann"]


def test_nested_writes_fail_together(database, lab):
    with pytest.raises(ZeroDivisionError), lab.book.writing(lab.assignment):
        lab.hand_in("ann", 5)
        raise ZeroDivisionError
    assert enrolments.enrolled(lab.book, lab.assignment) == {}


def test_only_its_owner_reads_the_file(lab):
    assert (lab.root / "gradebook.db").stat().st_mode & 0o777 == 0o600


def test_a_newer_or_damaged_file_is_refused_and_left_alone(lab):
    path = lab.root / "gradebook.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(AutograderError, match="newer autograder"):
        Gradebook(lab.assignment.course)
    path.write_bytes(b"grades" * 100)
    with pytest.raises(AutograderError, match="gradebook.db: file is not a database"):
        Gradebook(lab.assignment.course)
    assert path.read_bytes() == b"grades" * 100


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://staff:hunter2@/grades?host={folder}",  # nothing listens there
        "postgresql:///grades?host={folder}&password=hunter2",
        "mysql://staff:hunter2@/grades",
        "hunter2",
        "sqlite://",
    ],
)
def test_a_bad_url_is_explained_without_its_password(lab, monkeypatch, url):
    monkeypatch.setenv("AUTOGRADER_DATABASE", url.format(folder=lab.root))
    with pytest.raises(AutograderError, match="Cannot use|must look like") as refusal:
        Gradebook(lab.assignment.course)
    assert "hunter2" not in str(refusal.value)
