"""Writes a sidecar so that a run which is cut off loses only the row in hand.

Rows go to `NAME.partial`, which takes the sidecar's name once it is whole; `NAME.done` then says so.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from sourcedesk.core.errors import InputError
from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.readers.io.lines import Line, read_lines
from sourcedesk.core.sidecar.rows import ROW_START, Row, identity, row_for
from sourcedesk.core.verify.verifier import Verifier

OnRow = Callable[[Row], None]


def write_sidecar(
    source: Path, sidecar: Path, verifier: Verifier, on_row: OnRow, knowledge: Knowledge | None = None
) -> int:
    """Calls `on_row` for every row in order, and returns how many were kept from an earlier run."""
    partial, done, lock = (Path(f"{sidecar}.{ending}") for ending in ("partial", "done", "lock"))
    try:
        with source.open("rb") as stream:
            for path in (sidecar, partial, done, lock):
                _require_replaceable(path, source)
            sidecar.parent.mkdir(parents=True, exist_ok=True)
            with _locked(lock):
                lines = read_lines(stream, str(source), verifier.options)
                # An input that cannot be read at all leaves an earlier sidecar as it is.
                if (first := next(lines, None)) is None:
                    raise InputError(f"{source}: the file holds no traces")
                done.unlink(missing_ok=True)
                if sidecar.exists():
                    sidecar.replace(partial)
                with _open_like(source, partial) as rows:
                    kept, rest = _keep_finished(chain([first], lines), rows, verifier, knowledge, on_row)
                    _append(rest, rows, verifier, knowledge, on_row)
                partial.replace(sidecar)
                done.touch()
                return kept
    except Timeout:
        raise InputError(f"{sidecar} is being written by another run.") from None
    except OSError as error:
        raise InputError(f"{error.filename or partial} cannot be used: {error.strerror}") from None


def _open_like(source: Path, path: Path) -> IO[bytes]:
    """Rows quote the input, so nobody may read them who may not read that."""
    allowed = source.stat().st_mode & 0o066 | 0o600
    path.touch(allowed)
    path.chmod(path.stat().st_mode & allowed)
    return path.open("a+b")


@contextmanager
def _locked(lock: Path) -> Iterator[None]:
    with FileLock(lock, blocking=False):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes it only on release.
                lock.unlink()


def _require_replaceable(path: Path, source: Path) -> None:
    if not path.exists():
        return
    if path.samefile(source):
        raise InputError(f"The sidecar would replace its input, {source}. Name another file.")
    with path.open("rb") as existing:
        if not ROW_START.startswith(existing.read(len(ROW_START))):
            raise InputError(f"{path} exists and is not a sidecar. Name another file.")


def _keep_finished(
    lines: Iterator[Line], rows: IO[bytes], verifier: Verifier, knowledge: Knowledge | None, on_row: OnRow
) -> tuple[int, Iterator[Line]]:
    """Keep the leading rows that this verifier wrote for these very lines, and return their count and the rest."""
    rows.seek(0)
    kept = 0
    for line in lines:
        start = rows.tell()
        row = _whole_row(rows.readline())
        if any(row.get(field) != value for field, value in identity(line, verifier, knowledge).items()):
            rows.truncate(start)
            return kept, chain([line], lines)
        on_row(row)
        kept += 1
    rows.truncate(rows.tell())
    return kept, lines


def _whole_row(data: bytes) -> Row:
    try:
        return dict(json.loads(data)) if data.startswith(ROW_START) and data.endswith(b"\n") else {}
    except ValueError:
        return {}


def _append(
    lines: Iterator[Line], rows: IO[bytes], verifier: Verifier, knowledge: Knowledge | None, on_row: OnRow
) -> None:
    for line in lines:
        # A model that does not load stops the run: rows that only say so would be kept by the next one.
        verifier.load()
        row = row_for(line, verifier, knowledge)
        rows.write(json.dumps(row).encode() + b"\n")
        rows.flush()
        os.fsync(rows.fileno())
        on_row(row)
