"""Opening an answer: it is reserved, and everything that the reviewer needs is read from one snapshot."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.report import Report
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.repairs.rows import find_open_repair
from sourcedesk.db.reviews.decisions import changes_state, standing_reviews
from sourcedesk.db.reviews.drafts import Work, load_work
from sourcedesk.db.reviews.entries import draft_of, entry_of, holder, release_reservations, reserve
from sourcedesk.db.reviews.filters import QueueFilter
from sourcedesk.db.reviews.labels import GivenLabel, by_reviewer, claims_of, labelling_round, standing_labels
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.order import next_id
from sourcedesk.db.reviews.rulings import is_ruled, may_decide, needs_admin
from sourcedesk.db.reviews.seen import Seen, is_open_to, seen_now, waits
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.reviews import DraftRow, QueueEntryRow, ReviewRow, Round
from sourcedesk.db.tables.traces import AnswerVersionRow, TraceInputRow, TraceRow, TraceTextRow
from sourcedesk.db.traces.lookup import get_trace, imported_labels, released_version, require_text
from sourcedesk.db.traces.reports import latest_run, load_report


@dataclass(frozen=True)
class Opinion:
    """A label that is somebody else's, or from an earlier round."""

    label: GivenLabel
    reviewer: str | None
    """None for one that was imported with the trace."""
    counts: bool
    """It stands for its claim until the reviewer gives their own."""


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
    opinions: list[Opinion]
    repair: RepairRow | None
    """The one that is open."""
    work: Work
    holder: str | None
    """The colleague who has it open."""
    waits: bool
    is_ruled: bool
    may_decide: bool
    may_escalate: bool
    may_reopen: bool
    changes_state: bool


def open_answer(database: Database, actor: Actor, options: ReviewOptions, key: int | str) -> OpenAnswer:
    if actor.has("reviewer"):
        with database.transaction() as session:
            _take(session, actor, options, get_trace(session, key))
    return read_answer(database, actor, key)


def open_next(
    database: Database,
    actor: Actor,
    options: ReviewOptions,
    filters: QueueFilter | None = None,
    leaving: int | None = None,
    *,
    with_skipped: bool = True,
) -> OpenAnswer | None:
    while True:
        # Searched outside the writers' lock, since a filter can be slow. A colleague may then get there first.
        with database.read() as session:
            trace_id = next_id(session, actor, filters or QueueFilter(), leaving)
            draft = session.get(DraftRow, (trace_id, actor.name)) if trace_id else None
        # What was skipped comes last, so there is nothing else.
        if trace_id is None or (draft and draft.skipped_at and not with_skipped):
            return None
        answer = open_answer(database, actor, options, trace_id)
        if answer.waits and answer.holder is None:
            return answer


def keep_reservation(database: Database, actor: Actor, options: ReviewOptions, seen: Seen) -> bool:
    """False if the answer has changed, or a colleague took it after the reservation ran out."""
    with database.transaction() as session:
        trace = get_trace(session, seen.trace_id)
        entry = session.get(QueueEntryRow, trace.id)
        if entry is not None and is_open_to(session, actor, trace, entry, seen):
            reserve(session, entry, actor, options)
        return holder(entry, actor) is None and seen_now(session, trace, entry, actor) == seen


def _take(session: Session, actor: Actor, options: ReviewOptions, trace: TraceRow) -> None:
    """Only an answer that waits for this actor is reserved: looking at a decided one stands in nobody's way."""
    require_text(trace)
    entry = session.get(QueueEntryRow, trace.id)
    if not is_open_to(session, actor, trace, entry, seen_now(session, trace, entry, actor)):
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


def _opinions(session: Session, actor: Actor, trace: TraceRow, seen: Seen) -> list[Opinion]:
    current, claims = labelling_round(session, trace.id, seen.task), claims_of(session, trace)
    rounds: tuple[Round, ...] = ("first", "second", "adjudication") if current == "adjudication" else ("first",)
    imported = (GivenLabel(label.start, label.end, label.label) for label in imported_labels(session, trace.id))
    return [
        *(Opinion(label, None, counts=False) for label in imported),
        *(
            Opinion(label, name, counts=round == current)
            for round in rounds
            for name, label in by_reviewer(standing_labels(session, trace.id, round), claims)
            if (name, round) != (actor.name, current)
        ),
    ]


def read_answer(database: Database, actor: Actor, key: int | str) -> OpenAnswer:
    """It reserves nothing."""
    with database.read() as session:
        trace = get_trace(session, key)
        require_text(trace)
        entry, texts = session.get(QueueEntryRow, trace.id), session.get_one(TraceTextRow, trace.id)
        seen = seen_now(session, trace, entry, actor)
        colleague = holder(entry, actor)
        acts = actor.has("reviewer") and colleague is None and trace.run_id is not None
        is_waiting = waits(trace, seen)
        decides = acts and is_open_to(session, actor, trace, entry, seen)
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
            opinions=[] if seen.blind else _opinions(session, actor, trace, seen),
            repair=None if seen.blind else find_open_repair(session, trace.id),
            work=load_work(session, actor, trace, seen.task),
            holder=colleague,
            waits=is_waiting,
            is_ruled=is_ruled(session, trace.id),
            may_decide=decides,
            may_escalate=acts and is_waiting and not needs_admin(entry),
            may_reopen=acts and not is_waiting and may_decide(session, actor, trace.id, entry),
            changes_state=changes_state(session, trace, seen.task),
        )
