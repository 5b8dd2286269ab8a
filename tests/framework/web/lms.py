"""An LMS on loopback: lti1p3platform, plus rules from the source of Canvas and Moodle.

Canvas: scores_controller.rb, results_controller.rb, submission.rb, jwt_validator.rb,
variable_expander.rb and dynamic_registration_controller.rb. Moodle: the gradebookservices
resources, and ltiopenid/registration_helper.php.
"""

import html
import re
import secrets
import threading
import time
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from types import SimpleNamespace
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from flask import Flask, abort, redirect, request
from jwcrypto.jwk import JWK
from lti1p3platform.exceptions import LtiServiceException
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService
from werkzeug.serving import WSGIRequestHandler, make_server

VOCABULARY = "http://purl.imsglobal.org/vocab/lis/v2"
LEARNER = f"{VOCABULARY}/membership#Learner"
INSTRUCTOR = f"{VOCABULARY}/membership#Instructor"
DESIGNER = f"{VOCABULARY}/membership#ContentDeveloper"
TEST_STUDENT = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
CLAIM = "https://purl.imsglobal.org/spec/lti/claim"
CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"
SCORE_TYPE = "application/vnd.ims.lis.v1.score+json"
RESULTS_TYPE = "application/vnd.ims.lis.v2.resultcontainer+json"
RESULTS_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/result.readonly"


@cache
def key_pair(owner):
    key = JWK.generate(kty="RSA", size=2048)
    private = load_pem_private_key(key.export_to_pem(True, None), None)
    return SimpleNamespace(private=private, public=key.export_to_pem().decode())


class Keys(Registration):
    def get_kid(self):  # the library's own parses the private key for every token
        return self.get_jwks()[0]["kid"]


class Config(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self):
        return self._registration


class Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return launch_data


class Scores(AssignmentsGradesService):
    find_lineitems = find_lineitem = create_lineitem = None
    update_lineitem = delete_lineitem = get_results = None

    def update_score(self, line_item_id, score):
        self.lms.take_score(line_item_id, score)
        return UpdateScoreStatus.SUCCESS


class Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass


@dataclass
class Visit:
    """Someone's click on a link."""

    user: str
    assignment: str | None
    roles: tuple = (LEARNER,)
    course: str = "c1"
    name: str | None = None
    pick: bool = False  # it opens the picker
    due: datetime | None = None
    lock: datetime | None = None
    readable: bool = True  # the tool may read the grade column


def insist(condition, status, message):
    if not condition:
        raise LtiServiceException(message, status)


