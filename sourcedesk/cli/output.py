"""Where a command writes its result."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from sourcedesk.core.errors import InputError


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
