import stat
import time

import jwt
import pytest
import requests
from support import autograder
from web.driver import Person, fields, words
from web.lms import CLAIM, DESIGNER, INSTRUCTOR, LEARNER, VOCABULARY
from web.sample import make_course


def begin(school, **options):
    person = Person()
    return person, person.begin(school.canvas, "ada", "stats", course=school.course, **options)


def assert_refused(person, page, status=400):
    assert page.status_code == status, words(page)
    assert not any(cookie.name.startswith("session") for cookie in person.http.cookies)


FORGERIES = {
    "no exp": lambda now: {"exp": None},
    "expired": lambda now: {"exp": now - 120},
    "no iat": lambda now: {"iat": None},
    "from the future": lambda now: {"iat": now + 600},
    "old": lambda now: {"iat": now - 3600},
    "wrong azp": lambda now: {"azp": "tool-2"},
    "extra audience": lambda now: {"aud": ["tool-1", "stranger"]},
    "no audience": lambda now: {"aud": []},
    "unknown audience": lambda now: {"aud": "stranger", "azp": None},
    "unknown issuer": lambda now: {"iss": "stranger"},
    "no deployment": lambda now: {f"{CLAIM}/deployment_id": None},
    "another nonce": lambda now: {"nonce": "0" * 64},
    "no user": lambda now: {"sub": None},
    "old version": lambda now: {f"{CLAIM}/version": "1.1"},
    "no course": lambda now: {f"{CLAIM}/context": None},
    "no link": lambda now: {f"{CLAIM}/resource_link": None},
    "link of another type": lambda now: {f"{CLAIM}/resource_link": "x"},
    "roles of another type": lambda now: {f"{CLAIM}/roles": INSTRUCTOR},
    "no target": lambda now: {f"{CLAIM}/target_link_uri": None},
}


@pytest.mark.parametrize("fault", FORGERIES)
def test_a_signed_but_faulty_launch_is_refused(school, fault):
    person, form = begin(school)
    form["id_token"] = school.canvas.resign(form["id_token"], FORGERIES[fault](int(time.time())))
    assert_refused(person, person.finish(form))


def test_clock_skew_and_a_list_of_one_audience_are_accepted(school):
    person, form = begin(school)
    changes = {"iat": int(time.time()) + 40, "aud": ["tool-1"], "azp": None}
    assert person.finish(form | {"id_token": school.canvas.resign(form["id_token"], changes)}).ok


def test_a_launch_that_the_lms_did_not_sign_is_refused(school):
    person, form = begin(school)
    promotion = {f"{CLAIM}/roles": [INSTRUCTOR]}
    claims = jwt.decode(form["id_token"], options={"verify_signature": False}) | promotion
    header = jwt.get_unverified_header(form["id_token"])
    for token in (
        school.canvas.resign(form["id_token"], promotion, key="forger"),
        jwt.encode(claims, None, "none", {"kid": header["kid"]}),
        jwt.encode(claims, "x" * 32, "HS256", {"kid": header["kid"]}),
        "a.b.c",
        "",
    ):
        assert_refused(person, person.finish(form | {"id_token": token}))
    assert person.finish(form).ok


def test_a_launch_works_once_even_with_the_same_cookies(school):
    person, form = begin(school)
    twin = Person()
    twin.launch_url = person.launch_url
    twin.http.cookies.update(person.http.cookies)
    assert person.finish(form).ok
    assert person.finish(form).status_code == 400
    assert_refused(twin, twin.finish(form))


def test_a_launch_works_only_in_the_browser_that_began_it(school):
    _, stolen = begin(school)
    victim, own = begin(school)
    assert_refused(victim, victim.finish(stolen))
    assert_refused(victim, victim.finish(own | {"id_token": stolen["id_token"]}))


@pytest.mark.parametrize(
    ("roles", "place"),
    [
        ([f"{VOCABULARY}/membership/Instructor#TeachingAssistant"], "/staff/"),
        (["Instructor"], "/staff/"),
        ([LEARNER, f"{VOCABULARY}/institution/person#Instructor"], "/work/"),
        ([LEARNER, f"{VOCABULARY}/system/person#Administrator"], "/work/"),
        ([f"{VOCABULARY}/institution/person#Instructor"], None),
        ([f"{VOCABULARY}/membership#Mentor"], None),
        ([], None),
    ],
)
def test_only_roles_in_this_course_count(school, roles, place):
    person, form = begin(school, roles=roles)
    page = person.finish(form)
    if place:
        assert page.ok and place in page.url
    else:
        assert_refused(person, page, 403)


