"""The answers that stand released, in the words that were released."""

from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy.orm import Session

from sourcedesk.db.receipts.citations import citations_of
from sourcedesk.db.receipts.release import release_of
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import load_trace, released_version


def released_answers(session: Session, traces: Iterable[TraceRow]) -> Iterator[dict[str, Any]]:
    for row in traces:
        version, release = released_version(session, row), release_of(session, row)
        if version is None or release is None:
            continue
        trace, citations = load_trace(session, row.id), citations_of(session, row)
        yield {
            "trace_id": row.name,
            "question": trace.question,
            "answer": version.text,
            "version": release.version,
            "released_at": release.released_at.isoformat(),
            "released_by": release.decided_by,
            "reason": release.reason,
            "note": release.note,
            "machine_decision": row.decision,
            "needs_review": row.needs_review,
            "citations": citations and citations.model_dump(),
            "metadata": trace.metadata,
        }
