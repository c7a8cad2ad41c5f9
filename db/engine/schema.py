"""Creating and upgrading the schema, with Alembic for our tables and DBOS for the queue's."""

from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import URL, Connection, column, insert, inspect, select, table, text
from sqlalchemy.exc import OperationalError

from sourcedesk import migrations
from sourcedesk.db.engine.database import WRITE_LOCK, Database
from sourcedesk.db.engine.failures import NewerSchemaError, StorageError
from sourcedesk.db.queue import dispatch

if TYPE_CHECKING:
    from alembic.config import Config

_FOLDER = Path(migrations.__file__).parent
# The releases of DBOS that have migrated this database. Like their tables, it stays behind when an install is moved.
_QUEUE_MIGRATIONS = table("queue_migrations", column("dbos_version"))
_BEGIN_MIGRATION = {
    # Altering a table on SQLite means copying it, which foreign keys would refuse.
    True: ("PRAGMA foreign_keys = OFF", "BEGIN IMMEDIATE"),
    False: ("BEGIN", f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"),
}


def open_database(url: str | URL) -> Database:
    """Connect, creating or upgrading the schema where needed. Any number of processes may do so at once."""
    database = Database(url)
    try:
        upgrade(database)
    except BaseException:
        database.close()
        raise
    return database


def known_revisions() -> list[str]:
    """Oldest first. They are read from the file names, so that an up-to-date database opens without Alembic."""
    return sorted(path.name.partition("_")[0] for path in (_FOLDER / "versions").glob("[0-9]*.py"))


def current_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


def is_current(database: Database) -> bool:
    """Raises where a newer release has upgraded the database."""
    with database.read() as session:
        return _is_current(session.connection(), database) and _queue_is_current(session.connection())


def upgrade(database: Database) -> None:
    if is_current(database):
        return
    from alembic import command

    _require_unicode(database)
    dispatch.migrate(database)
    with database.connect() as connection:
        connection.detach()
        for statement in _BEGIN_MIGRATION[database.is_sqlite]:
            connection.exec_driver_sql(statement)
        if not _is_current(connection, database):
            command.upgrade(alembic_config(connection), "head")
        if not _queue_is_current(connection):
            connection.execute(insert(_QUEUE_MIGRATIONS).values(dbos_version=_dbos_version()))
        connection.exec_driver_sql("COMMIT")
        if database.is_sqlite:
            _give_back_space(connection)


def _give_back_space(connection: Connection) -> None:
    free, pages = (connection.exec_driver_sql(f"PRAGMA {n}_count").scalar_one() for n in ("freelist", "page"))
    if 2 * free > pages:
        # Where this fails nothing is lost: the free pages are used again.
        with suppress(OperationalError):
            connection.exec_driver_sql("VACUUM")


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    return config


def _require_unicode(database: Database) -> None:
    if database.is_sqlite:
        return
    with database.connect() as connection:
        encoding = connection.scalar(text("SHOW server_encoding"))
    if encoding != "UTF8":
        raise StorageError(f"The database at {database.where} has the encoding {encoding}. Create one with UTF8.")


@cache
def _dbos_version() -> str:
    return version("dbos")


def _queue_is_current(connection: Connection) -> bool:
    """DBOS may be upgraded alone. Asking it would mean importing it, which most commands have no other need to do."""
    return _dbos_version() in connection.scalars(select(_QUEUE_MIGRATIONS.c.dbos_version)).all()


def _is_current(connection: Connection, database: Database) -> bool:
    revision, known = current_revision(connection), known_revisions()
    if revision is not None and revision not in known:
        raise NewerSchemaError(
            f"The database at {database.where} was upgraded by a newer Sourcedesk (its schema is {revision}; "
            f"this version knows up to {known[-1]}). Nothing was changed. Upgrade Sourcedesk to use it."
        )
    return revision == known[-1]