def test_a_demoted_teacher_loses_the_sessions_they_had(school):
    staff = school.staff()
    school.student("teacher")
    assert staff.get().status_code == 403


def test_launching_in_a_second_tab_leaves_the_first_one_working(school):
    person = school.student()
    token = person.token
    assert person.launch(school.canvas, "ada", "essay", course=school.course).token == token
    assert person.launch(school.canvas, "bob", "essay", course=school.course).token != token


def pick(school, person, picker, **changes):
    form = fields(picker.text) | changes
    return person.http.post(f"{school.server.url}/lti/pick", form)


@pytest.mark.parametrize("role", [INSTRUCTOR, DESIGNER])
def test_staff_and_designers_pick_an_assignment(school, role):
    person, form = begin(school, pick=True, roles=[role])
    answer = fields(pick(school, person, person.finish(form)).text)["JWT"]
    assert person.http.post(f"{school.canvas.url}/picked", {"JWT": answer}).ok
    assert school.canvas.picked[-1] == {
        "type": "ltiResourceLink",
        "title": "Summary statistics",
        "url": f"{school.server.url}/lti/launch",
        "custom": {"assignment": "stats"} | school.canvas.custom,
        "lineItem": {"label": "Summary statistics", "scoreMaximum": 10},
    }


def test_students_cannot_pick_and_designers_see_no_class(school):
    person, form = begin(school, pick=True)
    assert_refused(person, person.finish(form), 403)
    person, form = begin(school, roles=[DESIGNER])
    assert_refused(person, person.finish(form), 403)


def test_a_choice_is_signed_on_the_click_and_suits_a_clock_that_is_behind(school):
    person, form = begin(school, pick=True, roles=[INSTRUCTOR])
    picker = person.finish(form)
    first = fields(pick(school, person, picker).text)["JWT"]
    time.sleep(1.1)
    second = fields(pick(school, person, picker).text)["JWT"]
    issued = [jwt.decode(each, options={"verify_signature": False}) for each in (first, second)]
    assert issued[0]["iat"] < issued[1]["iat"]
    school.canvas.clock = -55
    assert person.http.post(f"{school.canvas.url}/picked", {"JWT": second}).ok
    assert pick(school, person, picker, assignment="gone").status_code == 404
    assert pick(school, person, picker, request=second).status_code == 400


def test_a_link_without_an_assignment(school):
    assert "Explain it" in words(school.staff(None).get())
    person = Person()
    form = person.begin(school.canvas, "ada", "gone", course=school.course)
    assert_refused(person, person.finish(form), 404)


def test_a_login_from_an_unknown_or_ambiguous_lms_goes_nowhere(school):
    for query in ({"iss": "<b>stranger"}, {"iss": school.canvas.issuer}, {}):
        page = requests.get(f"{school.server.url}/lti/login", query | {"login_hint": "ada"})
        assert page.status_code == 400 and "<b>" not in page.text


def test_what_is_published_holds_no_private_key(school):
    configuration = requests.get(f"{school.server.url}/lti/canvas.json").json()
    assert configuration["oidc_initiation_url"] == f"{school.server.url}/lti/login"
    [key] = requests.get(configuration["public_jwk_url"]).json()["keys"]
    assert key.keys() == {"kty", "kid", "n", "e", "alg", "use"}
    for name in ("key.pem", "platforms.json"):
        path = school.server.course / ".autograder" / "lti" / name
        assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_registering(tmp_path):
    def lti(words, status=0):
        return autograder("lti", *words.split(), cwd=tmp_path, status=status)

    make_course(tmp_path)
    for deployment in "12":
        lti(f"add moodle https://lms.test/moodle/ --client-id abc --deployment-id {deployment}")
    assert "https://lms.test  client id abc  deployments 1, 2" in lti("list")
    saved = (tmp_path / ".autograder/lti/platforms.json").read_text(encoding="utf-8")
    assert '"https://lms.test/moodle"' in saved and "/moodle/mod/lti/token.php" in saved
    assert "https://" in lti("add canvas http://lms.test --client-id 1 --deployment-id 1", 1)
    assert "--keys-url" in lti("add other https://lms.test --client-id 1 --deployment-id 1", 1)
    lti("remove abc")
    assert "0 registrations" in lti("remove abc", 1)
