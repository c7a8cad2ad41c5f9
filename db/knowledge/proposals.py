"""From a held claim to a standing fact. A reviewer proposes it; an admin words it, sees its effect and approves it."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.core.knowledge.facts import checked_wording, customers_values, sentence_key
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.events.log import record_event
from sourcedesk.db.knowledge.documents import add_fact
from sourcedesk.db.knowledge.holds import fact_keys
from sourcedesk.db.queue import jobs
from sourcedesk.db.reviews.blind import require_not_blind
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.tables.knowledge import DocumentRow, ProposalRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import get_trace, load_trace
from sourcedesk.db.traces.outcomes import reverify
from sourcedesk.db.traces.reports import load_report
from sourcedesk.db.traces.states import StaleError
from sourcedesk.db.traces.touched import is_touched

PREVIEW_JOB = "preview_fact"


@dataclass(frozen=True)
class Preview:
    job: JobRow
    released: list[TraceRow]
    """The waiting answers that approving would release."""
    in_hand: list[TraceRow]
    """Those that would pass, but stay in the queue since a person has worked on them."""
    still_held: int = 0
    untried: int = 0
    """Those beyond what one preview tries. Approving leaves them as they are."""


@dataclass(frozen=True)
class Proposal:
    row: ProposalRow
    trace_name: str
    customers_values: list[str]
    """What its wording shares with its trace that may be one customer's own."""
    preview: Preview | None


def propose(database: Database, actor: Actor, trace_id: int, claim_text: str) -> bool:
    """Returns whether it is new. It changes no verdict until it is approved."""
    actor.require("reviewer")
    with database.transaction() as session:
        require_not_blind(session, actor, trace_id)
        trace = get_trace(session, trace_id)
        claims = load_report(session, trace.run_id, with_sources=False).claims if trace.run_id else ()
        if not any(claim.held and claim.text == claim_text for claim in claims):
            raise InputError("Only a held claim can be proposed as a fact.")
        known = {*map(sentence_key, session.scalars(select(ProposalRow.text))), *fact_keys(session)}
        if sentence_key(claim_text) in known:
            return False
        session.add(ProposalRow(trace_id=trace_id, created_by=actor.name, text=claim_text))
        record_event(session, actor, "fact_proposed", trace_id, before=trace.state, after=trace.state)
    return True


def list_proposals(database: Database, actor: Actor) -> list[ProposalRow]:
    actor.require("admin")
    with database.read() as session:
        return list(session.scalars(select(ProposalRow).order_by(ProposalRow.id)))


def open_proposal(database: Database, actor: Actor, proposal_id: int) -> Proposal:
    actor.require("admin")
    with database.read() as session:
        row = _get(session, proposal_id)
        trace_name = get_trace(session, row.trace_id).name
        return Proposal(row, trace_name, _customers_values(session, row), _preview(session, row))


def start_preview(database: Database, actor: Actor, proposal_id: int, wording: str) -> None:
    """Keep this wording, and have a worker try it on the waiting answers."""
    actor.require("admin")
    with database.transaction() as session:
        row = _get(session, proposal_id)
        _cancel_preview(session, row)
        row.text = checked_wording(wording)
        row.preview_job_id = jobs.enqueue(session, actor, PREVIEW_JOB, arguments={}, lane="urgent").id


def wording_for(session: Session, preview_job_id: int) -> str | None:
    """None once the proposal is gone or has another wording."""
    return session.scalar(select(ProposalRow.text).where(ProposalRow.preview_job_id == preview_job_id))


def approve(
    database: Database, actor: Actor, seen: Proposal, *, last_day: date | None = None, is_no_ones_data: bool = False
) -> DocumentRow:
    """Only the wording that was previewed. The waiting answers that it was tried on are verified again."""
    actor.require("admin")
    with database.transaction() as session:
        row = _get(session, seen.row.id)
        if (row.text, row.preview_job_id) != (seen.row.text, seen.row.preview_job_id):
            raise StaleError("A colleague changed this proposal while you had it open. Please look at it again.")
        if seen.preview is None or seen.preview.job.result is None:
            raise InputError("See which waiting answers it would release first.")
        if (values := _customers_values(session, row)) and not is_no_ones_data:
            raise InputError(f"A fact outlives its trace, and this may be a customer's own: {', '.join(values)}.")
        if sentence_key(row.text) in fact_keys(session):
            raise InputError("This is a fact already.")
        fact = add_fact(session, actor, row.text, last_day)
        session.delete(row)
    reverify(database, actor, [*seen.preview.job.result["passing"], *seen.preview.job.result["held"]])
    return fact


def reject(database: Database, actor: Actor, seen: Proposal) -> None:
    actor.require("admin")
    with database.transaction() as session:
        row = _get(session, seen.row.id)
        # SQLite gives the id of a deleted row to the next one.
        if row.created_at != seen.row.created_at:
            raise StaleError("A colleague has decided on this proposal.")
        trace = get_trace(session, row.trace_id)
        record_event(session, actor, "fact_rejected", trace.id, before=trace.state, after=trace.state)
        _cancel_preview(session, row)
        session.delete(row)


def _get(session: Session, proposal_id: int) -> ProposalRow:
    if row := session.get(ProposalRow, proposal_id):
        return row
    raise NotFoundError("This proposal has been decided on, or its trace was erased.")


def _customers_values(session: Session, row: ProposalRow) -> list[str]:
    return customers_values(row.text, load_trace(session, row.trace_id))


def _preview(session: Session, row: ProposalRow) -> Preview | None:
    job = session.get(JobRow, row.preview_job_id) if row.preview_job_id else None
    if job is None or job.result is None:
        return Preview(job, [], []) if job else None
    passing = select(TraceRow).where(TraceRow.id.in_(job.result["passing"]), TraceRow.state == "held")
    touched = {trace: is_touched(session, trace) for trace in session.scalars(passing.order_by(TraceRow.id)).all()}
    released, in_hand = ([trace for trace in touched if touched[trace] is wanted] for wanted in (False, True))
    return Preview(job, released, in_hand, len(job.result["held"]), job.result["untried"])


def _cancel_preview(session: Session, row: ProposalRow) -> None:
    running = update(JobRow).where(JobRow.id == row.preview_job_id, JobRow.status.in_(jobs.OPEN))
    session.execute(running.values(status="cancelled", finished_at=now()))
