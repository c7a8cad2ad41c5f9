"""What a verification does to an answer's state, and asking for another verification."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.report import Report
from sourcedesk.db.access.actors import SYSTEM, Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.queue import jobs
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.tables.traces import AnswerVersionRow, State, TraceRow
from sourcedesk.db.tables.verification import ClaimRow, RunRow, VerdictRow
from sourcedesk.db.traces.lookup import in_batches, original_version, released_version, trace_ids
from sourcedesk.db.traces.reports import store_report
from sourcedesk.db.traces.states import change_state
from sourcedesk.db.traces.touched import is_touched


def version_to_verify(session: Session, trace: TraceRow) -> AnswerVersionRow:
    """The text that is out in the world where there is one, else the agent's own. A fallback makes no claims."""
    released = released_version(session, trace)
    return released if released and released.kind != "fallback" else original_version(session, trace.id)


def apply_report(
    session: Session,
    trace: TraceRow,
    report: Report,
    *,
    answer_version_id: int | None = None,
    seconds: float | None = None,
) -> RunRow:
    """Store a report and act on it. It releases nothing that a person has touched, and never takes back a release."""
    run = store_report(session, trace, report, answer_version_id=answer_version_id, seconds=seconds)
    is_first = trace.run_id is None
    is_original = answer_version_id is None or answer_version_id == original_version(session, trace.id).id
    if is_original:
        trace.run_id, trace.decision, trace.risk = run.id, run.decision, run.risk

    state: State = trace.state
    needs_review = trace.needs_review
    if state in ("queued", "held") and trace.decided_by is None and is_original:
        state = "released" if run.decision == "allow" and not is_touched(session, trace) else "held"
        needs_review = state == "held"
    elif trace.released_version_id == run.answer_version_id and not (needs_review and is_touched(session, trace)):
        needs_review = run.decision != "allow" and (needs_review or _holds_something_new(session, trace, run))
        if needs_review:
            trace.risk = run.risk
    kind = "verified" if is_first else "reverified"
    details = {"run_id": run.id, "decision": run.decision}
    change_state(
        session, trace, state, SYSTEM, kind, decided_by=trace.decided_by, needs_review=needs_review, details=details
    )
    return run


def record_failure(session: Session, trace: TraceRow, cause: str) -> None:
    """A trace with no report becomes `failed`. One that has a report keeps it, and its job holds the cause."""
    if trace.state == "queued":
        change_state(session, trace, "failed", SYSTEM, "failed", failure=cause)
    else:
        record_event(session, SYSTEM, "reverification_failed", trace.id, before=trace.state, after=trace.state)


def retry(database: Database, actor: Actor, names: Iterable[str | int] | None = None) -> int:
    """Queue failed traces again: these, or all of them. Returns how many."""
    actor.require("reviewer")
    failed = (TraceRow.state == "failed", TraceRow.erased_at.is_(None))
    count = 0
    for ids in in_batches(trace_ids(database, names, *failed)):
        with database.transaction() as session:
            traces = session.scalars(select(TraceRow).where(TraceRow.id.in_(ids), *failed)).all()
            for trace in traces:
                change_state(session, trace, "queued", actor, "retried")
            jobs.enqueue_verification(session, actor, [trace.id for trace in traces], "bulk")
        count += len(traces)
    return count


def reverify(
    database: Database, actor: Actor, names: Iterable[str | int] | None, *, only_unavailable: bool = False
) -> int:
    """Queue another verification of these traces, or of all, where none is under way. Returns how many."""
    actor.require("reviewer")
    conditions = [TraceRow.run_id.is_not(None), TraceRow.erased_at.is_(None)]
    chosen = trace_ids(
        database, names, *conditions, *([TraceRow.decision == "unavailable"] if only_unavailable else [])
    )
    count = 0
    for ids in in_batches(chosen):
        with database.transaction() as session:
            of_these = select(JobRow.trace_id, JobRow.kind, JobRow.status).where(JobRow.trace_id.in_(ids))
            busy = {i for i, kind, status in session.execute(of_these) if kind == jobs.VERIFY and status in jobs.OPEN}
            traces = session.scalars(select(TraceRow).where(TraceRow.id.in_(set(ids) - busy), *conditions)).all()
            for trace in traces:
                record_event(session, actor, "reverify_requested", trace.id, before=trace.state, after=trace.state)
            jobs.enqueue_verification(session, actor, [trace.id for trace in traces], "bulk")
        count += len(traces)
    return count


def _holds_something_new(session: Session, trace: TraceRow, run: RunRow) -> bool:
    """A person who released an answer in spite of its holds is not asked about the same holds again."""
    earlier = select(RunRow).where(RunRow.answer_version_id == run.answer_version_id, RunRow.id < run.id)
    previous = session.scalar(earlier.order_by(RunRow.id.desc()).limit(1))
    if trace.decided_by is None or previous is None or previous.decision != run.decision:
        return True
    return not _holds(session, run) <= _holds(session, previous)


def _holds(session: Session, run: RunRow) -> set[tuple[int, int, str]]:
    held = select(ClaimRow.start, ClaimRow.end, VerdictRow.verdict).join(VerdictRow).where(VerdictRow.held)
    return {(start, end, verdict) for start, end, verdict in session.execute(held.where(ClaimRow.run_id == run.id))}
