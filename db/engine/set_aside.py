"""The databases that restores have replaced. They lie beside the one in use, and erasure reaches them."""

import glob
import logging
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from sqlalchemy import URL, select

from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import DamagedError, NewerSchemaError
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.projects.project import Project
from sourcedesk.db.projects.registry import project_row
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.projects import ProjectRow

log = logging.getLogger(__name__)

SQLITE_SUFFIXES = ("", "-wal", "-shm")
_DAMAGED = ".damaged"


def new_copy_path(path: Path, *, damaged: bool = False) -> Path:
    return path.with_name(f"{path.stem}-replaced-{now():%Y%m%d-%H%M%S-%f}{path.suffix}{_DAMAGED if damaged else ''}")


def open_file(path: Path) -> Database:
    return open_database(URL.create("sqlite", database=str(path)))


def readable_copies(database: Database) -> Iterator[Database]:
    """Those that have this database's project, each within it."""
    for path in _copies(database):
        try:
            copy = open_file(path)
        except DamagedError:
            rename_files(path, path.with_name(path.name + _DAMAGED))
            continue
        except NewerSchemaError:
            raise NewerSchemaError(
                f"{path} was made by a newer Sourcedesk, so nothing can be erased from it. Delete it, then erase again."
            ) from None
        with copy:
            if project := _counterpart(database, copy):
                yield copy.within(project)


def _counterpart(database: Database, copy: Database) -> Project | None:
    """A project may have been renamed since, so it is known by when it was added. Another install's has its name."""
    with database.read() as here, copy.read() as there:
        names = dict(here.execute(select(ProjectRow.created_at, ProjectRow.name)).all())
        wanted = project_row(here).name if database.project else None
        rows = there.scalars(select(ProjectRow))
        return next((Project(row.id, row.name) for row in rows if names.get(row.created_at, row.name) == wanted), None)


def delete_damaged_copies(database: Database, older_than: timedelta) -> None:
    """Nothing can be erased from these, so they go whole."""
    for path in _copies(database, _DAMAGED):
        if path.stat().st_mtime <= (now() - older_than).timestamp():
            delete_files(path)
            log.warning("deleted a damaged copy of the database, which erasure cannot read", extra={"file": path.name})


def rename_files(path: Path, target: Path) -> None:
    for suffix in SQLITE_SUFFIXES:
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{target}{suffix}")


def delete_files(path: Path) -> None:
    for suffix in SQLITE_SUFFIXES:
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _copies(database: Database, ending: str = "") -> list[Path]:
    if not database.is_sqlite:
        return []
    path = Path(database.where)
    stamp = f"{'[0-9]' * 8}-{'[0-9]' * 6}-{'[0-9]' * 6}"
    return sorted(path.parent.glob(f"{glob.escape(path.stem)}-replaced-{stamp}{glob.escape(path.suffix)}{ending}"))
