"""Taking an erased turn out of the stored turns that repeat it, and out of what the verifier said about those."""

from collections.abc import Collection, Iterator
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sourcedesk.core.report import SourceReport
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.events.log import TURN_ERASED, record_event
from sourcedesk.db.queue import jobs
from sourcedesk.db.spans.forgetting import forget_spans_of
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.tables.repairs import RepairRow, RepairVersionRow
from sourcedesk.db.tables.reviews import ClaimLabelRow
from sourcedesk.db.tables.safety import KeptHoldRow
from sourcedesk.db.tables.traces import TraceInputRow, TraceRow
from sourcedesk.db.tables.verification import CandidateRow, ClaimRow, RunRow
from sourcedesk.db.traces.chats import user_messages
from sourcedesk.db.traces.contents import delete_unused
from sourcedesk.db.traces.erased_turns import (
    EARLIER_TURN_ERASED,
    without_erased_turns,
)
from sourcedesk.db.traces.lookup import load_trace, trace_key
from sourcedesk.db.traces.reports import load_sources, store_sources
from sourcedesk.db.traces.store import Arrival, replace_input

_NO_REASON = "What this was checked against has been erased."


def remove_erased_turns(session: Session, actor: Actor, row: TraceRow) -> None:
    """Its own answer, its verdicts and its state stay."""
    trace = load_trace(session, row.id)
    edited = without_erased_turns(session, trace)
    if edited is None or edited == trace:
        return
    calls = zip(trace.call_names(), trace.tool_calls, edited.tool_calls, strict=True)
    erased_calls = {name for name, call, left in calls if call is not left}
    said = "\n\n".join(filter(None, [*user_messages(edited), edited.question]))
    changed = set()
    for run in session.scalars(select(RunRow).where(RunRow.trace_id == row.id)).all():
        changed |= _clear_run(session, run, erased_calls, said)
    _clear_reviews(session, row.id, changed)

    record_event(session, actor, TURN_ERASED, row.id, before=row.state, after=row.state)
    stored = session.get_one(TraceInputRow, row.id)
    stored.export_notes = None
    replace_input(session, row.id, Arrival.of(edited, None, stored.format, stored.location, [EARLIER_TURN_ERASED]))
    forget_spans_of(session, [row.name])
    if row.state == "held":
        # What it was held for may be gone now, so verifying it again must not release it.
        session.merge(KeptHoldRow(key=trace_key(row), project_id=row.project_id))
    # A worker that has the trace in hand would write the text back.
    for job in session.scalars(select(JobRow).filter_by(trace_id=row.id, status="running")).all():
        jobs.requeue(session, job)


def _clear_run(session: Session, run: RunRow, erased_calls: Collection[str], said: str) -> set[str]:
    """Returns the ids of the sources that went or changed."""
    sources, replaced = load_sources(session, run), run.sources_id
    gone = {s.id for s in sources if any(s.id == call or s.id.startswith(f"{call}#") for call in erased_calls)}
    left: list[SourceReport] = [
        source.model_copy(update={"text": said}) if source.id == "user" else source
        for source in sources
        if source.id not in gone
    ]
    run.sources_id = store_sources(session, left)
    session.flush()
    delete_unused(session, [replaced] if replaced else [])

    changed = gone | {"user"}
    claims = session.scalars(select(ClaimRow).where(ClaimRow.run_id == run.id)).all()
    for claim in claims:
        rests_on = {claim.source_id, *claim.stated_source_ids, *_strings(claim.details)}
        # With no evidence, nothing shows which sources its reason quotes.
        if rests_on & changed or not claim.details.get("evidence"):
            _clear_claim(claim, gone)
    of_run = CandidateRow.claim_id.in_([claim.id for claim in claims])
    session.execute(delete(CandidateRow).where(of_run, CandidateRow.source_id.in_(gone)))
    return changed


def _clear_claim(claim: ClaimRow, gone: Collection[str]) -> None:
    """Keeps only what deciding it again needs, so that a field added later is cleared too."""
    source_id = None if claim.source_id in gone else claim.source_id
    details = {"unsure": claim.details.get("unsure", False)}
    for name in ("if_held", "if_passed"):
        if finding := claim.details.get(name):
            kept = {key: finding[key] for key in ("verdict", "unsure") if key in finding}
            details[name] = kept | {"reason": _NO_REASON, "source_id": source_id}
    claim.reason, claim.source_id, claim.details = _NO_REASON, source_id, details
    claim.stated_source_ids = [stated for stated in claim.stated_source_ids if stated not in gone]


def _clear_reviews(session: Session, trace_id: int, changed: set[str]) -> None:
    gone = changed - {"user"}
    for label in session.scalars(select(ClaimLabelRow).filter_by(trace_id=trace_id)):
        label.source_ids = label.source_ids and [name for name in label.source_ids if name not in gone]
    for version in session.scalars(select(RepairVersionRow).join(RepairRow).where(RepairRow.trace_id == trace_id)):
        version.edits = [
            edit | {"reason": _NO_REASON, "evidence": []}
            if not edit.get("evidence") or changed.intersection(_strings(edit["evidence"]))
            else edit
            for edit in version.edits
        ]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
