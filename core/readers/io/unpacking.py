"""Opens compressed files and archives, recognised by their first bytes, within the limits on size."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Any

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import MIB, Limits
from sourcedesk.core.readers.records import Refusal

HEAD_BYTES = 128 * 1024
"""How much of a file shows what it is, and in which encoding."""
MOST_LAYERS = 3
"""Allows a gzip inside a compressed tar, and stops an archive that contains itself."""

_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_COMPRESSIONS: tuple[tuple[re.Pattern[bytes], Callable[[Any], Any]], ...] = (
    (re.compile(rb"\x1f\x8b"), gzip.open),
    (re.compile(rb"BZh\d1AY"), bz2.open),
    (re.compile(rb"\xfd7zXZ"), lzma.open),
)


@dataclass
class Allowance:
    """A limit on bytes, shared by all the streams that count against it."""

    limits: Limits
    limit: str
    finding: str
    used: int = 0

    def check(self, size: int) -> None:
        if self.used + size > getattr(self.limits, self.limit):
            raise self.limits.exceeded(self.limit, self.finding)


class Bytes(io.RawIOBase):
    """A stream whose first bytes can be seen beforehand, and whose faults are all `InputError`s."""

    def __init__(self, stream: IO[bytes], allowance: Allowance) -> None:
        self.origin = stream
        self._allowance = allowance
        # read1 hands over what a damaged gzip held before the damage; read would drop it.
        self._read: Callable[[int], bytes] = getattr(stream, "read1", stream.read)
        self._fault: InputError | None = None
        self.head = b""
        try:
            while len(self.head) < HEAD_BYTES and (more := self._take(HEAD_BYTES - len(self.head))):
                self.head += more
        except InputError as error:
            if not self.head:
                raise
            self._fault = error
        self._unread = self.head

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return self.readall()
        if self._unread:
            data, self._unread = self._unread[:size], self._unread[size:]
            return data
        if self._fault:
            raise self._fault
        return self._take(size)

    def _take(self, size: int) -> bytes:
        try:
            data = self._read(size)
        except _DAMAGE as error:
            raise _damaged(error) from None
        self._allowance.check(len(data))
        self._allowance.used += len(data)
        return data


def unpack(stream: IO[bytes], name: str, limits: Limits) -> Iterator[tuple[str, Bytes] | Refusal]:
    """Each plain file in the stream, with its name. Read one to its end before asking for the next."""
    stored = Allowance(limits, "max_file_bytes", "the file is too large")
    unpacked = Allowance(limits, "max_unpacked_bytes", "the file unpacks to too many bytes")
    try:
        if stream.seekable():
            start = stream.tell()
            stored.check(stream.seek(0, io.SEEK_END) - start)
            stream.seek(start)
    except InputError as error:
        yield Refusal.of(error, name)
        return
    except OSError:
        pass  # Some streams only claim to seek; they are counted as they are read.
    yield from _open(stream, name, stored, unpacked, 0)


def _open(
    stream: IO[bytes], name: str, allowance: Allowance, unpacked: Allowance, layers: int
) -> Iterator[tuple[str, Bytes] | Refusal]:
    try:
        data = Bytes(stream, allowance)
        members = _members(data, name, unpacked, in_place=layers == 0)
        if members is None:
            yield name, data
            return
        if layers == MOST_LAYERS:
            raise InputError(f"archives are packed more than {MOST_LAYERS} deep; unpack the outer ones first")
        found = False
        for member in members:
            found = True
            if isinstance(member, Refusal):
                yield member
            else:
                yield from _open(member[1], member[0], unpacked, unpacked, layers + 1)
        if not found:
            raise InputError("the archive holds no files")
    except InputError as error:
        yield Refusal.of(error, name)
    except (*_DAMAGE, ValueError, NotImplementedError) as error:
        yield Refusal.of(_damaged(error), name)


_Members = Iterator[tuple[str, IO[bytes]] | Refusal]


def _members(data: Bytes, name: str, unpacked: Allowance, in_place: bool) -> _Members | None:
    for magic, decompress in _COMPRESSIONS:
        if magic.match(data.head):
            return iter([(name, decompress(data))])
    if data.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_members(data, name, unpacked, in_place)
    if data.head[257:263] == b"ustar\0" or data.head[257:265] == b"ustar  \0":
        return _tar_members(data, name)
    return None


def _zip_members(data: Bytes, name: str, unpacked: Allowance, in_place: bool) -> _Members:
    with ExitStack() as stack:
        file = data.origin
        if not (in_place and file.seekable()):
            file = stack.enter_context(tempfile.SpooledTemporaryFile(16 * MIB))
            shutil.copyfileobj(data, file)
        archive = stack.enter_context(zipfile.ZipFile(file))
        if "[Content_Types].xml" in archive.namelist():
            raise InputError("this is an Office document; save a spreadsheet as CSV")
        for entry in archive.infolist():
            if entry.is_dir() or is_clutter(entry.filename):
                continue
            member = f"{name}/{entry.filename}"
            try:
                unpacked.check(entry.file_size)
                if entry.flag_bits & 1:
                    raise InputError("it is protected by a password; unpack it first")
                stream = archive.open(entry)
            except InputError as error:
                yield Refusal.of(error, member)
            except (*_DAMAGE, NotImplementedError) as error:
                yield Refusal.of(_damaged(error), member)
            else:
                with stream:
                    yield member, stream


def _tar_members(data: Bytes, name: str) -> _Members:
    with tarfile.open(fileobj=data, mode="r|") as archive:
        for entry in archive:
            if entry.isfile() and not is_clutter(entry.name) and (stream := archive.extractfile(entry)):
                yield f"{name}/{entry.name}", stream


def is_clutter(path: str) -> bool:
    """What file managers add to folders and archives."""
    file = PurePosixPath(path)
    return "__MACOSX" in file.parts or file.name.startswith(".") or file.name.lower() in ("thumbs.db", "desktop.ini")


def _damaged(error: Exception) -> InputError:
    if isinstance(error, OSError) and error.strerror:
        return InputError(f"the file cannot be read: {error.strerror}")
    if isinstance(error, NotImplementedError):
        return InputError("the archive uses an unsupported compression method; unpack it first")
    return InputError("the compressed file is damaged or cut short")