class Lms:
    """`rules` is "canvas" or "moodle". Every Canvas has the same issuer, as hosted ones do."""

    def __init__(self, rules, client_id="tool-1"):
        self.rules, self.client_id = rules, client_id
        self.deployment = "d1"
        self.custom = {}  # the tool's custom parameters, before substitution
        self.on_visit = None  # called with the course; a connected server approves it
        self.registered = []  # the tool configurations that Dynamic Registration brought
        self.configuration = {}  # changes to the OpenID configuration
        self.visits = {}  # by message hint, which both systems honour only once
        self.learners = set()
        self.grades = {}  # (line item, user): percentage, or None where there is no grade
        self.results = {}  # the same, as the tool can read it back
        self.overridden = set()  # Moodle keeps a typed grade over any score
        self.deadlines, self.handed_in = {}, {}
        self.stamps = {}
        self.posts = []  # the scores that were accepted
        self.refusals = []
        self.attempts = {}
        self.picked = []
        self.tokens = {}  # their scopes
        self.reset()
        self.lock = threading.Lock()
        app = Flask("platform_stand_in")
        app.get("/course")(self.course_page)
        app.get("/mod/lti/auth.php")(self.authorize)
        app.get("/mod/lti/certs.php", endpoint="keys")(lambda: self.config().get_jwks())
        app.post("/mod/lti/token.php")(self.token)
        app.post("/picked")(self.take_pick)
        app.post("/items/<item>/scores")(self.scores)
        app.get("/items/<item>/results")(self.read_results)
        app.get("/configuration")(self.openid_configuration)
        app.post("/register")(self.register)
        self.server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=Quiet)
        self.url = f"http://127.0.0.1:{self.server.port}"
        self.issuer = "https://canvas.instructure.com" if rules == "canvas" else self.url
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def reset(self):
        """Undo the settings that a test may have made."""
        self.allowed_attempts = 1000
        self.outage = None  # a status to answer scores with, or a function to call first
        self.clock = 0  # seconds by which it is ahead
        self.late_policy = 0  # the percentage that Canvas deducts from late work

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def arguments(self):
        """For `autograder lti add`."""
        words = [self.rules, self.url, self.url.replace("127.0.0.1", "localhost")]
        words += ["--client-id", self.client_id, "--deployment-id", "d1"]
        if self.rules == "canvas":
            for option, page in {"login": "auth", "keys": "certs", "token": "token"}.items():
                words += [f"--{option}-url", f"{self.url}/mod/lti/{page}.php"]
        return words

    def install(self, tool_url, keys_url=None):
        keys = key_pair("lms")
        self.registration = (
            Keys()
            .set_iss(self.issuer)
            .set_client_id(self.client_id)
            .set_deployment_id(self.deployment)
            .set_oidc_login_url(f"{tool_url}/lti/login")
            .set_launch_url(f"{tool_url}/lti/launch")
            .set_deeplink_launch_url(f"{tool_url}/lti/launch")
            .set_tool_key_set_url(keys_url or f"{tool_url}/lti/keys")
            .set_platform_public_key(keys.public)
            .set_platform_private_key(keys.private)
        )

    def config(self):
        return Config(registration=self.registration)

    def visit(self, *arguments, **options):
        """The address at which the tool's login starts. It takes the fields of a Visit."""
        hint = secrets.token_hex(8)
        visit = self.visits[hint] = Visit(*arguments, **options)
        if LEARNER in visit.roles:
            self.learners.add((visit.course, visit.user))
        if self.on_visit:
            self.on_visit(visit.course)
        login = Login(None, self.config())
        login.set_lti_message_hint(hint)
        return login.initiate_login(visit.user)

    def page(self, *arguments, **options):
        """The address of a course page that shows the tool in an iframe."""
        self.frame = self.visit(*arguments, **options)
        return f"{self.url}/course?id={secrets.token_hex(4)}"

    def course_page(self):
        return (
            '<meta name="viewport" content="width=device-width"><body style="margin:0">'
            f'<iframe src="{html.escape(self.frame)}" style="border:0;width:100%;height:100vh">'
        )

    def authorize(self):
        asked = request.args.to_dict()
        visit = self.visits.pop(asked.get("lti_message_hint"), None) or abort(400)
        user, assignment, course = visit.user, visit.assignment, visit.course
        required = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
            "login_hint": user,
            "redirect_uri": self.registration.get_launch_url(),
        }
        if not required.items() <= asked.items():
            abort(400)
        launch = Launch(SimpleNamespace(get_data=asked), self.config())
        launch.set_user_data(user, list(visit.roles), visit.name or user.title())
        launch.set_launch_context_claim(course, context_title=f"Machine Learning {course.upper()}")
        if visit.pick:
            launch.set_dl(f"{self.url}/picked", extra_data="echo me")
        else:
            launch.set_resource_link_claim(f"{course}.{assignment}")
        if assignment:
            launch.set_custom_parameters_claim({"assignment": assignment} | self.substituted(visit))
            self.deadlines[f"{course}.{assignment}", user] = visit.due
            query = "?type_id=7" if self.rules == "moodle" else ""
            column = f"{self.url}/items/{course}.{assignment}{query}"
            launch.set_ags(f"{self.url}/items", column, results_service_enabled=visit.readable)
        form = launch.lti_launch()
        return (
            f'<form method="post" action="{form["launch_url"]}">'
            f'<input type="hidden" name="id_token" value="{form["id_token"]}">'
            f'<input type="hidden" name="state" value="{form["state"]}">'
            "</form><script>document.forms[0].submit()</script>"
        )

    def substituted(self, visit):
        """A variable with no value comes back as it went in. Moodle has none for dates."""
        dates = {
            "$Canvas.assignment.dueAt.iso8601": visit.due,
            "$ResourceLink.submission.endDateTime": visit.due,
            "$Canvas.assignment.lockAt.iso8601": visit.lock,
            "$ResourceLink.available.endDateTime": visit.lock,
        }
        known = {k: v.isoformat() for k, v in dates.items() if v and self.rules == "canvas"}
        return {name: known.get(value, value) for name, value in self.custom.items()}

    def registration_address(self, link):
        """What the LMS opens once an administrator has pasted the link."""
        query = {"openid_configuration": f"{self.url}/configuration", "registration_token": "once"}
        return f"{link}?{urlencode(query)}"

    def openid_configuration(self):
        if self.rules == "canvas" and request.headers.get("Authorization") != "Bearer once":
            abort(401)
        return {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.url}/mod/lti/auth.php",
            "token_endpoint": f"{self.url}/mod/lti/token.php",
            "jwks_uri": f"{self.url}/mod/lti/certs.php",
            "registration_endpoint": f"{self.url}/register",
            **({"authorization_server": "sso.test"} if self.rules == "canvas" else {}),
        } | self.configuration

    def register(self):
        asked = request.json
        tool = asked[TOOL]
        assert request.headers["Authorization"] == "Bearer once"
        assert {"client_credentials", "implicit"} <= set(asked["grant_types"])
        assert "id_token" in asked["response_types"] and asked["application_type"] == "web"
        assert asked["token_endpoint_auth_method"] == "private_key_jwt" and asked["client_name"]
        assert asked["initiate_login_uri"] and tool["target_link_uri"] in asked["redirect_uris"]
        assert f"//{tool['domain']}/" in tool["target_link_uri"] and asked["jwks_uri"]
        self.registered.append(asked)
        self.custom = tool["custom_parameters"]
        if self.rules == "moodle":
            tool = tool | {"deployment_id": self.deployment}
        return asked | {"client_id": self.client_id, TOOL: tool}

    def is_timely(self, claims):
        """Canvas's rule for what a tool signs."""
        now = time.time() + self.clock
        return now - 300 <= claims["iat"] <= now + 30 and now <= claims["exp"]

    def resign(self, token, changes, key="lms"):
        """The same launch token with other claims (None removes one), or another signer."""
        claims = jwt.decode(token, options={"verify_signature": False}) | changes
        claims = {name: value for name, value in claims.items() if value is not None}
        header = {"kid": self.registration.get_kid()}
        return jwt.encode(claims, key_pair(key).private, "RS256", header)

    def token(self):
        claims = self.config().tool_validate_and_decode(request.form["client_assertion"])
        if (claims["sub"], claims["aud"]) != (self.client_id, f"{self.url}{request.path}"):
            abort(401)
        if not self.is_timely(claims):
            abort(400)
        granted = self.config().get_access_token(request.form.to_dict())
        self.tokens[f"Bearer {granted['access_token']}"] = request.form["scope"].split()
        return granted

    def take_pick(self):
        self.picked += self.config().validate_deeplinking_resp(request.form)
        claims = jwt.decode(request.form["JWT"], options={"verify_signature": False})
        assert claims["https://purl.imsglobal.org/spec/lti-dl/claim/data"] == "echo me"
        assert (claims["iss"], claims["aud"]) == (self.client_id, [self.issuer])
        assert self.is_timely(claims)
        return "<p>Link added</p>"

    def scores(self, item):
        if callable(self.outage):
            self.outage()
        elif self.outage == 302:
            return redirect("/course")
        elif self.outage:
            return {"error": "<b>down for maintenance</b>"}, self.outage
        call = SimpleNamespace(headers=request.headers, method="POST", json=request.json)
        service = Scores(call, self.config(), f"{self.url}/items")
        service.lms = self
        with self.lock:
            reply = service.handle_resp(service.handle_update_score, line_item_id=item)
            if reply.code != 200:
                self.refusals.append((reply.code, reply.message))
        return ("" if self.rules == "moodle" else {"message": reply.message}), reply.code

    def type_grade(self, item, user, percent):
        """A teacher enters a grade in the LMS's own gradebook, or clears it."""
        self.grades[item, user] = self.results[item, user] = percent
        if percent is None:
            self.overridden.discard((item, user))
        else:
            self.overridden.add((item, user))

    def read_results(self, item):
        if RESULTS_SCOPE not in self.tokens.get(request.headers["Authorization"], ()):
            abort(401)
        if self.rules == "moodle" and request.args.get("type_id") != "7":
            abort(403)
        assert request.headers["Accept"] == RESULTS_TYPE
        user = request.args["user_id"]
        if (item, user) not in self.results:
            return []
        percent = self.results[item, user]
        score = {} if percent is None else {"resultScore": percent * 0.3, "resultMaximum": 30}
        return [{"userId": user} | score]

    def take_score(self, item, score):
        insist(request.headers["Authorization"] in self.tokens, 401, "not this school's token")
        insist(request.mimetype == SCORE_TYPE, 400, "wrong media type")
        needed = {"userId", "timestamp", "activityProgress", "gradingProgress"}
        insist(needed <= score.keys(), 400, "a field is missing")
        zoned = re.fullmatch(r".*T.*\.\d+(Z|[+-]\d\d:\d\d)", score["timestamp"])
        insist(zoned, 400, "the timestamp needs a zone and fractions of a second")
        key, stamp = (item, score["userId"]), datetime.fromisoformat(score["timestamp"]).timestamp()
        given = score.get("scoreGiven")
        percent = given and round(100 * given / score.get("scoreMaximum", 1), 6)
        take = self.take_as_moodle if self.rules == "moodle" else self.take_as_canvas
        take(key, score, stamp, percent)
        self.stamps[key] = stamp
        self.posts.append(score)

    def is_enrolled(self, key):
        return (key[0].split(".")[0], key[1]) in self.learners

    def take_as_moodle(self, key, score, stamp, percent):
        insist(request.args.get("type_id") == "7", 403, "no type_id")
        insist(self.is_enrolled(key), 400, "Incorrect score received")
        insist(int(stamp) > int(self.stamps.get(key, 0)), 409, "earlier timestamp")
        if key not in self.overridden:
            kept = score["gradingProgress"] == "FullyGraded"
            self.grades[key] = self.results[key] = percent if kept else None

    def take_as_canvas(self, key, score, stamp, percent):
        options = score.get(CANVAS_SUBMISSION, {})
        insist(self.is_enrolled(key), 422, "not a student")
        insist(stamp >= self.stamps.get(key, 0), 400, "earlier timestamp")
        insist("scoreGiven" not in score or "scoreMaximum" in score, 422, "no maximum")
        now = time.time() + self.clock
        told = score.get("submission", {}).get("submittedAt")
        handed_in = datetime.fromisoformat(told).timestamp() if told else now
        insist(handed_in < now + 60, 400, "submitted in the future")
        if options.get("new_submission", True):
            insist(self.attempts.get(key, 0) < self.allowed_attempts, 422, "no attempts left")
            self.attempts[key] = self.attempts.get(key, 0) + 1
            self.handed_in[key] = handed_in
        self.results[key] = percent  # whatever becomes of the grade
        if options.get("preserve_score"):
            return
        if percent is None or score["gradingProgress"] not in ("FullyGraded", "PendingManual"):
            self.grades[key] = None
        elif not options.get("prioritize_non_tool_grade") or self.grades.get(key) is None:
            due = self.deadlines.get(key)
            late = due and self.handed_in.get(key, 0) > due.timestamp()
            self.grades[key] = max(0, percent - self.late_policy) if late else percent


def until(condition, seconds=60):
    """Wait for something that happens in the background, and return it."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
