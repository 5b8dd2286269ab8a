"""The Flask app, and the gate that every request passes."""

from datetime import UTC, datetime
from typing import Any

from flask import Flask, abort, g, render_template, request, send_file, url_for
from jinja2 import StrictUndefined
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from autograder.course.policy import zone
from autograder.errors import AutograderError
from autograder.gradebook.grades import spell
from autograder.reports import text
from autograder.reports.pages import STYLESHEET
from autograder.web import access, entrance, marking, staff, student
from autograder.web.grading import Grading
from autograder.web.lti import launch, picker, registration
from autograder.web.site import Site, log

MAX_FORM_BYTES = 500_000  # of any request but an upload
_ASSETS = ("static", "stylesheet")
_LTI = (launch.pages, picker.pages, registration.pages)
# What needs no session, by endpoint or blueprint. All else is for staff, unless listed after.
_OPEN = {*_ASSETS, "front", "sign_in", *(pages.name for pages in _LTI)}
_FOR_STUDENTS = {"student", "home", "sign_out", "returned"}
_KEPT_IN_LINKS = ("q", "show", "sort", "names", "of", "item")
_TITLES = {
    400: "That did not work",
    401: "You are not signed in",
    403: "Not allowed",
    404: "Not found",
    413: "Too large",
}


def create_app(site: Site, grading: Grading) -> Flask:
    """The app, with all of its pages."""
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_FORM_BYTES, SEND_FILE_MAX_AGE_DEFAULT=300)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "undefined": StrictUndefined}
    app.jinja_env.filters.update(number=text.number, visible=text.visible, when=_when, spell=spell)
    app.jinja_env.globals.update(link=_link)
    entrance.add_to(app)
    for pages in _LTI:
        app.register_blueprint(pages)
    app.register_blueprint(student.pages, url_prefix="/class/<int:class_id>/work/<name>")
    for pages in (staff.pages, marking.pages):
        app.register_blueprint(pages, url_prefix="/class/<int:class_id>/staff/<name>")
    app.add_url_rule("/style.css", "stylesheet", lambda: send_file(STYLESHEET))

    @app.url_value_preprocessor
    def take_place(endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.site, g.grading, g.visitor, g.assignment = site, grading, None, None
        g.place = {key: values.pop(key) for key in ("class_id", "name") if values and key in values}

    @app.url_defaults
    def stay_in_place(endpoint: str, values: dict[str, Any]) -> None:
        for key, value in g.place.items():
            if app.url_map.is_endpoint_expecting(endpoint, key):
                values.setdefault(key, value)

    app.before_request(_gate)
    app.after_request(_protect)
    app.register_error_handler(HTTPException, _refuse)
    app.register_error_handler(AutograderError, _unavailable)
    return app


def _is_among(names: set[str]) -> bool:
    return request.endpoint in names or request.blueprint in names


def _gate() -> None:
    """Find the visitor and the assignment, and refuse whoever may not go on."""
    if request.endpoint is None or _is_among(_OPEN):
        return
    g.visitor = access.admit(g.site, g.place["class_id"])
    if not (g.visitor.staff or _is_among(_FOR_STUDENTS)):
        abort(403, "This page is for the course's staff.")
    if name := g.place.get("name"):
        if request.blueprint == "student" and name not in student.opened():
            abort(404, "Open this assignment from your course's page in the LMS.")
        course = g.site.course
        if name not in course.config.assignments:
            abort(404, "This course has no such assignment.")
        g.assignment = course.assignment(name)
    if request.endpoint == "student.upload":
        student.limit_request()
    if request.method == "POST":
        access.check_form()


def _protect(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src data:; "
        f"connect-src 'self'; base-uri 'none'; frame-ancestors {_framers()}"
    )
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "strict-origin"
    if request.endpoint not in _ASSETS:
        response.headers["Cache-Control"] = "no-store"
    if g.site.secure:
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    return response


def _framers() -> str:
    """The sites that may show this page in an iframe."""
    if request.endpoint == "registration.register":  # the LMS is not known yet
        return "*"
    try:
        platforms = g.site.registry.platforms()
    except AutograderError:
        platforms = []
    addresses = {address for platform in platforms for address in platform.addresses}
    return " ".join(["'self'", *sorted(addresses)])


def _message(title: str, explanation: object) -> str:
    handing_in = request.endpoint in student.HANDING_IN
    return render_template("message.html", title=title, text=explanation, handing_in=handing_in)


def _refuse(error: HTTPException) -> tuple[str, int]:
    status = error.code or 500
    return _message(_TITLES.get(status, error.name), error.description), status


def _unavailable(error: AutograderError) -> tuple[str, int]:
    """Its text can name files and tests, so only staff and the log get it."""
    log.error("%s", error)
    staff_asks = g.visitor and g.visitor.staff
    explanation = error if staff_asks else "Try again in a minute, then tell the course staff."
    return _message("The server has a problem", explanation), 503


def _when(moment: datetime | float | None, seconds: bool = False) -> str:
    """On the course's clock."""
    if moment is None:
        return ""
    if not isinstance(moment, datetime):
        moment = datetime.fromtimestamp(moment, UTC)
    local = moment.astimezone(zone(g.site.course.config.timezone))
    return f"{local.day} {local:%b %Y, %H:%M}{f':{local:%S}' if seconds else ''} {local:%Z}"


def _link(**changes: Any) -> str:
    """This page, with other query arguments."""
    kept: dict[str, Any] = {key: request.args[key] for key in _KEPT_IN_LINKS if key in request.args}
    return url_for(str(request.endpoint), **(request.view_args or {}), **kept | changes)
