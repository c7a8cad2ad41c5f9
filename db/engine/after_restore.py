"""Doing again, in a database that was put back from a backup, what must not be taken back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Table, delete, func, insert, select, update
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.move import continue_numbering
from sourcedesk.db.engine.restored_setup import documents_in_force, end_documents, keep_adapters_and_policy
from sourcedesk.db.engine.safety_record import (
    SafetyRecord,
    TraceStanding,
    entry_key,
    has_reached,
    lasting_tables,
    latest_record_path,
    open_record,
    record_path,
    standings,
)
from sourcedesk.db.engine.scrub import scrub
from sourcedesk.db.events.log import RESTORED, record_event
from sourcedesk.db.outbound.announcing import resume_after_restore
from sourcedesk.db.projects.changing import empty_removed_projects
from sourcedesk.db.projects.registry import all_projects
from sourcedesk.db.spans.forgetting import erase_spans_of_erased
from sourcedesk.db.tables.access import AccountRow, SessionRow
from sourcedesk.db.tables.base import UTCDateTime
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.jobs import WorkerRow
from sourcedesk.db.tables.projects import ProjectRow
from sourcedesk.db.tables.reviews import ReviewRow
from sourcedesk.db.tables.safety import KeptHoldRow
from sourcedesk.db.tables.scope import project_of, within
from sourcedesk.db.tables.traces import TraceRow, UploadRow
from sourcedesk.db.traces.erased_turns import store_hashes
from sourcedesk.db.traces.erasure import Cause, add_erased, erase_rows, erase_uploads
from sourcedesk.db.traces.later_turns import remove_erased_turns
from sourcedesk.db.traces.lookup import in_batches, trace_ids, trace_key
from sourcedesk.db.traces.states import change_state

_TAKEN_BACK = "taken_back_again"


@dataclass
class Restored:
    known_until: datetime | None = None
    """The time of the safety record's last event. None where no record says what was done after the backup."""
    erased: int = 0
    withheld: int = 0
    """Answers that were retracted, held or rejected again, or whose release the backup lacks."""
    lost: int = 0
    """Verified answers that came in after the backup."""
    replaced_documents: Sequence[str] = ()
    """Those that are withdrawn, since the backup lacks their latest version."""
    has_accounts: bool = False
    set_aside: Path | None = None


def finish_restore(database: Database, actor: Actor, home: Path, replaced_record: Path | None = None) -> Restored:
    """Safe to repeat. `replaced_record` is that of the database whose place this one takes."""
    actor.require_desk_admin()
    database, result = database.across_projects(), Restored()
    with database.read() as session:
        # A backup from before the first event cannot say which install it is of.
        path = record_path(session, home) or replaced_record or latest_record_path(home)
    with ExitStack() as stack:
        record = stack.enter_context(open_record(path)) if path and path.exists() else None
        if record and not _knows_the_latest(database, record):
            record = None
        # Erasing comes before the event, so that a database that was left half done is still refused.
        if record:
            _withhold_and_erase(database, actor, record, result)
        with database.transaction() as session:
            for transient in (WorkerRow, SessionRow):
                session.execute(delete(transient))
            if record:
                documents = documents_in_force(session)
                _put_back(session, record, lasting_tables())
                result.replaced_documents = end_documents(session, actor, record, documents)
                empty_removed_projects(session)
            elif replaced_record and replaced_record != path and not _has_accounts(session):
                with open_record(replaced_record) as other:
                    _put_back(session, other, [t for t in lasting_tables() if t is AccountRow.__table__])
            position = record.position if record else None
            result.known_until, result.has_accounts = position.at if position else None, _has_accounts(session)
            record_event(session, actor, RESTORED, details={"known_until": result.known_until})
            if record is None:
                resume_after_restore(session, [], 0)
    scrub(database)
    return result


def _knows_the_latest(database: Database, record: SafetyRecord) -> bool:
    """False for a record that stopped before the backup was made, as on a machine that was switched off."""
    position = record.position
    with database.read() as session:
        last = session.scalar(select(EventRow).order_by(EventRow.id.desc()).limit(1))
        if position is None or last is None:
            return position is not None
        return not has_reached(session, position) or last.id == position.event_id


