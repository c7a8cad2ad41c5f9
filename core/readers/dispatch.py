"""Hands each record of one file to the reader of its format, and validates and names what comes back."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from sourcedesk.core.errors import InputError
from sourcedesk.core.readers.drafts import Namer
from sourcedesk.core.readers.format import Context, Draft, Format, GatheredFormat
from sourcedesk.core.readers.formats.claude_code import CLAUDE_CODE
from sourcedesk.core.readers.formats.codex import CODEX
from sourcedesk.core.readers.formats.mcp import MCP
from sourcedesk.core.readers.formats.ragas import rows_of_columns
from sourcedesk.core.readers.formats.registry import FORMATS
from sourcedesk.core.readers.formats.streams import STREAM
from sourcedesk.core.readers.formats.transcripts import BARE_MESSAGES, TRANSCRIPT
from sourcedesk.core.readers.io.gathering import Gathering, Group
from sourcedesk.core.readers.io.json_values import Item
from sourcedesk.core.readers.messages import is_message
from sourcedesk.core.readers.records import Record, Refusal
from sourcedesk.core.readers.unknown import describe_value, unknown_format
from sourcedesk.core.readers.values import Node, as_text, decoded

_MOST_ENVELOPES = 3


class Dispatcher:
    def __init__(self, source: str, file: str, context: Context, gathering: Gathering) -> None:
        self._source = source
        self._file = file
        self._formats: set[GatheredFormat] = set()
        self._context = context.for_file(file)
        self._gathering = gathering
        self._namer = Namer(file, context.limits)
        self._lists = 0

    @property
    def is_log(self) -> bool:
        """Whether the file is of a kind that has lines about other things among its records."""
        return not self._formats.isdisjoint((MCP, STREAM))

    @property
    def holds_spans(self) -> bool:
        return any(form.part_id for form in self._formats)

    def take(self, item: Item) -> Iterator[Record | Refusal]:
        """The traces of a whole record. A part of a trace yields nothing until `finish`."""
        value = decoded(item.value)
        found = _find_records(value, _MOST_ENVELOPES)
        if found is None:
            if not self._is_bookkeeping(Node(value)):
                yield Refusal.of(unknown_format(describe_value(value)), self._file, item.location)
        elif isinstance(found, list):
            self._lists += 1
            array = -self._lists
            for position, inner in enumerate(found, start=1):
                location = f"{item.location}, item {position}" if len(found) > 1 else item.location
                yield from self.take(replace(item, location=location, value=inner, raw=as_text(inner), array=array))
        else:
            form, record = found
            # A provider's whole response may stand in a list of messages as the assistant's turn.
            if form is TRANSCRIPT and is_message(record) and self._gathering.holds(BARE_MESSAGES, str(item.array)):
                form = BARE_MESSAGES
            if isinstance(form, Format):
                read = partial(form.read, record, self._context)
                yield from self._records(read, form.name, item.location, item.raw, item.warnings)
            else:
                self._gather(form, record, item)

    def finish(self) -> Iterator[Record | Refusal]:
        return self.read_groups(self._gathering.end_file())

    def read_groups(self, groups: Iterable[Group]) -> Iterator[Record | Refusal]:
        for group in groups:
            read = partial(self._read_group, group)
            yield from self._records(read, group.format.name, group.location, None, group.warnings)

    def _is_bookkeeping(self, record: Node) -> bool:
        # Each version of Claude Code and of Codex adds kinds of line.
        is_session = not self._formats.isdisjoint((CLAUDE_CODE, CODEX))
        return self.is_log or (is_session and "type" in record and "message" not in record)

    def _read_group(self, group: Group) -> Iterable[Draft]:
        return group.format.read(self._gathering.parts(group), self._context)

    def _gather(self, form: GatheredFormat, record: Node, item: Item) -> None:
        for key, part in form.split(record):
            self._formats.add(form)
            new = Group(form, self._source, self._file, item.location, item.warnings)
            self._gathering.add(str(item.array) if form.per_array else key, part, new)

    def _records(
        self, read: Callable[[], Iterable[Draft]], form: str, location: str, raw: str | None, warnings: tuple[str, ...]
    ) -> Iterator[Record | Refusal]:
        try:
            drafts = iter(read())
            first = list(islice(drafts, 2))
            for draft in chain(first, drafts):
                several = len(first) > 1 or draft.number > 1
                where = f"{location}, answer {draft.number}" if several else location
                draft.warnings[:0] = warnings
                try:
                    yield self._namer.record(draft, form, where, None if several else raw)
                except InputError as error:
                    yield Refusal.of(error, self._file, where)
        except InputError as error:
            yield Refusal.of(error, self._file, location)


def _find_records(value: Any, envelopes: int) -> tuple[Format | GatheredFormat, Node] | list[Any] | None:
    """A record with its format, or the records inside a list or an envelope such as `{"data": [...]}`."""
    if isinstance(value, list):
        return value if envelopes and any(_find_records(item, envelopes - 1) for item in value[:20]) else None
    record = Node(value)
    if not record:
        return None
    # Inspect's log repeats each answer in its scores, without the calls.
    if rows := rows_of_columns(record) or ("eval" in record and record.items("samples")):
        return rows
    for form in FORMATS:
        if form.matches(record):
            return form, record
    if not envelopes:
        return None
    inside = []
    for inner in map(decoded, record.data.values()):
        if isinstance(inner, dict | list) and _find_records(inner, envelopes - 1):
            inside.append(inner)
    return inside or None
