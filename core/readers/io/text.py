"""Decodes bytes to text a piece at a time, keeping count of lines."""

import io
import json
import re
from typing import Any, cast

from sourcedesk.core.errors import InputError
from sourcedesk.core.readers.io.unpacking import HEAD_BYTES, Bytes

_CHUNK = 256 * 1024
_LEGACY = "cp1252"
_OTHER_FILES = {
    b"%PDF": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"PAR1": "a Parquet file",
    b"SQLite format": "a SQLite database",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"\x28\xb5\x2f\xfd": "a Zstandard file",
}
_UNDECODED = re.compile("[\udc80-\udcff]")
_NOT_DECODED = "the text is damaged, or is not in one encoding throughout; save the file as UTF-8"


class UnknownFileError(InputError):
    """The file is of no supported kind. The message says what it is instead."""


def _encoding(head: bytes) -> str:
    if kind := next((kind for magic, kind in _OTHER_FILES.items() if head.startswith(magic)), None):
        raise UnknownFileError(kind)
    encoding = json.detect_encoding(head)
    # What Excel saves: bytes past ASCII, none of which make a character of UTF-8. The head may end inside one.
    is_legacy = not head[: HEAD_BYTES - 3].isascii() and head.decode(errors="ignore").isascii()
    return _LEGACY if is_legacy and encoding == "utf-8" else encoding


def require_decoded(text: str) -> None:
    """Bytes that could not be decoded cost the record that they are in, and no other."""
    if not text.isascii() and _UNDECODED.search(text):
        raise InputError(_NOT_DECODED)


class Text:
    """A cursor over a file's text, with every line ending as a line feed. Only what is looked at is in memory."""

    def __init__(self, data: Bytes) -> None:
        encoding = _encoding(data.head)
        self.warnings = ("the text is not UTF-8, and was read as Windows-1252",) if encoding == _LEGACY else ()
        self._stream = io.TextIOWrapper(cast(Any, data), encoding, errors="surrogateescape")
        self._buffer = ""
        self._at = 0
        self._ended = False
        self.fault: InputError | None = None
        """Why the text ended early. What came before the fault is still read."""
        self.line = 1
        self.column = 0

    def peek(self, size: int) -> str:
        """The next characters: fewer than asked for only at the end."""
        self._fill(size)
        return self._buffer[self._at : self._at + size]

    def advance(self, size: int) -> None:
        end = self._at + size
        last = self._buffer.rfind("\n", self._at, end)
        if last < 0:
            self.column += size
        else:
            self.line += self._buffer.count("\n", self._at, end)
            self.column = end - last - 1
        self._at = end

    def skip(self, run: re.Pattern[str]) -> None:
        """Pass a run of single characters that the pattern matches."""
        while self._fill(1) and (match := run.match(self._buffer, self._at)) and match.end() > self._at:
            self.advance(match.end() - self._at)

    def read_line(self, most: int) -> str | None:
        """The rest of the line with its ending, or None after passing one that is longer than `most`."""
        pieces, size = [], 0
        while self._fill(1):
            end = self._buffer.find("\n", self._at) + 1
            piece = self._buffer[self._at : end or None]
            self.advance(len(piece))
            size += len(piece)
            if size <= most:
                pieces.append(piece)
            if end:
                break
        return "".join(pieces) if size <= most else None

    def _fill(self, size: int) -> bool:
        have = len(self._buffer) - self._at
        if have < size and not self._ended:
            pieces = [self._buffer[self._at :]]
            while have < size and not self._ended:
                pieces.append(self._decode_more())
                have += len(pieces[-1])
                self._ended = not pieces[-1]
            self._buffer, self._at = "".join(pieces), 0
        return have >= size

    def _decode_more(self) -> str:
        try:
            return self._stream.readline(_CHUNK)
        except InputError as error:
            self.fault = error
        except UnicodeError:
            self.fault = InputError(_NOT_DECODED)
        return ""
