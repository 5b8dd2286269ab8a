"""Deep linking: staff choose an assignment, and the LMS gets a link to it with a grade column.

Canvas refuses an answer that was signed more than five minutes ago, so it is signed on the click.
Until then the picker's form carries the LMS's request, sealed so that nobody can change it.
"""

import time

import jwt
import msgspec
from flask import Blueprint, abort, g, render_template, request

from autograder.errors import AutograderError
from autograder.web.access import SESSION_SECONDS
from autograder.web.lti.claims import PickerSettings
from autograder.web.lti.platforms import Platform, origin
from autograder.web.lti.protocol import Tool
from autograder.web.tickets import digest

pages = Blueprint("picker", __name__, url_prefix="/lti")

_AGAIN = "Close this, and choose the content again."


class _Request(msgspec.Struct):
    """An LMS's request for a link, from someone who may answer it."""

    issuer: str
    client_id: str
    deployment: str
    settings: PickerSettings
    exp: float


def _seal() -> str:
    return digest("picker", g.site.keys.private)


def page(platform: Platform, deployment: str, settings: PickerSettings) -> str:
    try:
        origin(settings.deep_link_return_url)
    except AutograderError as error:
        abort(400, f"The LMS's return address was refused: {error}")
    expiry = time.time() + SESSION_SECONDS
    asked = _Request(platform.issuer, platform.client_id, deployment, settings, expiry)
    return render_template("picker.html", sealed=jwt.encode(msgspec.to_builtins(asked), _seal()))


@pages.post("/pick")
def pick() -> str:
    try:
        asked = msgspec.convert(jwt.decode(request.form["request"], _seal(), ["HS256"]), _Request)
    except jwt.PyJWTError:
        abort(400, f"This list has expired. {_AGAIN}")
    site, name = g.site, request.form["assignment"]
    platform = site.registry.find(asked.issuer, asked.client_id)
    if not platform or name not in site.course.config.assignments:
        abort(404, f"That assignment is no longer offered. {_AGAIN}")
    assignment = site.course.assignment(name)
    answer = Tool(platform, site.keys).deep_link(
        asked.deployment, asked.settings, assignment, f"{site.url}/lti/launch"
    )
    back = asked.settings.deep_link_return_url
    return render_template("picked.html", back=back, answer=answer, assignment=assignment)
