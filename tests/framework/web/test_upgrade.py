"""What a gradebook from before named staff and approvals holds afterwards."""

import pytest
import sqlalchemy as sql
from web.sample import make_course

from autograder.course.layout import Course
from autograder.gradebook.database import Gradebook, upgrade
from autograder.gradebook.web_tables import links, people
from autograder.web.lti import classes
from autograder.web.lti.platforms import Platform, Registry, endpoints

pytestmark = pytest.mark.quick

ROWS = """
INSERT INTO lti_classes (issuer, client_id, deployment, context, title)
    VALUES ('https://lms.test', 'abc', '7', 'c1', 'Statistics');
INSERT INTO lti_people (class_id, subject, name, staff)
    VALUES (1, '2', 'Teacher', TRUE), (1, '3', 'Ada', FALSE);
INSERT INTO lti_links (assignment, person_id, line_item, sent) VALUES ('stats', 2, 'column', '{}');
INSERT INTO web_tickets VALUES ('a session', 2, 9e9)
"""


def test_a_class_that_exists_stays_approved_until_its_lms_is_removed(tmp_path, monkeypatch):
    monkeypatch.delenv("AUTOGRADER_DATABASE", raising=False)
    course, registry = Course(make_course(tmp_path)), Registry(tmp_path)
    moodle = endpoints("moodle", "https://lms.test")
    registry.add(
        Platform(client_id="abc", deployment_ids=("7",), addresses=("https://lms.test",), **moodle)
    )
    old = sql.create_engine(f"sqlite:///{tmp_path}/gradebook.db")
    with old.begin() as connection:
        upgrade(connection, "0002")
        for statement in ROWS.split(";"):
            connection.exec_driver_sql(statement)
    old.dispose()
    with Gradebook(course) as book, book.reading() as connection:
        [kept] = classes.listed(book, registry)
        assert (kept.title, kept.approved, kept.staff) == ("Statistics", True, ["Teacher"])
        assert [row.on_trial for row in connection.execute(people.select())] == [True, False]
        assert connection.execute(links.select()).one().sent == "{}"
        registry.remove("abc")
        assert not classes.listed(book, registry)[0].approved
