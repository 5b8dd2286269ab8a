"""The addresses that an LMS knows: login, launch, the key set and Canvas's configuration."""

import re
import secrets
from typing import Any
from urllib.parse import urlsplit

import jwt
import msgspec
from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from pylti1p3.exception import LtiException
from werkzeug import Response

from autograder.gradebook import attempts
from autograder.gradebook.web_tables import classes, links, people, upsert
from autograder.web import access, tickets
from autograder.web.platforms import Platform, origin
from autograder.web.protocol import CLOCK_SKEW, LOGIN_SECONDS, SCORE_SCOPE, SPEC, Tool, key_set

pages = Blueprint("lti", __name__, url_prefix="/lti")

_AGAIN = "Open the assignment again from your course's page."
_LOGIN_FIELDS = ("iss", "client_id", "login_hint", "lti_message_hint")
# Roles in this course only. Canvas also sends what someone is elsewhere in the institution.
_MEMBER = r"http://purl\.imsglobal\.org/vocab/lis/v2/membership"
_STAFF = re.compile(rf"({_MEMBER}#)?(Instructor|Administrator)|{_MEMBER}/Instructor#\w+")
_STUDENT = re.compile(rf"({_MEMBER}#)?Learner|{_MEMBER}/Learner#\w+")


class Context(msgspec.Struct):
    id: str
    title: str | None = None


class Endpoint(msgspec.Struct):
    scope: list[str] = []
    lineitem: str | None = None


class Launch(msgspec.Struct):
    """The claims that we use."""

    sub: str
    kind: str = msgspec.field(name=f"{SPEC}/lti/claim/message_type")
    deployment: str = msgspec.field(name=f"{SPEC}/lti/claim/deployment_id")
    roles: list[str] = msgspec.field(name=f"{SPEC}/lti/claim/roles")
    context: Context = msgspec.field(name=f"{SPEC}/lti/claim/context")
    custom: Any = msgspec.field(name=f"{SPEC}/lti/claim/custom", default=None)
    grades: Endpoint | None = msgspec.field(name=f"{SPEC}/lti-ags/claim/endpoint", default=None)
    picker: Any = msgspec.field(name=f"{SPEC}/lti-dl/claim/deep_linking_settings", default=None)
    name: str | None = None


@pages.get("/keys")
def keys() -> dict[str, Any]:
    return key_set(g.site.keys)


@pages.get("/canvas.json")
def canvas_configuration() -> dict[str, Any]:
    url = g.site.url
    placement = {"placement": "assignment_selection", "message_type": "LtiDeepLinkingRequest"}
    return {
        "title": "Autograder",
        "description": "Hand in Python assignments and get feedback at once.",
        "oidc_initiation_url": f"{url}/lti/login",
        "target_link_uri": f"{url}/lti/launch",
        "public_jwk_url": f"{url}/lti/keys",
        "scopes": [SCORE_SCOPE],
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "domain": urlsplit(url).netloc,
                "privacy_level": "name_only",
                "settings": {"text": "Autograder", "placements": [placement]},
            }
        ],
    }


def _platform(issuer: object, client_id: object) -> Platform:
    return g.site.registry.find(issuer, client_id) or abort(
        400,
        f"No LMS is registered here with the issuer {issuer} and the client id {client_id}. "
        "The operator can add it with `autograder lti add`.",
    )


def _login_cookie(state: str) -> str:
    return f"login-{state[:12]}"  # one each, as several tabs may launch at once


def _browser_holds(state: str) -> bool:
    return tickets.digest("login", access.cookie(g.site, _login_cookie(state))) == state


