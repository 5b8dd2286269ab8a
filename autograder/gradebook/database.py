"""The connection: opening, migrating, and transactions that two writers cannot interleave."""

import secrets
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Self, TypeVar

import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, DBAPIError

from autograder.course.layout import Assignment, Course
from autograder.errors import AutograderError
from autograder.gradebook import (
    marking_tables,  # noqa: F401 (adds its tables to the schema)
    schema,
    web_tables,  # noqa: F401 (likewise)
)
from autograder.gradebook.location import VARIABLE, locate

T = TypeVar("T")

ROWS_AT_ONCE = 500
MIGRATIONS = Path(__file__).with_name("migrations")
_WAIT_SECONDS = 120

_NEXT_REVISION = sql.text(
    "INSERT INTO assignments (name, revision) VALUES (:name, :first) "
    "ON CONFLICT (name) DO UPDATE SET revision = assignments.revision + 1"
)


class Gradebook:
    """A course's database, open. Threads may share it; other processes open their own."""

    def __init__(self, course: Course) -> None:
        self.engine = _engine(locate(course))
        self._open = threading.local()
        self._turn = threading.Lock()  # threads queue here; SQLite would have them poll
        with self._explained():
            self._migrate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sql.Connection]:
        """A connection; inside `writing`, the same one."""
        if connection := getattr(self._open, "connection", None):
            yield connection
        else:
            with self._explained(), self.engine.connect() as connection:
                yield connection

    @contextmanager
    def writing(self, assignment: Assignment) -> Iterator[sql.Connection]:
        """One durable transaction, during which nobody else writes to the assignment.

        Calls nest, so a caller can make a check and a write, or several writes, one step.
        """
        if connection := getattr(self._open, "connection", None):
            yield connection
            return
        with self._turn, self._explained(), self.engine.begin() as connection:
            # A random start tells this gradebook from one that was put in its place.
            first = secrets.randbits(60)
            connection.execute(_NEXT_REVISION, {"name": assignment.name, "first": first})
            self._open.connection = connection
            try:
                yield connection
            finally:
                self._open.connection = None

    def revision(self, assignment: Assignment) -> int | None:
        """Grows by one with each transaction on the assignment, whoever makes it."""
        table = schema.assignments
        with self.reading() as connection:
            query = sql.select(table.c.revision).where(table.c.name == assignment.name)
            return connection.scalar(query)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            where = self.engine.url.set(query={}).render_as_string(hide_password=True)
            raise AutograderError(
                f"Cannot use the gradebook {where.removeprefix('sqlite:///')}: {error.orig}"
            ) from error

    def _migrate(self) -> None:
        known = sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
        with self.engine.connect() as connection:
            if _schema_version(connection) == known[-1]:
                return
        with self.engine.begin() as connection:
            sqlite = connection.dialect.name == "sqlite"
            lock = "BEGIN IMMEDIATE" if sqlite else "SELECT pg_advisory_xact_lock(7260414)"
            connection.exec_driver_sql(lock)
            found = _schema_version(connection)
            if found is None:  # what the migrations would build, without importing Alembic
                schema.metadata.create_all(connection, checkfirst=False)
                connection.exec_driver_sql(
                    "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)"
                )
                connection.exec_driver_sql(f"INSERT INTO alembic_version VALUES ('{known[-1]}')")
            elif found not in known:
                raise AutograderError("A newer autograder wrote this gradebook. Upgrade to use it.")
            elif found != known[-1]:
                upgrade(connection)


def upgrade(connection: sql.Connection, revision: str = "head") -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, revision)


def _schema_version(connection: sql.Connection) -> str | None:
    if not connection.dialect.has_table(connection, "alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _engine(location: Path | str) -> sql.Engine:
    try:
        url = sql.URL.create("sqlite", database=str(location))
        if isinstance(location, str):
            url = sql.make_url(location)
    except (ArgumentError, ValueError):
        url = sql.URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        try:
            return sql.create_engine(url.set(drivername="postgresql+psycopg"), pool_pre_ping=True)
        except ImportError:
            raise AutograderError(
                "PostgreSQL needs the `postgres` extra: pip install 'psycopg[binary]'"
            ) from None
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise AutograderError(
            f"{VARIABLE} must look like postgresql://user:password@host/database or "
            "sqlite:////path/to/gradebook.db"
        )
    path = Path(str(url.database))
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)
    # SQLite's default journal stays: unlike WAL, it is safe in a folder shared over a network.
    return sql.create_engine(url, connect_args={"timeout": _WAIT_SECONDS})


def chunks(items: Iterable[T], size: int = ROWS_AT_ONCE) -> Iterator[list[T]]:
    """The items, in lists that are short enough for one query."""
    items = iter(items)
    while chunk := list(islice(items, size)):
        yield chunk
