"""Staff who sign in by link: those whom the operator has named, and whoever started the server."""

import time
from dataclasses import dataclass
from unicodedata import normalize

import sqlalchemy as sql

from autograder.errors import AutograderError
from autograder.gradebook.database import Gradebook
from autograder.gradebook.web_tables import named_staff, sessions, upsert
from autograder.web import tickets

NAMED_LINK_SECONDS = 7 * 86400  # it is sent to someone, who may read it days later
SERVER_LINK_SECONDS = 3600
LONGEST_NAME = 100


@dataclass(frozen=True)
class Account:
    """Someone who may see the whole gradebook."""

    staff_id: int | None  # None for whoever started the server
    identity: str


@dataclass(frozen=True)
class ListedAccount:
    """A line of `autograder staff list`."""

    name: str
    link_unused: bool
    signed_in: bool


def server_link(book: Gradebook, url: str) -> str:
    """The link that `serve` prints."""
    secret = tickets.new_secret()
    tickets.keep(book, tickets.digest("sign-in", secret), SERVER_LINK_SECONDS)
    return f"{url}/sign-in/{secret}"


def add(book: Gradebook, name: str, url: str) -> str:
    """Name a member of staff, if they are new, and return a link that replaces their last."""
    name = _tidy(name)
    if not name or len(name) > LONGEST_NAME or not name.replace("\u200c", "").isprintable():
        raise AutograderError(f"A name needs 1 to {LONGEST_NAME} printable characters.")
    secret = tickets.new_secret()
    with book.engine.begin() as connection:
        known = _find(connection, name)
        upsert(
            connection,
            named_staff,
            {"name": known.name if known else name},
            link=tickets.digest("sign-in", secret),
            link_expires_at=time.time() + NAMED_LINK_SECONDS,
        )
    return f"{url}/sign-in/{secret}"


def remove(book: Gradebook, name: str) -> None:
    """End someone's link and sessions. Their decisions stay, under their name."""
    with book.engine.begin() as connection:
        known = _find(connection, _tidy(name))
        if not known:
            raise AutograderError(f"Nobody is called {name!r}. See `autograder staff list`.")
        connection.execute(sessions.delete().filter_by(staff_id=known.id))
        connection.execute(named_staff.delete().filter_by(id=known.id))


def everyone(book: Gradebook) -> list[ListedAccount]:
    now = time.time()
    with book.reading() as connection:
        live = sql.select(sessions.c.staff_id).where(sessions.c.expires_at > now)
        signed_in = set(connection.scalars(live))
        rows = connection.execute(named_staff.select().order_by(named_staff.c.name)).all()
    return [
        ListedAccount(row.name, (row.link_expires_at or 0) > now, row.id in signed_in)
        for row in rows
    ]


def redeem(book: Gradebook, secret: str) -> Account | None:
    """Use up a sign-in link, and say whose it was."""
    key = tickets.digest("sign-in", secret)
    if tickets.use_up(book, key):
        return Account(None, "operator")
    good = named_staff.c.link == key, named_staff.c.link_expires_at > time.time()
    spend = named_staff.update().where(*good).values(link=None, link_expires_at=None)
    with book.engine.begin() as connection:
        row = connection.execute(spend.returning(*named_staff.c["id", "name"])).first()
    return Account(row.id, f"staff:{row.name}") if row else None


def _tidy(name: str) -> str:
    return " ".join(normalize("NFC", name).split())


def _find(connection: sql.Connection, name: str) -> sql.Row | None:
    for row in connection.execute(named_staff.select()).all():
        if row.name.casefold() == name.casefold():
            return row
    return None