@pages.route("/login", methods=["GET", "POST"])
def login() -> Response:
    fields = {key: request.values[key] for key in _LOGIN_FIELDS if request.values.get(key)}
    _platform(fields.get("iss"), fields.get("client_id"))
    if "login_hint" not in fields:
        abort(400, f"The LMS sent no login hint. {_AGAIN}")
    secret = secrets.token_urlsafe(32)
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
    state = request.form.get("state", "").removeprefix("state-")
    if "error" in request.form:
        abort(400, f"The LMS could not sign you in. {_AGAIN}")
    if not _browser_holds(state):
        abort(400, f"This launch was used already, or began in another browser. {_AGAIN}")
    tool, claims = _verify(state)
    staff = any(map(_STAFF.fullmatch, claims.roles))
    if claims.kind == "LtiDeepLinkingRequest" and staff:
        response = Response(_picker(tool, claims), mimetype="text/html")
    elif claims.kind != "LtiResourceLinkRequest":
        abort(403, "Only this course's staff can choose an assignment.")
    elif staff or any(map(_STUDENT.fullmatch, claims.roles)):
        response = _enter(tool.platform, claims, staff)
    else:
        abort(403, "This is open to the course's students and staff only.")
    access.set_cookie(g.site, response, _login_cookie(state), "", 0)
    return response


def _verify(state: str) -> tuple[Tool, Launch]:
    try:
        unchecked = jwt.decode(request.form["id_token"], options={"verify_signature": False})
        audience = unchecked["aud"][0] if isinstance(unchecked["aud"], list) else unchecked["aud"]
        tool = Tool(_platform(unchecked["iss"], str(audience)), g.site.keys)
        claims = msgspec.convert(tool.verified_claims(state), Launch)
    except jwt.PyJWKClientConnectionError:
        abort(502, f"The LMS's keys could not be fetched. {_AGAIN}")
    except (jwt.PyJWTError, LtiException, msgspec.ValidationError) as error:
        abort(400, f"The launch was refused: {str(error).rstrip('.')}. {_AGAIN}")
    except (LookupError, ValueError, TypeError, AttributeError):  # the library trusts claims' types
        abort(400, f"The launch was refused: it is malformed. {_AGAIN}")
    if not tickets.keep(g.site.book, state, LOGIN_SECONDS + 2 * CLOCK_SKEW):
        abort(400, f"This launch was used already. {_AGAIN}")
    return tool, claims


def _picker(tool: Tool, claims: Launch) -> str:
    """Each choice is a signed answer that the browser posts straight back to the LMS."""
    back = str(claims.picker.get("deep_link_return_url"))
    origin(back)
    choices = [
        (each, tool.deep_link(claims.deployment, claims.picker, each, f"{g.site.url}/lti/launch"))
        for each in g.site.course.assignments
    ]
    return render_template("picker.html", back=back, choices=choices)


def _enter(platform: Platform, claims: Launch, staff: bool) -> Response:
    site = g.site
    name = str(claims.custom.get("assignment", "")) if isinstance(claims.custom, dict) else ""
    known = name in site.course.config.assignments
    if not known and not staff:
        abort(404, "This link leads to no assignment. Please tell the course staff.")
    with site.book.engine.begin() as connection:
        where = {"issuer": platform.issuer, "client_id": platform.client_id}
        where |= {"deployment": claims.deployment, "context": claims.context.id}
        class_id = upsert(connection, classes, where, title=claims.context.title or "")
        who = {"class_id": class_id, "subject": claims.sub}
        person_id = upsert(connection, people, who, name=claims.name or "", staff=staff)
    if staff:
        target = "staff.table" if known else "home"
    else:
        target, assignment = "student.overview", site.course.assignment(name)
        granted = claims.grades and SCORE_SCOPE in claims.grades.scope and claims.grades.lineitem
        link = {"assignment": name, "person_id": person_id}
        with site.book.writing(assignment) as connection:
            student = access.student_id(class_id, person_id)
            attempts.enrol(site.book, assignment, {student: claims.name or ""})
            upsert(connection, links, link | {"line_item": granted or ""})
            if granted:  # the link has gained a grade column
                connection.execute(links.delete().filter_by(**link, line_item=""))
    response = redirect(url_for(target, class_id=class_id, name=name if known else None), 303)
    identity = tickets.digest("person", repr((platform.issuer, platform.keys_url, claims.sub)))
    access.start_session(site, response, access.Entry(identity, class_id, person_id))
    return response
