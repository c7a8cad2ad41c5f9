"""Opening the database, and the two kinds of transaction on it."""

import copy
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from sourcedesk.db.engine.failures import StorageError, explain
from sourcedesk.db.projects.project import DEFAULT_PROJECT, Project
from sourcedesk.db.tables.scope import ScopedSession, set_project

WRITE_LOCK = 0x736F757263656465
"""The PostgreSQL advisory lock that writers share: "sourcede" in ASCII."""
LOCK_WAIT_SECONDS = 30
STALLED_WRITER_SECONDS = 10
"""PostgreSQL drops a writer that is silent for this long in mid-transaction, so a paused process stops nobody."""


class Database:
    """Safe to share between threads.

    Write transactions run one at a time, on PostgreSQL as on SQLite. The event log's hash chain needs a single
    order of commits anyway, and so no read-then-write can race and no two writers can deadlock. Readers never wait.

    It sees one project: the default one, unless it came from `within` or `across_projects`.
    """

    def __init__(self, url: str | URL) -> None:
        self.url = _parse_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(self.url) if self.is_sqlite else _postgres_engine(self.url)
        self._this_thread = threading.local()
        self.project: Project | None = DEFAULT_PROJECT

    def within(self, project: Project | None) -> Self:
        """The same database and connections, as this project sees them."""
        scoped = copy.copy(self)
        scoped.project = project
        return scoped

    def across_projects(self) -> Self:
        """For the desk's own upkeep. It sees every project's rows, and can insert none that needs a project."""
        return self.within(None)

    @property
    def where(self) -> str:
        """The file or the server, for messages. It never holds a password."""
        if self.is_sqlite:
            return str(self.url.database)
        return URL.create("postgresql", None, None, self.url.host, self.url.port, self.url.database).render_as_string()

    @contextmanager
    def transaction(self, *, may_idle: bool = False) -> Iterator[Session]:
        """Commits at the end, or rolls back on an error. Keep it short: other writers wait for it."""
        if getattr(self._this_thread, "writing", False):
            raise RuntimeError("A write transaction is already open in this thread. Pass its session down.")
        self._this_thread.writing = True
        try:
            with self._session(_BEGIN_WRITE[self.is_sqlite]) as session:
                if may_idle and not self.is_sqlite:
                    session.connection().exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                yield session
                session.commit()
        finally:
            self._this_thread.writing = False

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent snapshot. Nothing is ever committed from it."""
        with self._session(_BEGIN_READ[self.is_sqlite]) as session:
            yield session

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection on which each statement commits by itself, outside the writers' lock."""
        with self.explained(), self.engine.connect() as connection:
            yield connection.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            if explanation := explain(error, self.where):
                raise explanation from None
            raise

    @contextmanager
    def _session(self, begin: str) -> Iterator[Session]:
        project_id = self.project.id if self.project else None
        with self.explained(), ScopedSession(self.engine, expire_on_commit=False, info={"database": self}) as session:
            set_project(session, project_id)
            session.connection().exec_driver_sql(begin)
            yield session

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def database_of(session: Session) -> Database:
    database: Database = session.info["database"]
    return database


_BEGIN_READ = {True: "BEGIN", False: "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"}
_BEGIN_WRITE = {
    True: "BEGIN IMMEDIATE",
    False: f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s';"
    f"SET LOCAL idle_in_transaction_session_timeout = '{STALLED_WRITER_SECONDS}s';"
    f"SELECT pg_advisory_xact_lock({WRITE_LOCK})",
}


def _parse_url(url: str | URL) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.get_backend_name() in ("postgresql", "postgres") and parsed.database:
        return parsed.set(drivername="postgresql+psycopg")
    if parsed and parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return parsed.set(drivername="sqlite", database=str(Path(str(parsed.database)).expanduser().absolute()))
    raise StorageError("The database URL must look like sqlite:////path/file.db or postgresql://user@host/name.")


def _postgres_engine(url: URL) -> Engine:
    defaults = {"connect_timeout": 10, "keepalives_idle": 10, "tcp_user_timeout": 30_000, "client_encoding": "utf8"}
    return create_engine(
        url,
        connect_args={name: value for name, value in defaults.items() if name not in url.query},
        pool_pre_ping=True,
        max_overflow=15,
        hide_parameters=True,
    )


def _sqlite_engine(url: URL) -> Engine:
    path = Path(str(url.database))
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise StorageError(f"{path} cannot be created: {error.strerror}.") from None
    engine = create_engine(url, connect_args={"timeout": LOCK_WAIT_SECONDS}, max_overflow=-1, hide_parameters=True)
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # Switching a new file to WAL does not wait for other processes that are doing the same.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
    for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON", "journal_size_limit = 67108864"):
        connection.execute(f"PRAGMA {pragma}")
