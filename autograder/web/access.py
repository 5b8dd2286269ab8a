"""Who is asking. A browser is signed in as one person, to each class that they have entered.

Class 0 is the whole gradebook, entered by a sign-in link. Two cookies are involved:

- `session` is the credential. Over HTTPS it is partitioned, so that it works in an LMS's iframe.
  A browser therefore holds one for each LMS, and one more for full windows.
- `browser` opens nothing. It is not partitioned, so a sign-in can find the sessions that the same
  browser holds elsewhere, and end them. A browser that blocks third-party cookies withholds it
  from iframes; there, static/frame.js at least keeps the Back button from showing such a session.
"""

import hmac
import re
import time
from dataclasses import dataclass

import sqlalchemy as sql
from flask import abort, g, request
from werkzeug import Response

from autograder.gradebook import staff_decisions
from autograder.gradebook.web_tables import classes, insert, named_staff, people, sessions
from autograder.web.site import Site
from autograder.web.tickets import digest, new_secret

SESSION_SECONDS = 12 * 3600


def student_id(class_id: int, person_id: int) -> str:
    """Made of our own numbers, so no two LMSs or classes can produce the same one."""
    return f"{_prefix(class_id)}{person_id}"


def class_of(student: str) -> int:
    """The class in a student's id; 0 if the id did not come from a launch."""
    match = re.fullmatch(r"lti-([0-9]{1,9})-[0-9]{1,9}", student)
    return int(match[1]) if match else 0


def _prefix(class_id: int) -> str:
    return f"lti-{class_id}-" if class_id else ""


@dataclass(frozen=True)
class Visitor:
    """The person behind the current request, as `g.visitor`."""

    identity: str  # the same in each of their classes, sessions and browsers
    name: str  # to show, and to credit decisions to; never empty
    class_id: int
    class_title: str
    person_id: int  # in this class; 0 by sign-in link
    staff: bool
    on_trial: bool  # staff, also in an LMS's student view: what they hand in is not kept
    form_token: str
    expires_at: float  # of the session; each launch renews it

    @property
    def student(self) -> str:
        """Their id in the gradebook; empty for staff who signed in by link."""
        return student_id(self.class_id, self.person_id) if self.class_id else ""

    @property
    def prefix(self) -> str:
        """How the id of every student in this class begins."""
        return _prefix(self.class_id)


@dataclass(frozen=True)
class Entry:
    """Someone who has just proved who they are, and the class that they enter."""

    identity: str
    class_id: int = 0
    person_id: int | None = None
    staff_id: int | None = None
    login: str = ""  # what an LMS called them when the launch began


def cookie(site: Site, name: str) -> str:
    return request.cookies.get(f"__Host-{name}" if site.secure else name, "")


def set_cookie(
    site: Site, response: Response, name: str, value: str, seconds: int | None = None
) -> None:
    """Set one of our cookies. Without `seconds`, it lasts until the browser is closed."""
    response.set_cookie(
        f"__Host-{name}" if site.secure else name,
        value,
        max_age=seconds,
        httponly=True,
        secure=site.secure,
        samesite="None" if site.secure else None,
        partitioned=site.secure and name != "browser",
    )


def _held(site: Site) -> sql.ColumnElement[bool]:
    """Matches the sessions that this request's credential opens."""
    mine = sessions.c.digest == digest("session", cookie(site, "session"))
    return mine & (sessions.c.expires_at > time.time())


def end_others(site: Site, *, identity: str | None = None, login: str | None = None) -> None:
    """End this browser's sessions, but for those with the given identity or login."""
    if not (cookie(site, "session") or cookie(site, "browser")):
        return
    here = _held(site) | (sessions.c.browser == digest("browser", cookie(site, "browser")))
    others = sessions.delete().where(here)
    if identity:
        others = others.where(sessions.c.identity != identity)
    if login:
        others = others.where(sessions.c.login != login)
    with site.book.engine.begin() as connection:
        connection.execute(others)


def start_session(site: Site, response: Response, entry: Entry) -> None:
    """Sign this browser in. Call `end_others` first."""
    browser = cookie(site, "browser") or new_secret()
    secret, expiry = new_secret(), time.time() + SESSION_SECONDS
    with site.book.engine.begin() as connection:
        connection.execute(sessions.delete().where(sessions.c.expires_at < time.time()))
        own = sessions.update().where(_held(site), sessions.c.identity == entry.identity)
        if connection.execute(own, {"expires_at": expiry}).rowcount:
            secret = cookie(site, "session")  # so that forms in their other tabs stay good
        row = vars(entry) | {
            "digest": digest("session", secret),
            "browser": digest("browser", browser),
            "expires_at": expiry,
        }
        new = insert(connection, sessions).values(row)
        connection.execute(new.on_conflict_do_update(index_elements=sessions.primary_key, set_=row))
    set_cookie(site, response, "session", secret)
    set_cookie(site, response, "browser", browser)


def sign_out(site: Site, response: Response, visitor: Visitor) -> None:
    """End every session of this person, in every class and on every device."""
    with site.book.engine.begin() as connection:
        connection.execute(sessions.delete().filter_by(identity=visitor.identity))
    set_cookie(site, response, "session", "", 0)


def end_here(site: Site) -> None:
    """End the sessions that this request's credential opens."""
    with site.book.engine.begin() as connection:
        connection.execute(sessions.delete().where(_held(site)))


def find_visitor(site: Site, class_id: int) -> Visitor | None:
    """Who is signed in to this class, if anyone is."""
    query = sql.select(
        *sessions.c["identity", "expires_at"],
        *people.c["id", "name", "staff", "on_trial"],
        classes.c.title,
        named_staff.c.name.label("staff_name"),
    )
    query = query.select_from(sessions.outerjoin(people.join(classes)).outerjoin(named_staff))
    with site.book.reading() as connection:
        row = connection.execute(
            query.where(_held(site), sessions.c.class_id == class_id)
        ).one_or_none()
    if not row:
        return None
    by_link = class_id == 0
    if by_link:
        name = row.staff_name or staff_decisions.login()
    else:
        name = row.name or student_id(class_id, row.id)
    return Visitor(
        identity=row.identity,
        name=name,
        class_id=class_id,
        class_title=site.course.config.course if by_link else row.title,
        person_id=row.id or 0,
        staff=by_link or row.staff,
        on_trial=by_link or row.on_trial,
        form_token=digest("form", cookie(site, "session")),
        expires_at=row.expires_at,
    )


def admit(site: Site, class_id: int) -> Visitor:
    """Who is signed in to this class. If nobody is, the request ends here."""
    visitor = find_visitor(site, class_id) if class_id < 2**31 else None
    if not visitor:
        way_in = "Open the assignment from your course's page in the LMS."
        if not class_id:
            way_in = "Ask for a new link, which `autograder staff add NAME` prints."
        why = "A session ends after 12 hours, or sooner if someone else may have used this browser."
        abort(401, f"{why} {way_in}")
    return visitor


def check_form() -> None:
    """Cookies go with cross-site requests too, so each form proves that it is one of ours."""
    given = request.form.get("token", "").encode()
    foreign = request.headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none")
    if foreign or not hmac.compare_digest(given, g.visitor.form_token.encode()):
        abort(403, "This form is out of date, or came from another site. Reload the page.")
