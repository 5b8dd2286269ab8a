"""Uploads that wait for the student to answer a question about them. They keep their time."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from autograder.files.submission import Files
from autograder.gradebook.database import Gradebook
from autograder.gradebook.web_tables import drafts
from autograder.web.tickets import new_secret

KEPT_MINUTES = 15


@dataclass(frozen=True)
class Upload:
    """Files, and when they reached the server."""

    files: Files
    received_at: datetime


def keep(book: Gradebook, owner: str, upload: Upload) -> str:
    """Store an upload in place of the owner's last, and return its key."""
    key = new_secret()
    paths = {path.encode("utf-8", "surrogatepass"): data for path, data in upload.files.items()}
    row = {"key": key, "owner": owner, "received_at": upload.received_at.timestamp()}
    gone = (drafts.c.owner == owner) | (drafts.c.received_at < _oldest())
    with book.engine.begin() as connection:
        connection.execute(drafts.delete().where(gone))
        connection.execute(drafts.insert(), row | {"data": msgspec.msgpack.encode(paths)})
    return key


def find(book: Gradebook, owner: str, key: str) -> Upload | None:
    """The owner's waiting upload, if it has this key.

    It stays until it expires, so that answering twice, by a double click, does no harm.
    """
    query = drafts.select().where(drafts.c.owner == owner, drafts.c.received_at > _oldest())
    with book.reading() as connection:
        row = connection.execute(query).first()
    if not row or row.key != key:
        return None
    stored = msgspec.msgpack.decode(row.data)
    files = {path.decode("utf-8", "surrogatepass"): data for path, data in stored.items()}
    return Upload(files, datetime.fromtimestamp(row.received_at, UTC))


def _oldest() -> float:
    return time.time() - 60 * KEPT_MINUTES
