"""Decodes bytes to text a piece at a time, keeping count of lines."""

import codecs
import re

from sourcedesk.core.errors import InputError
from sourcedesk.core.readers.io.unpacking import Bytes

CHUNK = 256 * 1024

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OTHER_FILES = {
    b"%PDF": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"PAR1": "a Parquet file",
    b"SQLite format": "a SQLite database",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"\x28\xb5\x2f\xfd": "a Zstandard file",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_BARE_RETURN = re.compile(rb"[^\r\n]*+\r\x00*+[^\r\n]")
"""The first line ends as Excel for Mac ends a row. Lines inside its cells still end in a line feed."""
_UNDECODED = re.compile("[\udc80-\udcff]")
_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)}

LEGACY_WARNING = "the text is not UTF-8, and was read as Windows-1252"


class UnknownFileError(InputError):
    """The file is of no supported kind. The message says what it is instead."""


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    for magic, kind in _OTHER_FILES.items():
        if head.startswith(magic):
            raise UnknownFileError(kind)
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    if len(_CONTROL.findall(head)) > len(head) / 20 and not head.startswith((b"{", b"[")):
        raise UnknownFileError("binary data")
    return "utf-8-sig"


def mend_legacy_bytes(text: str) -> str | None:
    """The text with its bytes that were not UTF-8 read as Windows-1252, or None where it has none."""
    if text.isascii() or not _UNDECODED.search(text):
        return None
    if re.search("[^\x00-\x7f\udc80-\udcff]", text):
        raise InputError("the text mixes UTF-8 with bytes of another encoding; save the file as UTF-8")
    return text.translate(_WINDOWS_1252)


class Text:
    """A cursor over a file's text. Only what has been looked at and not yet passed is in memory."""

    def __init__(self, data: Bytes) -> None:
        encoding = _encoding(data.head)
        errors = "surrogateescape" if encoding == "utf-8-sig" else "surrogatepass"
        self._data = data
        self._decoder = codecs.getincrementaldecoder(encoding)(errors)
        self._bare_returns = bool(_BARE_RETURN.match(data.head))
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
            self._buffer, self._at = "".join(pieces), 0
        return have >= size

    def _decode_more(self) -> str:
        try:
            data = self._data.read(CHUNK)
            self._ended = not data
            text = self._decoder.decode(data, final=self._ended)
        except InputError as error:
            self.fault = error
        except UnicodeError:
            self.fault = InputError("the text is damaged or cut short in its encoding; save the file as UTF-8")
        else:
            return text.replace("\r", "\n") if self._bare_returns else text
        self._ended = True
        return ""
