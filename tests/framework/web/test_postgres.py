import re

from gradebook.conftest import postgres_server  # noqa: F401
from web.driver import Person, Server, words
from web.lms import INSTRUCTOR, Lms, until
from web.sample import MEAN, feedback, make_course


def test_from_launch_to_passback_on_postgresql(tmp_path, postgres_server):  # noqa: F811
    lms = Lms("canvas")
    database = {"AUTOGRADER_DATABASE": f"postgresql://staff@/postgres?host={postgres_server}"}
    server = Server(make_course(tmp_path, lms), "--jobs", "1", env=database)
    server.connect(lms)
    try:
        ada = Person().launch(lms, "ada", "essay").launch(lms, "ada", "essay")
        staff = Person().launch(lms, "teacher", "essay", roles=[INSTRUCTOR])
        lms.outage = 503
        ada.upload(f"{MEAN}why = 'It sums.'", "essay.py")
        feedback(ada, 1)
        answer = re.search(r"marking/why/\d+", staff.get("marking").text)[0]
        staff.post(answer, score="4", comment="Just so.")
        assert "Just so.</textarea>" in staff.get(answer).text
        until(lambda: "answered 503" in words(staff.get("passback")))
        lms.outage = None
        staff.post("passback")
        until(lambda: lms.grades == {("c1.essay", "ada"): 50})
    finally:
        lms.close()
        server.stop()
    assert not (tmp_path / "gradebook.db").exists()
