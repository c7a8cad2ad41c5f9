"""What the worker writes back. None of it changes the state of an answer: a repair never releases itself."""

from sqlalchemy.orm import Session

from sourcedesk.core.repair.labelled import as_labelled
from sourcedesk.core.repair.result import Repair, outcome_of
from sourcedesk.core.report import Report
from sourcedesk.core.trace import Label
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.events.log import record_event
from sourcedesk.db.repairs.rows import add_version, edits_of, get_repair, labels_of, versions_of
from sourcedesk.db.tables.repairs import RepairRow, RepairVersionRow
from sourcedesk.db.traces.reports import store_report


def store_repair(session: Session, repair_id: int, result: Repair, labels: list[Label]) -> None:
    """A result for `labels` that have since been changed is dropped: the job for the new ones is on its way."""
    repair, trace = get_repair(session, repair_id)
    if not awaits(session, repair, None) or labels != labels_of(repair):
        return
    version = add_version(session, repair, trace, result.edits, "repair", SYSTEM)
    run = store_report(session, trace, result.report, answer_version_id=version.answer_version_id)
    troubles = [warning.message for warning in result.warnings if warning.kind in ("unchecked", "no_language_model")]
    repair.status, repair.outcome, repair.trouble = "ready", result.outcome, " ".join(troubles) or None
    details = {"repair_id": repair.id, "run_id": run.id, "outcome": repair.outcome}
    record_event(session, SYSTEM, "repair_made", trace.id, details=details)


def store_verification(session: Session, repair_id: int, version_id: int, report: Report) -> None:
    repair, trace = get_repair(session, repair_id)
    run = store_report(session, trace, report, answer_version_id=version_id)
    if awaits(session, repair, version_id):
        edits = edits_of(session.get_one(RepairVersionRow, version_id))
        is_held = as_labelled(report, labels_of(repair), edits).decision != "allow"
        repair.status, repair.outcome = "ready", outcome_of(edits, is_held=is_held)
    details = {"repair_id": repair.id, "run_id": run.id, "decision": report.decision}
    record_event(session, SYSTEM, "repair_verified", trace.id, details=details)


def store_failure(session: Session, repair_id: int, version_id: int | None, cause: str) -> None:
    repair = session.get_one(RepairRow, repair_id)
    if awaits(session, repair, version_id):
        repair.status, repair.failure = "failed", cause
        record_event(session, SYSTEM, "repair_failed", repair.trace_id, details={"repair_id": repair.id})


def awaits(session: Session, repair: RepairRow, version_id: int | None) -> bool:
    """Whether the repair still waits to be made (None), or for this version to be verified."""
    if version_id is None:
        return repair.status == "queued"
    return repair.status == "verifying" and versions_of(session, repair)[-1].answer_version_id == version_id
