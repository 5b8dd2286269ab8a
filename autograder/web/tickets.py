"""Secrets that work once. Only digests are stored, so a copy of the gradebook lets nobody in."""

import hashlib
import secrets
import time

import sqlalchemy as sql

from autograder.gradebook.database import Gradebook
from autograder.gradebook.web_tables import insert, tickets


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(purpose: str, secret: str) -> str:
    """What is stored in place of a secret. One purpose's digest is of no use for another."""
    return hashlib.sha256(f"{purpose}:{secret}".encode(errors="replace")).hexdigest()


def keep(book: Gradebook, key: str, seconds: float) -> bool:
    """Store a ticket, and say whether it is new."""
    with book.engine.begin() as connection:
        connection.execute(tickets.delete().where(tickets.c.expires_at < time.time()))
        new = insert(connection, tickets).values(digest=key, expires_at=time.time() + seconds)
        stored = connection.execute(new.on_conflict_do_nothing().returning(tickets.c.digest))
        return stored.first() is not None


def is_good(book: Gradebook, key: str) -> bool:
    with book.reading() as connection:
        return connection.execute(tickets.select().where(_good(key))).first() is not None


def use_up(book: Gradebook, key: str) -> bool:
    """Remove a ticket, and say whether it was still good."""
    with book.engine.begin() as connection:
        return connection.execute(tickets.delete().where(_good(key))).rowcount == 1


def _good(key: str) -> sql.ColumnElement[bool]:
    return (tickets.c.digest == key) & (tickets.c.expires_at > time.time())
