"""A release's event commits to the released text and to its evidence, each by a salted hash.

The salts are kept outside the log. Erasure deletes them, after which no guess at the text can be tested against it.
"""

import hashlib
import json
import secrets
from collections.abc import Mapping
from typing import Any

from sqlalchemy import bindparam, exists, select, update
from sqlalchemy.orm import Session

from sourcedesk.core.receipts.receipt import PlaceInLog
from sourcedesk.db.access.actors import SYSTEM, Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import record_event
from sourcedesk.db.tables.contents import ContentRow
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.safety import SealRow
from sourcedesk.db.tables.traces import AnswerVersionRow, State, TraceInputRow, TraceRow, TraceTextRow
from sourcedesk.db.tables.verification import ClaimRow, RunRow, VerdictRow
from sourcedesk.db.traces.lookup import in_batches, trace_ids
from sourcedesk.db.traces.reports import latest_run

SEAL = "seal"
"""The key in an event's details."""
SEALED = "sealed"
RESEALED = "resealed"

# Built once, since a check runs them for every release.
_LISTS = (
    select(TraceInputRow.conversation_id).where(TraceInputRow.trace_id == bindparam("trace_id")),
    select(TraceInputRow.tool_calls_id).where(TraceInputRow.trace_id == bindparam("trace_id")),
    select(RunRow.sources_id).where(RunRow.id == bindparam("run_id")),
)
_DIGESTS = [select(ContentRow.digest).filter_by(id=each.scalar_subquery()).scalar_subquery() for each in _LISTS]
_GIVEN = select(TraceTextRow.question, TraceTextRow.answer, *_DIGESTS).where(
    TraceTextRow.trace_id == bindparam("trace_id")
)
_JUDGED_BY = select(
    RunRow.verifier_version, RunRow.models, RunRow.calibration, RunRow.policy, RunRow.threshold, RunRow.decision
).where(RunRow.id == bindparam("run_id"))
_CLAIM = (ClaimRow.start, ClaimRow.end, ClaimRow.text, ClaimRow.source_id, VerdictRow.verdict, VerdictRow.held)
_CHECKED = (
    select(*_CLAIM, ClaimRow.details)
    .join(VerdictRow)
    .where(ClaimRow.run_id == bindparam("run_id"))
    .order_by(ClaimRow.position)
)


def place_in_log(session: Session, trace: TraceRow) -> PlaceInLog | None:
    """None unless the answer is released. A release older than seals has none until a worker has run."""
    events = session.scalars(select(EventRow).where(EventRow.trace_id == trace.id).order_by(EventRow.id.desc())).all()
    event = next((event for event in events if SEAL in event.details), None)
    if event is None or (seal := event.details[SEAL])["version_id"] != trace.released_version_id:
        return None
    salts = session.get(SealRow, event.id)
    return PlaceInLog(
        event_id=event.id,
        event_hash=event.hash,
        at=event.at,
        run_id=seal["run_id"],
        text_hash=seal["text"],
        text_salt=salts.text_salt.hex() if salts else None,
        evidence_hash=seal["evidence"],
    )


def record_release(
    session: Session,
    actor: Actor,
    kind: str,
    trace: TraceRow,
    *,
    before: State = "released",
    details: Mapping[str, Any] | None = None,
    run_id: int | None = None,
) -> EventRow:
    """Log an event that seals the trace's released version, by default with its latest verification."""
    version = session.get_one(AnswerVersionRow, trace.released_version_id)
    if run_id is None:
        run = latest_run(session, version.id)
        run_id = run.id if run else trace.run_id
    text_salt, evidence_salt = secrets.token_bytes(16), secrets.token_bytes(16)
    seal = {
        "version_id": version.id,
        "run_id": run_id,
        "text": salted_hash(text_salt, version.text),
        "evidence": salted_hash(evidence_salt, evidence_of(session, trace.id, run_id)),
    }
    logged = {**(details or {}), SEAL: seal}
    event = record_event(session, actor, kind, trace.id, before=before, after="released", details=logged)
    session.flush()
    session.add(SealRow(event_id=event.id, trace_id=trace.id, text_salt=text_salt, evidence_salt=evidence_salt))
    return event


def seal_again(session: Session, trace: TraceRow) -> None:
    """Call it after changing a trace's evidence. It cuts the earlier seals off from the evidence as it was."""
    if not session.scalar(select(exists().where(SealRow.trace_id == trace.id))):
        return
    session.execute(update(SealRow).where(SealRow.trace_id == trace.id).values(evidence_salt=None))
    if place := place_in_log(session, trace):
        record_release(session, SYSTEM, RESEALED, trace, run_id=place.run_id)
    else:
        record_event(session, SYSTEM, RESEALED, trace.id)


def seal_earlier_releases(database: Database) -> None:
    """Seal, as they now stand, the releases that were made before there were seals."""
    has_seal = exists().where(SealRow.trace_id == TraceRow.id)
    unsealed = (TraceRow.state == "released", TraceRow.erased_at.is_(None), ~has_seal)
    for ids in in_batches(trace_ids(database, None, *unsealed), 20):
        with database.transaction() as session:
            for trace in session.scalars(select(TraceRow).where(TraceRow.id.in_(ids), *unsealed)).all():
                record_release(session, SYSTEM, SEALED, trace)


def salted_hash(salt: bytes, text: str) -> str:
    return hashlib.sha256(salt + text.encode(errors="surrogatepass")).hexdigest()


def evidence_of(session: Session, trace_id: int, run_id: int | None) -> str:
    """What the evidence hash covers. Stored seals depend on its exact form.

    The conversation, the calls and the sources stand in it by their digests, so sealing reads none of their text.
    """
    given = session.execute(_GIVEN, {"trace_id": trace_id, "run_id": run_id}).first() or ()
    checked = [
        [*claim, [[span["source_id"], span["start"], span["end"]] for span in details.get("evidence", ())]]
        for *claim, details in session.execute(_CHECKED, {"run_id": run_id})
    ]
    judged_by = session.execute(_JUDGED_BY, {"run_id": run_id}).first() or ()
    return json.dumps([list(given), checked, list(judged_by)], default=bytes.hex, sort_keys=True)
