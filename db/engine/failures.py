"""Database failures in words that a user can act on. A driver's own message may quote a row, so none is passed on."""

import sqlite3

from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from sourcedesk.core.errors import SourcedeskError


class StorageError(SourcedeskError):
    """The database cannot be used."""


class StorageUnavailableError(StorageError):
    """The database cannot be used just now. The transaction was not saved, and trying again is safe."""


class BusyError(StorageUnavailableError):
    """Other writers took too long. The transaction was certainly not saved."""


class DamagedError(StorageError):
    """The file is not a sound database."""


class NewerSchemaError(StorageError):
    """A later release has upgraded the database."""


class NotFoundError(SourcedeskError):
    """There is no such trace, run or job."""


class ErasedError(NotFoundError):
    """The trace's text was erased."""


_FULL = "The database's disk is full. Nothing stored so far is lost; free some space and try again."
_BUSY = "The database is busy with another process's write. Try again in a moment."


def explain(error: DBAPIError | sqlite3.Error, where: str) -> StorageError | None:
    """The failure as a user should see it, or None for a mistake in our own SQL."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    if isinstance(cause, sqlite3.Error):
        return _explain_sqlite(getattr(cause, "sqlite_errorcode", 0) & 0xFF, where)
    state = getattr(cause, "sqlstate", None) or ""
    if state == "53100":
        return StorageUnavailableError(_FULL)
    if state in ("55P03", "40001", "40P01", "25P03"):
        return BusyError(_BUSY)
    if state == "42501":
        return StorageError(f"The database at {where} does not give this user the rights that Sourcedesk needs.")
    if isinstance(error, OperationalError | InterfaceError) and not state.startswith("54"):
        # A failure to connect has no statement, and so quotes no row.
        detail = f" ({str(cause).splitlines()[0].rpartition('failed: ')[2]})" if error.statement is None else ""
        return StorageUnavailableError(f"The database at {where} cannot be reached{detail}.")
    return None


def _explain_sqlite(code: int, where: str) -> StorageError | None:
    match code:
        case sqlite3.SQLITE_FULL:
            return StorageUnavailableError(_FULL)
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
            return BusyError(_BUSY)
        case sqlite3.SQLITE_IOERR:
            return StorageUnavailableError(f"{where} cannot be written. Its disk may be full or failing.")
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return StorageError(f"{where} cannot be opened for writing. Check its folder and its permissions.")
        case sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_CORRUPT:
            return DamagedError(f"{where} is damaged, or is not a Sourcedesk database. Restore a backup.")
    return None
