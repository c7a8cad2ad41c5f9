"""Reads a JSON Lines file with each line on its own, for callers that must account for every line."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.io.files import read_file
from sourcedesk.core.readers.io.json_values import too_large
from sourcedesk.core.readers.io.text import Text, UnknownFileError
from sourcedesk.core.readers.io.unpacking import unpack
from sourcedesk.core.readers.records import Record, Refusal
from sourcedesk.core.readers.unknown import unknown_format


@dataclass(frozen=True)
class Line:
    file: str
    index: int
    """From 0."""
    data: bytes | None
    """As UTF-8, ending in a line feed where it had any ending. None for a line past the limit on size."""

    def read(self, limits: Limits) -> list[Record | Refusal]:
        """A blank line holds nothing."""
        location = f"line {self.index + 1}"
        if self.data is None:
            return [Refusal.of(too_large(limits), self.file, location)]
        results = read_file(io.BytesIO(self.data), self.file, limits) if self.data.strip() else ()
        return [replace(result, location=location) for result in results]


def read_lines(stream: IO[bytes], name: str, limits: Limits) -> Iterator[Line]:
    """Raises `InputError` where the file as a whole cannot be read, or not to its end."""
    for position, member in enumerate(unpack(stream, name, limits)):
        if isinstance(member, Refusal):
            raise InputError(str(member))
        if position:
            raise InputError(f"{name}: the archive holds several files; unpack it first")
        try:
            text = Text(member[1])
        except UnknownFileError as error:
            raise InputError(f"{name}: {unknown_format(str(error))}") from None
        index = 0
        while (line := text.read_line(limits.max_record_bytes)) != "" and (not text.fault or _is_whole(line)):
            yield Line(name, index, None if line is None else line.encode(errors="surrogateescape"))
            index += 1
        if text.fault:
            raise InputError(f"{name}, line {index + 1}: {text.fault}")


def _is_whole(line: str | None) -> bool:
    return line is not None and line.endswith("\n")
