"""Sources as pages show them: what each is called, its records as tables, and the line that decides a claim."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, takewhile
from typing import Any

from sourcedesk.core.knowledge import is_knowledge
from sourcedesk.core.report import SourceReport, SourceSpan
from sourcedesk.core.sources import records_in
from sourcedesk.core.sources.decoding.records import Record
from sourcedesk.core.text.words import humanise

_SPEAKERS = {"user": "What the user said", "system": "System prompt"}
_LONGEST_ARGUMENT = 40
_LONGEST_NAME = 60
_MOST_COLUMNS = 14
_LONGEST_CELL = 80
_ROWS_UNDER_ONE_HEAD = 12
_LONGEST_QUOTE = 200
_AROUND_QUOTE = 50


def source_names(sources: Sequence[SourceReport]) -> dict[str, str]:
    """By id. Sources that would share a name are told apart by the arguments that differ, or else by id."""
    alike = defaultdict(list)
    for source in sources:
        alike[_own_name(source)].append(source)
    names = {}
    for name, group in alike.items():
        telling = _differing_arguments(group)
        uses = Counter(telling)
        for source, arguments in zip(group, telling, strict=True):
            details = [arguments, source.id if uses[arguments] > 1 else ""]
            names[source.id] = " · ".join(filter(None, (name, *details)))
    return names


def _own_name(source: SourceReport) -> str:
    if is_knowledge(source):
        return f"{source.id} (version {source.version})"
    return source.title or _SPEAKERS.get(source.id, source.tool)


def _differing_arguments(calls: Sequence[SourceReport]) -> list[str]:
    given = [call.arguments if isinstance(call.arguments, dict) else {"": call.arguments} for call in calls]
    shown: list[list[str]] = [[] for _ in calls]
    for key in dict.fromkeys(key for arguments in given for key in arguments):
        values = [_as_text(key, arguments.get(key)) for arguments in given]
        # Long arguments, such as queries, often differ only near their end.
        shared = _shared_words(values) if max(map(len, values)) > _LONGEST_ARGUMENT else 0
        for parts, value in zip(shown, values, strict=True):
            if len(set(values)) > 1 and value[shared:]:
                parts.append(("…" if shared else "") + _clipped(value[shared:], _LONGEST_ARGUMENT))
    return [", ".join(parts) for parts in shown]


def _shared_words(texts: Sequence[str]) -> int:
    """The length of the whole words with which all of them start."""
    same = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    return "".join(letters[0] for letters in same).rfind(" ") + 1


def _as_text(key: str, value: object) -> str:
    """A number or a `true` says nothing without its key."""
    if value is None or isinstance(value, str):
        return value or ""
    return f"{key} {json.dumps(value, ensure_ascii=False)}".strip()


def with_names(reason: str, sources: Sequence[SourceReport], names: Mapping[str, str]) -> str:
    """A reason names tools and call ids, where the page has `names`. A plain word may mean anything, and stays."""
    meant = defaultdict(set)
    for source in sources:
        meant[f"{source.tool} ({source.id})"].add(source.id)
        for name in (source.id, source.tool):
            if source.title and re.search("[_#:]", name):
                meant[name].add(source.id)

    def named(found: re.Match[str]) -> str:
        source_id, *others = meant[found[0]]
        return found[0] if others else f"“{_clipped(names[source_id], _LONGEST_NAME)}”"

    longest_first = "|".join(map(re.escape, sorted(meant, key=len, reverse=True)))
    return re.sub(rf"(?<![\w#-])(?:{longest_first})(?![\w#-])", named, reason) if meant else reason


def quote(source: SourceReport, span: SourceSpan) -> dict[str, str]:
    """The span within its line, short enough to read at a glance."""
    text = source.text
    before = text[text.rfind("\n", 0, span.start) + 1 : span.start].lstrip(" -")
    after = text[span.end : span.end + _AROUND_QUOTE + 1].partition("\n")[0]
    return {
        "source_id": source.id,
        "before": f"…{before[-_AROUND_QUOTE:].split(' ', 1)[-1]}" if len(before) > _AROUND_QUOTE else before,
        "words": _clipped(re.sub(r"\s*\n[\s-]*", " · ", text[span.start : span.end].strip()), _LONGEST_QUOTE),
        "after": _clipped(after, _AROUND_QUOTE),
    }


def quotes(sources: Mapping[str, SourceReport], spans: Sequence[SourceSpan]) -> list[dict[str, str]]:
    return [quote(sources[span.source_id], span) for span in dict.fromkeys(spans) if span.source_id in sources]


def _clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def records_view(source: SourceReport) -> dict[str, Any]:
    """The stretches of the text that are drawn as tables, and where the value of each field starts."""
    records = records_in(source)
    starts = [field.start for record in records for field in record.fields] if source.layout == "record" else []
    return {"tables": list(_tables(source.text, records)), "values": sorted(starts)}


def _tables(text: str, records: Sequence[Record]) -> Iterator[dict[str, Any]]:
    parents = {record.parent for record in records}

    def table_of(position: int) -> object:
        record = records[position]
        names = frozenset(field.name for field in record.fields)
        is_short = all(not field.is_prose and field.end - field.start <= _LONGEST_CELL for field in record.fields)
        is_row = position not in parents and is_short and 1 < len(names) == len(record.fields) <= _MOST_COLUMNS
        return (record.parent, record.name, record.fields[0].name) if is_row else None

    for table, positions in groupby(range(1, len(records)), table_of):
        rows = [records[position] for position in positions]
        columns = list(dict.fromkeys(field.name for row in rows for field in row.fields))
        if table is None or len(columns) > _MOST_COLUMNS:
            continue
        # A record on its own reads well as fields, unless it is one line under the head of a table.
        if len(rows) == 1 and "\n" in text[rows[0].fields[0].start : rows[0].fields[-1].end]:
            continue
        for first in range(0, len(rows), _ROWS_UNDER_ONE_HEAD):
            if drawn := _table(text, columns, rows[first : first + _ROWS_UNDER_ONE_HEAD]):
                yield drawn


def _table(text: str, columns: list[str], rows: Sequence[Record]) -> dict[str, Any] | None:
    """None where the lines of these rows hold more than their values and keys, since a table would hide it."""
    fields = sorted((field for row in rows for field in row.fields), key=lambda field: field.start)
    start = text.rfind("\n", 0, fields[0].start) + 1
    end = found if (found := text.find("\n", fields[-1].end)) >= 0 else len(text)
    edges = [start, *(edge for field in fields for edge in (field.start, field.end)), end]
    between = (text[left:right] for left, right in zip(edges[::2], edges[1::2], strict=True))
    if not all(_is_layout(line) for gap in between for line in gap.splitlines()):
        return None
    cells = [{field.name: {"start": field.start, "end": field.end} for field in row.fields} for row in rows]
    start = _above_heads(text, start, columns)
    return {"start": start, "end": end, "columns": columns, "rows": [[row.get(c) for c in columns] for row in cells]}


def _is_layout(line: str) -> bool:
    return line.rstrip().endswith(":") or not any(map(str.isalnum, line))


def _above_heads(text: str, start: int, columns: Sequence[str]) -> int:
    """A table in plain text has its own head and rule, which the drawn head replaces."""
    heads, above = re.findall(r"[^\W_]+", " ".join(columns).lower()), start
    for _ in range(2):
        end, above = above, text.rfind("\n", 0, max(above - 1, 0)) + 1
        if words := re.findall(r"[^\W_]+", humanise(text[above:end]).lower()):
            return above if words == heads else start
    return start
