"""Repairs as the Repairs page shows them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from sourcedesk.core.outcomes import RepairOutcome
from sourcedesk.core.repair.edits import Edit
from sourcedesk.core.repair.labelled import as_labelled
from sourcedesk.core.report import Report, SourceReport
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.repairs.holds import labels_to_follow
from sourcedesk.db.repairs.released import ReleasedText, released_text
from sourcedesk.db.repairs.rows import REPAIRABLE, edits_of, restorable_versions, visible_repair
from sourcedesk.db.reviews.blind import is_blind
from sourcedesk.db.reviews.rulings import may_decide
from sourcedesk.db.tables.repairs import OPEN_STATUSES, RepairRow, RepairStatus, RepairVersionRow, VersionAction
from sourcedesk.db.tables.reviews import QueueEntryRow
from sourcedesk.db.tables.traces import AnswerVersionRow, TraceRow, TraceTextRow
from sourcedesk.db.traces.lookup import get_trace, original_version
from sourcedesk.db.traces.reports import latest_run, load_report, load_sources

Shelf = Literal["waiting", "closed"]


class RepairLine(NamedTuple):
    id: int
    trace_name: str
    question: str
    status: RepairStatus
    outcome: RepairOutcome | None


@dataclass(frozen=True)
class Version:
    id: int
    action: VersionAction
    created_by: str
    created_at: datetime
    text: str
    edits: tuple[Edit, ...]
    report: Report | None
    """Without its sources. None until the version has been verified."""


@dataclass(frozen=True)
class OpenedRepair:
    repair: RepairRow
    trace: TraceRow
    question: str
    original: str
    sources: dict[str, SourceReport]
    """As they stood when the loop ran, since its evidence points into them."""
    versions: list[Version]
    """Oldest first."""
    earlier_versions: list[Version]
    """Those of the answer's earlier repairs, which can be restored too."""
    released: ReleasedText | None
    labelled_report: Report | None
    """On the latest version, as the reviewers' labels leave it. An approval goes by this."""
    may_approve: bool

    @property
    def current(self) -> Version | None:
        """None while the repair is being made, or made again."""
        return self.versions[-1] if self.versions and self.repair.status != "queued" else None

    @property
    def current_report(self) -> Report | None:
        return self.labelled_report if self.current and self.repair.status != "verifying" else None


def list_repairs(
    database: Database, actor: Actor, shelf: Shelf, limit: int, offset: int = 0
) -> tuple[list[RepairLine], int]:
    """Some of them, and how many there are. Those that wait come oldest first, closed ones newest first."""
    waits: ColumnElement[bool] = RepairRow.status.in_(OPEN_STATUSES) & TraceRow.state.in_(REPAIRABLE)
    conditions = (waits if shelf == "waiting" else ~waits, TraceRow.erased_at.is_(None), ~is_blind(TraceRow.id, actor))
    question = func.substr(TraceTextRow.question, 1, 200, type_=TraceTextRow.question.type)
    columns = select(RepairRow.id, TraceRow.name, question, RepairRow.status, RepairRow.outcome)
    lines = columns.join_from(RepairRow, TraceRow).join(TraceTextRow).where(*conditions)
    ordered = lines.order_by(RepairRow.id if shelf == "waiting" else RepairRow.id.desc())
    with database.read() as session:
        total = session.scalar(select(func.count()).select_from(RepairRow).join(TraceRow).where(*conditions))
        return [RepairLine._make(row) for row in session.execute(ordered.limit(limit).offset(offset))], total or 0


def open_repair(database: Database, actor: Actor, repair_id: int) -> OpenedRepair:
    with database.read() as session:
        repair, trace = visible_repair(session, actor, repair_id)
        rows = [row for row in restorable_versions(session, trace.id) if row.repair_id <= repair.id]
        runs = [latest_run(session, row.answer_version_id) for row in rows if row.action == "repair"]
        versions = [_version(session, row) for row in rows if row.repair_id == repair.id]
        labels = labels_to_follow(session, actor, trace)
        last = versions[-1] if versions else None
        return OpenedRepair(
            repair=repair,
            trace=trace,
            question=session.get_one(TraceTextRow, trace.id).question,
            original=original_version(session, trace.id).text,
            sources={source.id: source for run in runs[-1:] if run for source in load_sources(session, run)},
            versions=versions,
            earlier_versions=[_version(session, row) for row in rows if row.repair_id != repair.id],
            released=released_text(session, trace),
            labelled_report=as_labelled(last.report, labels, last.edits) if last and last.report else None,
            may_approve=may_decide(session, actor, trace.id, session.get(QueueEntryRow, trace.id)),
        )


def latest_repair_id(database: Database, trace_name: str) -> int:
    with database.read() as session:
        found = session.scalar(select(func.max(RepairRow.id)).filter_by(trace_id=get_trace(session, trace_name).id))
    if found is None:
        raise NotFoundError(f"{trace_name} has no repair.")
    return found


def repair_status(database: Database, repair_id: int) -> RepairStatus | None:
    with database.read() as session:
        return session.scalar(select(RepairRow.status).filter_by(id=repair_id))


def _version(session: Session, row: RepairVersionRow) -> Version:
    answer, run = session.get_one(AnswerVersionRow, row.answer_version_id), latest_run(session, row.answer_version_id)
    report = load_report(session, run.id, with_sources=False) if run else None
    return Version(answer.id, row.action, answer.created_by, answer.created_at, answer.text, edits_of(row), report)
