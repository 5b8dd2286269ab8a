"""An LTI launch, in its three requests: login, a check that cookies work, and the launch itself.

Whatever comes of it, a launch ends the sessions that anybody else has in the browser.
"""

import jwt
import msgspec
from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from pylti1p3.exception import LtiException
from werkzeug import Response

from autograder.course.layout import Assignment
from autograder.gradebook import enrolments
from autograder.gradebook.model import Enrolment, Identity
from autograder.gradebook.web_tables import links, upsert
from autograder.web import access, tickets
from autograder.web.lti import classes, picker
from autograder.web.lti.claims import LaunchClaims
from autograder.web.lti.platforms import Platform
from autograder.web.lti.protocol import CLOCK_SKEW, LOGIN_SECONDS, Tool
from autograder.web.site import log

pages = Blueprint("lti", __name__, url_prefix="/lti")

_AGAIN = "Open the assignment again from your course's page."
_LOGIN_FIELDS = ("iss", "client_id", "login_hint", "lti_message_hint")


def _platform(issuer: object, client_id: object) -> Platform:
    platform = g.site.registry.find_or_copy(issuer, client_id)
    if not platform:
        abort(
            400,
            f"No LMS is registered here with the issuer {issuer} and the client id {client_id}. "
            "The operator can add it with `autograder lti link`.",
        )
    return platform


def _login_cookie(state: str) -> str:
    return f"login-{state[:12]}"  # one each, as several tabs may launch at once


def _browser_holds(state: str) -> bool:
    return tickets.digest("login", access.cookie(g.site, _login_cookie(state))) == state


@pages.route("/login", methods=["GET", "POST"])
def login() -> Response:
    fields = {key: request.values[key] for key in _LOGIN_FIELDS if request.values.get(key)}
    # The LMS may never send this person back. Its hint shows already whether they are new here.
    hint = tickets.digest("hint", repr((fields.get("iss"), fields.get("login_hint"))))
    access.end_others(g.site, login=hint)
    _platform(fields.get("iss"), fields.get("client_id"))
    if "login_hint" not in fields:
        abort(400, f"The LMS sent no login hint. {_AGAIN}")
    secret = f"{tickets.new_secret()}.{hint}"
    fields["state"] = state = tickets.digest("login", secret)
    response = redirect(url_for(".proceed", **fields), 303)  # type: ignore[arg-type]
    access.set_cookie(g.site, response, _login_cookie(state), secret, LOGIN_SECONDS)
    return response


@pages.get("/proceed")
def proceed() -> Response | str:
    """Finds out whether cookies work before going on, as an LMS honours its hints only once."""
    fields = {key: request.args[key] for key in _LOGIN_FIELDS if request.args.get(key)}
    state = request.args["state"]
    if not _browser_holds(state) or "login_hint" not in fields:
        return render_template("new_window.html", fields=fields)
    tool = Tool(_platform(fields.get("iss"), fields.get("client_id")), g.site.keys)
    return redirect(tool.login_url(state, f"{g.site.url}/lti/launch"), 303)


@pages.post("/launch")
def launch() -> Response:
    """Verify the LMS's signed launch, and sign its sender in."""
    site, state = g.site, request.form.get("state", "").removeprefix("state-")
    identity = None  # if the launch does not verify, nobody stays signed in
    try:
        platform, claims = _verify(state)
        identity = tickets.digest("person", repr((platform.issuer, platform.keys_url, claims.sub)))
    finally:
        access.end_others(site, identity=identity)
    picking = claims.kind == "LtiDeepLinkingRequest"
    _check_role(claims, picking)
    admission = classes.record_launch(site.book, site.registry, platform, claims)
    if not admission.approved:
        response = _waiting(admission.class_id, claims)
    elif picking and claims.picker:
        page = picker.page(platform, claims.deployment, claims.picker)
        response = Response(page, mimetype="text/html")
    else:
        response = redirect(_enter(claims, admission), 303)
        hint = access.cookie(site, _login_cookie(state)).partition(".")[2]
        entry = access.Entry(identity, admission.class_id, admission.person_id, login=hint)
        access.start_session(site, response, entry)
    access.set_cookie(site, response, _login_cookie(state), "", 0)
    return response


