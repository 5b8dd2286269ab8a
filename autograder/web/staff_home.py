"""The home page as staff see it."""

from flask import g, render_template


def page() -> str:
    return render_template("home.html", assignments=g.site.course.assignments)
