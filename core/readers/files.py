"""From a file to its traces: unpack, decode, split into records, read each."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import MIB, Limits
from sourcedesk.core.readers.dispatch import Dispatcher, unknown_format
from sourcedesk.core.readers.format import Context
from sourcedesk.core.readers.gathering import Gathering
from sourcedesk.core.readers.json_stream import Broken, Item, json_items
from sourcedesk.core.readers.records import Record, Refusal
from sourcedesk.core.readers.text import Text, UnknownFileError
from sourcedesk.core.readers.unpacking import Bytes, unpack


def read_file(
    source: Path | str | IO[bytes],
    name: str | None = None,
    limits: Limits | None = None,
    question: str | None = None,
    answer: str | None = None,
) -> Iterator[Record | Refusal]:
    """Every trace in a file, and a refusal for each part of it that cannot be read. Bad input never raises.

    `question` and `answer` complete a raw MCP log, which records neither; other formats ignore them.
    """
    context = Context(limits or Limits(), question, answer)
    if not isinstance(source, Path | str):
        yield from _read_stream(source, name or "input", context)
        return
    name = name or str(source)
    try:
        stream = Path(source).open("rb")  # noqa: SIM115
    except (OSError, ValueError) as error:
        yield Refusal(name, "", f"the file cannot be read: {getattr(error, 'strerror', None) or 'invalid name'}")
        return
    with stream:
        yield from _read_stream(stream, name, context)


def _read_stream(stream: IO[bytes], name: str, context: Context) -> Iterator[Record | Refusal]:
    for member in unpack(stream, name, context.limits):
        if isinstance(member, Refusal):
            yield member
            continue
        file, data = member
        empty = True
        for result in _read_plain(data, file, context):
            empty = False
            yield result
        if empty:
            yield Refusal(file, "", "the file holds no traces")


def _read_plain(data: Bytes, file: str, context: Context) -> Iterator[Record | Refusal]:
    try:
        text = Text(data)
    except UnknownFileError as error:
        yield Refusal.of(unknown_format(str(error)), file)
        return
    with tempfile.SpooledTemporaryFile(32 * MIB) as spool:
        dispatcher = Dispatcher(file, context, Gathering(spool, context.limits))
        for item in json_items(text, context.limits):
            if isinstance(item, Item):
                yield from dispatcher.take(item)
            else:
                cause = item.error if isinstance(item, Broken) else InputError("not valid JSON")
                yield Refusal.of(cause, file, item.location)
        if text.fault:
            yield Refusal.of(text.fault, file, f"line {text.line}")
        yield from dispatcher.finish()