def _verify(state: str) -> tuple[Platform, LaunchClaims]:
    """Check the launch's signature and that it is this browser's, and use it up."""
    if "error" in request.form:
        abort(400, f"The LMS could not sign you in. {_AGAIN}")
    if not _browser_holds(state):
        abort(400, f"This launch was used already, or began in another browser. {_AGAIN}")
    try:
        unchecked = jwt.decode(request.form["id_token"], options={"verify_signature": False})
        audience = unchecked["aud"][0] if isinstance(unchecked["aud"], list) else unchecked["aud"]
        platform = _platform(unchecked["iss"], str(audience))
        claims = msgspec.convert(Tool(platform, g.site.keys).verified_claims(state), LaunchClaims)
    except jwt.PyJWKClientConnectionError:
        abort(502, f"The LMS's keys could not be fetched. {_AGAIN}")
    except (jwt.PyJWTError, LtiException, msgspec.ValidationError) as error:
        abort(400, f"The launch was refused: {str(error).rstrip('.')}. {_AGAIN}")
    except (LookupError, ValueError, TypeError, AttributeError):  # the library trusts claims' types
        abort(400, f"The launch was refused: it is malformed. {_AGAIN}")
    if not tickets.keep(g.site.book, state, LOGIN_SECONDS + 2 * CLOCK_SKEW):
        abort(400, f"This launch was used already. {_AGAIN}")
    return platform, claims


def _check_role(claims: LaunchClaims, picking: bool) -> None:
    if picking:
        if not (claims.is_staff or claims.is_designer):
            abort(403, "Only this course's staff and designers can choose an assignment.")
    elif claims.kind != "LtiResourceLinkRequest":
        abort(400, f"This tool does not take that kind of launch. {_AGAIN}")
    elif not (claims.is_staff or claims.is_student):
        works = "The link works. " if claims.is_designer else ""
        abort(403, f"{works}This page is open to the course's students and teaching staff only.")


def _waiting(class_id: int, claims: LaunchClaims) -> Response:
    text = "This course is not open on the grader yet. Please tell the course staff."
    if claims.is_staff or claims.is_designer:
        text = (
            "This course is new to the grader. Ask its operator to run "
            f"`autograder lti approve {class_id}`, and then open this again."
        )
    log.warning("Class %d, %r, waits for `autograder lti approve`.", class_id, claims.context.title)
    page = render_template("message.html", title="Waiting for approval", text=text)
    return Response(page, 403, mimetype="text/html")


def _enter(claims: LaunchClaims, admission: classes.Admission) -> str:
    """The address of this person's first page. A student is enrolled on the way."""
    course, name, class_id = g.site.course, claims.assignment, admission.class_id
    if name not in course.config.assignments:
        if not claims.is_staff:
            abort(404, "This link leads to no assignment. Please tell the course staff.")
        return url_for("home", class_id=class_id)
    if claims.is_staff:
        return url_for("staff.table", class_id=class_id, name=name)
    if not admission.on_trial:
        _enrol(course.assignment(name), claims, admission)
    return url_for("student.overview", class_id=class_id, name=name)


def _enrol(assignment: Assignment, claims: LaunchClaims, admission: classes.Admission) -> None:
    """Record the student's name and dates, and the column that their grade goes to."""
    student = access.student_id(admission.class_id, admission.person_id)
    enrolment = Enrolment(Identity(claims.name or ""), launch=claims.dates)
    link = {"assignment": assignment.name, "person_id": admission.person_id}
    with g.site.book.writing(assignment) as connection:
        enrolments.update(g.site.book, assignment, {student: enrolment})
        column = link | {"line_item": claims.line_item}
        upsert(connection, links, column, readable=claims.may_read_grades)
        if claims.line_item:  # the link has gained a grade column
            connection.execute(links.delete().filter_by(**link, line_item=""))
