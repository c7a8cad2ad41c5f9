"""An install that has been worked in through the product's own functions, and all that its users can read of it."""

import io
import json
from dataclasses import asdict

from sqlalchemy import func, select

from sourcedesk.core.readers import read_file
from sourcedesk.db.access.accounts import create_account, list_accounts
from sourcedesk.db.access.tokens import create_token, list_tokens
from sourcedesk.db.calibrations import activation, candidates
from sourcedesk.db.events import audit
from sourcedesk.db.outbound.feed import get_outcome, list_announcements
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.repairs.deciding import approve_repair
from sourcedesk.db.repairs.reading import open_repair
from sourcedesk.db.repairs.revising import edit_by_hand
from sourcedesk.db.reviews.drafts import Work, load_work, save_work
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.reviews.reversal import undo
from sourcedesk.db.tables.base import Base
from sourcedesk.db.tables.repairs import RepairRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.ingest import ingest
from sourcedesk.db.traces.lookup import get_trace, load_trace
from sourcedesk.db.traces.status import counts
from sourcedesk.settings import Settings
from sourcedesk.worker.run import work_until_idle
from tests.db.reviewing import exported, review
from tests.factories import ADMIN, REVIEWER

PASSWORD = "a password for tests"
QUEUED_TRACES = ("queued-right", "queued-wrong")
_SHIPPED = "The order was shipped from the northern warehouse."


def order(name, *, right=False, labelled=False, **fields):
    """Two claims, of which the second has the wrong weight unless `right`."""
    weight = 20 + sum(name.encode()) % 30
    answer = f"{_SHIPPED} The parcel weighs {weight if right else weight + 41} kg."
    call = {"id": "order", "tool": "get_order", "output": f"{_SHIPPED} The parcel weighs {weight} kg."}
    labels = [
        {"start": 0, "end": len(_SHIPPED), "label": "supported"},
        {"start": len(_SHIPPED) + 1, "end": len(answer), "label": "supported" if right else "contradicted"},
    ]
    trace = {"id": name, "question": "Where is my order?", "answer": answer, "tool_calls": [call]}
    return trace | ({"labels": labels} if labelled else {}) | fields


def upload(database, *records, name="orders.jsonl"):
    lines = "\n".join(record if isinstance(record, str) else json.dumps(record) for record in records)
    return ingest(database, ADMIN, name, read_file(io.BytesIO(lines.encode()), name, Settings()))


def live_in(database, verifier):
    """Leaves reviews, repairs, a calibration in force, an erased trace, an account, a token and queued jobs."""
    unsampled = {"spot_check_share": 0, "held_sample_share": 0, "undo_window_seconds": 0}
    settings = Settings(**verifier.options.model_dump(), **unsampled)
    held = ("overridden", "rejected", "undone", "drafted", "repaired", "repair-ready", "repair-queued", "erased")
    upload(
        database,
        *(order(name) for name in held),
        *(order(f"labelled-{number}", right=number % 2, labelled=True) for number in range(12)),
        order("awkward", right=True, metadata={"agent": "Zoë \x00 \ud83d"}),
        '{"id": "broken"}',
    )
    work_until_idle(database, settings, verifier)

    review(database, "overridden", "allow", reason="known", note="Weighed again.")
    review(database, "rejected", "block", {(0, len(_SHIPPED)): ("supported", ("order",))})
    undo(database, REVIEWER, review(database, "undone", "block"), undo_window_seconds=3600)
    save_work(
        database, REVIEWER, settings, open_answer(database, REVIEWER, settings, "drafted").seen, Work(note="Ask.")
    )
    review(database, "erased", "block")
    erase(database, ADMIN, ["erased"])

    def latest(repair_id):
        work_until_idle(database, settings, verifier)
        return open_repair(database, REVIEWER, repair_id).versions[-1]

    start_repair(database, REVIEWER, "repair-ready")
    repair_id = start_repair(database, REVIEWER, "repaired")
    edit_by_hand(database, REVIEWER, repair_id, latest(repair_id).id, _SHIPPED)
    approve_repair(database, REVIEWER, repair_id, latest(repair_id).id)

    candidate, _ = candidates.fit_on_stored_scores(database, ADMIN, settings)
    activation.activate(database, ADMIN, settings, candidates.save_candidate(database, ADMIN, candidate, "labels"))
    create_account(database, ADMIN, ADMIN.name, "admin", PASSWORD)
    create_token(database, ADMIN, "agent", ["submit"])
    work_until_idle(database, settings, verifier)

    upload(database, *(order(name, right=name.endswith("right")) for name in QUEUED_TRACES), name="later.jsonl")
    start_repair(database, REVIEWER, "repair-queued")


def as_users_see_it(database):
    """JSON values, read through the functions that pages, routes and commands call."""
    with database.read() as session:
        rows = session.scalars(select(TraceRow).order_by(TraceRow.id)).all()
        inputs = [load_trace(session, row.id, with_labels=True).to_dict() for row in rows if not row.erased_at]
        draft = load_work(session, REVIEWER, get_trace(session, "drafted"), None)
        repair_ids = session.scalars(select(RepairRow.id).order_by(RepairRow.id)).all()
    repairs = [open_repair(database, ADMIN, repair_id) for repair_id in repair_ids]
    activated = next((change.calibration for change in activation.changes(database, ADMIN) if change.calibration), None)
    view = {
        "counts": asdict(counts(database)),
        "inputs": inputs,
        "outcomes": [get_outcome(database, ADMIN, row.name) for row in rows],
        "labelled": exported(database),
        "released": exported(database, "released"),
        "draft": draft,
        "repairs": [{"status": r.repair.status, "versions": list(map(asdict, r.versions))} for r in repairs],
        "calibration": activated and candidates.load_candidate(database, ADMIN, activated).calibration,
        "announcements": list_announcements(database, ADMIN),
        "accounts": [(account.name, account.role) for account in list_accounts(database, ADMIN)],
        "tokens": [(token.name, token.scopes) for token in list_tokens(database, ADMIN)],
        "events": list(map(json.loads, audit.export_events(database, ADMIN))),
    }
    return json.loads(json.dumps(view, default=lambda v: v.model_dump() if hasattr(v, "model_dump") else str(v)))


def row_counts(database):
    with database.read() as session:
        return {t.name: session.scalar(select(func.count()).select_from(t)) for t in Base.metadata.sorted_tables}
