"""The text that was released for a trace, and on whose word."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.db.tables.repairs import RepairRow, RepairVersionRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.lookup import original_version, released_version

ReleasedKind = Literal["original", "repaired", "fallback"]


@dataclass(frozen=True)
class ReleasedText:
    kind: ReleasedKind
    text: str
    approved_by: str | None
    """None where the verifier allowed the original and nobody has decided on it."""
    released_at: datetime
    override_reason: str | None = None
    """Why repaired text was approved although it was still held."""


def released_repair(session: Session, trace: TraceRow) -> RepairRow | None:
    made_it = RepairVersionRow.answer_version_id == trace.released_version_id
    return (
        session.scalar(select(RepairRow).join(RepairVersionRow).where(made_it)) if trace.released_version_id else None
    )


def released_text(session: Session, trace: TraceRow) -> ReleasedText | None:
    version = released_version(session, trace)
    if version is None:
        return None
    repair = None if version.kind == "original" else released_repair(session, trace)
    if repair is None:
        return ReleasedText("original", version.text, trace.decided_by, trace.state_changed_at)
    kind: ReleasedKind = "fallback" if version.kind == "fallback" else "repaired"
    if (
        kind == "repaired"
        and repair.outcome != "rewritten"
        and version.text == original_version(session, trace.id).text
    ):
        kind = "original"
    return ReleasedText(kind, version.text, repair.decided_by, trace.state_changed_at, repair.override_reason)
