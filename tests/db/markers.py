"""Searching all that is stored for a marker. Tables are found in the database itself, so none is left out."""

import subprocess
from pathlib import Path

from sqlalchemy import inspect, text

from sourcedesk.settings import Settings
from sourcedesk.worker.run import work_until_idle
from tests.fakes import light_verifier

MARKER = "Quexford"
SETTINGS = {"spot_check_share": 0, "held_sample_share": 0, "undo_window_seconds": 0}


def work(database, **settings):
    work_until_idle(database, Settings(**SETTINGS, **settings), light_verifier())


def tables_with_marker(database):
    """Of all the tables in the database, the queue's own and those behind indexes among them."""
    found = set()
    with database.connect() as connection:
        for schema in [None] if database.is_sqlite else ["public", "dbos"]:
            for table in inspect(connection).get_table_names(schema):
                rows = connection.execute(text(f'SELECT * FROM {schema or "main"}."{table}"')).all()
                found |= {table for row in rows if MARKER.lower() in repr(tuple(row)).lower()}
    return found


def files_with_marker(database):
    """Through another process's eyes: closing a file here would drop SQLite's locks on it."""
    found = subprocess.run(["grep", "-ril", MARKER, Path(database.where).parent], capture_output=True, text=True)
    assert found.stderr == ""
    return found.stdout.split()


def marker_is_in(database):
    return tables_with_marker(database) | set(files_with_marker(database) if database.is_sqlite else ())
