"""Steps that the other modules of this package share."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.repair.edits import Edit, apply_edits
from sourcedesk.core.repair.result import outcome_of
from sourcedesk.core.trace import Label
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.reviews.blind import require_not_blind
from sourcedesk.db.tables.repairs import OPEN_STATUSES, RepairRow, RepairVersionRow, VersionAction
from sourcedesk.db.tables.traces import State, TraceRow, VersionKind
from sourcedesk.db.traces.lookup import add_answer_version, get_trace, original_version, require_text
from sourcedesk.db.traces.states import StaleError

REPAIR_JOB = "repair"
VERIFY_JOB = "verify_repair"
REPAIRABLE: tuple[State, ...] = ("held", "rejected")

_LARGEST_ID = 2**63 - 1


def get_repair(session: Session, repair_id: int) -> tuple[RepairRow, TraceRow]:
    repair = session.get(RepairRow, repair_id) if 0 < repair_id <= _LARGEST_ID else None
    if repair is None:
        raise NotFoundError(f"There is no repair number {repair_id}.")
    trace = get_trace(session, repair.trace_id)
    require_text(trace)
    return repair, trace


def find_open_repair(session: Session, trace_id: int) -> RepairRow | None:
    return session.scalar(select(RepairRow).where(RepairRow.trace_id == trace_id, RepairRow.status.in_(OPEN_STATUSES)))


def versions_of(session: Session, repair: RepairRow) -> list[RepairVersionRow]:
    """Oldest first."""
    versions = select(RepairVersionRow).where(RepairVersionRow.repair_id == repair.id)
    return list(session.scalars(versions.order_by(RepairVersionRow.answer_version_id)))


def edits_of(version: RepairVersionRow) -> tuple[Edit, ...]:
    return tuple(Edit.model_validate(edit) for edit in version.edits)


def labels_of(repair: RepairRow) -> list[Label]:
    return [Label.model_validate(label) for label in repair.labels or ()]


def restorable_versions(session: Session, trace_id: int) -> list[RepairVersionRow]:
    """Those of all the answer's repairs, oldest first."""
    versions = select(RepairVersionRow).join(RepairRow).where(RepairRow.trace_id == trace_id)
    return list(session.scalars(versions.order_by(RepairVersionRow.answer_version_id)))


def visible_repair(session: Session, actor: Actor, repair_id: int) -> tuple[RepairRow, TraceRow]:
    repair, trace = get_repair(session, repair_id)
    require_not_blind(session, actor, trace.id)
    return repair, trace


def require_open(repair: RepairRow) -> None:
    if repair.status not in OPEN_STATUSES:
        raise StaleError(f"This repair is closed: {repair.decided_by} {repair.status} it.")


def require_latest(session: Session, repair: RepairRow, seen_version: int) -> RepairVersionRow:
    """The version that was on the screen, unless another has been made since."""
    require_open(repair)
    versions = versions_of(session, repair)
    if not versions or versions[-1].answer_version_id != seen_version:
        raise StaleError("The text of this repair changed while you had it open. Read the new version first.")
    return versions[-1]


def add_version(
    session: Session, repair: RepairRow, trace: TraceRow, edits: Sequence[Edit], action: VersionAction, actor: Actor
) -> RepairVersionRow:
    # Until it has been verified, nothing shows that it passes.
    repair.outcome = outcome_of(edits, is_held=True)
    kind: VersionKind = "fallback" if repair.outcome == "fallback" else "repair" if action == "repair" else "edit"
    text = apply_edits(original_version(session, trace.id).text, edits)
    version = RepairVersionRow(
        answer_version_id=add_answer_version(session, trace, text, kind, actor).id,
        repair_id=repair.id,
        action=action,
        edits=[edit.model_dump() for edit in edits],
    )
    session.add(version)
    return version
