"""The Flask app, and the gate that every request passes."""

from datetime import UTC, datetime
from typing import Any

from flask import Flask, abort, g, redirect, render_template, request, send_file, url_for
from jinja2 import StrictUndefined
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from autograder.course.policy import zone
from autograder.errors import AutograderError
from autograder.reports import feedback_plan
from autograder.reports.pages import STYLESHEET
from autograder.web import access, accounts, lti, marking, staff, staff_home, student
from autograder.web.grading import Grading
from autograder.web.site import Site, log

MAX_FORM_BYTES = 500_000  # of any request but an upload
_OPEN = {"static", "stylesheet", "front", "sign_in"}  # with lti.*, all that needs no session
_TITLES = {
    400: "That did not work",
    401: "You are not signed in",
    403: "Not allowed",
    404: "Not found",
    413: "Too large",
}


def create_app(site: Site, grading: Grading) -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_FORM_BYTES, SEND_FILE_MAX_AGE_DEFAULT=300)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "undefined": StrictUndefined}
    app.jinja_env.filters.update(
        number=feedback_plan.number, visible=feedback_plan.visible, when=_when
    )
    app.jinja_env.globals.update(link=_link)
    app.register_blueprint(lti.pages)
    app.register_blueprint(student.pages, url_prefix="/class/<int:class_id>/work/<name>")
    for pages in (staff.pages, marking.pages):
        app.register_blueprint(pages, url_prefix="/class/<int:class_id>/staff/<name>")

    @app.url_value_preprocessor
    def take_place(endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.site, g.grading, g.visitor, g.assignment = site, grading, None, None
        g.place = {key: values.pop(key) for key in ("class_id", "name") if values and key in values}

    @app.url_defaults
    def stay_in_place(endpoint: str, values: dict[str, Any]) -> None:
        for key, value in g.place.items():
            if app.url_map.is_endpoint_expecting(endpoint, key):
                values.setdefault(key, value)

    @app.before_request
    def gate() -> None:
        if request.endpoint in (None, *_OPEN) or request.blueprint == "lti":
            return
        g.visitor = access.visitor(site, g.place["class_id"])
        if not g.visitor:
            abort(401, "Open the assignment from your course's page in the LMS.")
        if request.blueprint != "student" and request.endpoint not in ("home", "sign_out"):
            if not g.visitor.staff:
                abort(403, "This page is for the course's staff.")
        elif request.blueprint == "student" and g.place.get("name") not in student.opened():
            abort(404, "Open this assignment from your course's page in the LMS.")
        if name := g.place.get("name"):
            course = site.course
            g.assignment = (
                course.assignment(name) if name in course.config.assignments else abort(404)
            )
        if request.endpoint == "student.upload":
            student.limit_request()
        if request.method == "POST":
            access.check_form()

    @app.after_request
    def protect(response: Response) -> Response:
        try:
            framers = " ".join(sorted({a for p in site.registry.platforms() for a in p.addresses}))
        except AutograderError:
            framers = ""
        response.headers["Content-Security-Policy"] = (
            "default-src 'none'; style-src 'self'; script-src 'self'; img-src data:; "
            f"connect-src 'self'; base-uri 'none'; frame-ancestors 'self' {framers}"
        ).strip()
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "strict-origin"
        if request.endpoint not in ("static", "stylesheet"):
            response.headers["Cache-Control"] = "no-store"
        if site.secure:
            response.headers["Strict-Transport-Security"] = "max-age=31536000"
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[str, int]:
        status = error.code or 500
        title = _TITLES.get(status, error.name)
        return render_template("message.html", title=title, text=error.description), status

    @app.errorhandler(AutograderError)
    def unavailable(error: AutograderError) -> tuple[str, int]:
        """Its text can name files and tests, so only staff and the log get it."""
        log.error("%s", error)
        staff_asks = g.visitor and g.visitor.staff
        text = error if staff_asks else "Try again in a minute, then tell the course staff."
        return render_template("message.html", title="The server has a problem", text=text), 503

    @app.get("/style.css")
    def stylesheet() -> Response:
        return send_file(STYLESHEET)

    @app.get("/")
    def front() -> Response:
        if not access.visitor(site, 0):
            abort(401, "Open an assignment in your LMS, or the link from `autograder serve`.")
        return redirect(url_for("home", class_id=0), 303)

    @app.get("/sign-in/<secret>")
    def sign_in(secret: str) -> Response:
        account = accounts.redeem(site.book, secret) if request.method == "GET" else None
        if not account:
            abort(401, "This link was used already, or has expired. Each start prints a new one.")
        response = redirect(url_for("home", class_id=0), 303)
        entry = access.Entry(account.identity, staff_id=account.staff_id)
        access.start_session(site, response, entry)
        return response

    @app.post("/class/<int:class_id>/sign-out")
    def sign_out() -> Response:
        visitor, g.visitor = g.visitor, None
        text = "You can close this page."
        response = app.make_response(render_template("message.html", title="Signed out", text=text))
        access.sign_out(site, response, visitor)
        return response

    @app.get("/class/<int:class_id>/")
    def home() -> Response | str:
        if g.visitor.staff:
            return staff_home.page()
        opened = student.opened()
        shown = [a for a in site.course.assignments if a.name in opened]
        return render_template("home.html", assignments=shown)

    return app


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
    kept: dict[str, Any] = {
        key: request.args[key] for key in ("q", "show", "sort", "names") if key in request.args
    }
    return url_for(str(request.endpoint), **(request.view_args or {}), **kept | changes)
