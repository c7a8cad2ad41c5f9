"""From a file to its traces: unpack, decode, split into records, read each."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import MIB, Limits
from sourcedesk.core.readers.dispatch import Dispatcher
from sourcedesk.core.readers.format import Context
from sourcedesk.core.readers.formats.mcp_logs import message_in
from sourcedesk.core.readers.formats.streams import event_in
from sourcedesk.core.readers.io.gathering import Gathering
from sourcedesk.core.readers.io.json_stream import Broken, Item, Prose, json_items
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
) -> Iterator[Record | Refusal]:
    """Every trace in a file, and a refusal for each part of it that cannot be read. Bad input never raises.

    `question` and `answer` complete a raw MCP log, which records neither; other formats ignore them.
    """
    context = Context(limits or Limits(), question, answer)
    if not isinstance(source, Path | str):
        yield from read_stream(source, name or "input", context)
        return
    name = name or str(source)
    try:
        stream = Path(source).open("rb")  # noqa: SIM115
    except (OSError, ValueError) as error:
        yield Refusal(name, "", f"the file cannot be read: {getattr(error, 'strerror', None) or 'invalid name'}")
        return
    with stream:
        yield from read_stream(stream, name, context)


def read_stream(stream: IO[bytes], name: str, context: Context) -> Iterator[Record | Refusal]:
    for member in unpack(stream, name, context.limits):
        if isinstance(member, Refusal):
            yield member
        else:
            yield from _read_plain(*member, context)


def _read_plain(file: str, data: Bytes, context: Context) -> Iterator[Record | Refusal]:
    try:
        text = Text(data)
    except UnknownFileError as error:
        yield Refusal.of(unknown_format(str(error)), file)
        return
    with tempfile.SpooledTemporaryFile(32 * MIB) as spool:
        dispatcher = Dispatcher(file, context, Gathering(spool, context.limits))
        results = _read_text(text, dispatcher, file, context.limits)
        yield next(results, None) or Refusal(
            file, "", _NO_AGENT if dispatcher.holds_spans else "the file holds no traces"
        )
        yield from results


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
            if message := message_in(item.text) or event_in(item.text):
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
