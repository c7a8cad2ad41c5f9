"""The answers that stand released, in the words that were released."""

from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy.orm import Session

from sourcedesk.db.repairs import released_text
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import load_trace


def released_answers(session: Session, traces: Iterable[TraceRow]) -> Iterator[dict[str, Any]]:
    for row in traces:
        trace, released = load_trace(session, row.id), released_text(session, row)
        if released is None:
            continue
        yield {
            "trace_id": row.name,
            "question": trace.question,
            "answer": released.text,
            "version": released.kind,
            "released_at": released.released_at.isoformat(),
            "released_by": released.approved_by,
            "machine_decision": row.decision,
            "needs_review": row.needs_review,
            "metadata": trace.metadata,
        }
