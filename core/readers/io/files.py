"""From a file to its traces: unpack, decode, split into records, read each."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path
from typing import IO

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import MIB, Limits
from sourcedesk.core.readers.dispatch import Dispatcher
from sourcedesk.core.readers.format import Context
from sourcedesk.core.readers.formats.mcp_logs import batch_in, message_in
from sourcedesk.core.readers.formats.streams import event_in
from sourcedesk.core.readers.io.gathering import Gathering
from sourcedesk.core.readers.io.json_values import Broken, Item, Prose, json_items
from sourcedesk.core.readers.io.tables import find_header, table_items
from sourcedesk.core.readers.io.text import Text, UnknownFileError
from sourcedesk.core.readers.io.unpacking import Bytes, unpack
from sourcedesk.core.readers.records import Record, Refusal
from sourcedesk.core.readers.unknown import describe_text, unknown_format

MOST_REFUSALS_IN_A_ROW = 10_000

_LONGEST_PREAMBLE = MOST_REFUSALS_IN_A_ROW - 1
_REMARKS = ("#", "//", "```")
_NO_AGENT = "the file holds OpenTelemetry spans, but none with GenAI, MCP or OpenInference attributes"
_NOT_JSON = InputError("not valid JSON: a record must start with {")


def read_file(
    source: Path | str | IO[bytes],
    name: str | None = None,
    limits: Limits | None = None,
    question: str | None = None,
    answer: str | None = None,
    answers: Mapping[str, tuple[str, str]] | None = None,
) -> Iterator[Record | Refusal]:
    """Every trace in a file, and a refusal for each part of it that cannot be read. Bad input never raises.

    `question` and `answer` complete a raw MCP log, which records neither; other formats ignore them. For an
    archive of several logs, `answers` gives both by the name that the log has in its refusal.
    """
    name = name or (str(source) if isinstance(source, Path | str) else "input")
    context = Context(limits or Limits(), question, answer, answers=answers or {})
    return (result for _, result in read_files([(name, source)], context))


def read_files(
    sources: Iterable[tuple[str, Path | str | IO[bytes]]], context: Context
) -> Iterator[tuple[str, Record | Refusal]]:
    """What each named source holds, with its name. The spans of a trace may be spread over consecutive files."""
    with tempfile.SpooledTemporaryFile(32 * MIB) as spool:
        gathering = Gathering(spool, context.limits)
        for name, source in sources:
            for result in _read_source(source, name, context, gathering):
                yield from _read_waiting(gathering, context)
                yield name, result
        yield from _read_waiting(gathering, context)


def _read_waiting(gathering: Gathering, context: Context) -> Iterator[tuple[str, Record | Refusal]]:
    for (source, file), groups in groupby(gathering.take_waiting(), lambda group: (group.source, group.file)):
        results = Dispatcher(source, file, context, gathering).read_groups(groups)
        yield source, next(results, None) or Refusal(file, "", _NO_AGENT)
        yield from ((source, result) for result in results)


def _read_source(
    source: Path | str | IO[bytes], name: str, context: Context, gathering: Gathering
) -> Iterator[Record | Refusal]:
    try:
        opened = Path(source).open("rb") if isinstance(source, Path | str) else nullcontext(source)  # noqa: SIM115
    except IsADirectoryError:
        yield Refusal(name, "", "the folder holds no files that can be read")
        return
    except (OSError, ValueError) as error:
        yield Refusal(name, "", f"the file cannot be read: {getattr(error, 'strerror', None) or 'invalid name'}")
        return
    with opened as stream:
        for member in unpack(stream, name, context.limits):
            if isinstance(member, Refusal):
                yield member
            else:
                yield from _read_plain(*member, Dispatcher(name, member[0], context, gathering), context.limits)


def _read_plain(file: str, data: Bytes, dispatcher: Dispatcher, limits: Limits) -> Iterator[Record | Refusal]:
    try:
        text = Text(data)
    except UnknownFileError as error:
        yield Refusal.of(unknown_format(str(error)), file)
        return
    results = _read_text(text, dispatcher, file, limits)
    if first := next(results, None):
        yield first
        yield from results
    elif not dispatcher.holds_spans:
        yield Refusal(file, "", "the file holds no traces")


def _read_text(text: Text, dispatcher: Dispatcher, file: str, limits: Limits) -> Iterator[Record | Refusal]:
    header = find_header(text)
    items = table_items(text, header, limits) if header else json_items(text, limits)
    yield from filter(None, _until_hopeless(_dispatch(items, dispatcher, file), file))
    if text.fault:
        yield Refusal.of(text.fault, file, f"line {text.line}")
    yield from dispatcher.finish()


def _dispatch(
    items: Iterable[Item | Broken | Prose], dispatcher: Dispatcher, file: str
) -> Iterator[Record | Refusal | None]:
    """None stands for a record that was kept as a part of a trace."""
    # Lines of text are faults in a JSON file but normal in a log, and which this is shows only at its first record.
    undecided: list[Prose] | None = []
    for item in items:
        if isinstance(item, Prose):
            if message := batch_in(item.text) or message_in(item.text) or event_in(item.text):
                item = Item(item.location, message, item.text)
            elif dispatcher.is_log or item.text.startswith(_REMARKS):
                continue
            elif undecided is not None:
                undecided.append(Prose(item.location, item.text[:1000]))
                if len(undecided) == _LONGEST_PREAMBLE:
                    break
                continue
        if isinstance(item, Item):
            results: Iterable[Record | Refusal | None] = dispatcher.take(item)
        else:
            results = [Refusal.of(item.error if isinstance(item, Broken) else _NOT_JSON, file, item.location)]
        results = iter(results)
        first = next(results, None)
        if undecided and not dispatcher.is_log:
            yield from (Refusal.of(_NOT_JSON, file, line.location) for line in undecided)
        undecided = None
        yield first
        yield from results
    if undecided:
        yield Refusal.of(unknown_format(describe_text(undecided[0].text)), file)


def _until_hopeless(results: Iterable[Record | Refusal | None], file: str) -> Iterator[Record | Refusal | None]:
    in_a_row = 0
    for result in results:
        yield result
        in_a_row = in_a_row + 1 if isinstance(result, Refusal) else 0
        if isinstance(result, Refusal) and in_a_row == MOST_REFUSALS_IN_A_ROW:
            yield Refusal(
                file,
                result.location,
                f"{in_a_row:,} records in a row were refused, so the rest of the file was not read",
            )
            return
