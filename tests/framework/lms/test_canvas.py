"""`canvas pull` and `canvas post`, against a stand-in that follows Canvas's API documentation."""

import logging
import threading
from contextlib import ExitStack

import pytest
from flask import Flask, abort, redirect, request
from lms.samples import code, grade, uploaded
from support import autograder, results, write
from werkzeug.serving import make_server

from autograder.errors import AutograderError
from autograder.lms import canvas as client
from autograder.lms.downloads import find_submissions

TOKEN = "7~secret-token"
API = "/api/v1/courses/12/assignments/345"


class Canvas:
    """The API on one port, and its file store on another."""

    def __init__(self, stack):
        self.users, self.files, self.seen = {}, [], []
        self.faults = []  # (method, part of the path, answer), each given once
        self.lose_answer = set()  # users whose next PUT takes effect, and is answered with 502
        self.next_site = None
        self.late_policy = None  # the percentage that it takes from late work
        api, store = Flask("api"), Flask("store")
        api.before_request(self.guard)
        api.get(API, endpoint="about")(
            lambda: {"id": 345, "name": "Lab 2", "points_possible": 100.0}
        )
        api.get("/api/v1/courses/12/late_policy")(self.policy)
        api.get(f"{API}/submissions")(self.page)
        api.route(f"{API}/submissions/<int:user>", methods=["GET", "PUT"])(self.submission)
        api.post(f"{API}/submissions/<int:user>/comments/files")(self.ticket)
        api.get("/files/<int:number>/<step>")(self.file)
        store.before_request(lambda: self.seen.append(request.headers.get("Authorization")))
        store.get("/<int:number>")(lambda number: self.files[number])
        store.post("/upload")(self.upload)
        self.site, self.store = (self.serve(stack, app) for app in (api, store))
        self.url = f"{self.site}/courses/12/assignments/345"

    def serve(self, stack, app):
        server = make_server("127.0.0.1", 0, app)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(server.server_close)
        stack.callback(server.shutdown)
        return f"http://127.0.0.1:{server.port}"

    def hand_in(self, user, time=None, **files):
        blank = {"user_id": user, "score": None, "attempt": None, "submitted_at": None}
        blank |= {"user": {"name": f"Student {user}"}, "submission_history": []}
        entry = self.users.setdefault(user, blank | {"submission_comments": []})
        attachments = []
        for name, text in files.items():
            self.files.append(text.encode())
            number = len(self.files) - 1
            url = f"{self.site}/files/{number}/download"
            attachments.append({"id": number, "display_name": name, "size": len(text), "url": url})
        if time:
            count = (entry["attempt"] or 0) + 1
            attempt = {"attempt": count, "submitted_at": time, "attachments": attachments}
            entry.update(attempt)
            entry["submission_history"].append(attempt)

    def guard(self):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return {"errors": [{"message": "Invalid token"}]}, 401, {"WWW-Authenticate": "Bearer"}
        for fault in self.faults:
            if request.method == fault[0] and fault[1] in request.path:
                self.faults.remove(fault)
                return fault[2]
        return None

    def shown(self, entry):
        optional = {"user", "submission_history", "submission_comments"}
        hidden = optional - set(request.args.getlist("include[]"))
        return {key: value for key, value in entry.items() if key not in hidden}

    def policy(self):
        if self.late_policy is None:
            abort(404)
        return {"late_policy": {"id": 1, "late_submission_deduction_enabled": True}}

    def page(self):
        start = int(request.args.get("bookmark", 0))  # two a page, whatever per_page asks for
        include = "".join(f"&include[]={name}" for name in request.args.getlist("include[]"))
        following = f"{self.next_site or self.site}{request.path}?bookmark={start + 2}{include}"
        link = {"link": f'<{following}>; rel="next"'} if start + 2 < len(self.users) else {}
        return [self.shown(entry) for entry in list(self.users.values())[start : start + 2]], link

    def submission(self, user):
        entry, form = self.users[user], request.form
        if posted := form.get("submission[posted_grade]"):
            entry["entered_score"] = float(posted)
        if form.get("submission[late_policy_status]") == "none":
            entry["late"] = False
        if "entered_score" in entry:
            deducted = (self.late_policy or 0) if entry.get("late") else 0
            entry["score"] = entry["entered_score"] - deducted
        if text := form.get("comment[text_comment]"):
            comments = entry["submission_comments"]
            page = self.files[int(form["comment[file_ids][]"])].decode()
            comments.append({"id": len(comments), "author_id": 1000, "comment": text, "page": page})
        if request.method == "PUT" and user in self.lose_answer:
            self.lose_answer.remove(user)
            abort(502)
        return self.shown(entry)

    def ticket(self, user):
        size = request.form["size"]
        return {"upload_url": f"{self.store}/upload", "upload_params": {"signed_size": size}}

    def upload(self):
        self.files.append(request.files["file"].read())
        assert int(request.form["signed_size"]) == len(self.files[-1])
        return redirect(f"{self.site}/files/{len(self.files) - 1}/confirm")

    def file(self, number, step):
        return redirect(f"{self.store}/{number}") if step == "download" else {"id": number}

    def state(self):
        return {u: (e["score"], len(e["submission_comments"])) for u, e in self.users.items()}


