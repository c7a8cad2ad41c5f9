"""Clearing old copies of erased rows out of the database's files.

SQLite's `secure_delete` zeroes a row where it lies, but not the copies that it left behind when its page was split.
Only rewriting the file removes those, and the write-ahead log must then be emptied too.
"""

from datetime import timedelta
from pathlib import Path

from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import StorageUnavailableError
from sourcedesk.db.events.log import ERASURES, latest_event, record_event
from sourcedesk.db.tables.base import Base, now
from sourcedesk.db.tables.search import SEARCH_INDEX

SCRUBBED = "scrubbed"

_SMALL_FILE_BYTES = 256 * 2**20
_UNHURRIED = timedelta(days=1)
_FULL_TEXT_INDEXES = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%USING fts5%'"


def scrub(database: Database, *, at_once: bool = True) -> None:
    """Does nothing unless something was erased since the last time.

    Writers wait while SQLite rewrites its file, so without `at_once` a large database is left alone for a day.
    """
    database = database.across_projects()
    with database.read() as session:
        erased, scrubbed = latest_event(session, *ERASURES), latest_event(session, SCRUBBED)
    if erased is None or (scrubbed and scrubbed.details["through"] >= erased.id):
        return
    is_small = database.is_sqlite and Path(database.where).stat().st_size < _SMALL_FILE_BYTES
    if not (at_once or is_small) and scrubbed and now() - scrubbed.at < _UNHURRIED:
        return
    try:
        _rewrite(database)
    except StorageUnavailableError as error:
        raise StorageUnavailableError(
            "The text is erased from every table, but old copies may remain in the database's files until a worker "
            f"clears them or you erase again. {error}"
        ) from None
    with database.transaction() as session:
        record_event(session, SYSTEM, SCRUBBED, details={"through": erased.id})


def _rewrite(database: Database) -> None:
    with database.connect() as connection:
        if not database.is_sqlite:
            # The planner's statistics hold samples of each column, so they are taken again.
            tables = map(connection.dialect.identifier_preparer.format_table, Base.metadata.sorted_tables)
            connection.exec_driver_sql(f"VACUUM (ANALYZE) {', '.join(tables)}")
            # A GIN index never drops a word, even when no row has it any more.
            connection.exec_driver_sql(f"REINDEX INDEX {SEARCH_INDEX}")
            return
        # A full-text index only marks a deleted row. Its words stay until the index is merged.
        for name in connection.exec_driver_sql(_FULL_TEXT_INDEXES).scalars().all():
            index = connection.dialect.identifier_preparer.quote(name)
            connection.exec_driver_sql(f"INSERT INTO {index}({index}) VALUES ('optimize')")
        connection.exec_driver_sql("VACUUM")
        if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy:
            raise StorageUnavailableError("Another process is still reading them.")
