"""A consistent copy of a SQLite database that is in use, and putting one back."""

import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.after_restore import Restored, finish_restore
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import DamagedError, NewerSchemaError, StorageError
from sourcedesk.db.engine.safety_record import UnfinishedRestoreError, record_path, update_record
from sourcedesk.db.engine.schema import known_revisions
from sourcedesk.db.engine.set_aside import delete_files, new_copy_path, open_file, rename_files


def back_up(database: Database, actor: Actor, target: Path) -> None:
    """One snapshot, in one file that holds no erased text. Others may go on writing meanwhile."""
    actor.require_desk_admin()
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


def restore(url: str, actor: Actor, backup: Path, home: Path) -> Restored:
    """Make the database at `url` what the backup holds, less what was taken back since. What it held is set aside."""
    actor.require_desk_admin()
    _require_sound(backup)
    with Database(url) as database:
        _require_sqlite(database, "pg_restore, then `sourcedesk restore --finish`")
        path = Path(database.where)
    if path.samefile(backup):
        raise InputError(f"{backup} is the database in use, not a backup of it.")
    _require_unused(path)
    # The work is done on a copy, so the database is never left with erased text or revoked rights.
    staged = path.with_name(f"{path.name}.restoring")
    try:
        delete_files(staged)
        staged.touch(mode=0o600)
        with database.explained():
            _copy(backup, staged)
        set_aside, record = _set_aside(path, actor, home) if path.stat().st_size else (None, None)
        with open_file(staged) as restored:
            result = finish_restore(restored, actor, home, record)
        path.touch(mode=0o600)
        _require_unused(path)
        with database.explained():
            _copy(staged, path)
    finally:
        delete_files(staged)
    with open_file(path) as restored:
        update_record(restored, home)
    return replace(result, set_aside=set_aside)


def _set_aside(path: Path, actor: Actor, home: Path) -> tuple[Path, Path | None]:
    """Returns where it now is, and its safety record."""
    try:
        with open_file(path) as database:
            with suppress(UnfinishedRestoreError):
                update_record(database, home)
            back_up(database, actor, kept := new_copy_path(path))
            with database.across_projects().read() as session:
                return kept, record_path(session, home)
    except (DamagedError, NewerSchemaError) as error:
        rename_files(path, kept := new_copy_path(path, damaged=isinstance(error, DamagedError)))
        return kept, None


def _require_unused(path: Path) -> None:
    """SQLite gives its exclusive lock only while no other connection has the file open."""
    try:
        with closing(sqlite3.connect(path, timeout=1)) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        # Any other failure means a damaged file, which is what a restore is for.
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise StorageError("Another process is using the database. Stop Sourcedesk, then restore.") from None


def _copy(source: Path, target: Path) -> None:
    # SQLite's own copy takes its locks and rewrites its log, where copying the file would leave a stale log beside it.
    with closing(_read_only(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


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
