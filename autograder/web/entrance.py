"""The ways in and out: sign-in links, a class's home page, and signing out."""

from flask import Flask, abort, g, make_response, redirect, render_template, request, url_for
from werkzeug import Response

from autograder.web import access, accounts, staff_home, student


def add_to(app: Flask) -> None:
    app.get("/")(front)
    app.get("/sign-in/<secret>")(sign_in)
    app.post("/class/<int:class_id>/sign-out")(sign_out)
    app.post("/class/<int:class_id>/returned")(returned)
    app.get("/class/<int:class_id>/")(home)


def front() -> Response:
    if not access.find_visitor(g.site, 0):
        abort(401, "Open an assignment in your LMS. Staff can also use a sign-in link.")
    return redirect(url_for("home", class_id=0), 303)


def sign_in(secret: str) -> Response | tuple[str, int]:
    account = accounts.redeem(g.site.book, secret) if request.method == "GET" else None
    if not account:
        text = "It was used already, or has expired. `autograder staff add NAME` makes another."
        return render_template("message.html", title="This link no longer works", text=text), 401
    response = redirect(url_for("home", class_id=0), 303)
    access.end_others(g.site, identity=account.identity)
    access.start_session(
        g.site, response, access.Entry(account.identity, staff_id=account.staff_id)
    )
    return response


def sign_out() -> Response:
    visitor, g.visitor = g.visitor, None
    text = "You are signed out of the grader everywhere. On a shared computer, leave your LMS too."
    response = make_response(render_template("message.html", title="Signed out", text=text))
    access.sign_out(g.site, response, visitor)
    return response


def returned() -> Response:
    """The browser came back from another site. See static/frame.js."""
    if request.form.get("launched") == str(g.visitor.expires_at):
        access.end_here(g.site)
    return Response(status=204)


def home() -> Response | str:
    if g.visitor.staff:
        return staff_home.page()
    opened = student.opened()
    shown = [each for each in g.site.course.assignments if each.name in opened]
    return render_template("home.html", assignments=shown)
