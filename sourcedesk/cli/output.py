"""Where a command writes its result."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO
from urllib.parse import unquote

from sourcedesk.core.errors import InputError


def same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def spare_database(path: Path | None, database_url: str) -> None:
    """Refuses to write a result over the SQLite database."""
    scheme, _, rest = database_url.partition(":///")
    if path and scheme.startswith("sqlite") and same_file(path, Path(unquote(rest.partition("?")[0])).expanduser()):
        raise InputError(f"{path} is the database. Name another file with --out.")


@contextmanager
def output(path: Path | None) -> Iterator[IO[bytes]]:
    """A file appears whole or not at all, so that a failed export never passes for a short one."""
    if path is None:
        yield sys.stdout.buffer
        return
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as pipe:
                yield pipe
            return
        partial = NamedTemporaryFile(dir=path.resolve().parent, prefix=f".{path.name}.", delete=False)  # noqa: SIM115
        try:
            with partial:
                yield partial
            Path(partial.name).replace(path.resolve())
        finally:
            Path(partial.name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from None