@pytest.fixture
def canvas(monkeypatch, answers):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    with ExitStack() as stack:
        canvas = Canvas(stack)
        canvas.hand_in(1, "2026-03-04T10:00:00Z", **{"stack.py": answers[1]})
        canvas.hand_in(1, "2026-03-04T11:00:00Z", **{"stack-1.py": answers[9]})
        canvas.hand_in(2, "2026-03-05T10:00:00Z", **{"../stack.py": answers[10]})
        canvas.hand_in(3)
        yield canvas
        assert not any(canvas.seen), "the file store was sent a token"


def test_pull_grade_and_post(canvas, course, configure, answers):
    assignment = configure("due: 2026-03-04 23:59", "late_penalty: 20%")
    for user in (4, 5):
        canvas.hand_in(user, "2026-03-04T10:00:00Z", **{"stack.py": answers[1]})
    canvas.faults = [("GET", "/submissions", ("403 Forbidden (Rate Limit Exceeded)", 403))]
    said = autograder("canvas", "pull", canvas.url, "--out", "in", cwd=course)
    autograder("grade", "stack", "in", "--out", "out", "--jobs", 1, cwd=course)
    scores = {student: result["score"] for student, result in results(course / "out").items()}
    assert scores == {"1": 9, "2": 8, "3": 0, "4": 1, "5": 1}

    canvas.users[4]["excused"] = canvas.users[2]["late"] = True
    canvas.hand_in(5, "2026-03-04T12:00:00Z", **{"stack.py": answers[10]})
    said += autograder("canvas", "post", "stack", canvas.url, "--dry-run", cwd=course)
    assert "Student 1 (1): no grade -> 90, feedback" in said and "since the pull" in said
    assert set(canvas.state().values()) == {(None, 0)}

    canvas.faults = [("PUT", "/1", ("", 429)), ("PUT", "/2", ({"message": f"no {TOKEN}"}, 400))]
    canvas.lose_answer = {1}
    said += autograder("canvas", "post", "stack", canvas.url, cwd=course, status=1)
    assert canvas.state() == {1: (90, 1), 2: (None, 0), 3: (0, 0), 4: (None, 0), 5: (None, 0)}
    assert "Canvas answered 400" in said and TOKEN not in said

    assert (
        "Posted 1 to 'Lab 2'; 2 were up to date." in client.post(assignment, canvas.url, False).said
    )
    assert "late penalty" in canvas.users[2]["submission_comments"][0]["page"]
    assert not canvas.users[2]["late"], "Canvas's own policy would charge it again"
    client.post(configure(), canvas.url, False)  # the penalty is lifted
    assert canvas.state() == {1: (90, 1), 2: (100, 2), 3: (0, 0), 4: (None, 0), 5: (None, 0)}


