"""Moving a SQLite install into PostgreSQL, whole or not at all."""

from collections.abc import Callable

from sqlalchemy import Table, delete, func, insert, select
from sqlalchemy.orm import Session

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database, database_of
from sourcedesk.db.engine.failures import StorageError
from sourcedesk.db.events.log import record_event
from sourcedesk.db.queue import jobs
from sourcedesk.db.queue.workers import live_workers
from sourcedesk.db.tables.base import Base
from sourcedesk.db.tables.jobs import JobRow, WorkerRow
from sourcedesk.db.tables.projects import ProjectRow

_ROWS_AT_ONCE = 200


def move(
    source: Database, target: Database, actor: Actor, on_progress: Callable[[int, int], None] | None = None
) -> dict[str, int]:
    """Copy every row, and queue the open jobs again. The source is not changed. Returns the rows of each table."""
    actor.require_desk_admin()
    if not source.is_sqlite:
        raise InputError("This install is on PostgreSQL already. To move a SQLite one, unset SOURCEDESK_DATABASE_URL.")
    if target.is_sqlite:
        raise InputError("An install can be moved only into PostgreSQL: postgresql://USER@HOST/NAME.")
    if live_workers(source):
        raise StorageError("A worker is using the SQLite database. Stop Sourcedesk, then move.")
    tables = [table for table in Base.metadata.sorted_tables if table is not WorkerRow.__table__]
    # The source's write lock is held too, so that no decision can land there unseen while the copy is made.
    with source.across_projects().transaction() as old, target.across_projects().transaction(may_idle=True) as new:
        # A new database has the default project, whose place the source's takes.
        if used := [table.name for table in tables if _count(new, table) > (table is ProjectRow.__table__)]:
            raise InputError(f"The database at {target.where} is not empty (it has {used[0]}). Nothing was changed.")
        new.execute(delete(ProjectRow))
        sizes = {table.name: _count(old, table) for table in tables}
        done = 0
        for table in tables:
            in_order = select(table).order_by(*table.primary_key).execution_options(yield_per=_ROWS_AT_ONCE)
            for rows in old.execute(in_order).mappings().partitions():
                new.execute(insert(table), [dict(row) for row in rows])
                done += len(rows)
                if on_progress:
                    on_progress(done, sum(sizes.values()))
            continue_numbering(new, table)
        # DBOS's tables differ between the two databases, so its deliveries are made anew rather than copied.
        for job in new.scalars(select(JobRow).where(JobRow.status.in_(jobs.OPEN)).order_by(JobRow.id)).all():
            jobs.requeue(new, job, ahead=False)
        record_event(new, actor, "moved", details={"rows": done})
    with target.connect() as connection:
        connection.exec_driver_sql("ANALYZE")
    return sizes


def _count(session: Session, table: Table) -> int:
    return session.execute(select(func.count()).select_from(table)).scalar_one()


def continue_numbering(session: Session, table: Table) -> None:
    """After rows were inserted with their ids. SQLite does this by itself."""
    if (column := table.autoincrement_column) is not None and not database_of(session).is_sqlite:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        session.execute(select(func.setval(sequence, func.coalesce(func.max(column), 0) + 1, False)))
