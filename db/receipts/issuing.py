"""Issuing a receipt. None is issued for a release that is no longer what the log committed to."""

import hashlib
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.receipts.citations import label_on, quoted
from sourcedesk.core.receipts.receipt import LogEntry, Receipt, ReceiptClaim
from sourcedesk.core.report import Report
from sourcedesk.core.trace import Label
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.seal_check import broken_seal_of
from sourcedesk.db.events.seals import place_in_log
from sourcedesk.db.outbound.announcing import announce_due
from sourcedesk.db.outbound.feed import outcome_of, readable_trace
from sourcedesk.db.receipts.citations import released_edits, released_labels
from sourcedesk.db.receipts.release import release_of
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.traces import TraceRow, TraceTextRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.db.traces.reports import verifier_of
from sourcedesk.db.traces.states import StateError


class BrokenSealError(StateError):
    """Something that a release rests on was changed in the database."""


def issue_receipt(database: Database, actor: Actor, options: AccessOptions, name: str) -> Receipt:
    """It says what the outside has been told, so a person's decision shows once its undo window has passed."""
    actor.require("viewer")
    announce_due(database, options)
    with database.read() as session:
        trace = readable_trace(session, actor, name)
        if problem := broken_seal_of(session, trace):
            raise BrokenSealError(f"{problem} No receipt can be issued. Run `sourcedesk events check`.")
        place = place_in_log(session, trace)
        outcome = outcome_of(session, trace, name, place.run_id if place else None)
        is_released, is_pending = outcome.state == "released", outcome.state != trace.state
        text, texts = outcome.released_text, session.get(TraceTextRow, trace.id)
        run_id = place.run_id if place and is_released else trace.run_id
        return Receipt(
            **dict(outcome),
            sha256=None if text is None else hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest(),
            pending=is_pending,
            needs_review=outcome.state == "held" or trace.needs_review,
            question=texts.question if texts else None,
            original_answer=texts.answer if texts else None,
            edits=() if text is None else released_edits(session, trace),
            claims=_claims(outcome.report, () if text is None else released_labels(session, trace)),
            verifier=verifier_of(session.get_one(RunRow, run_id)) if run_id else None,
            release=release_of(session, trace) if is_released else None,
            log=place if is_released else None,
            history=() if is_pending else _history(session, trace),
        )


def _claims(report: Report | None, labels: Sequence[Label]) -> list[ReceiptClaim]:
    if report is None:
        return []
    sources = {source.id: source for source in report.sources}
    return [
        ReceiptClaim(
            **claim.model_dump(include={"start", "end", "text", "verdict", "held", "reason"}),
            label=label.label if (label := label_on(claim, labels)) else None,
            evidence=quoted(sources, (*claim.evidence, *claim.operands)),
        )
        for claim in report.claims
    ]


def _history(session: Session, trace: TraceRow) -> list[LogEntry]:
    events = session.scalars(select(EventRow).filter_by(trace_id=trace.id).order_by(EventRow.id))
    return [LogEntry(event_id=e.id, at=e.at, by=e.actor, kind=e.kind, state=e.state_after) for e in events]
