"""A SQLite file's rows in PostgreSQL, under the schema of the release that wrote them."""

import sqlite3
from contextlib import closing

import psycopg
from alembic import command
from sqlalchemy import MetaData

from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.schema import alembic_config
from sourcedesk.db.queue import dispatch

_NOT_ROWS = ("alembic_version", "queue_migrations")


def copy_to_postgres(path, url):
    with closing(sqlite3.connect(path)) as source:
        (revision,) = source.execute("SELECT version_num FROM alembic_version").fetchone()
        schema = MetaData()
        with Database(url) as database:
            # The queue's tables come first, as in an upgrade, since a migration may change their rows.
            dispatch.migrate(database)
            with database.connect() as connection:
                command.upgrade(alembic_config(connection), revision)
                schema.reflect(connection)
        tables = [table for table in schema.sorted_tables if table.name not in _NOT_ROWS]
        with psycopg.connect(url) as target:
            if "projects" in schema.tables:
                # The default project, which a migration made.
                target.execute("DELETE FROM projects")
            for table in tables:
                _copy_table(source, target, table)


def _copy_table(source, target, table):
    stored = {row[1] for row in source.execute(f'PRAGMA table_info("{table.name}")')}
    columns = ", ".join(f'"{column.name}"' for column in table.columns if column.name in stored)
    with target.cursor().copy(f'COPY "{table.name}" ({columns}) FROM STDIN') as copy:
        for row in source.execute(f'SELECT {columns} FROM "{table.name}"'):
            copy.write_row(row)
    if "id" in stored and table.columns["id"].server_default is not None:
        target.execute(f"SELECT setval(pg_get_serial_sequence('{table.name}', 'id'), max(id)) FROM \"{table.name}\"")
