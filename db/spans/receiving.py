"""Keeping spans as they arrive: in any order, in several requests, or twice."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.limits import Limits
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.spans.options import SpanOptions
from sourcedesk.db.tables.base import insert_rows, now
from sourcedesk.db.tables.spans import SpanGroupRow, SpanRow
from sourcedesk.db.traces.lookup import find_traces

TOO_LATE = "their trace is stored already and takes no more spans (SOURCEDESK_OTLP_KEEP_SECONDS)"

_SPANS_AT_ONCE = 500
_BYTES_AT_ONCE = 4_000_000


class _Span(NamedTuple):
    digest: bytes
    size: int
    content: Mapping[str, Any]


_Batch = dict[str, list[_Span]]


def receive_spans(
    database: Database, actor: Actor, spans: Iterable[Mapping[str, Any]], options: SpanOptions, limits: Limits
) -> Counter[str]:
    """Store OTLP-JSON spans for a worker to read. Returns how many were rejected, by cause."""
    actor.require("reviewer")
    rejected: Counter[str] = Counter()
    for batch in _batches(spans):
        with database.transaction() as session:
            rejected += _store(session, actor, batch, options, limits)
    return rejected


def _batches(spans: Iterable[Mapping[str, Any]]) -> Iterator[_Batch]:
    batch: _Batch = defaultdict(list)
    count = size = 0
    for span in spans:
        encoded = json.dumps(span, ensure_ascii=False, sort_keys=True).encode()
        batch[span["traceId"]].append(_Span(hashlib.sha256(encoded).digest(), len(encoded), span))
        count, size = count + 1, size + len(encoded)
        if count == _SPANS_AT_ONCE or size >= _BYTES_AT_ONCE:
            yield batch
            batch, count, size = defaultdict(list), 0, 0
    if batch:
        yield batch


def _store(session: Session, actor: Actor, batch: _Batch, options: SpanOptions, limits: Limits) -> Counter[str]:
    groups = _open_groups(session, actor, list(batch))
    digests = [span.digest for spans in batch.values() for span in spans]
    of_groups = SpanRow.group_id.in_([group.id for group in groups.values()])
    found = session.scalars(select(SpanRow.digest).where(of_groups, SpanRow.digest.in_(digests)))
    known, rows, rejected = set(found), [], Counter[str]()
    for name, spans in batch.items():
        if (group := groups.get(name)) is None:
            rejected[TOO_LATE] += len(spans)
            continue
        for span in spans:
            if span.digest in known:
                continue
            known.add(span.digest)
            group.size += span.size
            group.last_span_at, group.due_at = now(), now() + timedelta(seconds=options.otlp_quiet_seconds)
            if group.size > limits.max_record_bytes:
                rejected[str(limits.exceeded("max_record_bytes", "their trace is too large"))] += 1
            else:
                rows.append({"group_id": group.id, "digest": span.digest, "content": span.content})
    insert_rows(session, SpanRow, rows)
    return rejected


def _open_groups(session: Session, actor: Actor, names: Sequence[str]) -> dict[str, SpanGroupRow]:
    """A stored trace whose spans are gone gets no new group, since a few late spans would replace all its evidence."""
    groups = {group.name: group for group in session.scalars(select(SpanGroupRow).where(SpanGroupRow.name.in_(names)))}
    stored = find_traces(session, names)
    for name in names:
        if name not in groups and name not in stored:
            groups[name] = SpanGroupRow(name=name, created_by=actor.name, last_span_at=now())
            session.add(groups[name])
    session.flush()
    return groups
