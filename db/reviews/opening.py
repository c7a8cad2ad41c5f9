"""Opening an answer: it is reserved, and everything that the reviewer needs is read from one snapshot."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.report import Report
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.reviews.decisions import changes_state, needs_admin, standing_reviews
from sourcedesk.db.reviews.drafts import Work, load_work
from sourcedesk.db.reviews.entries import draft_of, entry_of, holder, release_reservations, reserve
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.order import next_id
from sourcedesk.db.reviews.seen import Seen, seen_now
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.reviews import ClaimLabelRow, QueueEntryRow, ReviewRow
from sourcedesk.db.tables.traces import AnswerVersionRow, TraceInputRow, TraceRow, TraceTextRow
from sourcedesk.db.traces.lookup import get_trace, released_version, require_text
from sourcedesk.db.traces.reports import latest_run, load_report


@dataclass(frozen=True)
class OpenAnswer:
    seen: Seen
    trace: TraceRow
    entry: QueueEntryRow | None
    question: str
    text: str
    warnings: list[str]
    report: Report | None
    released: AnswerVersionRow | None
    holds_on_repair: list[str]
    """Why a later run would hold the released repair."""
    reviews: list[ReviewRow]
    """The standing ones, oldest first."""
    disputed_labels: list[ClaimLabelRow]
    work: Work
    holder: str | None
    """The colleague who has it open."""
    waits: bool
    may_label: bool
    may_decide: bool
    changes_state: bool


def open_answer(database: Database, actor: Actor, options: ReviewOptions, key: int | str) -> OpenAnswer:
    if actor.has("reviewer"):
        with database.transaction() as session:
            _take(session, actor, options, get_trace(session, key))
    return _read(database, actor, key)


def open_next(
    database: Database,
    actor: Actor,
    options: ReviewOptions,
    filters: QueueFilter | None = None,
    leaving: int | None = None,
) -> OpenAnswer | None:
    while True:
        # Searched outside the writers' lock, since a filter can be slow. A colleague may then get there first.
        with database.read() as session:
            trace_id = next_id(session, actor, filters or QueueFilter(), leaving)
        if trace_id is None:
            return None
        answer = open_answer(database, actor, options, trace_id)
        if answer.waits and answer.holder is None:
            return answer


def keep_reservation(database: Database, actor: Actor, options: ReviewOptions, seen: Seen) -> bool:
    """False if the answer has changed, or a colleague took it after the reservation ran out."""
    with database.transaction() as session:
        trace = get_trace(session, seen.trace_id)
        entry = session.get(QueueEntryRow, trace.id)
        if entry is not None and _may_act(actor, entry) and _waits(trace, seen):
            reserve(session, entry, actor, options)
        return holder(entry, actor) is None and seen_now(session, trace, entry, actor) == seen


def _waits(trace: TraceRow, seen: Seen) -> bool:
    return trace.needs_review or seen.task is not None


def _may_act(actor: Actor, entry: QueueEntryRow | None) -> bool:
    return actor.has("admin" if needs_admin(entry) else "reviewer")


def _take(session: Session, actor: Actor, options: ReviewOptions, trace: TraceRow) -> None:
    """Only an answer that waits for this actor is reserved: looking at a decided one stands in nobody's way."""
    require_text(trace)
    entry = session.get(QueueEntryRow, trace.id)
    if not (_may_act(actor, entry) and _waits(trace, seen_now(session, trace, entry, actor))):
        release_reservations(session, actor)
        return
    entry = entry_of(session, trace.id)
    if entry.reserved_by != actor.name or (entry.reserved_until or now()) <= now():
        draft_of(session, trace.id, actor).opened_at = now()
    reserve(session, entry, actor, options)


def _holds_on_repair(session: Session, trace: TraceRow) -> list[str]:
    run = latest_run(session, trace.released_version_id) if trace.needs_review and trace.released_version_id else None
    if run is None or run.id == trace.run_id:
        return []
    report = load_report(session, run.id, with_sources=False)
    return [f"“{claim.text}” {claim.reason}" for claim in report.claims if claim.held] or [report.error or ""]


def _read(database: Database, actor: Actor, key: int | str) -> OpenAnswer:
    with database.read() as session:
        trace = get_trace(session, key)
        require_text(trace)
        entry, texts = session.get(QueueEntryRow, trace.id), session.get_one(TraceTextRow, trace.id)
        seen = seen_now(session, trace, entry, actor)
        colleague = holder(entry, actor)
        may_label = _may_act(actor, entry) and colleague is None and trace.run_id is not None
        disputed = select(ClaimLabelRow).filter_by(trace_id=trace.id, origin="person", undone=False)
        return OpenAnswer(
            seen=seen,
            trace=trace,
            entry=entry,
            question=texts.question,
            text=texts.answer,
            warnings=session.scalars(select(TraceInputRow.warnings).filter_by(trace_id=trace.id)).one(),
            report=None if trace.run_id is None else load_report(session, trace.run_id),
            released=released_version(session, trace),
            holds_on_repair=_holds_on_repair(session, trace),
            reviews=standing_reviews(session, trace.id),
            disputed_labels=list(session.scalars(disputed)) if seen.task == "adjudication" else [],
            work=load_work(session, actor, trace, seen.task),
            holder=colleague,
            waits=_waits(trace, seen),
            may_label=may_label,
            may_decide=may_label and _waits(trace, seen),
            changes_state=changes_state(session, trace, seen.task),
        )
