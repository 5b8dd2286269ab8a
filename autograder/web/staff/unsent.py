"""The page of grades that the LMS has not taken."""

from flask import g, redirect, render_template, url_for
from werkzeug import Response

from autograder.web import passback
from autograder.web.access import student_id
from autograder.web.staff.frame import paged, pages, typed_id


@pages.get("/passback")
def unsent() -> str:
    links, paging = paged(passback.unsent(g.site, g.assignment, g.visitor.class_id))
    rows = [(student_id(link.class_id, link.person_id), link) for link in links]
    return render_template("passback.html", rows=rows, paging=paging)


@pages.post("/passback")
def retry() -> Response:
    if link := typed_id("overwrite"):
        passback.overwrite(g.site, g.assignment, g.visitor.class_id, link)
    else:
        passback.retry_now(g.site, g.assignment, g.visitor.class_id)
    return redirect(url_for(".unsent"), 303)