@pytest.mark.parametrize("ours, score", [(["late_penalty: 20%"], 80), ([], 90)])
def test_a_late_penalty_is_taken_once(canvas, course, configure, ours, score):
    assignment = configure("due: 2026-03-04 23:59", *ours)
    canvas.late_policy, canvas.users[2]["late"] = 10, True
    client.pull(canvas.url, course / "in", False)
    autograder("grade", "stack", "in", "--out=out", "--no-search", cwd=course)
    write(course, {"r.csv": "Student,ID,Section,Lab 2 (345)\nStudent 2,2,A,\n"})
    # An imported file cannot turn Canvas's own penalty off.
    assert uploaded(assignment, "canvas", course / "r.csv")[0][-1] == ("" if ours else "10")
    for _ in range(2):
        assert client.post(assignment, canvas.url, False).untouched == {}
        assert canvas.users[2]["score"] == score


def test_a_student_s_own_due_date_and_typed_code_come_with_the_pull(canvas, course, configure):
    assignment = configure("due: 2026-03-04 23:59", "late_penalty: 20%")
    for user in (1, 2):
        canvas.users[user] |= {"attachments": [], "submission_type": "online_text_entry"}
        canvas.users[user]["body"] = f"<pre>{code(10)}</pre>"
        canvas.users[user]["submission_history"] = []
    canvas.users[2]["cached_due_date"] = "2026-03-06T14:59:59Z"
    canvas.users[3]["cached_due_date"] = "2099-03-06T14:59:59Z"
    client.pull(canvas.url, course / "in", False)
    grade(assignment, course / "in")
    client.post(assignment, canvas.url, False)
    assert [score for score, _ in canvas.state().values()] == [100, 100, None]


def test_a_grade_typed_into_canvas_stays(canvas, course, configure):
    def typed(user, score):
        canvas.users[user] |= {"score": score, "entered_score": score}

    def post():
        return [*client.post(configure(), canvas.url, False).untouched.values()]

    client.pull(canvas.url, course / "in", False)
    autograder("grade", "stack", "in", "--out", "out", cwd=course)
    typed(2, 0)  # before the first post
    assert post() == [["Student 2 (2)"]]
    typed(1, 95)  # and after it
    autograder("override", "stack", 3, 5, "--reason", "Oral exam", cwd=course)
    assert post() == [["Student 1 (1)", "Student 2 (2)"]]
    assert canvas.state() == {1: (95, 1), 2: (0, 0), 3: (50, 1)}
    autograder("canvas", "post", "stack", canvas.url, "--overwrite", cwd=course)
    assert [score for score, _ in canvas.state().values()] == [90, 100, 50]


def test_a_failed_download_is_left_out_and_fetched_next_time(canvas, course, configure):
    def pulled():
        found = find_submissions(course / "in", configure())
        return [(s.student, s.submitted_at.hour, *s.read()) for s in found.submissions]

    client.pull(canvas.url, course / "in", dry_run=True)
    assert not (course / "in").exists()
    canvas.faults = [("GET", "/files/1/", ("Please sign in", 200)), ("GET", "/files/2/", ("", 503))]
    assert client.pull(canvas.url, course / "in", False).failed
    assert pulled() == [("2", 10, "__stack.py")]
    canvas.seen.clear()
    assert not client.pull(canvas.url, course / "in", False).failed
    assert pulled() == [("1", 10, "stack.py"), ("1", 11, "stack.py"), ("2", 10, "__stack.py")]
    assert len(canvas.seen) == 1


def test_the_token_goes_nowhere_else(canvas, tmp_path, monkeypatch):
    canvas.next_site = canvas.store
    with pytest.raises(AutograderError, match="another host"):
        client.pull(canvas.url, tmp_path, True)
    with pytest.raises(AutograderError, match="https"):  # the same server, not known as loopback
        client.pull(canvas.url.replace("127.0.0.1", "127.1"), tmp_path, True)
    for token, cause in (("wrong", "does not accept"), ("", "Put an access"), ("a\nb", "Put an")):
        monkeypatch.setenv("CANVAS_TOKEN", token)
        with pytest.raises(AutograderError, match=cause):
            client.pull(canvas.url, tmp_path, True)