def _withhold_and_erase(database: Database, actor: Actor, record: SafetyRecord, result: Restored) -> None:
    to_erase: dict[tuple[int, Cause, bool], list[int]] = defaultdict(list)
    later_turns: dict[int, list[int]] = defaultdict(list)
    corrections, present = [], set()
    everything = trace_ids(database, None)
    with database.transaction(may_idle=True) as session:
        # A lost trace may be of a project that was added after the backup.
        _put_back_projects(session, record)
        for trace, then, latest in _compared(session, record, everything):
            present.add(entry_key(trace))
            with within(session, trace.project_id):
                if trace.erased_at is None and (event := _withhold(session, actor, trace, then, latest)):
                    corrections.append(event)
                store_hashes(session, trace.id, latest.erased_turn)
            if latest.lost_turns > then.lost_turns and not latest.erased:
                later_turns[trace.project_id].append(trace.id)
            if (latest.erased, latest.id_erased) > (then.erased, then.id_erased):
                cause: Cause = "request" if latest.on_request else "retention"
                to_erase[trace.project_id, cause, latest.id_erased].append(trace.id)
        for key, entry in record.items("trace"):
            if key not in present:
                owner, lost = key.split()
                with within(session, int(owner)):
                    result.lost += _remember_lost(session, actor, lost, TraceStanding.model_validate(entry))
        position = record.position
        resume_after_restore(session, corrections, position.cursor if position else 0)
    result.withheld = len(corrections)
    erased_uploads = [datetime.fromisoformat(key) for key, _ in record.items("upload")]
    for project in all_projects(database, with_removed=True):
        in_project = database.within(project)
        for (project_id, cause, with_ids), ids in to_erase.items():
            if project_id == project.id:
                result.erased += erase_rows(in_project, actor, ids, cause=cause, with_ids=with_ids)
        keep_adapters_and_policy(database, project, actor, record)
        with in_project.transaction(may_idle=True) as session:
            # The backup may lack the turn that was erased from these.
            for trace_id in later_turns[project.id]:
                remove_erased_turns(session, actor, session.get_one(TraceRow, trace_id))
            erase_spans_of_erased(session, actor)
            for times in in_batches(erased_uploads):
                erase_uploads(session, actor, UploadRow.created_at.in_(times))


def _compared(
    session: Session, record: SafetyRecord, ids: Sequence[int]
) -> Iterator[tuple[TraceRow, TraceStanding, TraceStanding]]:
    """Each trace that the record knows, with its standing in the backup and its latest."""
    for batch in in_batches(ids):
        for trace, then in standings(session, batch):
            if entry := record.get("trace", entry_key(trace)):
                yield trace, then, TraceStanding.model_validate(entry)


def _withhold(
    session: Session, actor: Actor, trace: TraceRow, then: TraceStanding, latest: TraceStanding
) -> EventRow | None:
    """Nothing is released here: an answer whose release the backup lacks waits to be decided again."""
    if then.released is not None and then.released == latest.released:
        return None
    details = {"was_released": latest.last_release not in (None, then.last_release)}
    if latest.needs_person and trace.decided_by is None:
        session.merge(KeptHoldRow(key=trace_key(trace), project_id=trace.project_id))
    if trace.state in ("queued", "failed"):
        if not details["was_released"]:
            return None
        return record_event(session, actor, _TAKEN_BACK, trace.id, details=details)
    is_same = (trace.state, trace.decided_by) == (latest.state, latest.decided_by)
    if trace.state != "released" and not details["was_released"] and (is_same or latest.decided_by is None):
        return None
    session.execute(update(ReviewRow).filter_by(trace_id=trace.id, status="standing").values(status="reopened"))
    state = latest.state if latest.state == "rejected" else "held"
    return change_state(
        session, trace, state, actor, _TAKEN_BACK, decided_by=latest.decided_by or actor, details=details
    )


def _remember_lost(session: Session, actor: Actor, key: str, latest: TraceStanding) -> bool:
    """For a trace that the backup lacks, in case it is sent again. Returns whether it had text to lose."""
    if latest.erased:
        add_erased(session, actor, key, latest.fingerprint, latest.erased_turn)
    elif latest.needs_person:
        session.merge(KeptHoldRow(key=key, project_id=project_of(session)))
    return not latest.erased and latest.state != "queued"


def _put_back(session: Session, record: SafetyRecord, tables: Sequence[Table]) -> None:
    """Rows are changed in place, since tables that do not outlive a restore may point to them."""
    recorded = {table: rows for table in tables if (rows := record.get("table", table.name)) is not None}
    for table, rows in reversed(recorded.items()):
        session.execute(delete(table).where(table.c.id.not_in([row["id"] for row in rows])))
    for table, rows in recorded.items():
        present = set(session.scalars(select(table.c.id)))
        for row in rows:
            statement = update(table).where(table.c.id == row["id"]) if row["id"] in present else insert(table)
            session.execute(statement.values(_as_stored(table, row)))
        continue_numbering(session, table)


def _put_back_projects(session: Session, record: SafetyRecord) -> None:
    # Names are unique, and one may have passed from one project to another.
    for row in record.get("table", ProjectRow.__tablename__) or ():
        session.execute(update(ProjectRow).filter_by(id=row["id"]).values(name=f"restoring {row['id']}"))
    _put_back(session, record, [table for table in lasting_tables() if table is ProjectRow.__table__])


def _as_stored(table: Table, row: dict[str, Any]) -> dict[str, Any]:
    return {
        name: datetime.fromisoformat(value) if value and isinstance(table.c[name].type, UTCDateTime) else value
        for name, value in row.items()
        if name in table.c
    }


def _has_accounts(session: Session) -> bool:
    return bool(session.scalar(select(func.count(AccountRow.id))))
