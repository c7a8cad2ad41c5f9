"""A consistent copy of a SQLite database that is in use, and putting one back."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import delete

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import DamagedError, NewerSchemaError, StorageError
from sourcedesk.db.engine.schema import known_revisions, open_database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.queue.workers import live_workers
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.jobs import WorkerRow


def back_up(database: Database, actor: Actor, target: Path) -> None:
    """One snapshot, in one file that holds no erased text. Others may go on writing meanwhile."""
    actor.require("admin")
    _require_sqlite(database, "pg_dump")
    if target.exists():
        raise InputError(f"{target} already exists. Name a new file.")
    # Under another name until it is whole, so that a file with the name asked for is always a good backup.
    partial = target.with_name(f"{target.name}.{os.getpid()}.partial")
    try:
        partial.touch(mode=0o600, exist_ok=False)
        with database.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(partial.absolute()),))
        _require_sound(partial)
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.rename(target)
    except OSError as error:
        raise StorageError(f"{target} cannot be written: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)


def restore(url: str, actor: Actor, backup: Path) -> Path | None:
    """Make the database at `url` what the backup holds. What it held before is kept, at the path that is returned."""
    actor.require("admin")
    _require_sound(backup)
    with Database(url) as database:
        _require_sqlite(database, "pg_restore")
        path = Path(database.where)
    if path.samefile(backup):
        raise InputError(f"{backup} is the database in use, not a backup of it.")
    kept = _keep(url, actor, path) if path.stat().st_size else None
    # SQLite's own copy takes its locks and rewrites its log, where copying the file would leave a stale log beside it.
    with (
        Database(url) as database,
        database.explained(),
        closing(_read_only(backup)) as source,
        closing(sqlite3.connect(path)) as target,
    ):
        source.backup(target)
    with open_database(url) as database, database.transaction() as session:
        session.execute(delete(WorkerRow))
        record_event(session, actor, "restored")
    return kept


def _keep(url: str, actor: Actor, path: Path) -> Path:
    kept = path.with_name(f"{path.stem}-replaced-{now():%Y%m%d-%H%M%S-%f}{path.suffix}")
    try:
        with open_database(url) as database:
            if live_workers(database):
                raise StorageError("A worker is using the database. Stop Sourcedesk, then restore.")
            back_up(database, actor, kept)
    except (DamagedError, NewerSchemaError):
        for suffix in ("", "-wal", "-shm"):
            if (part := Path(f"{path}{suffix}")).exists():
                part.rename(f"{kept}{suffix}")
    return kept


def _require_sqlite(database: Database, tool: str) -> None:
    if not database.is_sqlite:
        raise InputError(f"This command is for SQLite. For PostgreSQL, use {tool}.")


def _require_sound(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    try:
        with closing(_read_only(path)) as connection:
            is_sound = connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
            revisions = connection.execute("SELECT version_num FROM alembic_version").fetchall()
    except sqlite3.Error:
        is_sound, revisions = False, []
    if not is_sound or not revisions:
        raise DamagedError(f"{path} is damaged, or is not a Sourcedesk backup. Nothing was changed.")
    if revisions[0][0] not in known_revisions():
        raise NewerSchemaError(f"{path} was made by a newer Sourcedesk. Nothing was changed.")


def _read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
